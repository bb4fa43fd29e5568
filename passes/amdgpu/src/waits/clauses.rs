//! Clauses: runs of adjacent scalar, or of adjacent vector, memory instructions. A page fault replays one whole.

use waveloom_gcn_isa::{Effects, Inst, Unit};

use super::scoreboard::{Events, Kind, Scoreboard};

// What the present clause holds.
const READ: Kind = 0;
const WRITE: Kind = 1;
const FLAGS: Kind = 2;
const SCALAR_CLAUSE: Events = Events::flag(FLAGS, 0);
const VECTOR_CLAUSE: Events = Events::flag(FLAGS, 1);
const LOADS: Events = Events::flag(FLAGS, 2);
const OVERWRITES_ITS_SOURCE: Events = Events::flag(FLAGS, 3);

pub fn scoreboard() -> Scoreboard {
    Scoreboard::new(FLAGS + 1, 0)
}

/// The event that a clause holds instructions of this one's kind.
#[inline]
fn clause_kind(inst: &Inst) -> Option<Events> {
    match inst.info().unit() {
        Unit::ScalarMemory => Some(SCALAR_CLAUSE),
        Unit::VectorMemory => Some(VECTOR_CLAUSE),
        _ => None,
    }
}

fn overwrites_own_source(inst: &Inst) -> bool {
    inst.written_registers().any(|written| inst.read_registers().any(|read| read.overlaps(written)))
}

/// Whether something must stand between the present clause and an instruction that would join it.
///
/// A replay runs the whole clause again, so in one of two or more no member may overwrite what any reads, and
/// no store may follow a load.
#[inline]
pub fn must_break(clause: &Scoreboard, inst: &Inst) -> bool {
    clause_kind(inst).is_some_and(|kind| clause.has(kind) && conflicts(clause, inst))
}

fn conflicts(clause: &Scoreboard, inst: &Inst) -> bool {
    overwrites_own_source(inst)
        || clause.has(OVERWRITES_ITS_SOURCE)
        || inst.info().effects.contains(Effects::STORE) && clause.has(LOADS)
        || inst.written_registers().any(|register| clause.has(Events::about(READ, register)))
        || inst.read_registers().any(|register| clause.has(Events::about(WRITE, register)))
}

/// Adds an instruction to the present clause, or starts another.
#[inline]
pub fn extend(clause: &mut Scoreboard, inst: &Inst, is_padded: bool) {
    match clause_kind(inst) {
        Some(kind) => add(clause, inst, kind, is_padded),
        None => clause.retire(0),
    }
}

fn add(clause: &mut Scoreboard, inst: &Inst, kind: Events, is_padded: bool) {
    if is_padded || !clause.has(kind) {
        clause.retire(0);
    }
    clause.advance(1);
    clause.record(kind);
    inst.read_registers().for_each(|register| clause.record(Events::about(READ, register)));
    for register in inst.written_registers() {
        clause.record(Events::about(WRITE, register));
        clause.record(LOADS);
    }
    if overwrites_own_source(inst) {
        clause.record(OVERWRITES_ITS_SOURCE);
    }
}
