//! Constant folding, from the meaning that each op declares.

use crate::meaning::{Scalar, apply};
use crate::{Body, Context, Node, Opcode, Traits, Type, Value};

/// The value of a scalar constant of at most 64 bits, in any dialect.
#[inline]
pub fn constant_of(context: &Context, body: &Body, value: Value) -> Option<Scalar> {
    let op = body.defining_op(value).filter(|&op| body.operand_uses(op).len() == 0)?;
    let ty = body.ty(value);
    is_scalar_constant(context, body.opcode(op), ty).then(|| Scalar { ty, bits: body.props(op).into() })
}

#[inline]
pub(super) fn is_scalar_constant(context: &Context, opcode: Opcode, ty: Type) -> bool {
    context.traits(opcode).contains(Traits::CONSTANT) && Scalar::is_inline(ty)
}

/// The result of a node whose operands are all scalar constants. What is poison or undefined is left to run.
#[inline]
pub fn fold(context: &Context, body: &Body, node: Node<'_>) -> Option<Scalar> {
    fold_with(context, node, |operand| constant_of(context, body, operand))
}

/// As [`fold`], with another way to know an operand's value.
#[inline]
pub fn fold_with(
    context: &Context,
    node: Node<'_>,
    known: impl Fn(Value) -> Option<Scalar>,
) -> Option<Scalar> {
    let mut inputs = [None; 4];
    for (&operand, input) in node.operands.iter().zip(inputs.get_mut(..node.operands.len())?) {
        *input = Some(known(operand)?);
    }
    let (definition, &[ty]) = (context.op_def(node.opcode), node.types) else { return None };
    if definition.meaning.is_empty() || node.operands.is_empty() || !Scalar::is_inline(ty) {
        return None;
    }
    apply(definition, node.props, ty, &inputs[..node.operands.len()]).ok()
}
