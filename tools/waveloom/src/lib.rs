//! An MLIR-style compiler framework, and a GPU compiler built on it.
//!
//! This crate re-exports the framework and the dialects, and adds the [`Compiler`]. To compile kernels while a
//! program runs, start at [`jit`].

pub mod check;
pub mod command;
mod compiler;
pub mod explain;
pub mod gpu;
pub mod jit;
mod levels;
mod pipelines;
mod profile;
pub mod reference;
mod reports;
mod source_files;
mod targets;

pub use command::Tool;
pub use compiler::{CodeObject, CompileOptions, Compiler, Language};
pub use levels::Level;
pub use pipelines::{DEFAULT_PIPELINE, PTX_PIPELINE};
pub use profile::Profile;
pub use reports::Reports;
pub use source_files::source_text;
pub use waveloom_amdgpu as amdgpu;
pub use waveloom_core::*;
pub use waveloom_dialects as dialects;
pub use waveloom_gen as loom;
pub use waveloom_interpreter as interpreter;
pub use waveloom_launch as launch;
pub use waveloom_prove as prove;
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
        waveloom_transforms::PASSES,
        waveloom_gpu::PASSES,
        waveloom_kernel::PASSES,
        waveloom_math::PASSES,
        waveloom_cfg::PASSES,
        waveloom_dag::PASSES,
        targets::PASSES,
        waveloom_amdgpu::PASSES,
        waveloom_nvptx::PASSES,
    ];
    let mut registry = pass::Registry::default();
    registry.register(&crates.concat()).expect("our passes have distinct names");
    pipelines::register(&mut registry);
    for allocator in regalloc::allocators::ALL {
        registry.register_plugin(allocator).expect("our allocators have distinct names");
    }
    for rules in [
        waveloom_gpu::RULES,
        waveloom_kernel::RULES,
        waveloom_math::RULES,
        waveloom_dag::RULES,
        waveloom_amdgpu::RULES,
        waveloom_nvptx::RULES,
    ] {
        registry.register_rules(rules);
    }
    registry
}

/// For a build script: generates the Rust of each `NAME.loom`, which a module takes in with [`include_loom`].
/// The files may name the standard dialects, and those of the files before them.
pub fn generate(paths: &[&str]) {
    loom::build::generate(standard_context(), paths);
}

/// Runs the examples of a page of the manual. `pages` holds links to those, so that a package has them too.
#[cfg(doctest)]
#[doc = include_str!("../pages/register-allocators.md")]
struct RegisterAllocatorsPage;

#[cfg(doctest)]
#[doc = include_str!("../pages/library.md")]
struct LibraryPage;
