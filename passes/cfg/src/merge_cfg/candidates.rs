//! Finding a branch whose way is known on the edges into a join above it.

use std::cell::LazyCell;

use smallvec::SmallVec;
use waveloom_core::{Block, Body, Definition, Edge};
use waveloom_dialects::arith;

use super::conditions::Condition;
use super::facts::Facts;
use super::{View, condition};

/// How many dominators up a join is looked for, how many edges it may have, and how many blocks a region.
const MAX_DISTANCE: usize = 8;
const MAX_EDGES: usize = 16;
pub(super) const MAX_BLOCKS: usize = 48;

pub(super) type Blocks = SmallVec<[Block; 8]>;

/// Paths part at `fork`, meet at `join`, and part the same way again at the end of `branch`.
pub(super) struct Candidate {
    pub fork: Block,
    pub join: Block,
    pub branch: Block,
    /// The blocks from `join` to `branch`, and those strictly between `fork` and `join`, if they are few enough.
    pub middle: Option<Blocks>,
    pub first_arms: Option<Blocks>,
    /// The edges into the join on which the condition is `value`.
    pub edges: SmallVec<[Edge; 4]>,
    pub value: bool,
    /// Whether it has the other value on all the other edges, so that the branch goes altogether.
    pub is_total: bool,
}

pub(super) fn find(body: &Body, view: &View, facts: &Facts, branch: Block) -> Option<Candidate> {
    let (tested, cycle) = (condition(body, branch)?, view.cycles.innermost(branch));
    let above = std::iter::successors(Some(branch), |&block| view.dominance.immediate_dominator(block));
    let within_iteration = above
        .take(MAX_DISTANCE)
        .take_while(|&block| cycle.is_none_or(|cycle| view.cycles.header(cycle) != block));
    let is_join = |&block: &Block| {
        (2..=MAX_EDGES).contains(&body.incoming(block).len())
            && view.cycles.innermost(block) == cycle
            && body.predecessors(block).all(|source| view.dominance.is_reachable(source))
    };
    let whole = LazyCell::new(|| Condition::of(body, tested));
    within_iteration.filter(is_join).find_map(|join| {
        let value_on = |&edge: &Edge| match body.def(tested) {
            Definition::Argument(block, index) if block == join => {
                let passed = body.edge_args(edge)[index];
                arith::as_scalar(body, passed)
                    .map(|constant| constant.bits != 0)
                    .or_else(|| Condition::of(body, passed).decide(body, facts.on_edge(body, edge)))
            }
            _ => whole.decide(body, facts.on_edge(body, edge)),
        };
        let values: SmallVec<[Option<bool>; 4]> = body.incoming(join).iter().map(value_on).collect();
        let value = [true, false].into_iter().find(|&value| values.contains(&Some(value)))?;
        let edges = body.incoming(join).iter().zip(&values).filter(|&(_, &known)| known == Some(value));
        let fork = view.dominance.immediate_dominator(join)?;
        let middle = between(body, join, &[branch], MAX_BLOCKS)
            .map(|inner| [join].into_iter().chain(inner).chain((branch != join).then_some(branch)).collect());
        let (edges, is_total) = (edges.map(|(&edge, _)| edge).collect(), !values.contains(&None));
        Some(Candidate {
            fork,
            join,
            branch,
            middle,
            first_arms: between(body, fork, &[join], MAX_BLOCKS),
            edges,
            value,
            is_total,
        })
    })
}

/// The blocks on the paths from `top` to any of `ends`, which it dominates, without those; `None` past a limit.
pub(super) fn between(body: &Body, top: Block, ends: &[Block], limit: usize) -> Option<Blocks> {
    let (mut blocks, mut next) = (Blocks::from_slice(ends), 0);
    while let Some(&block) = blocks.get(next) {
        for source in body.predecessors(block).filter(|&source| source != top && block != top) {
            if !blocks.contains(&source) {
                blocks.push(source);
            }
            if blocks.len() > limit {
                return None;
            }
        }
        next += 1;
    }
    Some(blocks[ends.len()..].into())
}

/// Whether every path from `top` through `arms` stays in them until it comes to `bottom`.
pub(super) fn is_closed(body: &Body, top: Block, arms: &[Block], bottom: Block) -> bool {
    arms.iter()
        .chain([&top])
        .flat_map(|&block| body.successors(block))
        .all(|next| next == bottom || arms.contains(&next))
}
