//! What the declarations of the `alu` dialect cannot say.

use waveloom_core::{Body, Context, Op, Result, Type, bail};

use super::LDEXP;

pub(super) fn byte_swap(_: &Context, body: &Body, op: Op) -> Result<()> {
    if !body.ty(body.result(op, 0)).width().is_multiple_of(16) {
        bail!(body.loc(op), "'alu.bswap' needs an even number of whole bytes");
    }
    Ok(())
}

pub(super) fn exponent(context: &Context, body: &Body, op: Op) -> Result<()> {
    let exponent = if body.opcode(op) == LDEXP { body.operands(op)[1] } else { body.result(op, 0) };
    let wanted = body.ty(body.operands(op)[0]).with_element(Type::I32);
    if body.ty(exponent) != wanted && (body.opcode(op), body.ty(exponent)) != (LDEXP, Type::I32) {
        bail!(body.loc(op), "the exponent must be of type '{}'", context.display(wanted));
    }
    Ok(())
}
