//! Finds a later instruction to run in a wait state, where an `s_nop` would do nothing.

use smallvec::SmallVec;
use waveloom_core::{Body, Cursor, Op};
use waveloom_dialects::{gcn, machine};
use waveloom_gcn_isa::{Effects, Implicit, Inst, Register, Unit};

use super::scoreboard::{reads, writes};
use crate::listing::{Entry, Link};

/// How many instructions are searched.
const REACH: usize = 10;

/// Moves an instruction that `has_no_hazard` in front of the first of these, in the listing and in the IR, and says
/// whether there was one.
pub fn pull_forward(body: &mut Body, entries: &mut [Entry], has_no_hazard: impl Fn(&Entry) -> bool) -> bool {
    // Nothing passes a wait, so the counts stay right.
    let may_be_passed = |entry: &&Entry| {
        entry.link == Link::None
            && gcn::row(body.opcode(entry.op)).is_some()
            && !entry.inst.info().effects.contains(Effects::OTHER)
    };
    let reach = entries.iter().take(REACH).take_while(may_be_passed).count();
    let (mut passed, mut next) = (Footprint::default(), 0);
    let found = (1..reach).find_map(|index| {
        let inst = &entries[index].inst;
        if !is_arithmetic(inst) {
            return None;
        }
        entries[std::mem::replace(&mut next, index)..index]
            .iter()
            .for_each(|earlier| passed.add(&earlier.inst));
        let is_free = passed.is_independent_of(inst) && has_no_hazard(&entries[index]);
        Some((index, is_free.then(|| with_names(body, entries[0].op, entries[index].op))??))
    });
    let Some((index, ops)) = found else { return false };
    ops.into_iter().rev().for_each(|op| body.move_to(op, Cursor::Before(entries[0].op)));
    entries[..=index].rotate_right(1);
    true
}

fn is_arithmetic(inst: &Inst) -> bool {
    let info = inst.info();
    matches!(info.unit(), Unit::Scalar | Unit::Vector) && info.effects.is_empty() && info.shape.is_none()
}

/// What some instructions read or write, and what they write.
#[derive(Default)]
struct Footprint {
    touched: SmallVec<[Register; 4 * REACH]>,
    written: SmallVec<[Register; REACH]>,
    touches_flag: bool,
    writes_flag: bool,
}

impl Footprint {
    fn add(&mut self, inst: &Inst) {
        let info = inst.info();
        reads(inst).chain(writes(inst)).for_each(|register| self.touched.push(register));
        writes(inst).for_each(|register| self.written.push(register));
        self.touches_flag |= (info.reads | info.writes).contains(Implicit::SCC);
        self.writes_flag |= info.writes.contains(Implicit::SCC);
    }

    fn is_independent_of(&self, inst: &Inst) -> bool {
        let (info, among) = (inst.info(), |all: &[Register], own| all.iter().any(|it| it.overlaps(own)));
        !(self.writes_flag && info.reads.contains(Implicit::SCC)
            || self.touches_flag && info.writes.contains(Implicit::SCC)
            || reads(inst).any(|own| among(&self.written, own))
            || writes(inst).any(|own| among(&self.touched, own)))
    }
}

/// An op, then those from `start` on that name its operands, latest first. `None` if an instruction is among them:
/// SSA form can tie an op to one whose registers it does not read.
fn with_names(body: &Body, start: Op, op: Op) -> Option<SmallVec<[Op; 4]>> {
    let mut moved = SmallVec::from_slice(&[op]);
    let mut earlier = op;
    while earlier != start {
        earlier = body.previous(earlier)?;
        let mut operands = moved.iter().flat_map(|&op| body.operands(op));
        if operands.any(|&operand| body.defining_op(operand) == Some(earlier)) {
            if body.opcode(earlier).dialect() != machine::TAG {
                return None;
            }
            moved.push(earlier);
        }
    }
    Some(moved)
}
