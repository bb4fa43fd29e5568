//! Passes the values that leave a cycle with a divergent exit through arguments of its exit blocks.
//!
//! Each lane must keep the value of its own last iteration. The argument is where that copy is made, and it keeps
//! later folding from reaching into the cycle for operands that have moved on since.

use waveloom_core::analysis::{Cycle, Cycles};
use waveloom_core::entity::{EntityRef, SecondaryMap};
use waveloom_core::transform::{SsaUpdater, UseSite};
use waveloom_core::{Block, Body, Context, Use, Value};

use crate::uniformity::{Uniformity, is_constant};

/// For each cycle, the innermost one with a divergent exit among it and those around it.
pub(super) struct DivergentCycles<'a> {
    cycles: &'a Cycles,
    innermost: Vec<Option<Cycle>>,
}

impl<'a> DivergentCycles<'a> {
    pub fn new(cycles: &'a Cycles, uniformity: &Uniformity) -> DivergentCycles<'a> {
        let mut innermost: Vec<Option<Cycle>> = Vec::with_capacity(cycles.len());
        for cycle in cycles.iter() {
            let outer = cycles.parent(cycle).and_then(|parent| innermost[parent.index()]);
            innermost.push(if uniformity.has_divergent_exit(cycles.header(cycle)) {
                Some(cycle)
            } else {
                outer
            });
        }
        DivergentCycles { cycles, innermost }
    }

    /// The blocks within such a cycle, each with the innermost.
    pub fn blocks(&self) -> impl Iterator<Item = (Block, Cycle)> {
        let around = |&block: &Block| Some((block, self.innermost[self.cycles.innermost(block)?.index()]?));
        self.cycles.order().iter().filter_map(around)
    }

    /// The values of a block of the cycle that are used outside it, and may leave it only as the argument of an edge.
    pub fn escaping(&self, context: &Context, body: &Body, (block, cycle): (Block, Cycle)) -> Vec<Value> {
        let escapes = |&value: &Value| self.uses_outside(body, value, cycle).next().is_some();
        let mut found: Vec<Value> = body.args(block).iter().copied().filter(escapes).collect();
        for op in body.ops(block) {
            for result in body.results(op) {
                if escapes(&result) && !is_constant(context, body, op) {
                    found.push(result);
                }
            }
        }
        found
    }

    /// Each with its block.
    #[inline]
    pub fn uses_outside(
        &self,
        body: &Body,
        value: Value,
        cycle: Cycle,
    ) -> impl Iterator<Item = (Block, Use)> {
        let uses = body.uses(value).filter_map(|slot| Some((body.block_of(body.user(slot))?, slot)));
        uses.filter(move |&(block, _)| !self.cycles.contains(cycle, block))
    }
}

pub(super) fn close_cycles(context: &Context, body: &mut Body, cycles: &Cycles, uniformity: &Uniformity) {
    let divergent = DivergentCycles::new(cycles, uniformity);
    let mut closer = Closer { cycles, updater: SsaUpdater::default(), seen: SecondaryMap::new() };
    // New arguments go to later blocks, which get their turn in case they are in an outer cycle.
    for (block, cycle) in divergent.blocks() {
        for value in divergent.escaping(context, body, (block, cycle)) {
            let uses = divergent.uses_outside(body, value, cycle);
            let uses: Vec<_> = uses.map(|(user, slot)| (user, UseSite::of(body, slot))).collect();
            closer.close(body, value, cycle, &uses);
        }
    }
}

struct Closer<'a> {
    cycles: &'a Cycles,
    updater: SsaUpdater,
    /// The last value found live into each block.
    seen: SecondaryMap<Block, Option<Value>>,
}

impl Closer<'_> {
    fn close(&mut self, body: &mut Body, value: Value, cycle: Cycle, uses: &[(Block, UseSite)]) {
        let exits = self.live_exits(body, value, cycle, uses);
        self.updater.begin_at(body.ty(value), body.value_loc(value));
        let mut passed = Vec::new();
        for exit in exits {
            let index = body.args(exit).len();
            self.updater.define(exit, body.add_arg_like(exit, value));
            for edge in body.incoming(exit).to_vec() {
                body.push_edge_arg(edge, value);
                let source = body.edge_source(edge);
                passed.extend(
                    (!self.cycles.contains(cycle, source)).then_some((source, UseSite::OfEdge(edge, index))),
                );
            }
        }
        // An exit defines the variable with its argument, so any block has one value from its start to its end.
        for &(block, site) in uses.iter().chain(&passed) {
            let reaching = self.updater.value_at_end(body, block, |_, _| value);
            site.set(body, reaching);
        }
    }

    /// The blocks with an edge from the cycle from which a path leads to one of the uses.
    fn live_exits(
        &mut self,
        body: &Body,
        value: Value,
        cycle: Cycle,
        uses: &[(Block, UseSite)],
    ) -> Vec<Block> {
        let mut exits = Vec::new();
        let mut pending: Vec<Block> = uses.iter().map(|&(block, _)| block).collect();
        while let Some(block) = pending.pop() {
            if self.seen[block].replace(value) != Some(value) {
                let before = pending.len();
                pending
                    .extend(body.predecessors(block).filter(|&source| !self.cycles.contains(cycle, source)));
                exits.extend((pending.len() - before < body.incoming(block).len()).then_some(block));
            }
        }
        exits
    }
}
