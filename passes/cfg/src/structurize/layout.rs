//! Gives each cycle one latch, and lays the blocks out so that cycles and the arms of branches nest.

use smallvec::SmallVec;
use waveloom_core::analysis::{Cycles, Dominance};
use waveloom_core::{Block, Body, Context, Edge};

use super::branches::add_forwarder;

/// Drops unreachable blocks too.
pub(super) fn arrange(context: &Context, body: &mut Body) {
    let mut cycles = Cycles::new(body, Body::ROOT);
    if add_latches(context, body, &cycles) {
        cycles = Cycles::new(body, Body::ROOT);
    }
    let mut order = nested_order(context, body, &cycles);
    if let Some(exit) = order.iter().position(|&block| body.outgoing(block).is_empty()) {
        order[exit..].rotate_left(1);
    }
    body.set_blocks(Body::ROOT, order);
}

/// A latch is a cycle's only way back, and is in no inner cycle. So all else in the cycle can come before it.
fn add_latches(context: &Context, body: &mut Body, cycles: &Cycles) -> bool {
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
fn nested_order(context: &Context, body: &Body, cycles: &Cycles) -> Vec<Block> {
    let (order, dominance) = (cycles.order(), Dominance::new(body, Body::ROOT));
    let parent = |block: Block| {
        let dominator = dominance.immediate_dominator(block)?;
        let around = cycles.around(block).find(|&cycle| cycles.header(cycle) != block);
        let parent = match around {
            Some(cycle) if !cycles.contains(cycle, dominator) => Some(cycle),
            _ => cycles.around(dominator).take_while(|&cycle| Some(cycle) != around).last(),
        };
        order.position(parent.map_or(dominator, |cycle| cycles.header(cycle)))
    };
    let parents: Vec<usize> = order.iter().map(|&block| parent(block).unwrap_or(0) as usize).collect();
    let mut sizes = vec![1; order.len()];
    for node in (1..order.len()).rev() {
        sizes[parents[node]] += sizes[node];
    }
    let mut nested = order.to_vec();
    let mut next_child = vec![1; order.len()];
    let mut is_placed = vec![false; order.len()];
    let colder =
        |node: usize| Some(order.position(colder_arm(context, body, cycles, order[node])?)? as usize);
    for node in (1..order.len()).flat_map(|node| colder(node).into_iter().chain([node])) {
        if std::mem::replace(&mut is_placed[node], true) {
            continue;
        }
        let position = next_child[parents[node]];
        next_child[parents[node]] += sizes[node];
        next_child[node] = position + 1;
        nested[position] = order[node];
    }
    nested
}
