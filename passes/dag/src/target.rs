//! What a target tells the DAG builder.

use waveloom_core::{Node, Opcode, Type, Value};
use waveloom_dialects::cfg::Space;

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
