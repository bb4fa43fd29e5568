//! What melding needs to know about an op: where it may run, what it can be paired with, and what it costs.

use waveloom_core::{Block, Body, Context, Op, Traits, Type, Value};
use waveloom_dialects::cfg::{self, Access, Space};
use waveloom_dialects::{alu, arith, math};

use super::Refusal;
use super::shapes::Shape;
use crate::uniformity::Uniformity;

/// The most ops in two arms together.
pub(super) const MOST_OPS: usize = 20_000;

/// Costs are in arithmetic instructions, and follow the latencies in docs/simulator.md.
pub(crate) type Cost = i64;
pub(crate) const BRANCH: Cost = 8;
/// Setting the exec mask for an arm, and restoring it.
pub(crate) const MASKING: Cost = 2;
/// Half a round trip, since loads often overlap.
const GLOBAL_LOAD: Cost = 40;
/// An op that costs this much is aligned like a memory access.
const EXPENSIVE: Cost = 8;

/// Whether an op may run for lanes that did not ask for it. On poison it gives poison, which no select then picks.
#[inline]
pub(crate) fn is_speculable(context: &Context, body: &Body, op: Op) -> bool {
    let traits = context.traits(body.opcode(op)) & (Traits::PURE | Traits::MAY_TRAP | Traits::CONVERGENT);
    traits == Traits::PURE && body.regions(op).is_empty()
}

/// The op of a value that can be made again anywhere for nothing, such as a constant.
#[inline]
pub(super) fn as_leaf(context: &Context, body: &Body, value: Value) -> Option<Op> {
    body.defining_op(value).filter(|&op| {
        body.operands(op).is_empty()
            && body.is_plain(op)
            && body.results(op).len() == 1
            && is_speculable(context, body, op)
    })
}

pub(super) fn are_equal(context: &Context, body: &Body, values: [Value; 2]) -> bool {
    let leaf =
        |value| as_leaf(context, body, value).map(|op| (body.opcode(op), body.props(op), body.ty(value)));
    values[0] == values[1] || leaf(values[0]).is_some_and(|left| leaf(values[1]) == Some(left))
}

/// Whether two comparisons of integers become the same when the operands of one are exchanged, as `<` and `>` do.
pub(super) fn are_mirrored(body: &Body, ops: [Op; 2]) -> bool {
    use arith::IntPredicate::*;
    ops.iter().all(|&op| body.opcode(op) == arith::CMPI) && {
        let [left, right] = ops.map(|op| arith::CmpiOp(op).predicate(body));
        [[Slt, Sgt], [Sle, Sge], [Ult, Ugt], [Ule, Uge]]
            .iter()
            .any(|&it| it == [left, right] || it == [right, left])
    }
}

/// The properties of one op that does the work of two with the same opcode, if there are any.
pub(super) fn common_props(body: &Body, ops: [Op; 2]) -> Option<u64> {
    let [left, right] = ops.map(|op| body.props(op));
    match body.opcode(ops[0]) {
        arith::ADDI | arith::SUBI | arith::MULI | arith::SHLI | arith::TRUNCI => Some(left & right),
        cfg::LOAD | cfg::STORE => {
            let [left, right] = [left, right].map(Access::from_bits);
            let (align, invariant) = (left.align.min(right.align), left.invariant && right.invariant);
            let nontemporal = left.nontemporal && right.nontemporal;
            Some(Access { align, invariant, nontemporal, ..left }.to_bits())
        }
        _ => (left == right || are_mirrored(body, ops)).then_some(left),
    }
}

/// How many 32-bit registers hold a value.
#[inline]
pub(crate) fn registers(ty: Type) -> Cost {
    Cost::from(ty.lanes().max(1)) * cfg::bit_size(ty.element()).div_ceil(32) as Cost
}

pub(crate) struct Kinds<'a> {
    pub context: &'a Context,
    pub body: &'a Body,
    pub uniformity: &'a Uniformity,
}

impl Kinds<'_> {
    /// The ops of an arm's block, without the terminator.
    pub fn ops(&self, block: Option<Block>) -> impl Iterator<Item = Op> + '_ {
        let body = self.body;
        block.into_iter().flat_map(|block| body.ops(block)).filter(|&op| body.next(op).is_some())
    }

    pub(super) fn check(&self, shape: &Shape) -> Result<(), Refusal> {
        let mut ops = shape.arm_blocks().flat_map(|block| self.ops(Some(block)));
        match ops.by_ref().take(MOST_OPS).find(|&op| self.is_pinned(op)) {
            Some(op) => Err(Refusal::Pinned(self.body.opcode(op))),
            None => ops.next().map_or(Ok(()), |_| Err(Refusal::TooLarge)),
        }
    }

    /// Whether other work-items could tell when an op runs, or with which lanes.
    #[inline]
    fn is_pinned(&self, op: Op) -> bool {
        let body = self.body;
        match body.opcode(op) {
            cfg::LOAD | cfg::STORE => {
                let access = Access::from_bits(body.props(op));
                !access.is_plain()
            }
            opcode => {
                let traits = self.context.traits(opcode) & (Traits::PURE | Traits::CONVERGENT);
                traits != Traits::PURE || !body.regions(op).is_empty()
            }
        }
    }

    #[inline]
    pub fn is_speculable(&self, op: Op) -> bool {
        is_speculable(self.context, self.body, op)
    }

    /// Whether an op is worth aligning for its own sake. Anchors keep their order.
    pub fn is_anchor(&self, op: Op) -> bool {
        !self.is_speculable(op) || self.cost(op) >= EXPENSIVE
    }

    pub fn are_equal(&self, values: [Value; 2]) -> bool {
        are_equal(self.context, self.body, values)
    }

    fn is_constant(&self, value: Value) -> bool {
        self.body.defining_op(value).is_some_and(|op| self.body.opcode(op) == arith::CONSTANT)
    }

    /// Whether one op, with selects on its operands, can do the work of both about as cheaply as either.
    pub fn can_pair(&self, ops: [Op; 2]) -> bool {
        let body = self.body;
        let opcode = body.opcode(ops[0]);
        if opcode != body.opcode(ops[1]) || !ops.iter().all(|&op| body.is_plain(op)) {
            return false;
        }
        let [left, right] = ops.map(|op| body.operands(op));
        let are_alike = |(left, right): (Value, Value)| body.ty(left) == body.ty(right);
        let results = (body.results(ops[0]), body.results(ops[1]));
        if left.is_empty()
            || results.0.len() > 1
            || (left.len(), results.0.len()) != (right.len(), results.1.len())
            || !left.iter().copied().zip(right.iter().copied()).all(are_alike)
            || !results.0.zip(results.1).all(are_alike)
        {
            return false;
        }
        let keeps_constant = |at: usize| {
            self.are_equal([left[at], right[at]])
                || !(self.is_constant(left[at]) || self.is_constant(right[at]))
        };
        let suits = match opcode {
            arith::DIVUI | arith::DIVSI | arith::REMUI | arith::REMSI => keeps_constant(1),
            // Selecting a whole vector to take one lane of it pays only if the vectors become one too.
            cfg::EXTRACT => {
                let is_local =
                    |side: usize| body.defining_block([left, right][side][0]) == body.block_of(ops[side]);
                keeps_constant(1) && (left[0] == right[0] || is_local(0) && is_local(1))
            }
            cfg::INSERT => keeps_constant(2),
            cfg::LOAD | cfg::STORE | cfg::BITCAST => true,
            _ => self.context.traits(opcode).contains(Traits::ELEMENTWISE),
        };
        suits && common_props(body, ops).is_some()
    }

    pub fn cost(&self, op: Op) -> Cost {
        let body = self.body;
        let operands = body.operands(op);
        let Some(&first) = operands.first() else { return 0 };
        let ty = body.results(op).next().map_or(body.ty(first), |result| body.ty(result));
        let is_shared = |address| Space::of(body.ty(address)) == Some(Space::Shared);
        let lanes = Cost::from(ty.lanes());
        let by_width = |narrow, wide| lanes * if registers(ty.element()) > 1 { wide } else { narrow };
        match body.opcode(op) {
            cfg::LOAD if is_shared(first) => 6,
            // The scalar cache serves it.
            cfg::LOAD
                if Access::from_bits(body.props(op)).invariant && !self.uniformity.is_divergent(first) =>
            {
                2
            }
            cfg::LOAD => GLOBAL_LOAD,
            cfg::STORE => 3,
            // These become offsets, modifiers or choices of register.
            cfg::PTR_ADD | cfg::EXTRACT if self.is_constant(operands[1]) => 0,
            cfg::INSERT if self.is_constant(operands[2]) => 0,
            cfg::SHUFFLE
            | cfg::BITCAST
            | arith::BITCAST
            | arith::TRUNCI
            | arith::NEGF
            | math::ABSF
            | alu::FREEZE => 0,
            cfg::EXTRACT | cfg::INSERT => 2 * registers(body.ty(first)),
            arith::DIVUI | arith::DIVSI | arith::REMUI | arith::REMSI if self.is_constant(operands[1]) => {
                by_width(4, 24)
            }
            arith::DIVUI | arith::DIVSI | arith::REMUI | arith::REMSI => by_width(30, 130),
            arith::DIVF | arith::REMF | math::SQRT | math::RSQRT | math::POWF => by_width(15, 25),
            alu::DIVF_APPROX | alu::SQRT_APPROX | alu::EXP10 | math::SIN | math::COS => by_width(9, 25),
            math::EXP | math::EXP2 | math::LOG | math::LOG2 | math::LOG10 => by_width(12, 25),
            alu::NATIVE_RCP | alu::NATIVE_RSQRT | alu::NATIVE_SQRT | alu::NATIVE_EXP2 | alu::NATIVE_LOG2 => {
                4 * lanes
            }
            alu::NATIVE_SIN | alu::NATIVE_COS => 4 * lanes,
            arith::SITOFP | arith::UITOFP | arith::FPTOSI | arith::FPTOUI => 4 * lanes,
            arith::MULI => by_width(1, 5),
            arith::EXTUI | arith::EXTSI | cfg::PTR_ADD => lanes,
            _ if ty.element().is_float() => lanes,
            _ => registers(ty),
        }
    }
}
