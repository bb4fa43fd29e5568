//! For passes that take the layout of the blocks as the order in which they run.

use super::{BlockOrder, Cycles};
use crate::pass::{Analyses, Analysis, Preserved};
use crate::{Block, Body, Context, Unit};

/// The cycles that the layout implies; see [`Cycles::of_order`].
pub struct LayoutCycles(pub Cycles);

impl Analysis for LayoutCycles {
    // Laying the same blocks out anew changes them.
    const NEEDS: Preserved = Preserved::Everything;

    fn compute(_: &Context, unit: &Unit, _: &mut Analyses) -> LayoutCycles {
        LayoutCycles(Cycles::of_order(&unit.body, BlockOrder::layout(&unit.body, Body::ROOT)))
    }
}

/// The first block that keeps the order of `cycles` from being a sequence of properly nested loops, each with its one
/// back edge at its end, that leads from the entry to at most one exit; and what is wrong with it.
pub fn layout_fault(body: &Body, cycles: &Cycles) -> Option<(Block, &'static str)> {
    let order = cycles.order();
    (0..).zip(order.iter()).find_map(|(position, &block)| {
        let is_later = |other| order.position(other) > Some(position);
        let closed = cycles.innermost(block).filter(|&cycle| cycles.span(cycle).end == position + 1);
        let header = closed.map(|cycle| cycles.header(cycle));
        let fault = match *body.outgoing(block) {
            [] if position as usize + 1 != order.len() => "only the last block may return",
            [first, second] if body.edge_target(first) == body.edge_target(second) => {
                "both edges of this branch lead to one block"
            }
            _ if position == 0 && !body.incoming(block).is_empty() => "an edge leads to the entry block",
            _ if position > 0
                && body.predecessors(block).all(|source| source == block || is_later(source)) =>
            {
                "no earlier block leads to this one"
            }
            _ if body.successors(block).any(|target| !is_later(target) && Some(target) != header) => {
                "only the last block of a cycle may branch backward, and only to its header"
            }
            _ => return None,
        };
        Some((block, fault))
    })
}
