//! The framework: one IR that any dialect can extend, with its text, analyses, rewriting and pass manager.
//!
//! This crate knows no dialect but `builtin`.

pub mod analysis;
pub mod builtin;
pub mod context;
pub mod diagnostic;
pub mod dialect;
pub mod heap;
mod interner;
pub mod ir;
pub mod meaning;
pub mod memory;
pub mod pass;
pub mod rewrite;
pub mod text;
pub mod transform;
pub mod verify;

pub use context::Context;
pub use diagnostic::{Diagnostic, Loc, Result};
pub use ir::*;
pub use {bitflags, cranelift_entity as entity, smallvec};

/// Takes in the Rust that a build script generated from `NAME.loom`. Use it once in a module.
#[macro_export]
macro_rules! include_loom {
    ($name:literal) => {
        use $crate::generated_api as loom;
        include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"));
    };
}

/// What generated code may name, under whatever path its crate reaches this one.
#[doc(hidden)]
pub mod generated_api {
    pub use crate::*;
}
