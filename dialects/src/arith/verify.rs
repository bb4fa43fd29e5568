//! What the declarations of the `arith` dialect cannot say.

use waveloom_core::{Body, Context, Op, Result, Type, bail};

use super::*;

pub(super) const CASTS: [loom::Opcode; 12] =
    [EXTUI, EXTSI, TRUNCI, EXTF, TRUNCF, UITOFP, SITOFP, FPTOUI, FPTOSI, INDEX_CAST, INDEX_CASTUI, BITCAST];

pub(super) fn cast(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (from, to) = (body.ty(body.operands(op)[0]), body.ty(body.result(op, 0)));
    let is_index = |ty: Type| ty.element() == Type::INDEX;
    let reason = match body.opcode(op) {
        _ if from.is_vector() != to.is_vector() => "the shapes differ",
        EXTUI | EXTSI | EXTF if to.width() <= from.width() => "the result must be wider",
        TRUNCI | TRUNCF if to.width() >= from.width() => "the result must be narrower",
        BITCAST if to.width() != from.width() => "the widths differ",
        INDEX_CAST | INDEX_CASTUI if is_index(from) == is_index(to) => "exactly one must be an index",
        _ => return Ok(()),
    };
    let (name, from, to) = (context.op_name(body.opcode(op)), context.display(from), context.display(to));
    bail!(body.loc(op), "'{name}' cannot turn '{from}' into '{to}': {reason}")
}

pub(super) fn select(context: &Context, body: &Body, op: Op) -> Result<()> {
    let condition = body.ty(SelectOp(op).condition(body));
    if condition.element() != Type::I1 {
        bail!(
            body.loc(op),
            "a condition must be 'i1' or a vector of it, not '{}'",
            context.display(condition)
        );
    }
    Ok(())
}
