//! The loops that the scalar passes work on, and what is in them.

use waveloom_core::analysis::{Cycle, Cycles};
use waveloom_core::entity::SecondaryMap;
use waveloom_core::transform::split_edge;
use waveloom_core::{Block, Body, Context, Edge, Value};
use waveloom_dialects::cfg;

use super::{Access, Touch};

/// A loop with more levels of loops inside it is left alone, so that no op is scanned more often than this.
const MAX_HEIGHT: u8 = 8;
/// Accesses are compared in pairs, so a loop with more is taken to do anything.
const MAX_ACCESSES: usize = 128;

/// The reducible cycles that are low enough, inner ones first.
pub(super) fn shallow(cycles: &Cycles) -> Vec<Cycle> {
    let mut heights = SecondaryMap::<Cycle, u8>::new();
    let loops = cycles.iter().rev().filter(|&cycle| {
        let height = heights[cycle];
        if let Some(parent) = cycles.parent(cycle) {
            heights[parent] = heights[parent].max(height.saturating_add(1));
        }
        height < MAX_HEIGHT && cycles.is_reducible(cycle)
    });
    loops.collect()
}

/// `None` if the loop may do anything to memory.
pub(super) fn accesses(context: &Context, body: &Body, cycles: &Cycles, cycle: Cycle) -> Option<Vec<Access>> {
    let mut accesses = Vec::new();
    for op in cycles.blocks(cycle).iter().flat_map(|&block| body.ops(block)) {
        match Touch::of(context, body, op) {
            Touch::Nothing => {}
            Touch::Plain(access) if accesses.len() < MAX_ACCESSES => accesses.push(access),
            _ => return None,
        }
    }
    Some(accesses)
}

/// The way into a loop, if there is only one.
pub(super) fn entrance(body: &Body, cycles: &Cycles, cycle: Cycle) -> Option<Edge> {
    let incoming = body.incoming(cycles.header(cycle)).iter().copied();
    let mut entering = incoming.filter(|&edge| !cycles.contains(cycle, body.edge_source(edge)));
    entering.next().filter(|_| entering.next().is_none())
}

/// The way into a loop and the way round, if it has one of each and no other entry.
pub(crate) fn ways_in(body: &Body, cycles: &Cycles, cycle: Cycle) -> Option<(Edge, Edge)> {
    let entrance = entrance(body, cycles, cycle).filter(|_| cycles.is_reducible(cycle))?;
    let &[first, second] = body.incoming(cycles.header(cycle)) else { return None };
    Some((entrance, if first == entrance { second } else { first }))
}

pub(super) fn exits(body: &Body, cycles: &Cycles, cycle: Cycle) -> Vec<Edge> {
    let edges = cycles.blocks(cycle).iter().flat_map(|&block| body.outgoing(block)).copied();
    edges.filter(|&edge| !cycles.contains(cycle, body.edge_target(edge))).collect()
}

/// Whether a value comes from outside a loop.
pub(crate) fn is_invariant(body: &Body, cycles: &Cycles, cycle: Cycle, value: Value) -> bool {
    body.defining_block(value).is_some_and(|block| !cycles.contains(cycle, block))
}

/// Gives each way into and out of these loops a block of its own, where code for that way alone can stand.
pub(super) fn isolate(body: &mut Body, cycles: &Cycles, loops: &[Cycle]) {
    let ways = |&cycle: &Cycle| exits(body, cycles, cycle).into_iter().chain(entrance(body, cycles, cycle));
    let edges: Vec<Edge> = loops.iter().flat_map(ways).collect();
    let mut is_split = SecondaryMap::<Edge, bool>::new();
    for edge in edges {
        if body.outgoing(body.edge_source(edge)).len() > 1 && !std::mem::replace(&mut is_split[edge], true) {
            split_edge(body, edge, cfg::BR);
        }
    }
}

/// The blocks from which a loop goes round again.
pub(super) fn latches<'a>(
    body: &'a Body,
    cycles: &'a Cycles,
    cycle: Cycle,
) -> impl Iterator<Item = Block> + 'a {
    body.predecessors(cycles.header(cycle)).filter(move |&block| cycles.contains(cycle, block))
}
