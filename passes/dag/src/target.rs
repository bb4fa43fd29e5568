//! What a target tells the DAG builder.

use waveloom_core::{Body, Context, Node, Opcode, Result, Traits, Type, Value, bail};
use waveloom_dialects::cfg::Space;
use waveloom_dialects::dag;

use crate::Nodes;

/// What becomes of an op on legal types. Those are `i1`, `i32`, `i64`, `f16`, `f32` and `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The target selects it.
    Legal,
    /// It is computed on the next wider float, and rounded back.
    Promote,
    /// The generic rules write it with other ops. If none does, it is refused.
    Expand,
    /// [`Target::custom`] writes it with other ops, or else it is expanded.
    Custom,
}

pub trait Target {
    /// The action for an op whose first operand and result have these types. With no operand both are the result's.
    fn action(&self, opcode: Opcode, operand: Type, result: Type) -> Action;

    fn custom(&self, nodes: &mut Nodes<'_, '_>, node: Node<'_>) -> Option<Value>;

    /// How many of the `remaining` bytes one access can take at this alignment: 1, 2 or a multiple of 4.
    fn access_size(&self, space: Space, align: u32, remaining: u32) -> u32;

    /// The most bytes of shared memory for a group, or of private memory for a work-item.
    fn capacity(&self, space: Space) -> u32;
}

#[inline]
pub(crate) fn is_legal_type(ty: Type) -> bool {
    matches!(ty, Type::I32 | Type::F32 | Type::I1 | Type::I64 | Type::F64 | Type::F16)
}

/// Refuses a DAG that the builder would not have made, so that selection rules need not test what is always so.
pub fn check_legal(context: &Context, body: &Body, target: &impl Target) -> Result<()> {
    let arguments = body.blocks(Body::ROOT).iter().flat_map(|&block| body.args(block).iter().map(move |&arg| (block, arg)));
    if let Some((block, arg)) = arguments.into_iter().find(|&(_, arg)| !is_legal_type(body.ty(arg))) {
        let loc = body.last_op(block).map(|op| body.loc(op)).unwrap_or_default();
        bail!(loc, "an argument of this block has the type {}, which is not legal in a DAG", context.display(body.ty(arg)));
    }
    for op in body.ops_in(Body::ROOT) {
        let (opcode, operand) = (body.opcode(op), body.operands(op).first().map(|&operand| body.ty(operand)));
        for result in body.results(op).map(|result| body.ty(result)).filter(|&ty| !dag::is_token(ty)) {
            let operand = operand.unwrap_or(result);
            let is_pure = || context.traits(opcode).contains(Traits::PURE);
            if !is_legal_type(result) || target.action(opcode, operand, result) != Action::Legal && is_pure() {
                let (name, ty) = (context.op_name(opcode), context.display(if is_legal_type(result) { operand } else { result }));
                bail!(body.loc(op), "'{name}' on {ty} is not legal for the target");
            }
        }
    }
    Ok(())
}
