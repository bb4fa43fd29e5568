//! The dag level, for any target: building a DAG that the target can select from, and putting it in order again.

mod actions;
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
use waveloom_core::pass::{PassDef, PassRules};

/// `convert-cfg-to-dag` is not among these: it is [`build_dag`] with the [`Target`] that the module names.
pub const PASSES: &[PassDef] = &[linearize::LINEARIZE];

/// The tables of rules, in the order that a node meets them: to combine it, and then to expand it or to approximate it.
pub static RULES: &[PassRules] = &[
    PassRules { pass: "convert-cfg-to-dag", table: &rules::combine::RULES },
    PassRules { pass: "convert-cfg-to-dag", table: &rules::expand::RULES },
    PassRules { pass: "convert-cfg-to-dag", table: &rules::approximate::RULES },
];
