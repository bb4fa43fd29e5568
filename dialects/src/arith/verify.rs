//! What the declarations of the `arith` dialect cannot say.

use waveloom_core::{Body, Context, Op, Result, Type, bail};

use super::*;

pub(super) const CASTS: [loom::Opcode; 12] =
    [EXTUI, EXTSI, TRUNCI, EXTF, TRUNCF, UITOFP, SITOFP, FPTOUI, FPTOSI, INDEX_CAST, INDEX_CASTUI, BITCAST];

pub(super) fn cast(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (from, to) = (body.ty(body.operands(op)[0]), body.ty(body.result(op, 0)));
    let is_index = |ty: Type| context.element_type(ty) == Type::INDEX;
    let (before, after) =
        (context.element_type(from).number_width(), context.element_type(to).number_width());
    let reason = match body.opcode(op) {
        _ if context.with_element(from, Type::I1) != context.with_element(to, Type::I1) => {
            "the shapes differ"
        }
        EXTUI | EXTSI | EXTF if after <= before => "the result must be wider",
        TRUNCI | TRUNCF if after >= before => "the result must be narrower",
        BITCAST if after != before => "the widths differ",
        INDEX_CAST | INDEX_CASTUI if is_index(from) == is_index(to) => "exactly one must be an index",
        _ => return Ok(()),
    };
    let (name, from, to) = (context.op_name(body.opcode(op)), context.display(from), context.display(to));
    bail!(body.loc(op), "'{name}' cannot turn '{from}' into '{to}': {reason}")
}

pub(super) fn constant(context: &Context, body: &Body, op: Op) -> Result<()> {
    let ty = body.ty(body.result(op, 0));
    if !(ty.is_int() || ty == Type::INDEX || ty.is_any_float() || context.element_type(ty) != ty) {
        bail!(
            body.loc(op),
            "a constant must be a signless integer, an index, a float or dense data, not '{}'",
            context.display(ty)
        );
    }
    Ok(())
}

pub(super) fn select(context: &Context, body: &Body, op: Op) -> Result<()> {
    let condition = body.ty(SelectOp(op).condition(body));
    if context.element_type(condition) != Type::I1 {
        bail!(
            body.loc(op),
            "a condition must be 'i1' or a vector of it, not '{}'",
            context.display(condition)
        );
    }
    Ok(())
}
