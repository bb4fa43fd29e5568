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

use waveloom_core::{Body, Op};
use waveloom_dialects::kernel;

use self::remarks::{Tally, Verdict, Words, require};

pub use fuse::PASS as FUSE;
pub use interchange::PASS as INTERCHANGE;
pub use unroll::PASS as UNROLL;

/// Each loop before those inside it.
fn loops(body: &Body) -> Vec<Op> {
    body.walk(Body::ROOT).filter(|&op| body.opcode(op) == kernel::FOR).collect()
}
