//! Transforms of `kernel.for`, and the analyses that they share. `docs/internals/loops.md` describes them.

mod aliasing;
mod copy;
mod cost;
mod counted;
mod dependence;
mod footprint;
mod fuse;
mod interchange;
mod linear;
mod pressure;
mod remarks;
mod unroll;

use waveloom_core::transform::is_pure;
use waveloom_core::{Body, Context, Op, Traits};
use waveloom_dialects::kernel;

use self::remarks::{Tally, Verdict, Words, require};

pub use fuse::PASS as FUSE;
pub use interchange::PASS as INTERCHANGE;
pub use unroll::PASS as UNROLL;

/// Each loop before those inside it.
fn loops(body: &Body) -> Vec<Op> {
    body.walk(Body::ROOT).filter(|&op| body.opcode(op) == kernel::FOR).collect()
}

/// Whether an op may run earlier, and among other work-items.
fn is_movable(context: &Context, body: &Body, op: Op) -> bool {
    is_pure(context, body, op)
        && body.regions(op).is_empty()
        && !context.traits(body.opcode(op)).contains(Traits::CONVERGENT)
}
