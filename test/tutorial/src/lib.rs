//! The `tile` dialect and its passes. docs/guide/tutorial.md walks through this crate.

pub mod lowering;
pub mod plan;
pub mod tile;
