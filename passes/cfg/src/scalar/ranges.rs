//! The least and the greatest value of each integer, from the sizes of the launch and the bounds of loops.

use waveloom_core::analysis::Cycles;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Attributes, Block, Body, Context, Op, Type, Value};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg::{self, attrs};

use super::counters::Counter;

/// Of signed numbers, and with both ends. It has room for the exact result of any op on two `i64`s.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub least: i128,
    pub greatest: i128,
}

impl Range {
    fn new(least: impl Into<i128>, greatest: impl Into<i128>) -> Range {
        Range { least: least.into(), greatest: greatest.into() }
    }

    /// All the values of an integer type of up to 64 bits.
    pub fn of_type(ty: Type) -> Range {
        let half = 1_i128 << (ty.width().clamp(1, 64) - 1);
        Range::new(-half, half - 1)
    }

    pub fn fits(self, ty: Type) -> bool {
        let all = Range::of_type(ty);
        all.least <= self.least && self.greatest <= all.greatest
    }

    fn union(self, other: Range) -> Range {
        Range::new(self.least.min(other.least), self.greatest.max(other.greatest))
    }

    /// For a function that rises or falls steadily with each operand.
    pub fn with(self, other: Range, function: fn(i128, i128) -> i128) -> Range {
        let ends = |own| [other.least, other.greatest].map(|other| function(own, other));
        let ([a, b], [c, d]) = (ends(self.least), ends(self.greatest));
        Range::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }
}

/// Values are to be entered in an order in which each comes after those that dominate it.
pub(super) struct Ranges {
    known: SecondaryMap<Value, Option<(i64, i64)>>,
    /// For each axis, the most work-items in a group, and the most groups if that is known.
    limits: [(u32, Option<u64>); 3],
}

impl Ranges {
    pub fn new(context: &Context, function: &Attributes) -> Ranges {
        let size =
            |name, axis: usize| function.ints(context, name).and_then(|sizes| sizes.get(axis).copied());
        let most = attrs::max_group_size(context, function);
        let limit =
            |axis| (size(attrs::GROUP_SIZE, axis).map_or(most, |it| it as u32), size(attrs::GRID_SIZE, axis));
        Ranges { known: SecondaryMap::new(), limits: [0, 1, 2].map(limit) }
    }

    pub fn of(&self, body: &Body, value: Value) -> Range {
        match (arith::as_scalar(body, value), self.known[value]) {
            (Some(constant), _) => Range::new(constant.signed(), constant.signed()),
            (_, Some((least, greatest))) => Range::new(least, greatest),
            _ => Range::of_type(body.ty(value)),
        }
    }

    /// A range that its type cannot hold means that the value may have wrapped, and says nothing.
    pub fn set(&mut self, body: &Body, value: Value, range: Range) {
        if matches!(body.ty(value), Type::I32 | Type::I64) && range.fits(body.ty(value)) {
            self.known[value] = Some((range.least as i64, range.greatest as i64));
        }
    }

    pub fn enter_op(&mut self, body: &Body, op: Op) {
        if let Some(result) =
            body.results(op).next().filter(|&it| matches!(body.ty(it), Type::I32 | Type::I64))
            && let Some(range) = self.compute(body, op)
        {
            self.set(body, result, range);
        }
    }

    fn compute(&self, body: &Body, op: Op) -> Option<Range> {
        let limits = || self.limits[cfg::LocalIdOp(op).axis(body) as usize];
        let operand = |index: usize| self.of(body, body.operands(op)[index]);
        let positive = |index| Some(operand(index)).filter(|range| range.least >= 0);
        let count = || positive(1).filter(|range| range.greatest < 32);
        let divisor = || positive(1).filter(|range| range.least > 0);
        let width = || body.ty(body.operands(op)[0]).width();
        Some(match body.opcode(op) {
            cfg::LOCAL_ID => Range::new(0, limits().0 - 1),
            cfg::GROUP_SIZE => Range::new(1, limits().0),
            cfg::GROUP_ID => Range::new(0, limits().1? - 1),
            cfg::GROUP_COUNT => Range::new(1, limits().1?),
            cfg::LANE_ID => Range::new(0, 63),
            arith::EXTUI => positive(0).unwrap_or_else(|| Range::new(0, (1_i128 << width()) - 1)),
            arith::EXTSI => operand(0),
            arith::TRUNCI if width() <= 64 => operand(0),
            arith::ADDI => operand(0).with(operand(1), |a, b| a + b),
            arith::SUBI => operand(0).with(operand(1), |a, b| a - b),
            arith::MULI => operand(0).with(operand(1), |a, b| a * b),
            arith::SHLI => operand(0).with(count()?, |a, b| a << b),
            arith::SHRSI => operand(0).with(count()?, |a, b| a >> b),
            arith::SHRUI => positive(0)?.with(count()?, |a, b| a >> b),
            arith::DIVSI | arith::DIVUI => positive(0)?.with(divisor()?, |a, b| a / b),
            arith::REMSI | arith::REMUI => Range::new(0, positive(0)?.greatest.min(divisor()?.greatest - 1)),
            arith::MINSI => operand(0).with(operand(1), i128::min),
            arith::MAXSI => operand(0).with(operand(1), i128::max),
            arith::ANDI | arith::MINUI => {
                Range::new(0, (0..2).filter_map(positive).map(|it| it.greatest).min()?)
            }
            arith::ORI | arith::XORI => Range::new(0, positive(0)?.greatest + positive(1)?.greatest),
            arith::SELECT => operand(1).union(operand(2)),
            _ => return None,
        })
    }

    pub fn enter_arguments(&mut self, body: &Body, cycles: &Cycles, block: Block) {
        for (index, &argument) in body.args(block).iter().enumerate() {
            let range = match cycles.headed_by(block) {
                Some(_) => self.of_counter(body, cycles, block, index),
                None => body
                    .incoming(block)
                    .iter()
                    .map(|&edge| self.of(body, body.edge_args(edge)[index]))
                    .reduce(Range::union),
            };
            range.into_iter().for_each(|range| self.set(body, argument, range));
        }
    }

    /// An argument of a loop that goes round only while it has risen to less than a bound.
    fn of_counter(&self, body: &Body, cycles: &Cycles, header: Block, index: usize) -> Option<Range> {
        let Counter { first, step, bound, test, .. } =
            Counter::of(body, cycles, cycles.headed_by(header)?, index)?;
        let [first, step, bound] = [first, step, bound].map(|it| self.of(body, it));
        let is_below = match arith::CmpiOp(test).predicate(body) {
            IntPredicate::Slt => true,
            IntPredicate::Ult => bound.least >= 0,
            _ => false,
        };
        let range = Range::new(first.least, first.greatest.max(bound.greatest - 1));
        let rises = step.least >= 0 && range.with(step, |a, b| a + b).fits(body.ty(body.args(header)[index]));
        (is_below && rises).then_some(range)
    }
}
