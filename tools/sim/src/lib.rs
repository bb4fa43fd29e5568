//! A reader of AMDGPU code objects, and a wave-level simulator for gfx906, gfx90a and gfx942.
//!
//! The simulator sees only the bytes of a code object, and faults on whatever the hardware would leave
//! undefined. [`run`] sets up a dispatch (`dispatch`) and steps its waves (`wave`) through a `program`, in which
//! each instruction is decoded once into a closure that gives its meaning (`execute`) and the facts that the
//! `check`s and the cycle model (`timing`) need. [`stepping`] offers the meanings alone.

mod check;
mod coverage;
mod dispatch;
mod error;
mod execute;
mod garbage;
mod memory;
mod object;
mod program;
pub mod stepping;
mod timing;
mod wave;

pub use coverage::Coverage;
pub use dispatch::{Options, Order, Report, run, simulate};
pub use error::{Fault, FaultKind, RunError};
pub use memory::{Contents, Writes, Written};
pub use object::{
    ArgumentMetadata, CodeObject, Descriptor, Kernel, KernelMetadata, ObjectError, Symbol, UserSgpr,
};
