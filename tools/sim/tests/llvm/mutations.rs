//! Deleting a needed `s_waitcnt` or `s_nop` from llc's code must be caught.
//!
//! Each one that a launch executes is deleted in turn. Not all are needed: llc also waits to order memory, which
//! one flat memory hides, and it pads for paths that a launch may not take. So "needed" is decided here, without
//! the simulator, from the straight-line code around the instruction:
//!
//! - An `s_waitcnt` is needed if a register that is loaded since the previous wait is read before the next.
//! - An `s_nop` is needed if no other path joins within five instructions of it, so that LLVM's hazard pass put it
//!   there for the path taken. But one that ends a clause is needed only if a load before it and the instruction
//!   after it would overwrite a source of either: llc also keeps stores out of clauses.

use std::collections::BTreeSet;
use std::path::Path;

use libtest_mimic::Trial;
use object::{Object, ObjectSegment};
use waveloom_gcn_isa::{Effects, Format, Inst, Op, Register};
use waveloom_launch::Launch;
use waveloom_sim::{CodeObject, FaultKind, Options, RunError, simulate};

use crate::{launches, tools, trial};

const S_NOP: u32 = 0xbf80_0000;
/// A function with more is sampled evenly.
const SITES: usize = 100;

/// Mutants that were executed, of those the needed ones, and of each how many were caught.
#[derive(Debug, Default)]
struct Counts {
    executed: usize,
    caught: usize,
    needed: usize,
    needed_and_caught: usize,
}

pub fn trials() -> Vec<Trial> {
    launches::CHIPS.map(|chip| trial(format!("mutations::{chip}"), move || mutate_all(chip))).into()
}

fn mutate_all(chip: &str) {
    let mut modules = launches::traps();
    if launches::is_whole_corpus() {
        modules.extend(launches::conformance().into_iter().step_by(4));
    }
    let mut counts = [Counts::default(), Counts::default()];
    for module in modules {
        mutate(&module, chip, &mut counts);
    }
    let [waits, nops] = counts;
    println!("{chip}: s_waitcnt {waits:?}, s_nop {nops:?}");
    assert!(waits.needed > 20 && (nops.needed > 20 || chip != "-mcpu=gfx942"));
    assert_eq!((waits.needed_and_caught, nops.needed_and_caught), (waits.needed, nops.needed));
}

fn mutate(module: &Path, chip: &str, counts: &mut [Counts; 2]) {
    let bytes = tools::link(&tools::llc(&std::fs::read_to_string(module).unwrap(), &[chip, "-O3"]));
    let object = CodeObject::parse(&bytes).unwrap();
    let options = Options { threads: 1.try_into().ok(), ..Options::default() };
    let run = |object: &CodeObject, launch: &Launch| simulate(object, launch, &mut launch.bind(), &options);
    let launches = launches::launches_of(module);
    let passing: Vec<_> = launches
        .iter()
        .filter_map(|(_, launch)| Some((launch, run(&object, launch).ok()?.coverage)))
        .collect();
    for function in &object.functions {
        let code: Vec<_> = object.instructions(function).collect();
        // Deleting an instruction would move what such code finds from its own address.
        if code.iter().any(|(_, inst)| inst.op == Op::SGetpcB64) {
            continue;
        }
        let joins: BTreeSet<_> = code.iter().filter_map(target).collect();
        let sites: Vec<_> =
            (0..code.len()).filter(|&index| matches!(code[index].1.op, Op::SWaitcnt | Op::SNop)).collect();
        for &index in sites.iter().step_by(sites.len() / SITES + 1) {
            let (address, inst) = code[index];
            let (counts, is_needed) = match inst.op {
                Op::SWaitcnt => (&mut counts[0], wait_is_needed(&code, index, &joins)),
                _ => (&mut counts[1], nop_is_needed(&code, index, &joins)),
            };
            let Some((launch, _)) = passing.iter().find(|(_, coverage)| coverage.contains(address)) else {
                continue;
            };
            let is_caught = match run(&CodeObject::parse(&without(&bytes, &code, index)).unwrap(), launch) {
                Ok(_) => false,
                Err(RunError::Fault(fault))
                    if matches!(
                        fault.kind,
                        FaultKind::MissingWait
                            | FaultKind::Hazard
                            | FaultKind::BrokenClause
                            | FaultKind::Race
                    ) =>
                {
                    true
                }
                Err(error) => panic!("{}: without {address:#x}: {error}", module.display()),
            };
            if is_needed && !is_caught {
                println!(
                    "{}: {} at {address:#x} is needed and was not missed",
                    module.display(),
                    inst.op.name()
                );
            }
            counts.executed += 1;
            counts.caught += usize::from(is_caught);
            counts.needed += usize::from(is_needed);
            counts.needed_and_caught += usize::from(is_needed && is_caught);
        }
    }
}

type Code = [(u64, Inst)];

fn target(&(address, inst): &(u64, Inst)) -> Option<u64> {
    let is_branch = inst.info().format == Format::Sopp && inst.info().effects.contains(Effects::BRANCH);
    is_branch.then(|| (address + 4).wrapping_add_signed(4 * i64::from(inst.simm16())))
}

fn wait_is_needed(code: &Code, index: usize, joins: &BTreeSet<u64>) -> bool {
    let is_plain = |(_, inst): &&(u64, Inst)| {
        inst.op != Op::SWaitcnt && !inst.info().effects.intersects(Effects::BRANCH | Effects::NO_FALL_THROUGH)
    };
    let before = (0..index)
        .rev()
        .take_while(|&earlier| !joins.contains(&code[earlier + 1].0))
        .map(|earlier| &code[earlier])
        .take_while(is_plain);
    let loaded: Vec<_> = before
        .filter(|(_, inst)| !inst.info().counters.is_empty())
        .flat_map(|(_, inst)| inst.written_registers())
        .collect();
    let mut read = code[index + 1..].iter().take_while(is_plain).flat_map(|(_, inst)| inst.read_registers());
    read.any(|read| loaded.iter().any(|&loaded| read.overlaps(loaded)))
}

fn nop_is_needed(code: &Code, index: usize, joins: &BTreeSet<u64>) -> bool {
    let [before, after] = [index - 1, index + 1].map(|index| code[index].1);
    if before.info().unit() == after.info().unit() && !before.info().counters.is_empty() {
        let both = [before, after];
        let clobbers =
            |written: Register| both.iter().flat_map(Inst::read_registers).any(|read| read.overlaps(written));
        return before.written_registers().next().is_some()
            && both.iter().flat_map(Inst::written_registers).any(clobbers);
    }
    joins.range(code[index.saturating_sub(5)].0..=code[index + 1].0).next().is_none()
}

/// The object with one instruction of a function deleted, and the branches over it shortened.
fn without(bytes: &[u8], code: &Code, index: usize) -> Vec<u8> {
    let (deleted, file) = (code[index].0, object::File::parse(bytes).unwrap());
    let segment =
        file.segments().find(|it| (it.address()..it.address() + it.size()).contains(&deleted)).unwrap();
    let place = |address: u64| (address - segment.address() + segment.file_range().0) as usize;
    let mut bytes = bytes.to_vec();
    for branch @ &(address, inst) in code {
        if let Some(target) = target(branch) {
            let distance = inst.simm16() + i32::from(address > deleted) - i32::from(target > deleted);
            bytes[place(address)..][..2].copy_from_slice(&(distance as i16).to_le_bytes());
        }
    }
    let &(last, inst) = code.last().unwrap();
    let rest = &mut bytes[place(deleted)..place(last) + inst.size() as usize];
    rest[..4].copy_from_slice(&S_NOP.to_le_bytes());
    rest.rotate_left(4);
    bytes
}
