//! llc's code for the trap kernels must need no more wait counts, and get its own padding back once that is removed.

use std::path::{Path, PathBuf};
use std::process::Command;

use waveloom_amdgpu::{INSERT_WAIT_COUNTS, INSERT_WAIT_STATES};
use waveloom_gcn_isa::{Effects, Encoding, Inst, Op, RegisterFile, Unit};

use crate::build::{Block, context, functions, run};

pub const LLC: &str = "llc-22";

fn blocks_of(code: &[(i32, Inst)]) -> Vec<Block> {
    let ends_block = |inst: &Inst| inst.info().effects.intersects(Effects::BRANCH | Effects::NO_FALL_THROUGH);
    let ends = code.iter().filter(|(_, inst)| ends_block(inst));
    let mut starts: Vec<i32> =
        ends.flat_map(|(at, inst)| [at + 1, at + 1 + inst.simm16()]).chain([0]).collect();
    starts.sort_unstable();
    starts.dedup();
    let block_at = |offset| starts.partition_point(|&start| start <= offset) - 1;
    let falls_through = |index| Block { code: Vec::new(), successors: vec![index + 1] };
    let mut blocks: Vec<Block> = (0..starts.len() - 1).map(falls_through).chain([Block::default()]).collect();
    for &(at, inst) in code {
        let (block, target) = (&mut blocks[block_at(at)], || block_at(at + 1 + inst.simm16()));
        match inst.op {
            Op::SEndpgm => block.successors.clear(),
            Op::SBranch => block.successors = vec![target()],
            _ if ends_block(&inst) => block.successors.push(target()),
            _ => block.code.push(inst),
        }
    }
    blocks
}

/// llc's functions for the trap kernels, without the encodings and registers that the IR cannot express.
fn compiled_traps() -> Vec<Vec<Block>> {
    let traps = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test/traps")).unwrap();
    let sources =
        traps.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|e| e == "ll"));
    let compile = |path: PathBuf| {
        let options = ["-mcpu=gfx942", "-filetype=obj", "-amdgpu-sdwa-peephole=0", "-o", "-"];
        functions(&Command::new(LLC).args(options).arg(path).output().unwrap().stdout)
    };
    let is_plain = |(_, inst): &(i32, Inst)| {
        !matches!(inst.encoding, Encoding::Sdwa | Encoding::Dpp)
            && inst.written_registers().all(|register| register.file != RegisterFile::Accumulation)
    };
    // The kernel that spills takes llc seconds.
    let quick = sources.filter(|path| !path.ends_with("spill-vgpr-partial-exec.ll"));
    quick.flat_map(compile).filter(|code| code.iter().all(is_plain)).map(|code| blocks_of(&code)).collect()
}

/// The immediate of the `op` before each other instruction that `keep` accepts, if there is one.
fn immediates(blocks: &[Block], op: Op, keep: impl Fn(&Inst) -> bool) -> Vec<(Op, Option<i32>)> {
    let (mut found, mut before) = (Vec::new(), None);
    for inst in blocks.iter().flat_map(|block| &block.code) {
        if inst.op != op && keep(inst) {
            found.push((inst.op, before));
        }
        before = (inst.op == op).then(|| inst.simm16());
    }
    found
}

pub fn waits_match() {
    let (context, functions) = (context(), compiled_traps());
    assert!(functions.len() >= 20);
    for theirs in functions {
        let counts = |blocks: &[Block]| immediates(blocks, Op::SWaitcnt, |_| true);
        assert_eq!(counts(&run(&context, &INSERT_WAIT_COUNTS, &theirs)), counts(&theirs));

        // Memory instructions are left out because llc also lets a load overwrite what a store before it reads.
        let padding =
            |blocks: &[Block]| immediates(blocks, Op::SNop, |inst| inst.info().unit() == Unit::Vector);
        let mut unpadded = theirs.clone();
        unpadded.iter_mut().for_each(|block| block.code.retain(|inst| inst.op != Op::SNop));
        assert_eq!(padding(&run(&context, &INSERT_WAIT_STATES, &unpadded)), padding(&theirs));
    }
}
