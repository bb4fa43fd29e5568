//! The dialects that ship with Waveloom. They use only what the core offers to any dialect.
//!
//! Each module is generated from the `.loom` file beside it, and adds what a declaration cannot say.

pub mod affine;
pub mod alu;
pub mod amdgpu;
pub mod arith;
pub mod cf;
pub mod cfg;
pub mod dag;
pub mod func;
pub mod gcn;
pub mod gpu;
pub mod index;
pub mod kernel;
pub mod machine;
pub mod math;
pub mod memref;
pub mod ptx;
pub mod scf;
pub mod ub;
pub mod vector;

use waveloom_core::{Context, Result};

/// Registers every dialect of this crate.
pub fn register(context: &mut Context) -> Result<()> {
    let dialects = [
        arith::dialect,
        math::dialect,
        alu::dialect,
        kernel::dialect,
        cfg::dialect,
        dag::dialect,
        amdgpu::dialect,
        machine::dialect,
        gcn::dialect,
        ptx::dialect,
        func::dialect,
        cf::dialect,
        scf::dialect,
        ub::dialect,
        memref::dialect,
        vector::dialect,
        gpu::dialect,
        affine::dialect,
        index::dialect,
    ];
    dialects.into_iter().try_for_each(|dialect| context.register(dialect()))
}
