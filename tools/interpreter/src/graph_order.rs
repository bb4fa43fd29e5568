//! The order in which the ops of a block run.

use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Block, Context, Op, Result, Traits, Unit, bail};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Visit {
    #[default]
    Ahead,
    Open,
    Done,
}

/// How far the ordering of one function has come with each op.
#[derive(Default)]
pub(crate) struct GraphOrder(SecondaryMap<Op, Visit>);

impl GraphOrder {
    /// A block's ops, each after those in the block that it uses, since a graph's may come in any order.
    pub fn of(&mut self, context: &Context, function: &Unit, block: Block) -> Result<Vec<Op>> {
        let (body, mut ops) = (&function.body, Vec::new());
        if !context.traits(function.opcode).contains(Traits::GRAPH_REGION) {
            return Ok(body.ops(block).collect());
        }
        let mut stack: Vec<(Op, usize)> = body.ops_reversed(block).map(|op| (op, 0)).collect();
        while let Some((op, next)) = stack.pop() {
            match self.0[op] {
                Visit::Done => continue,
                Visit::Open if next == 0 => bail!(body.loc(op), "this op depends on its own result"),
                _ => self.0[op] = Visit::Open,
            }
            let Some(&operand) = body.operands(op).get(next) else {
                self.0[op] = Visit::Done;
                ops.push(op);
                continue;
            };
            stack.push((op, next + 1));
            let source = body.defining_op(operand).filter(|&source| body.block_of(source) == Some(block));
            stack.extend(source.map(|source| (source, 0)));
        }
        Ok(ops)
    }
}
