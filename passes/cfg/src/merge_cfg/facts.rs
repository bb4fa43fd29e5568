//! The conditions that are known in each block from the branches above it, and the branches that this settles.

use smallvec::SmallVec;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::pass::PassContext;
use waveloom_core::{Block, Body, Edge, Unit, Value};

use super::conditions::{Logic, consequences, decide, logic};
use super::{View, condition, terminator};
use crate::jumps::jump_along;

/// How many of the nearest facts are consulted, so that deep nests stay linear.
const REMEMBERED: usize = 12;

/// Each block has a list of facts, which continues with that of its immediate dominator.
pub(super) struct Facts {
    heads: SecondaryMap<Block, Option<u32>>,
    entries: Vec<((Value, bool), Option<u32>)>,
}

pub(super) type Known = SmallVec<[(Value, bool); REMEMBERED + 4]>;

impl Facts {
    pub fn of(body: &Body, view: &View) -> Facts {
        let mut facts =
            Facts { heads: SecondaryMap::new(), entries: Vec::with_capacity(2 * view.branches.len()) };
        facts.heads.resize(body.block_count());
        for block in view.dominance.preorder() {
            let Some(above) = view.dominance.immediate_dominator(block) else { continue };
            let mut head = facts.heads[above];
            // A back edge comes from where the same is known.
            let mut ways_in = body
                .incoming(block)
                .iter()
                .filter(|&&edge| !view.dominance.dominates(block, body.edge_source(edge)));
            if let (Some(&edge), None) = (ways_in.next(), ways_in.next()) {
                for fact in taught_by(body, edge) {
                    facts.entries.push((fact, head));
                    head = Some(facts.entries.len() as u32 - 1);
                }
            }
            facts.heads[block] = head;
        }
        facts
    }

    fn in_block(&self, block: Block) -> Known {
        let (mut known, mut next) = (Known::new(), self.heads[block]);
        while let Some(at) = next.filter(|_| known.len() < REMEMBERED) {
            known.push(self.entries[at as usize].0);
            next = self.entries[at as usize].1;
        }
        known
    }

    /// What holds whenever control takes an edge.
    pub fn on_edge(&self, body: &Body, edge: Edge) -> Known {
        let mut known = self.in_block(body.edge_source(edge));
        known.extend_from_slice(&taught_by(body, edge));
        known
    }
}

fn taught_by(body: &Body, edge: Edge) -> SmallVec<[(Value, bool); 4]> {
    let block = body.edge_source(edge);
    condition(body, block)
        .map(|tested| consequences(body, tested, body.outgoing(block)[0] == edge))
        .unwrap_or_default()
}

/// Makes a jump of each branch that is known to go one way, and drops the known half of an `and` or an `or`.
pub(super) fn fold_known_branches(
    unit: &mut Unit,
    pass: &PassContext<'_>,
    view: &View,
    facts: &Facts,
) -> bool {
    let (body, mut has_changed) = (&mut unit.body, false);
    for &block in view.branches.iter().filter(|&&block| facts.heads[block].is_some()) {
        let (op, known) = (terminator(body, block), facts.in_block(block));
        let tested = body.operands(op)[0];
        if let Some(holds) = decide(body, tested, &known) {
            pass.remark(body.loc(op), || format!("removed: the branches above make the condition {holds}"));
            jump_along(pass.context, body, body.edges(op)[usize::from(!holds)]);
            has_changed = true;
        } else if let Logic::Either { operands, .. } = logic(body, tested)
            && let Some(settled) = operands.iter().position(|&part| decide(body, part, &known).is_some())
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
