//! A function's graph, with the most frugal order that was needed for each block, and the pressure in that order.

use std::ops::Range;

use waveloom_core::analysis::Liveness;
use waveloom_core::entity::EntityRef;
use waveloom_core::{Body, Cursor, Op};
use waveloom_dialects::machine::{self, Registers};
use waveloom_gcn_isa::Chip;

use super::atoms::{Atoms, is_free};
use super::frugal::Frugal;
use super::graph::{Graph, NodeId, Pressure, SCALAR, Stretch, VECTOR, highest};
use super::latency::Puller;

pub struct Survey {
    pub liveness: Liveness,
    pub graph: Graph,
    /// The nodes, block by block.
    order: Vec<NodeId>,
    /// By block, in layout order.
    pub peaks: Vec<Pressure>,
    is_live: Vec<bool>,
}

impl Survey {
    /// Blocks whose pressure is within `enough` keep their order.
    pub fn new(body: &Body, chip: &Chip, enough: Pressure) -> Survey {
        let liveness = Liveness::new(body, Body::ROOT, |value| Registers::of(body.ty(value)).is_some());
        let graph = Graph::new(body, chip, &Atoms::new(body), &liveness);
        let mut order: Vec<NodeId> = (0..graph.nodes.len() as NodeId).collect();
        let (mut is_live, mut frugal) = (vec![false; graph.cells.len()], None);
        let peaks = graph.stretches.iter().map(|stretch| {
            let order = &mut order[span(stretch)];
            let peak = graph.peak(stretch, order, &mut is_live);
            if stretch.is_fixed || [VECTOR, SCALAR].iter().all(|&bank| peak[bank] <= enough[bank]) {
                return peak;
            }
            frugal.get_or_insert_with(|| Frugal::new(&graph)).improve(
                stretch,
                order,
                peak,
                enough,
                &mut is_live,
            )
        });
        Survey { peaks: peaks.collect(), liveness, order, is_live, graph }
    }

    pub fn peak(&self) -> Pressure {
        self.peaks.iter().copied().fold([0; 3], highest)
    }

    pub fn order(&self, stretch: &Stretch) -> &[NodeId] {
        &self.order[span(stretch)]
    }

    pub fn hide_latency(&mut self, limit: Pressure) {
        let mut puller = Puller::new(&self.graph);
        for stretch in self.graph.stretches.iter().filter(|it| it.nodes.len() > 1 && !it.is_fixed) {
            puller.improve(stretch, &mut self.order[span(stretch)], limit, &mut self.is_live);
        }
    }

    /// Lays each block out in its order. What only names things goes before its first use.
    pub fn apply(&self, body: &mut Body) {
        let (mut is_placed, mut pending) = (vec![false; body.op_count()], Vec::new());
        for stretch in self.graph.stretches.iter().filter(|stretch| !self.order(stretch).is_sorted()) {
            let is_input = |&op: &Op| body.opcode(op) == machine::LIVE_IN;
            let mut previous = body.ops(stretch.block).take_while(is_input).last();
            pending.extend(self.order(stretch).iter().flat_map(|&node| self.graph.ops(node)).rev());
            while let Some(&op) = pending.last() {
                let mut sources = body.operands(op).iter().filter_map(|&value| body.defining_op(value));
                let is_missing = |&source: &Op| {
                    !is_placed[source.index()]
                        && is_free(body, source)
                        && body.block_of(source) == Some(stretch.block)
                };
                if let Some(name) = sources.find(is_missing) {
                    pending.push(name);
                    continue;
                }
                let at =
                    previous.map_or_else(|| Cursor::start(body, stretch.block), |it| Cursor::after(body, it));
                if at != Cursor::Before(op) {
                    body.move_to(op, at);
                }
                is_placed[op.index()] = true;
                previous = pending.pop();
            }
        }
    }
}

fn span(stretch: &Stretch) -> Range<usize> {
    stretch.nodes.start as usize..stretch.nodes.end as usize
}
