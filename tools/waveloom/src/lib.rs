//! An MLIR-style compiler framework, and a GPU compiler built on it.
//!
//! This crate re-exports the framework and the dialects, and adds the [`Compiler`].

pub mod command;
mod compiler;
pub mod gpu;
mod levels;
mod reports;
mod targets;

pub use compiler::{CodeObject, CompileOptions, Compiler, Language};
pub use levels::{DEFAULT_PIPELINE, Level, PTX_PIPELINE};
pub use reports::Reports;
pub use waveloom_amdgpu as amdgpu;
pub use waveloom_core::*;
pub use waveloom_dialects as dialects;
pub use waveloom_regalloc as regalloc;

/// A context with every dialect that ships with Waveloom.
pub fn standard_context() -> Context {
    let mut context = Context::new();
    dialects::register(&mut context).expect("our dialects have distinct names");
    context
}

/// A registry with every pass and allocator that ships with Waveloom.
pub fn standard_passes() -> pass::Registry {
    let crates = [
        pass::PASSES,
        waveloom_kernel::PASSES,
        waveloom_cfg::PASSES,
        waveloom_dag::PASSES,
        targets::PASSES,
        waveloom_amdgpu::PASSES,
        waveloom_nvptx::PASSES,
    ];
    let mut registry = pass::Registry::default();
    registry.register(&crates.concat()).expect("our passes have distinct names");
    for allocator in regalloc::allocators::ALL {
        registry.register_plugin(allocator).expect("our allocators have distinct names");
    }
    registry
}

/// Runs the example in that page.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/register-allocators.md")]
struct RegisterAllocatorsPage;
