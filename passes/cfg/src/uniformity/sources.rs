//! Where divergence starts, and where it stops.

use waveloom_core::{Body, Context, Op, Opcode, Traits, Unit, Value};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg::{self, Axis, Space};
use waveloom_dialects::dag;

/// Every target's waves are a power of two of at most this many lanes.
const WIDEST_WAVE: u64 = 64;

/// The work-items that a value is compared among.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Among {
    Wave,
    Group,
}

#[derive(Clone, Copy)]
pub(super) struct Sources<'a> {
    body: &'a Body,
    among: Among,
    group_size: &'a [u64],
    /// Whether the arguments are the same for all.
    pub is_kernel: bool,
}

impl<'a> Sources<'a> {
    pub fn of(context: &'a Context, unit: &'a Unit, among: Among) -> Sources<'a> {
        Sources {
            body: &unit.body,
            among,
            group_size: unit.attrs.ints(context, cfg::attrs::GROUP_SIZE).unwrap_or(&[]),
            is_kernel: unit.attrs.has(context, cfg::attrs::KERNEL),
        }
    }

    #[inline(always)]
    pub fn is_source(&self, op: Op, opcode: Opcode, traits: Traits) -> bool {
        let body = self.body;
        // Waves run at different times, so they may see different contents.
        let differs = |space, invariant: bool| {
            matches!(space, Space::Private | Space::Flat)
                || self.among == Among::Group && !invariant && space != Space::Constant
        };
        match opcode {
            cfg::LOCAL_ID => {
                let axis = cfg::LocalIdOp(op).axis(body) as usize;
                self.group_size.get(axis) != Some(&1) && !self.fills_waves(axis)
            }
            cfg::LOAD => Space::of(body.ty(body.operands(op)[0]))
                .is_none_or(|space| differs(space, cfg::LoadOp(op).invariant(body))),
            dag::LOAD => differs(dag::LoadOp(op).space(body), dag::LoadOp(op).invariant(body)),
            _ if self.among == Among::Group && traits.contains(Traits::UNIFORM) => true,
            _ => traits.intersects(Traits::DIVERGENT | Traits::UNREGISTERED),
        }
    }

    /// Whether the work-items along the first so many axes make whole waves, which then agree along the others.
    fn fills_waves(&self, axes: usize) -> bool {
        let count = |sizes: &[u64]| sizes.iter().fold(1_u64, |all, &size| all.wrapping_mul(size));
        self.among == Among::Wave
            && self.group_size.get(..axes).is_some_and(|sizes| count(sizes).is_multiple_of(WIDEST_WAVE))
    }

    /// Whether an op's results are uniform although an operand is not.
    #[inline(always)]
    pub fn is_sink(&self, op: Op, traits: Traits) -> bool {
        traits.contains(Traits::UNIFORM) || !self.group_size.is_empty() && self.tells_waves_apart(op)
    }

    /// Whether the op reads only the bits of the local id in x that number the wave.
    fn tells_waves_apart(&self, op: Op) -> bool {
        let (body, &[id, other]) = (self.body, self.body.operands(op)) else { return false };
        let is_x = |op| body.opcode(op) == cfg::LOCAL_ID && cfg::LocalIdOp(op).axis(body) == Axis::X;
        body.defining_op(id).is_some_and(is_x) && self.drops_lane_bits(op, other)
    }

    /// For an op on that id and another value.
    fn drops_lane_bits(&self, op: Op, other: Value) -> bool {
        let body = self.body;
        let is_in_order = self.fills_waves(1)
            || self.among == Among::Wave && self.group_size[1..].iter().all(|&size| size == 1);
        let Some(number) = arith::as_scalar(body, other).filter(|_| is_in_order).map(|it| it.bits as u64)
        else {
            return false;
        };
        match body.opcode(op) {
            arith::SHRUI | arith::SHRSI => number >= WIDEST_WAVE.ilog2().into(),
            arith::ANDI | arith::DIVUI => number.is_multiple_of(WIDEST_WAVE),
            arith::CMPI => match arith::CmpiOp(op).predicate(body) {
                IntPredicate::Ult | IntPredicate::Slt | IntPredicate::Uge | IntPredicate::Sge => {
                    number.is_multiple_of(WIDEST_WAVE)
                }
                IntPredicate::Eq | IntPredicate::Ne => false,
                _ => (number + 1).is_multiple_of(WIDEST_WAVE),
            },
            _ => false,
        }
    }
}

/// Whether an op gives the same result wherever and whenever it runs, even after it has been lowered.
#[inline]
pub(crate) fn is_constant(context: &Context, body: &Body, op: Op) -> bool {
    let opcode = body.opcode(op);
    matches!(opcode, cfg::UNDEF | cfg::POISON) || context.traits(opcode).contains(Traits::CONSTANT)
}
