//! What a dialect attaches to its ops so that the general passes can work on them. An op without these is left alone.

use crate::meaning::Scalar;
use crate::{Body, Context, Name, Op, Opcode, Traits, Type, Unit};

/// An interface for a terminator that does nothing but choose one of its edges, by its first operand.
#[derive(Clone, Copy)]
pub struct Branch {
    /// The dialect's branch with one edge and no operands. That op has this interface too.
    pub jump: Opcode,
    /// The index of the edge that is taken if the operand has this value.
    pub taken: fn(&Context, &Body, Op, Scalar) -> usize,
}

impl Branch {
    /// For the jump itself, and for a branch that takes its first edge unless its operand is 0.
    pub const fn on_condition(jump: Opcode) -> Branch {
        Branch { jump, taken: |_, _, _, condition| usize::from(condition.bits == 0) }
    }

    pub fn is_jump(context: &Context, opcode: Opcode) -> bool {
        context.interface::<Branch>(opcode).is_some_and(|branch| branch.jump == opcode)
    }
}

/// An interface for a call: it gives the name of the function. The operands are the arguments.
pub struct Call(pub fn(&Context, &Body, Op) -> Name);

/// An interface for a function whose body can stand in place of a [`Call`].
pub struct Callable {
    /// The terminator whose operands are the results.
    pub returns: Opcode,
    /// The branch that it becomes in a body of several blocks.
    pub jump: Opcode,
    /// For a dialect with no calls at run time: the attribute that marks the functions which are started from outside.
    /// Every call in those must be inlined, and no other function is needed.
    pub kernel_mark: Option<&'static str>,
}

/// An interface for an op that only reads memory: whether this one must still run, and in its place.
pub struct Volatile(pub fn(&Body, Op) -> bool);

/// An interface for a function in which a later lowering relies on the blocks, and on where each op stands.
/// The general passes then apply no more than local rules to it.
pub enum Pinned {
    Always,
    /// While the function has this attribute.
    While(&'static str),
}

impl Pinned {
    pub fn holds(context: &Context, unit: &Unit) -> bool {
        context.interface(unit.opcode).is_some_and(|pinned| match pinned {
            Pinned::Always => true,
            Pinned::While(attribute) => unit.attrs.has(context, attribute),
        })
    }
}

/// An interface for a function: the attribute with which its `f32` and `bf16` arithmetic takes subnormals for zeros.
/// The folder and the rules know nothing of that, so the general passes then leave such arithmetic as it is.
pub struct Flushing(pub &'static str);

impl Flushing {
    pub fn holds(context: &Context, unit: &Unit) -> bool {
        context.interface(unit.opcode).is_some_and(|Flushing(attribute)| unit.attrs.has(context, attribute))
    }

    /// Whether an op takes a float that would be flushed, or rounds another float to one.
    pub fn affects(body: &Body, op: Op) -> bool {
        let is_single = |value| matches!(body.ty(value).element(), Type::F32 | Type::BF16);
        let first = body.operands(op).first().filter(|&&first| body.ty(first).element().is_float());
        first.is_some_and(|&first| is_single(first) || body.results(op).any(is_single))
    }
}

/// What an op may do besides giving its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    Reads,
    /// Gives new memory.
    Allocates,
    Anything,
}

impl Effect {
    /// An op that declares none of `pure`, `allocates` and `reads_memory` may do anything.
    #[inline]
    pub fn of(context: &Context, body: &Body, op: Op) -> Effect {
        let (opcode, others) =
            (body.opcode(op), Traits::WRITES_MEMORY | Traits::CONVERGENT | Traits::TERMINATOR);
        let traits = context.traits(opcode);
        if traits.contains(Traits::PURE) && !traits.contains(Traits::TERMINATOR) {
            return Effect::None;
        }
        if traits.contains(Traits::ALLOCATES) && !traits.intersects(others) {
            return Effect::Allocates;
        }
        let only_reads = traits.contains(Traits::READS_MEMORY)
            && !traits.intersects(others)
            && !context.interface(opcode).is_some_and(|Volatile(is_volatile)| is_volatile(body, op));
        if only_reads { Effect::Reads } else { Effect::Anything }
    }
}
