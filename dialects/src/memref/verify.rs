//! What the declarations of the `memref` dialect cannot say.

use waveloom_core::{Body, Context, Op, Result, TypeData, Value, bail};

use super::*;

fn shape<'c>(context: &'c Context, body: &Body, op: Op, buffer: Value) -> Result<&'c [Option<u64>]> {
    match context.type_data(body.ty(buffer)) {
        Some(TypeData::MemRef { shape, .. }) => Ok(shape),
        _ => bail!(body.loc(op), "'{}' needs a memref of known rank", context.op_name(body.opcode(op))),
    }
}

pub(super) fn allocation(context: &Context, body: &Body, op: Op) -> Result<()> {
    let wanted = shape(context, body, op, body.result(op, 0))?.iter().filter(|size| size.is_none()).count();
    let given = AllocOp(op).dynamic_sizes(body).len();
    if given != wanted {
        bail!(body.loc(op), "the memref takes one size for each dynamic dimension: {wanted}, not {given}");
    }
    Ok(())
}

pub(super) fn access(context: &Context, body: &Body, op: Op) -> Result<()> {
    let operands = &body.operands(op)[usize::from(body.opcode(op) != LOAD)..];
    let (wanted, given) = (shape(context, body, op, operands[0])?.len(), operands.len() - 1);
    if given != wanted {
        bail!(body.loc(op), "the memref takes one index for each dimension: {wanted}, not {given}");
    }
    Ok(())
}
