//! DAG building, legalisation, combining and linearisation.

pub const PASSES: &[waveloom_core::pass::PassDef] = &[];
