//! The intrinsics of AMDGPU.

mod matrix;

use waveloom_core::dialect::{Dialect, Verify};
use waveloom_core::{Body, Context, Op, Result, bail};
use waveloom_gcn_isa::is_dpp_control;

waveloom_core::include_loom!("amdgpu");

/// The immediates of `trap`.
pub const ABORT: u32 = 2;
pub const BREAKPOINT: u32 = 3;

pub fn dialect() -> Dialect {
    // MLIR has a dialect of this name too, and its ops come through in generic form.
    let mut dialect = declared();
    dialect.is_partial = true;
    dialect.with_interface(DPP, Verify(verify_dpp)).with_interface(MFMA, Verify(matrix::verify))
}

fn verify_dpp(_: &Context, body: &Body, op: Op) -> Result<()> {
    let control = DppOp(op).control(body);
    if !is_dpp_control(control as usize) {
        bail!(body.loc(op), "the DPP control {control:#x} is not supported");
    }
    Ok(())
}
