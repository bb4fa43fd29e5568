//! Blocks and branches. Block arguments become moves on the edges, which ptxas turns back into SSA form.

use waveloom_core::entity::EntityRef;
use waveloom_core::{Block, Body, Edge, Op, Result, Value};
use waveloom_dialects::ptx;

use super::kernel::{Register, Writer};
use super::put;

impl Writer<'_> {
    pub fn blocks(&mut self) -> Result<()> {
        let (body, blocks) = (self.body, self.body.blocks(Body::ROOT));
        // Labels count blocks in layout order, so that they are the same once the IR has been printed and read.
        let mut labels = vec![0; body.block_count()];
        blocks.iter().enumerate().for_each(|(position, block)| labels[block.index()] = position);
        for (position, &block) in blocks.iter().enumerate() {
            put!(self.out, "$block", position, ":\n");
            for op in body.ops(block) {
                if let Some(marks) = &mut self.marks {
                    marks.push((self.out.len(), op));
                }
                match body.opcode(op) {
                    ptx::BRA => self.follow(body.edges(op)[0], &labels, Some(position + 1)),
                    ptx::BRA_IF => self.branch(op, &labels, position),
                    _ => self.instruction(op)?,
                }
            }
        }
        Ok(())
    }

    /// The predicated jump takes an edge that moves nothing if there is one, and the other edge falls through.
    fn branch(&mut self, op: Op, labels: &[usize], position: usize) {
        let (body, next) = (self.body, position + 1);
        let label = |edge| labels[body.edge_target(edge).index()];
        let cost = |edge| (self.moves(edge).next().is_some(), label(edge) == next);
        let [if_true, if_false] = [0, 1].map(|index| body.edges(op)[index]);
        let (guard, taken, other) = if cost(if_false) < cost(if_true) {
            ("\t@!", if_false, if_true)
        } else {
            ("\t@", if_true, if_false)
        };
        put!(self.out, guard);
        self.value(body.operands(op)[0]);
        if self.moves(taken).next().is_none() {
            put!(self.out, " bra $block", label(taken), ";\n");
            return self.follow(other, labels, Some(next));
        }
        put!(self.out, " bra $edge", position, ";\n");
        self.follow(other, labels, None);
        put!(self.out, "$edge", position, ":\n");
        self.follow(taken, labels, Some(next));
    }

    /// The arguments that an edge changes, each with its new value.
    fn moves(&self, edge: Edge) -> impl Iterator<Item = (Value, Value)> + use<'_> {
        let body = self.body;
        let is_undefined = |value| body.defining_op(value).is_some_and(|op| body.opcode(op) == ptx::UNDEF);
        let pairs =
            body.args(body.edge_target(edge)).iter().copied().zip(body.edge_args(edge).iter().copied());
        pairs.filter(move |&(to, from)| to != from && !is_undefined(from))
    }

    /// The moves happen all at once, so a source that one of them may overwrite is saved first.
    fn follow(&mut self, edge: Edge, labels: &[usize], next: Option<usize>) {
        let (target, moves) = (self.body.edge_target(edge), self.moves(edge).collect::<Vec<_>>());
        let saved: Vec<Option<Register>> = moves.iter().map(|&(_, from)| self.save(from, target)).collect();
        for ((to, from), saved) in moves.into_iter().zip(saved) {
            self.start_move(to, self.register_of(to));
            match saved {
                Some(register) => self.register(register),
                None => self.value(from),
            }
            put!(self.out, ";\n");
        }
        if Some(labels[target.index()]) != next {
            put!(self.out, "\tbra $block", labels[target.index()], ";\n");
        }
    }

    fn save(&mut self, value: Value, target: Block) -> Option<Register> {
        let is_argument =
            self.body.defining_op(value).is_none() && self.body.defining_block(value) == Some(target);
        let copy = is_argument.then(|| self.temporary(value))?;
        self.start_move(value, copy);
        self.value(value);
        put!(self.out, ";\n");
        Some(copy)
    }

    pub fn start_move(&mut self, like: Value, to: Register) {
        let ty = self.bits_type(like);
        put!(self.out, "\tmov.", ty, " ");
        self.register(to);
        put!(self.out, ", ");
    }
}
