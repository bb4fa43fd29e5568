//! Finding the blocks between a branch and the place where all its paths meet.

use smallvec::SmallVec;
use waveloom_core::{Block, Body, Context, Op};
use waveloom_dialects::cfg;

use crate::meld::is_speculable;
use crate::merge_cfg::{View, condition, is_pinned, terminator};

const MAX_BLOCKS: usize = 10;
const MAX_OPS: usize = 64;
/// The most values on all edges together. The plan compares each with those before it.
const MAX_PASSED: usize = 256;
/// The ways through this many branches fit the bits of a word.
pub(super) const MAX_BRANCHES: usize = 6;

/// Blocks without a cycle or synchronisation, which are entered only from the head and left only for the exit.
pub(super) struct Nest {
    pub head: Block,
    /// Each after those that lead to it.
    pub inner: SmallVec<[Inner; 4]>,
    pub exit: Block,
}

#[derive(Clone, Copy)]
pub(super) struct Inner {
    pub block: Block,
    /// If the block keeps a guard: the first op that is not under it.
    pub guarded_until: Option<Op>,
}

impl Nest {
    /// The blocks must follow the head in the view's order, with no others among them.
    pub fn below(context: &Context, body: &Body, view: &View, head: Block) -> Option<Nest> {
        let (cycles, order) = (&view.cycles, view.cycles.order());
        let mut nest = Nest { head, inner: SmallVec::new(), exit: head };
        let (mut ahead, mut position) = (SmallVec::<[Block; 8]>::new(), order.position(head)?);
        let (mut ops, mut branches, mut passed) = (0, 0, 0);
        loop {
            for &edge in body.outgoing(order.at(position)) {
                let next = body.edge_target(edge);
                passed += body.edge_args(edge).len();
                order.position(next).filter(|&next| next > position && passed <= MAX_PASSED)?;
                ahead.extend((!ahead.contains(&next)).then_some(next));
            }
            branches += body.outgoing(order.at(position)).len() - 1;
            if let [exit] = ahead[..] {
                nest.exit = exit;
                let has_gain = nest.inner.iter().any(|it| it.guarded_until.is_none()) || branches > 1;
                return (has_gain && branches <= MAX_BRANCHES).then_some(nest);
            }
            position += 1;
            let block = order.at(position);
            ahead.swap_remove(ahead.iter().position(|&next| next == block)?);
            let (end, is_jump) = (terminator(body, block), condition(body, block).is_none());
            if nest.inner.len() == MAX_BLOCKS
                || cycles.innermost(block) != cycles.innermost(head)
                || is_jump && body.opcode(end) != cfg::BR
                || !body.predecessors(block).all(|source| source == head || nest.place(source).is_some())
            {
                return None;
            }
            let mut guarded_until = None;
            for op in body.ops(block).take_while(|&op| op != end) {
                ops += 1;
                if ops > MAX_OPS || is_pinned(context, body, op) {
                    return None;
                }
                // What a block passes on needs no select if it is computed under the guard.
                if !is_speculable(context, body, op) {
                    guarded_until = if is_jump { Some(end) } else { body.next(op) };
                }
            }
            nest.inner.push(Inner { block, guarded_until });
        }
    }

    pub fn place(&self, block: Block) -> Option<usize> {
        self.inner.iter().position(|inner| inner.block == block)
    }

    pub fn guarded(&self) -> impl Iterator<Item = &Inner> {
        self.inner.iter().filter(|inner| inner.guarded_until.is_some())
    }
}

impl Inner {
    pub fn guarded_ops(self, body: &Body) -> impl Iterator<Item = Op> + '_ {
        body.ops(self.block).take_while(move |&op| self.guarded_until.is_some_and(|end| op != end))
    }

    /// The ops that will run for all lanes.
    pub fn speculated_ops(self, body: &Body) -> impl Iterator<Item = Op> + '_ {
        let first = self.guarded_until.or(body.first_op(self.block));
        std::iter::successors(first, |&op| body.next(op)).filter(|&op| body.next(op).is_some())
    }
}
