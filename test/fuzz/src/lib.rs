//! Differential testing on generated kernels.
//!
//! A [`Recipe`] makes a [`Case`] from a seed: a kernel with no undefined behaviour and no race, a launch of it, and the
//! [`Settings`] to compile it with. `llvm` writes kernels in LLVM IR, and `mlir` in the kernel and gpu dialects.
//! [`Case::check`] compares what compiled code computes with what the interpreter makes of the untouched text.

mod case;
mod dice;
mod geometry;
mod llc;
mod llvm;
mod mlir;
mod observation;
mod recipe;
mod settings;
mod types;

pub use case::{Case, Failure};
pub use recipe::{Feature, Front, Recipe};
pub use settings::{Settings, Target};
