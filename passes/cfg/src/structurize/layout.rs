//! Gives each cycle one latch, and lays the blocks out so that cycles and the arms of branches nest.

use smallvec::SmallVec;
use waveloom_core::analysis::{Cycles, Dominance};
use waveloom_core::{Block, Body, Builder, Context, Cursor, Edge};
use waveloom_dialects::cfg;

use super::branches::terminator;

/// Requires that each cycle has a latch. Drops unreachable blocks too.
pub(super) fn arrange(context: &Context, body: &mut Body, cycles: &Cycles, dominance: &Dominance) {
    let mut order = nested_order(context, body, cycles, dominance);
    if let Some(exit) = order.iter().position(|&block| body.outgoing(block).is_empty()) {
        order[exit..].rotate_left(1);
    }
    body.set_blocks(Body::ROOT, order);
}

/// A latch is a cycle's only way back, and is in no inner cycle. So all else in the cycle can come before it.
pub(super) fn add_latches(context: &Context, body: &mut Body, cycles: &Cycles) -> bool {
    let before = body.block_count();
    for cycle in cycles.iter() {
        let header = cycles.header(cycle);
        let incoming = body.incoming(header).iter().copied();
        let back: SmallVec<[Edge; 4]> =
            incoming.filter(|&edge| cycles.contains(cycle, body.edge_source(edge))).collect();
        if !matches!(back[..], [only] if cycles.innermost(body.edge_source(only)) == Some(cycle)) {
            let latch = add_forwarder(context, body, header);
            back.into_iter().for_each(|edge| body.set_edge_target(edge, latch));
        }
    }
    body.block_count() != before
}

/// Adds a block that takes the same arguments as another and jumps to it.
fn add_forwarder(context: &Context, body: &mut Body, target: Block) -> Block {
    let block = body.add_block(Body::ROOT);
    let args = body.add_args_like(block, target);
    let loc = body.loc(terminator(body, target));
    cfg::br(&mut Builder::new(context, body, Cursor::End(block), loc), (target, &args));
    block
}

/// The other arm of the branch that leads to a block, if that should come first. The first of two arms ends in a jump
/// past the second, so where waves do not part, the one that most take is better last.
fn colder_arm(context: &Context, body: &Body, cycles: &Cycles, block: Block) -> Option<Block> {
    let &[edge] = body.incoming(block) else { return None };
    let branch = body.edge_op(edge);
    let (counts, &[first, second]) = (context.counts(body.loc(branch))?, body.edges(branch)) else {
        return None;
    };
    let (way, other) =
        if edge == first { (0, body.edge_target(second)) } else { (1, body.edge_target(first)) };
    let is_arm = |arm| {
        body.incoming(arm).len() == 1 && cycles.innermost(arm) == cycles.innermost(body.edge_source(edge))
    };
    (counts.parted == 0 && counts.went(way) > counts.went(1 - way) && is_arm(block) && is_arm(other))
        .then_some(other)
}

/// A preorder of the dominator tree, changed so that a cycle counts as one node to the blocks outside it.
/// Siblings keep the order of `cycles`, which makes it topological, unless a profile swaps two arms.
fn nested_order(context: &Context, body: &Body, cycles: &Cycles, dominance: &Dominance) -> Vec<Block> {
    let order = cycles.order();
    let parent = |block: Block| {
        let dominator = dominance.immediate_dominator(block)?;
        let around = cycles.around(block).find(|&cycle| cycles.header(cycle) != block);
        let parent = match around {
            Some(cycle) if !cycles.contains(cycle, dominator) => Some(cycle),
            _ => cycles.around(dominator).take_while(|&cycle| Some(cycle) != around).last(),
        };
        order.position(parent.map_or(dominator, |cycle| cycles.header(cycle)))
    };
    let alone = |&block: &Block| Node {
        parent: parent(block).unwrap_or(0) as usize,
        size: 1,
        next_child: 1,
        is_placed: false,
    };
    let mut nodes: Vec<Node> = order.iter().map(alone).collect();
    for node in (1..order.len()).rev() {
        let Node { parent, size, .. } = nodes[node];
        nodes[parent].size += size;
    }
    let mut nested = order.to_vec();
    let mut place = |node: usize| {
        let Node { parent, size, is_placed: false, .. } = nodes[node] else { return };
        let position = nodes[parent].next_child;
        nodes[parent].next_child += size;
        (nodes[node].next_child, nodes[node].is_placed) = (position + 1, true);
        nested[position] = order[node];
    };
    for node in 1..order.len() {
        if let Some(colder) = colder_arm(context, body, cycles, order[node]).and_then(|it| order.position(it))
        {
            place(colder as usize);
        }
        place(node);
    }
    nested
}

/// A block in that tree. Blocks are named by their positions among those of the cycles.
#[derive(Clone, Copy)]
struct Node {
    parent: usize,
    size: usize,
    /// Where its next child goes in the new order.
    next_child: usize,
    is_placed: bool,
}
