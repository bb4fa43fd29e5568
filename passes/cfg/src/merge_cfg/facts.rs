//! The conditions that are known in each block from the branches above it, and the branches that this settles.

use std::ops::Range;

use waveloom_core::entity::EntityRef;
use waveloom_core::pass::PassContext;
use waveloom_core::{Block, Body, Edge, Unit};

use super::conditions::{Condition, Fact, Logic, consequences, logic};
use super::{View, condition, terminator};
use crate::jumps::jump_along;

/// How many of the nearest facts are consulted, so that deep nests stay linear.
const REMEMBERED: usize = 12;

/// Each block has a list of facts, which continues with that of its immediate dominator.
pub(super) struct Facts {
    /// Each with the place of the next in its list.
    entries: Vec<(Fact, Option<u32>)>,
    blocks: Vec<Known>,
}

/// Places among the entries.
#[derive(Clone, Default)]
struct Known {
    head: Option<u32>,
    /// What the block's branch tells on each of its edges. The last leads back to the first, and that to `head`.
    taught: [Range<u32>; 2],
}

impl Facts {
    pub fn of(body: &Body, view: &View) -> Facts {
        let entries = Vec::with_capacity(3 * view.branches.len());
        let mut facts = Facts { entries, blocks: vec![Known::default(); body.block_count()] };
        for block in view.dominance.preorder() {
            let above =
                view.dominance.immediate_dominator(block).and_then(|it| facts.blocks[it.index()].head);
            // A back edge comes from where the same is known.
            let is_way_in = |&&edge: &&Edge| !view.dominance.dominates(block, body.edge_source(edge));
            let mut ways_in = body.incoming(block).iter().filter(is_way_in);
            let only_way = ways_in.next().filter(|_| ways_in.next().is_none());
            let head = only_way.and_then(|&edge| facts.taught_by(body, edge).next_back()).or(above);
            let tested = condition(body, block);
            let taught = [true, false].map(|holds| {
                let (start, mut next) = (facts.entries.len() as u32, head);
                for fact in tested.into_iter().flat_map(|it| consequences(body, it, holds)) {
                    let own = facts.entries.len() as u32;
                    facts.entries.push((fact, next.replace(own)));
                }
                start..facts.entries.len() as u32
            });
            facts.blocks[block.index()] = Known { head, taught };
        }
        facts
    }

    fn taught_by(&self, body: &Body, edge: Edge) -> Range<u32> {
        let way = usize::from(body.edges(body.edge_op(edge))[0] != edge);
        self.blocks[body.edge_source(edge).index()].taught[way].clone()
    }

    fn in_block(&self, block: Block) -> impl Iterator<Item = &Fact> {
        let mut next = self.blocks[block.index()].head;
        (0..REMEMBERED).map_while(move |_| {
            let (fact, after) = &self.entries[next? as usize];
            next = *after;
            Some(fact)
        })
    }

    /// What holds whenever control takes an edge.
    pub fn on_edge(&self, body: &Body, edge: Edge) -> impl Iterator<Item = &Fact> {
        let taught = self.taught_by(body, edge).map(|at| &self.entries[at as usize].0);
        self.in_block(body.edge_source(edge)).chain(taught)
    }
}

/// Makes a jump of each branch that is known to go one way, and drops the known half of an `and` or an `or`.
pub(super) fn fold_known_branches(
    unit: &mut Unit,
    pass: &PassContext<'_>,
    view: &View,
    facts: &Facts,
) -> bool {
    let (body, mut has_changed) = (&mut unit.body, false);
    for &block in view.branches.iter().filter(|&&block| facts.blocks[block.index()].head.is_some()) {
        let op = terminator(body, block);
        let tested = body.operands(op)[0];
        let decide = |value| Condition::of(body, value).decide(body, facts.in_block(block));
        if let Some(holds) = decide(tested) {
            pass.remark(body.loc(op), || format!("removed: the branches above make the condition {holds}"));
            jump_along(pass.context, body, body.edges(op)[usize::from(!holds)]);
            has_changed = true;
        } else if let Logic::Either { operands, absorbing, .. } = logic(body, tested)
            // A half is searched deeper on its own, so it may yet turn out to decide the whole.
            && let Some(settled) = operands.iter().position(|&part| decide(part) == Some(!absorbing))
        {
            pass.remark(body.loc(op), || {
                "simplified: the branches above settle half of the condition".into()
            });
            body.set_operand(op, 0, operands[1 - settled]);
            has_changed = true;
        }
    }
    has_changed
}
