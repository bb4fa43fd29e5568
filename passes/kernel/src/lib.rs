//! Passes on the `kernel` level.

mod to_cfg;

use waveloom_core::pass::PassDef;

pub const PASSES: &[PassDef] = &[to_cfg::PASS];
