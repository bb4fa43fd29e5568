//! LLVM must find nothing to add to random code made of the whole instruction table, once our passes have run.

use std::collections::BTreeMap;
use std::process::Command;

use fastrand::Rng;
use waveloom_amdgpu::{INSERT_WAIT_COUNTS, INSERT_WAIT_STATES, Program};
use waveloom_core::{Context, Cursor, Loc, Unit, builtin};
use waveloom_dialects::cfg::attrs;
use waveloom_gcn_isa::{Chip, Effects, Encoding, Field, Format, Inst, Op, Operand, OperandInfo, Slot};

use crate::build::{Block, context, kernel, run_on};

pub const PYTHON: &str = "python3";
const CHECKER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../test/hazards/check.py");
const KERNELS: usize = 1000;

/// A chip's ops, grouped so that those which hazards single out are drawn as often as the many plain ones.
fn families(chip: &Chip) -> Vec<Vec<Op>> {
    let mut families: BTreeMap<_, Vec<Op>> = BTreeMap::new();
    for &op in Op::ALL.iter().filter(|&&op| chip.has(op)) {
        let info = op.info();
        // These get their waits when they are selected.
        let is_fence =
            op == Op::SBarrier || info.format == Format::Mubuf && info.effects.contains(Effects::OTHER);
        if !is_fence && !info.effects.intersects(Effects::BRANCH | Effects::NO_FALL_THROUGH) {
            let widest = info.destinations().iter().chain(info.sources()).map(OperandInfo::dwords).max();
            let implicit = (info.reads.bits(), info.writes.bits(), info.source_index(Slot::Vcc));
            let key =
                (info.format as u8, info.hazard as u8, implicit, widest > Some(2), info.shape.is_some());
            families.entry(key).or_default().push(op);
        }
    }
    families.into_values().collect()
}

/// There are few registers, so that neighbours often share one.
fn random_operand(random: &mut Rng, op: Op, position: &OperandInfo) -> Operand {
    let first = if position.dwords() > 4 { position.dwords() * random.u8(0..2) } else { random.u8(0..5) };
    let (vector, scalar) = (Operand::Vgpr(first), Operand::Sgpr(first));
    let mut operands =
        vec![vector, vector, vector, vector, scalar, scalar, Operand::Inline(129), Operand::Off];
    // llc crashes on a permute of accumulation registers.
    if !matches!(op, Op::DsPermuteB32 | Op::DsBpermuteB32) {
        operands.extend([Operand::Agpr(first); 2]);
    }
    if position.dwords() <= 2 {
        operands.push(Operand::VCC);
    }
    // LLVM keeps m0 and exec out of many other positions.
    if op.info().format == Format::Sop2 || op.info().format == Format::Vopc && position.slot == Slot::Source0
    {
        operands.push(if position.dwords() == 1 { Operand::M0 } else { Operand::EXEC });
    }
    operands.retain(|&operand| position.allowed.admits(operand));
    random.choice(operands).unwrap_or(Operand::Literal(999))
}

fn random_instruction(random: &mut Rng, chip: &Chip, op: Op) -> Option<Inst> {
    let (info, mut inst) = (op.info(), Inst::new(op, &[], &[]));
    for (destination, position) in inst.destinations.iter_mut().zip(info.destinations()) {
        *destination = random_operand(random, op, position);
    }
    for (source, position) in inst.sources.iter_mut().zip(info.sources()) {
        *source = match position.slot {
            Slot::Tied(destination) => inst.destinations[usize::from(destination)],
            Slot::Vcc => Operand::VCC,
            _ => random_operand(random, op, position),
        };
    }
    if matches!(op, Op::VDivScaleF32 | Op::VDivScaleF64) {
        inst.sources[1] = inst.sources[0];
    }
    if info.has_encoding(Encoding::Dpp) && random.u8(0..4) == 0 {
        inst = Inst { encoding: Encoding::Dpp, ..inst }.with(Field::RowMask, 15).with(Field::BankMask, 15);
    }
    for field in [Field::OpSel, Field::OpSelHi] {
        let changed = inst.with(field, random.i32(0..16));
        if random.bool() && changed.check(chip).is_ok() {
            inst = changed;
        }
    }
    if op == Op::SWaitcnt {
        inst = inst.with(Field::Imm16, 0x70 | random.i32(0..3) | random.i32(0..3) << 8);
    }
    inst.check(chip).is_ok().then_some(inst)
}

fn random_blocks(random: &mut Rng, chip: &Chip, families: &[Vec<Op>]) -> Vec<Block> {
    let ops: Vec<Op> =
        (0..5).filter_map(|_| random.choice(families).and_then(|ops| random.choice(ops)).copied()).collect();
    // Where paths join, LLVM pairs the distance on one with a matrix instruction on another, and pads too much.
    let has_one_path = ops.iter().any(|op| op.info().shape.is_some());
    let count = random.usize(1..5);
    let block = |index| Block {
        code: (0..random.usize(0..12))
            .filter_map(|_| {
                let op = *random.choice(&ops)?;
                (0..100).find_map(|_| random_instruction(random, chip, op))
            })
            .collect(),
        successors: match (index == count, has_one_path) {
            (true, _) => Vec::new(),
            (false, true) => vec![index + 1],
            (false, false) => vec![index + 1, random.usize(1..=count)],
        },
    };
    (0..=count).map(block).collect()
}

fn assembly(context: &Context, chip: &Chip) -> String {
    let (random, families) = (&mut Rng::with_seed(chip.e_flags.into()), families(chip));
    let mut module = Unit::module(Loc::UNKNOWN);
    module.attrs.set_string(context, attrs::TARGET, chip.name);
    for index in 0..KERNELS {
        let mut kernel = kernel(context, &random_blocks(random, chip, &families));
        kernel.attrs.set_string(context, builtin::SYMBOL_NAME, format!("k{index}"));
        for pass in [&INSERT_WAIT_COUNTS, &INSERT_WAIT_STATES] {
            run_on(context, pass, &mut kernel, &module.attrs);
        }
        module.body.insert_unit(kernel, Cursor::End(module.body.entry().unwrap()));
    }
    Program::new(context, &module, false).unwrap().assembly().to_string()
}

pub fn needs_nothing_more() {
    let (context, directory) = (context(), tempfile::tempdir().unwrap());
    for chip in Chip::ALL {
        let path = directory.path().join(format!("{}.s", chip.name));
        std::fs::write(&path, assembly(&context, chip)).unwrap();
    }
    let files = Chip::ALL.map(|chip| format!("{}.s", chip.name));
    let output = Command::new(PYTHON).arg(CHECKER).args(files).current_dir(&directory).output().unwrap();
    let report = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&report));
}
