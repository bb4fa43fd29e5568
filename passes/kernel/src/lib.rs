//! Passes on the `kernel` level.

mod inline;
mod loops;
mod to_cfg;

pub use to_cfg::PASS as CONVERT_KERNEL_TO_CFG;
use waveloom_core::pass::{PassDef, PassRules};

pub const PASSES: &[PassDef] = &[inline::PASS, loops::INTERCHANGE, loops::FUSE, loops::UNROLL, to_cfg::PASS];

/// The tables of rules, for the reference.
pub static RULES: &[PassRules] = &[PassRules { pass: "convert-kernel-to-cfg", table: &to_cfg::RULES }];
