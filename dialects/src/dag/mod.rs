//! The `dag` dialect.

use waveloom_core::dialect::{Dialect, Verify};
use waveloom_core::{Body, Context, Op, Result, bail};

waveloom_core::include_loom!("dag");

pub fn dialect() -> Dialect {
    let accesses = [LOAD, STORE, ATOMIC_UPDATE, COMPARE_EXCHANGE];
    accesses
        .into_iter()
        .fold(declared(), |dialect, opcode| dialect.with_interface(opcode, Verify(verify_access)))
}

/// Whether a type is that of a chain or a glue edge, which never leaves its block.
pub const fn is_token(ty: loom::Type) -> bool {
    ty.is_kind(TAG, 0) || ty.is_kind(TAG, 1)
}

fn verify_access(_: &Context, body: &Body, op: Op) -> Result<()> {
    let (access, operands) = (Access::from_bits(body.props(op)), body.operands(op));
    let address = access.space.address_type();
    if body.ty(operands[1]) != address {
        bail!(body.loc(op), "an address in this space is an i{}", address.width());
    }
    let fits = |words: usize| match access.size {
        1 | 2 => words == 1,
        size => size != 0 && size as usize == 4 * words,
    };
    let agrees = match body.opcode(op) {
        LOAD => fits(body.results(op).len() - 1),
        STORE => fits(operands.len() - 2),
        _ => body.ty(operands[2]).width() == 8 * access.size,
    };
    if !agrees {
        bail!(body.loc(op), "a size of {} bytes does not agree with the values", access.size);
    }
    Ok(())
}
