//! The counters that decide whether a rotated loop goes round again.

use std::iter::successors;

use waveloom_core::analysis::{Cycle, Cycles};
use waveloom_core::{Body, Edge, Op, Opcode, Value};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg;

use super::loops;

/// How many branches in front of a loop, and how many parts of each one's condition, are searched for its guard.
const GUARD_DEPTH: usize = 4;

/// An argument of a loop's header. The loop goes on while `test` holds between its next value and `bound`.
pub(super) struct Counter {
    pub first: Value,
    pub step: Value,
    pub bound: Value,
    pub test: Op,
    entrance: Edge,
}

fn made_by(body: &Body, value: Value, opcode: Opcode) -> Option<Op> {
    body.defining_op(value).filter(|&op| body.opcode(op) == opcode)
}

/// The condition that holds wherever an edge is taken.
fn condition_of(body: &Body, edge: Edge) -> Option<Value> {
    let branch = body.edge_op(edge);
    (body.opcode(branch) == cfg::COND_BR && body.edges(branch)[0] == edge).then(|| body.operands(branch)[0])
}

impl Counter {
    pub fn of(body: &Body, cycles: &Cycles, cycle: Cycle, index: usize) -> Option<Counter> {
        let (entrance, back) = loops::ways_in(body, cycles, cycle)?;
        let (counter, next) = (body.args(cycles.header(cycle))[index], body.edge_args(back)[index]);
        let (sum, test) =
            (made_by(body, next, arith::ADDI)?, made_by(body, condition_of(body, back)?, arith::CMPI)?);
        let (&[stepped, step], &[tested, bound]) = (body.operands(sum), body.operands(test)) else {
            return None;
        };
        let first = body.edge_args(entrance)[index];
        (stepped == counter && tested == next).then_some(Counter { first, step, bound, test, entrance })
    }

    /// A counter that starts below its bound and rises by 1 cannot pass it, so the loop may test for equality.
    pub fn test_for_equality(&self, body: &mut Body) {
        let is_unit = arith::as_scalar(body, self.step).is_some_and(|step| step.bits == 1);
        let earlier = |&edge: &Edge| {
            if let &[only] = body.incoming(body.edge_source(edge)) { Some(only) } else { None }
        };
        let mut guards = successors(Some(self.entrance), earlier)
            .take(GUARD_DEPTH)
            .filter_map(|edge| condition_of(body, edge));
        if is_unit
            && arith::CmpiOp(self.test).predicate(body) == IntPredicate::Slt
            && guards.any(|guard| self.starts_below_if(body, guard, GUARD_DEPTH))
        {
            body.set_props(self.test, arith::CmpiProps { predicate: IntPredicate::Ne }.to_bits());
        }
    }

    fn starts_below_if(&self, body: &Body, condition: Value, depth: usize) -> bool {
        let Some(op) = body.defining_op(condition).filter(|_| depth > 0) else { return false };
        let either =
            |parts: [Value; 2]| parts.into_iter().any(|part| self.starts_below_if(body, part, depth - 1));
        match (body.opcode(op), body.operands(op)) {
            (arith::CMPI, operands) => match arith::CmpiOp(op).predicate(body) {
                IntPredicate::Slt => operands == [self.first, self.bound],
                IntPredicate::Sgt => operands == [self.bound, self.first],
                _ => false,
            },
            (arith::ANDI, &[left, right]) => either([left, right]),
            (arith::SELECT, &[left, right, other])
                if arith::as_scalar(body, other).is_some_and(|it| it.bits == 0) =>
            {
                either([left, right])
            }
            _ => false,
        }
    }
}
