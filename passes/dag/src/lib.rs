//! The dag level, for any target: building a DAG that the target can select from, and putting it in order again.

mod build;
mod known_bits;
mod linearize;
mod nodes;
mod rules;
mod target;

pub use build::build_dag;
pub use known_bits::KnownBits;
pub use nodes::Nodes;
pub use target::{Action, Target, TypeAction, check_legal};
use waveloom_core::pass::PassDef;

/// `convert-cfg-to-dag` is not among these: it is [`build_dag`] with the [`Target`] that the module names.
pub const PASSES: &[PassDef] = &[linearize::LINEARIZE];
