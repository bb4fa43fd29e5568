//! `insert-wait-counts`: waits for memory results.
//!
//! Requires an allocated function in wave form, whose moves are instructions.
//! Ensures that on no path is a register read or overwritten while a load may still write it. Each `s_waitcnt`
//! stands right before the instruction that needs it, and lets as many later operations stay in flight as is
//! safe. Waits that are already there, such as a fence's, are relied on and never weakened.

use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::{Result, Unit};
use waveloom_dialects::{gcn, machine};
use waveloom_gcn_isa::{Counters, Effects, Field, Format, Inst, Op, Register, Wait};

use super::scoreboard::{Events, Kind, Scoreboard, implicit, solve};
use super::{immediate, insert_before};
use crate::listing::{Entry, Link, Listing};

pub const INSERT_WAIT_COUNTS: PassDef = PassDef {
    name: "insert-wait-counts",
    summary: "Wait for each memory result before its registers are used",
    anchor: Some(machine::FUNC),
    options: &[],
    create: |_| Box::new(run),
};

/// The event that a load will write a register. Its age is the number of operations issued on its counter since.
const LOADING: Kind = 0;
const FLAGS: Kind = 1;
/// The event that an operation is in flight that may finish out of order, so that only a count of 0 says anything.
const UNORDERED: Events = Events::flag(FLAGS, 0);
/// The event that a scalar load has yet to read memory. It takes another path there than a store, which could pass it.
const SCALAR_READ: Events = Events::flag(FLAGS, 1);
/// The event that a flat access is in flight. Like LLVM, we trust neither counter until both have let it go.
const FLAT_ACCESS: Events = Events::flag(FLAGS, 2);

fn run(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let mut listing = Listing::of(pass.context, function)?;
    let mut needed = vec![Wait::NONE; listing.entries.len()];
    // A counter's largest value means no wait, so ages stop one short of it.
    let boards = [Wait::NONE.vm, Wait::NONE.lgkm].map(|none| Scoreboard::new(FLAGS + 1, none - 1));
    solve(&listing.successors(&function.body), boards, |boards, label| {
        let block = listing.block(label);
        for (entry, needed) in listing.entries[block.clone()].iter().zip(&mut needed[block]) {
            *needed = step(boards, &entry.inst);
        }
    });

    let (body, mut added, mut has_erased) = (&mut function.body, Vec::new(), false);
    for label in 0..listing.labels.len() {
        // The `s_waitcnt` just before the present instruction, which can take on its wait too.
        let mut previous: Option<(usize, Wait)> = None;
        for index in listing.block(label) {
            let (Entry { op, inst: Inst { op: row, .. }, .. }, wait) =
                (listing.entries[index], needed[index]);
            let is_explicit = row == Op::SWaitcnt;
            previous = match previous {
                Some((at, earlier)) if wait != Wait::NONE || is_explicit => {
                    let (merged, entry) = (wait.and(earlier), &mut listing.entries[at]);
                    entry.inst.modifiers = immediate(merged.immediate());
                    body.set_props(entry.op, entry.inst.modifiers.0);
                    is_explicit.then(|| {
                        body.erase(op);
                        has_erased = true;
                        (at, merged)
                    })
                }
                _ if is_explicit => Some((index, wait)),
                _ if wait == Wait::NONE => None,
                _ => {
                    let op = insert_before(pass.context, body, op, Op::SWaitcnt, wait.immediate());
                    let inst = gcn::without_operands(Op::SWaitcnt, body.props(op));
                    added.push((index, Entry { inst, op, link: Link::None }));
                    None
                }
            };
        }
    }
    if !has_erased {
        listing.insert(&added);
        pass.analyses.hand_on(listing);
    }
    Ok(Preserved::ControlFlow)
}

/// The wait that an instruction needs or is, after which it issues.
#[inline]
fn step(boards: &mut [Scoreboard; 2], inst: &Inst) -> Wait {
    let wait = match inst.op {
        Op::SWaitcnt => Wait::from_immediate(inst.modifiers.get(Field::Imm16) as u16),
        _ if boards.iter().all(Scoreboard::is_empty) => Wait::NONE,
        _ => wait_for(boards, inst),
    };
    let [vm, lgkm] = boards;
    if wait != Wait::NONE {
        retire(vm, wait.vm, Wait::NONE.vm);
        retire(lgkm, wait.lgkm, Wait::NONE.lgkm);
    }
    if inst.info().counters.contains(Counters::VM) {
        issue(vm, inst);
    }
    if inst.info().counters.contains(Counters::LGKM) {
        issue(lgkm, inst);
    }
    wait
}

fn wait_for([vm, lgkm]: &[Scoreboard; 2], inst: &Inst) -> Wait {
    let (info, mut wait) = (inst.info(), Wait::NONE);
    // Vector loads write in the order of their issue, so one need not wait to overwrite another.
    let writes_in_order = info.counters == Counters::VM && !vm.has(UNORDERED);
    let trusted = |count| if vm.has(FLAT_ACCESS) || lgkm.has(FLAT_ACCESS) { 0 } else { count };
    if !vm.is_empty() {
        wait.vm = count_for(vm, inst, !writes_in_order).map_or(wait.vm, trusted);
    }
    if !lgkm.is_empty() {
        wait.lgkm = count_for(lgkm, inst, true).map_or(wait.lgkm, trusted);
        let may_write_global =
            matches!(info.format, Format::Global | Format::Flat) && info.effects.contains(Effects::STORE);
        if (may_write_global || inst.op == Op::SBarrier) && lgkm.has(SCALAR_READ) {
            wait.lgkm = 0;
        }
    }
    wait
}

/// The count that frees the instruction's registers, if any is busy.
fn count_for(board: &Scoreboard, inst: &Inst, guard_writes: bool) -> Option<u8> {
    const NONE: u8 = u8::MAX;
    let (info, mut youngest) = (inst.info(), NONE);
    let mut see = |register: Register| {
        youngest = board.age(Events::about(LOADING, register)).unwrap_or(NONE).min(youngest)
    };
    for register in inst.read_registers() {
        see(register);
    }
    if guard_writes {
        for register in inst.written_registers() {
            see(register);
        }
    }
    // Only a scalar load writes a register that may go unnamed, and those are never in order.
    if board.has(UNORDERED) {
        implicit(if guard_writes { info.reads | info.writes } else { info.reads }).for_each(see);
    }
    (youngest != NONE).then(|| if board.has(UNORDERED) { 0 } else { youngest })
}

/// Forgets what is done once the counter has fallen to `count`.
fn retire(board: &mut Scoreboard, count: u8, none: u8) {
    if count == 0 || count != none && !board.has(UNORDERED) {
        board.retire(count);
    }
}

fn issue(board: &mut Scoreboard, inst: &Inst) {
    let info = inst.info();
    // Not every cache control counts, and to count too few only makes later waits stricter.
    if info.format == Format::Mubuf && info.effects.contains(Effects::OTHER) {
        return;
    }
    board.advance(1);
    inst.written_registers().for_each(|register| board.record(Events::about(LOADING, register)));
    if matches!(info.format, Format::Smem | Format::Flat | Format::Sopp) {
        board.record(UNORDERED);
    }
    match info.format {
        Format::Smem => board.record(SCALAR_READ),
        Format::Flat => board.record(FLAT_ACCESS),
        _ => {}
    }
}
