//! `insert-wait-counts`: waits for memory results.
//!
//! Requires an allocated function in wave form, whose moves are instructions.
//! Ensures that on no path is a register read or overwritten while a load may still write it. Each `s_waitcnt`
//! stands right before the instruction that needs it, and lets as many later operations stay in flight as is
//! safe. Waits that are already there, such as a fence's, are relied on and never weakened.

use waveloom_core::bitflags::bitflags;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::{Result, Unit};
use waveloom_dialects::{gcn, machine};
use waveloom_gcn_isa::{Counters, Effects, Field, Format, Inst, Op, Register, Wait};

use super::paths::{Past, Paths};
use super::scoreboard::{Events, Kind, Scoreboard, implicit};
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

bitflags! {
    /// The operations that stay in flight until their counter has been seen at 0.
    #[derive(Clone, Copy, Default)]
    struct InFlight: u8 {
        /// One that may finish out of order, so that only a count of 0 says anything. The others are among these.
        const UNORDERED = 1;
        /// A scalar load has yet to read memory. It takes another path there than a store, which could pass it.
        const SCALAR_READ = 2;
        /// Like LLVM, we trust neither counter until both have let a flat access go.
        const FLAT_ACCESS = 4;
    }
}

/// What one of the counters may be counting.
#[derive(Default)]
struct Counter {
    loads: Scoreboard,
    in_flight: InFlight,
}

impl Past for Counter {
    #[inline]
    fn clear(&mut self) {
        self.loads.clear();
        self.in_flight = InFlight::empty();
    }

    #[inline]
    fn join(&mut self, other: &Counter) -> bool {
        let is_news = !self.in_flight.contains(other.in_flight);
        self.in_flight |= other.in_flight;
        self.loads.join(&other.loads) | is_news
    }
}

fn run(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let mut listing = Listing::of(pass.context, function)?;
    let mut needed = vec![Wait::NONE; listing.entries.len()];
    let (mut paths, mut counters) = (Paths::new(listing.labels.len()), Default::default());
    while let Some(label) = paths.enter(&mut counters) {
        let block = listing.block(label);
        for (entry, needed) in listing.entries[block.clone()].iter().zip(&mut needed[block]) {
            *needed = step(&mut counters, entry);
        }
        paths.leave(&counters, listing.successors(&function.body, label));
    }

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
                    added.push((index, Entry::new(inst, op, Link::None)));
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
fn step((vm, lgkm): &mut (Counter, Counter), entry: &Entry) -> Wait {
    let (inst, info, mut wait) = (&entry.inst, entry.inst.info(), Wait::NONE);
    if inst.op == Op::SWaitcnt {
        wait = Wait::from_immediate(inst.modifiers.get(Field::Imm16) as u16);
    } else if vm.loads.may_concern(entry.sketch) | lgkm.loads.may_concern(entry.sketch) {
        wait = wait_for_registers(vm, lgkm, entry);
    }
    let may_write_global =
        matches!(info.format, Format::Global | Format::Flat) & info.effects.contains(Effects::STORE);
    if lgkm.in_flight.contains(InFlight::SCALAR_READ) && may_write_global | (inst.op == Op::SBarrier) {
        wait.lgkm = 0;
    }
    if wait != Wait::NONE {
        vm.retire(wait.vm, Wait::NONE.vm);
        lgkm.retire(wait.lgkm, Wait::NONE.lgkm);
    }
    if info.counters.contains(Counters::VM) {
        vm.issue(inst, Wait::NONE.vm);
    }
    if info.counters.contains(Counters::LGKM) {
        lgkm.issue(inst, Wait::NONE.lgkm);
    }
    wait
}

#[inline]
fn wait_for_registers(vm: &Counter, lgkm: &Counter, entry: &Entry) -> Wait {
    // Vector loads write in the order of their issue, so one need not wait to overwrite another.
    let writes_in_order = entry.inst.info().counters == Counters::VM && vm.is_ordered();
    let is_trusted = !(vm.in_flight | lgkm.in_flight).contains(InFlight::FLAT_ACCESS);
    let count = |counter: &Counter, guard_writes| {
        let age =
            counter.loads.may_concern(entry.sketch).then(|| counter.age_of_load(entry, guard_writes))??;
        Some(if is_trusted && counter.is_ordered() { age } else { 0 })
    };
    Wait {
        vm: count(vm, !writes_in_order).unwrap_or(Wait::NONE.vm),
        lgkm: count(lgkm, true).unwrap_or(Wait::NONE.lgkm),
        ..Wait::NONE
    }
}

impl Counter {
    fn is_ordered(&self) -> bool {
        !self.in_flight.contains(InFlight::UNORDERED)
    }

    /// That of the latest load that may still write one of an instruction's registers.
    #[inline(never)]
    fn age_of_load(&self, Entry { inst, sketch, .. }: &Entry, guard_writes: bool) -> Option<u8> {
        let info = inst.info();
        let unnamed = if guard_writes { info.reads | info.writes } else { info.reads };
        self.loads.youngest(*sketch, |load| {
            let is_loading = |register: Register| load.overlap(Events::about(LOADING, register));
            inst.read_registers().any(is_loading)
                || guard_writes && inst.written_registers().any(is_loading)
                // Only a scalar load writes a register that may go unnamed, and those are never in order.
                || !self.is_ordered() && implicit(unnamed).any(is_loading)
        })
    }

    /// Forgets what is done once the counter has fallen to `count`. Its largest value, `none`, means no wait.
    #[inline]
    fn retire(&mut self, count: u8, none: u8) {
        if count == 0 {
            self.clear();
        } else if count != none && self.is_ordered() {
            self.loads.advance_and_retire(0, count);
        }
    }

    #[inline(never)]
    fn issue(&mut self, inst: &Inst, none: u8) {
        let info = inst.info();
        // Not every cache control counts, and to count too few only makes later waits stricter.
        if info.format == Format::Mubuf && info.effects.contains(Effects::OTHER) {
            return;
        }
        self.loads.advance_to_at_most(none - 1);
        inst.written_registers().for_each(|register| self.loads.record(Events::about(LOADING, register)));
        self.in_flight |= match info.format {
            Format::Smem => InFlight::UNORDERED | InFlight::SCALAR_READ,
            Format::Flat => InFlight::UNORDERED | InFlight::FLAT_ACCESS,
            Format::Sopp => InFlight::UNORDERED,
            _ => InFlight::empty(),
        };
    }
}
