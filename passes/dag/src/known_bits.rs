//! Which bits of an integer node are sure to be 0, or to be copies of the sign.

use std::cell::Cell;

use waveloom_core::entity::EntityRef;
use waveloom_core::{Attributes, Body, Context, Definition, Op, Type, Value};
use waveloom_dialects::cfg::{self, attrs};
use waveloom_dialects::{alu, arith, dag, math};

/// Looks a few nodes deep on each question, and keeps nothing, so it serves a body that is still being built.
#[derive(Clone, Copy)]
pub struct KnownBits {
    /// The most work-items along each axis of a group.
    group_limits: [u32; 3],
    follows_edges: bool,
}

const DEPTH: u32 = 5;
/// How much of the depth a block argument takes.
const EDGE_DEPTH: u32 = 2;
const SIGN_DEPTH: u32 = 2;

impl KnownBits {
    pub fn new(context: &Context, kernel: &Attributes) -> KnownBits {
        let most = attrs::max_group_size(context, kernel);
        let required = kernel.ints(context, attrs::GROUP_SIZE).unwrap_or_default();
        let limit = |axis: usize| required.get(axis).map_or(most, |&size| size.clamp(1, most.into()) as u32);
        KnownBits { group_limits: [0, 1, 2].map(limit), follows_edges: false }
    }

    /// Also looks through block arguments, which needs a body with all of its edges.
    #[must_use]
    pub fn across_blocks(self) -> KnownBits {
        KnownBits { follows_edges: true, ..self }
    }

    /// The bits that may be 1.
    #[inline]
    pub fn possible(&self, body: &Body, value: Value) -> u64 {
        self.possible_within(body, value, DEPTH)
    }

    pub fn is_non_negative(&self, body: &Body, value: Value) -> bool {
        self.possible(body, value) >> (body.ty(value).width() - 1) == 0
    }

    fn possible_within(&self, body: &Body, value: Value, depth: u32) -> u64 {
        let all = match body.ty(value) {
            Type::I32 => u32::MAX.into(),
            Type::I64 => u64::MAX,
            ty => u64::MAX >> (64 - ty.width().clamp(1, 64)),
        };
        match body.defining_op(value) {
            Some(op) if body.opcode(op) == arith::CONSTANT => all & body.props(op),
            Some(op) => all & self.possible_in_result(body, op, all, depth),
            None if self.follows_edges && depth >= EDGE_DEPTH => {
                all & self.possible_in_argument(body, value, depth - EDGE_DEPTH)
            }
            None => all,
        }
    }

    /// `all` has the bits of the result's type. What this gives above those means nothing.
    #[inline(never)]
    fn possible_in_result(&self, body: &Body, op: Op, all: u64, depth: u32) -> u64 {
        let operands = body.operands(op);
        let operand = |index: usize| match depth {
            0 => u64::MAX,
            _ => self.possible_within(body, operands[index], depth - 1),
        };
        let count = || shift_count(body, op);
        // Where one operand may be anything, so may the result, and the other needs no look.
        let either = |first, join: fn(u64, u64) -> u64| match operand(first) {
            bits if bits & all == all => all,
            bits => join(bits, operand(first + 1)),
        };
        match body.opcode(op) {
            arith::ANDI => operand(0) & operand(1),
            arith::ORI | arith::XORI => either(0, |a, b| a | b),
            arith::SELECT => either(1, |a, b| a | b),
            arith::ADDI => either(0, |a, b| match a & b {
                0 => a | b,
                _ => up_to(a.checked_add(b), (a | b).trailing_zeros()),
            }),
            arith::MULI => {
                let (a, b) = (operand(0), operand(1));
                up_to(a.checked_mul(b), a.trailing_zeros() + b.trailing_zeros())
            }
            arith::MINUI => up_to(Some(operand(0).min(operand(1))), 0),
            arith::MAXUI | arith::MINSI => up_to(Some(operand(0) | operand(1)), 0),
            arith::MAXSI => {
                let (a, b) = (operand(0), operand(1));
                // It is negative only if both are.
                (a | b) & (all >> 1 | a & b)
            }
            arith::SHLI if let Some(count) = count() => operand(0) << count,
            arith::SHRUI => {
                count().map_or_else(|| up_to(Some(operand(0)), 0), |count| (operand(0) & all) >> count)
            }
            alu::MULHIU if all == u64::from(u32::MAX) => {
                up_to(Some(((operand(0) & all) * (operand(1) & all)) >> 32), 0)
            }
            math::CTLZ | math::CTTZ | math::CTPOP => 127,
            dag::PAIR => operand(0) & 0xffff_ffff | operand(1) << 32,
            dag::LOW => operand(0),
            dag::HIGH => operand(0) >> 32,
            dag::HALF_TO_WORD | dag::BFLOAT_TO_WORD => 0xffff,
            dag::LOAD => match dag::Access::from_bits(body.props(op)) {
                dag::Access { size: size @ (1 | 2), signed: false, .. } => (1 << (8 * size)) - 1,
                _ => all,
            },
            cfg::LOCAL_ID => {
                let axis = cfg::LocalIdOp(op).axis(body);
                up_to(Some(u64::from(self.group_limits[axis as usize]) - 1), 0)
            }
            cfg::LANE_ID => 63,
            cfg::GROUP_SIZE => up_to(self.group_limits.into_iter().max().map(u64::from), 0),
            _ => all,
        }
    }

    /// A counter keeps the zeros at the end of its start and its step, and stays positive if it may not wrap.
    #[inline(never)]
    fn possible_in_argument(&self, body: &Body, argument: Value, depth: u32) -> u64 {
        let Definition::Argument(block, index) = body.def(argument) else { return u64::MAX };
        let edges @ ([_] | [_, _]) = body.incoming(block) else { return u64::MAX };
        let (mut possible, mut counts, mut wraps) = (0, false, false);
        for value in edges.iter().map(|&edge| body.edge_args(edge)[index]) {
            let sum = body
                .defining_op(value)
                .filter(|&op| body.opcode(op) == arith::ADDI && body.operands(op)[0] == argument);
            possible |= self.possible_within(body, sum.map_or(value, |op| body.operands(op)[1]), depth);
            counts |= sum.is_some();
            wraps |=
                sum.is_some_and(|op| !arith::AddiOp(op).overflow_flags(body).contains(arith::Overflow::NSW));
        }
        let positive = u64::MAX >> (65 - body.ty(argument).width().clamp(2, 64));
        let high = if wraps || possible > positive { u64::MAX } else { positive };
        if counts { high & u64::MAX.unbounded_shl(possible.trailing_zeros()) } else { possible }
    }

    /// How many of the top bits are equal: at least 1.
    pub fn sign_bits(&self, body: &Body, value: Value) -> u32 {
        self.sign_bits_within(body, value, SIGN_DEPTH)
    }

    fn sign_bits_within(&self, body: &Body, value: Value, depth: u32) -> u32 {
        let width = body.ty(value).width();
        let operand = |op, index: usize| self.sign_bits_within(body, body.operands(op)[index], depth - 1);
        let least = |op, first| match operand(op, first) {
            1 => 1,
            bits => bits.min(operand(op, first + 1)),
        };
        let copies = body.defining_op(value).map_or(1, |op| match body.opcode(op) {
            arith::ADDI | arith::SUBI if depth > 0 => least(op, 0) - 1,
            arith::MINSI | arith::MAXSI if depth > 0 => least(op, 0),
            arith::SELECT if depth > 0 => least(op, 1),
            arith::SHRSI => shift_count(body, op).map_or(1, |count| count + 1),
            arith::CONSTANT => (body.props(op) << (64 - width)).leading_ones(),
            dag::LOAD => match dag::Access::from_bits(body.props(op)) {
                dag::Access { size: size @ (1 | 2), signed: true, .. } => width + 1 - 8 * size,
                _ => 1,
            },
            _ => 1,
        });
        copies
            .max(self.possible_within(body, value, depth + DEPTH - SIGN_DEPTH).leading_zeros() - (64 - width))
            .max(1)
    }
}

/// The latest answers of [`KnownBits::possible`] about one body, since several rules for a node ask the same.
/// They stay true only while no node is changed and no edge is followed.
#[derive(Default)]
pub(crate) struct RecentBits([Cell<(Option<Value>, u64)>; 16]);

impl RecentBits {
    #[inline]
    pub fn possible(&self, known: &KnownBits, body: &Body, value: Value) -> u64 {
        let slot = &self.0[value.index() % self.0.len()];
        if slot.get().0 != Some(value) {
            slot.set((Some(value), known.possible(body, value)));
        }
        slot.get().1
    }
}

/// Every number up to `most`, but for the low bits that are 0.
#[inline]
fn up_to(most: Option<u64>, zeros: u32) -> u64 {
    let high = most.map_or(u64::MAX, |most| u64::MAX.unbounded_shr(most.leading_zeros()));
    high & u64::MAX.unbounded_shl(zeros)
}

/// A shift's count, if that is a constant below the width.
fn shift_count(body: &Body, op: Op) -> Option<u32> {
    let count = arith::as_scalar(body, body.operands(op)[1])?;
    (count.bits < count.width().into()).then_some(count.bits as u32)
}
