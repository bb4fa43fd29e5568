//! Register allocation and its checker.

pub const PASSES: &[waveloom_core::pass::PassDef] = &[];
