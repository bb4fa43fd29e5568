//! Passes on the `kernel` level.

mod to_cfg;

use waveloom_core::pass::{PassDef, PassRules};

pub const PASSES: &[PassDef] = &[to_cfg::PASS];

/// The tables of rules, for the reference.
pub static RULES: &[PassRules] = &[PassRules { pass: "convert-kernel-to-cfg", table: &to_cfg::RULES }];
