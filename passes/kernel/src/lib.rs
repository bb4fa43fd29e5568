//! Passes on the kernel level.

pub const PASSES: &[waveloom_core::pass::PassDef] = &[];
