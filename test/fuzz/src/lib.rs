//! Differential testing on generated kernels.
//!
//! [`generate`] makes a [`Case`] from a seed: a kernel with no undefined behaviour and no race, and a launch of it.
//! [`Case::check`] compares what compiled code computes on the simulator with what the interpreter makes of the
//! untouched text.

mod case;
mod generate;
mod llc;

pub use case::{Backend, Case};
pub use generate::{Feature, generate};
