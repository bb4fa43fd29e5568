//! The scalar passes that only unoptimised input needs, beside the general ones.

mod accumulators;
mod addresses;
mod counters;
mod loads;
pub(crate) mod loops;
mod narrowing;
mod products;
mod ranges;
mod rotation;
mod selects;
mod stores;

use waveloom_core::transform::Effect;
use waveloom_core::{Attributes, Body, Context, Op, Traits, Type, Value};
use waveloom_dialects::cfg;

pub use self::accumulators::PROMOTE_LOOP_MEMORY;
pub use self::addresses::SPLIT_ADDRESSES;
pub use self::loads::ELIMINATE_LOADS;
pub use self::narrowing::NARROW_INTEGERS;
pub use self::products::REDUCE_PRODUCTS;
pub use self::rotation::ROTATE_LOOPS;
pub use self::selects::FORM_SELECTS;
pub use self::stores::ELIMINATE_STORES;
use crate::alias::Footprint;

/// A load or a store that is neither volatile nor atomic.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    op: Op,
    footprint: Footprint,
}

/// A pointer, and the type that it is accessed as. `cse` has made equal pointers one value.
type Place = (Value, Type);

/// What an op does to memory.
pub(crate) enum Touch {
    Nothing,
    Plain(Access),
    /// A fence, an atomic, a call or the like. It may read and write anything, or show what others wrote.
    Anything,
}

impl Touch {
    pub fn of(context: &Context, body: &Body, op: Op) -> Touch {
        if let Some(footprint) = Footprint::of(body, op) {
            return Touch::Plain(Access { op, footprint });
        }
        let opcode = body.opcode(op);
        let is_harmless = opcode == cfg::ALLOCA
            || context.traits(opcode).contains(Traits::TERMINATOR)
            || Effect::of(context, body, op) == Effect::None;
        if is_harmless { Touch::Nothing } else { Touch::Anything }
    }
}

impl Access {
    fn pointer(self, body: &Body) -> Value {
        body.operands(self.op)[usize::from(self.footprint.writes)]
    }

    /// What memory holds afterwards.
    fn value(self, body: &Body) -> Value {
        if self.footprint.writes { body.operands(self.op)[0] } else { body.result(self.op, 0) }
    }

    fn place(self, body: &Body) -> Place {
        (self.pointer(body), body.ty(self.value(body)))
    }
}

/// What alias analysis needs besides the body.
#[derive(Clone, Copy)]
struct Aliasing<'a> {
    context: &'a Context,
    function: &'a Attributes,
}

impl Aliasing<'_> {
    /// Whether one of them writes what the other may touch.
    fn conflict(self, body: &Body, first: Access, second: Access) -> bool {
        first.footprint.conflicts(second.footprint, self.context, self.function, body)
    }
}

/// The most accesses that are remembered at once, which keeps the time linear.
const MAX_REMEMBERED: usize = 48;

/// Adds an access to a list, and forgets the oldest if that is full.
fn remember<T>(list: &mut Vec<T>, entry: T) {
    if list.len() == MAX_REMEMBERED {
        list.remove(0);
    }
    list.push(entry);
}
