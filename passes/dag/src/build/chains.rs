//! The chain edges of a block. Reads follow the last effect, and an effect follows every read since the one before.

use waveloom_core::{Build, Node, Op, Value};
use waveloom_dialects::dag;

use super::Lowering;

#[derive(Default)]
pub(super) struct Chains {
    first_op: Option<Op>,
    /// The block's `dag.entry`, and the chain of its last effect.
    ends: Option<(Value, Value)>,
    reads: Vec<Value>,
}

impl Chains {
    pub fn first_op(&self) -> Op {
        self.first_op.expect("a block has started")
    }

    /// For a read of memory that never changes.
    pub fn entry(&self) -> Value {
        self.ends.expect("a block has started").0
    }

    /// For any other read, which then calls [`Self::after_read`].
    pub fn last_effect(&self) -> Value {
        self.ends.expect("a block has started").1
    }

    pub fn after_read(&mut self, chain: Value) {
        self.reads.push(chain);
    }
}

pub(super) fn start(lowering: &mut Lowering<'_>) {
    let op = lowering.emit(Node::new(dag::ENTRY, &[], &[dag::CHAIN_TYPE]));
    let entry = lowering.body().result(op, 0);
    let chains = &mut lowering.state.chains;
    chains.first_op.get_or_insert(op);
    chains.ends = Some((entry, entry));
}

/// A chain that follows all that the block has done.
fn everything(lowering: &mut Lowering<'_>) -> Value {
    let mut reads = std::mem::take(&mut lowering.state.chains.reads);
    let chain = match *reads {
        [] => lowering.state.chains.last_effect(),
        [only] => only,
        _ => {
            let join = lowering.emit(Node::new(dag::JOIN, &reads, &[dag::CHAIN_TYPE]));
            lowering.body().result(join, 0)
        }
    };
    reads.clear();
    lowering.state.chains.reads = reads;
    chain
}

/// Builds an op that takes a chain first and gives one first, as the block's next effect.
pub(super) fn effect<'a>(
    lowering: &mut Lowering<'a>,
    build: impl FnOnce(&mut Lowering<'a>, Value) -> Op,
) -> Op {
    let chain = everything(lowering);
    let op = build(lowering, chain);
    lowering.state.chains.ends = Some((lowering.state.chains.entry(), lowering.body().result(op, 0)));
    op
}

pub(super) fn finish(lowering: &mut Lowering<'_>) {
    let chain = everything(lowering);
    if chain != lowering.state.chains.entry() {
        dag::root(lowering, chain);
    }
}
