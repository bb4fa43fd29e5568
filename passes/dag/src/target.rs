//! What a target tells the DAG builder: a table of actions for types, and one for ops.

use waveloom_core::{Body, Context, Node, Opcode, Result, Traits, Type, Value, bail};
use waveloom_dialects::cfg::{Space, Vendor};
use waveloom_dialects::dag;

use crate::Nodes;
use crate::actions::Actions;

/// One step from a type towards the legal ones that hold it. `i1`, `i32` and `i64` are legal on every target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeAction {
    Legal,
    /// An integer is held in this wider one, whose upper bits mean nothing.
    Promote(Type),
    /// An `i128` is held as two `i64`, the low one first.
    Expand,
    /// A vector is held as vectors of this many lanes, which fill a word.
    Split(u32),
    /// A vector is held in one of this many lanes, and those past its own mean nothing.
    Widen(u32),
    /// A vector is held as its lanes.
    Scalarize,
    Refuse,
}

impl TypeAction {
    /// For a type that is not legal, and that the target has no better plan for.
    #[inline]
    pub fn towards_words(ty: Type) -> TypeAction {
        match ty {
            _ if ty.is_vector() => TypeAction::Scalarize,
            Type::I128 => TypeAction::Expand,
            _ if ty.is_int() && (1..128).contains(&ty.width()) => {
                TypeAction::Promote(Type::int(ty.width().max(32).next_power_of_two()))
            }
            _ => TypeAction::Refuse,
        }
    }
}

/// What becomes of an op on legal types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The target selects it.
    Legal,
    /// It is computed on the next wider float, and rounded back.
    Promote,
    /// The generic rules write it with other ops, and a vector is computed lane by lane. If no rule fits, it is refused.
    Expand,
    /// [`Target::custom`] writes it with other ops, or else it is expanded.
    Custom,
}

pub trait Target {
    /// The other vendor's ops are refused.
    fn vendor(&self) -> Vendor;

    /// The lanes in a wave.
    fn wave_size(&self) -> u32;

    /// The action for a number or a vector of numbers.
    fn type_action(&self, ty: Type) -> TypeAction;

    /// The action for an op whose first operand and result have these types. With no operand both are the result's.
    /// It is `Expand` if either is not legal. An op with effects that is legal on two chains becomes a node with a chain
    /// before its operands and its results.
    fn action(&self, opcode: Opcode, operand: Type, result: Type) -> Action;

    fn custom(&self, nodes: &mut Nodes<'_, '_>, node: Node<'_>) -> Option<Value>;

    /// How many of the `remaining` bytes an access like this one can take: 1, 2 or a multiple of 4.
    fn access_size(&self, access: dag::Access, remaining: u32) -> u32;

    /// The most bytes of shared memory for a group, or of private memory for a work-item.
    fn capacity(&self, space: Space) -> u32;

    /// Whether an assembler places the arguments and the frames, so that they are reached through `dag.argument` and
    /// `dag.frame`. Otherwise the arguments are one block, and each frame starts at 0.
    fn names_places(&self) -> bool;
}

/// Refuses a DAG that the builder would not have made, so that selection rules need not test what is always so.
pub fn check_legal(context: &Context, body: &Body, target: &impl Target) -> Result<()> {
    let is_legal = |ty| target.type_action(ty) == TypeAction::Legal;
    let mut actions = Actions::new(target);
    for &block in body.blocks(Body::ROOT) {
        if let Some(ty) = body.args(block).iter().map(|&arg| body.ty(arg)).find(|&ty| !is_legal(ty)) {
            let (loc, ty) =
                (body.last_op(block).map(|op| body.loc(op)).unwrap_or_default(), context.display(ty));
            bail!(loc, "an argument of this block has the type {ty}, which is not legal for the target");
        }
        for op in body.ops(block) {
            let (opcode, operand) =
                (body.opcode(op), body.operands(op).first().map(|&operand| body.ty(operand)));
            for result in body.results(op).map(|result| body.ty(result)).filter(|&ty| !dag::is_token(ty)) {
                let operand = operand.unwrap_or(result);
                let is_pure = || context.traits(opcode).contains(Traits::PURE);
                // An op is legal only on legal types.
                let is_taken =
                    !dag::is_token(operand) && actions.get(opcode, operand, result) == Action::Legal;
                if !is_taken && (!is_legal(result) || is_pure()) {
                    let ty = context.display(if is_legal(result) { operand } else { result });
                    bail!(body.loc(op), "'{}' on {ty} is not legal for the target", context.op_name(opcode));
                }
            }
        }
    }
    Ok(())
}
