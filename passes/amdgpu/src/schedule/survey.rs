//! A function's graph, with the most frugal order that was needed for each block, and the pressure in that order.

use waveloom_core::entity::EntityRef;
use waveloom_core::{Block, Body, Cursor, Op};
use waveloom_dialects::machine;
use waveloom_gcn_isa::Chip;

use super::facts::is_free;
use super::frugal::Frugal;
use super::graph::{Graph, NodeId, Pressure, Stretch, highest, indices};
use super::latency::Puller;

pub struct Survey {
    pub graph: Graph,
    /// The nodes, block by block.
    order: Vec<NodeId>,
    /// By block, in layout order.
    pub peaks: Vec<Pressure>,
}

impl Survey {
    /// Blocks whose pressure is within `enough` keep their order.
    pub fn new(body: &Body, chip: &Chip, enough: Pressure) -> Survey {
        let graph = Graph::new(body, chip);
        let mut order: Vec<NodeId> = (0..graph.nodes.len() as NodeId).collect();
        let mut frugal = None;
        let peaks = graph.stretches.iter().map(|stretch| {
            if stretch.is_fixed || highest(stretch.peak, enough) == enough {
                return stretch.peak;
            }
            let order = &mut order[indices(&stretch.nodes)];
            frugal.get_or_insert_with(|| Frugal::new(&graph)).improve(stretch, order, enough)
        });
        Survey { peaks: peaks.collect(), order, graph }
    }

    pub fn peak(&self) -> Pressure {
        self.peaks.iter().copied().fold([0; 2], highest)
    }

    pub fn order(&self, stretch: &Stretch) -> &[NodeId] {
        &self.order[indices(&stretch.nodes)]
    }

    pub fn hide_latency(&mut self, limit: Pressure) {
        let mut puller = Puller::new(&self.graph);
        for stretch in
            self.graph.stretches.iter().filter(|it| it.nodes.len() > 1 && it.may_stall && !it.is_fixed)
        {
            puller.improve(stretch, &mut self.order[indices(&stretch.nodes)], limit);
        }
    }

    /// Lays each block out in its order. What only names things goes before its first use.
    pub fn apply(&self, body: &mut Body) {
        let (mut is_placed, mut pending) = (vec![false; body.op_count()], Vec::new());
        for stretch in self.graph.stretches.iter().filter(|stretch| !self.order(stretch).is_sorted()) {
            let is_input = |&op: &Op| body.opcode(op) == machine::LIVE_IN;
            let mut previous = body.ops(stretch.block).take_while(is_input).last();
            for &node in self.order(stretch) {
                for &instruction in self.graph.ops(node) {
                    let mut next = Some(instruction);
                    while let Some(op) = next {
                        if let Some(name) = unplaced_name(body, op, stretch.block, &is_placed) {
                            pending.push(op);
                            next = Some(name);
                            continue;
                        }
                        if body.previous(op) != previous {
                            let at = previous.map_or_else(
                                || Cursor::start(body, stretch.block),
                                |it| Cursor::after(body, it),
                            );
                            body.move_to(op, at);
                        }
                        is_placed[op.index()] = true;
                        (previous, next) = (Some(op), pending.pop());
                    }
                }
            }
        }
    }
}

/// An op of the block that only names one of this op's operands, and has yet to be placed.
#[inline(always)]
fn unplaced_name(body: &Body, op: Op, block: Block, is_placed: &[bool]) -> Option<Op> {
    for &value in body.operands(op) {
        if let Some(source) = body.defining_op(value)
            && !is_placed[source.index()]
            && is_free(body, source)
            && body.block_of(source) == Some(block)
        {
            return Some(source);
        }
    }
    None
}
