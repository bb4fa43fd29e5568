//! Passes the values that leave a cycle with a divergent exit through arguments of its exit blocks.
//!
//! Each lane must keep the value of its own last iteration. The argument is where that copy is made, and it keeps
//! later folding from reaching into the cycle for operands that have moved on since.

use waveloom_core::analysis::{Cycle, Cycles};
use waveloom_core::entity::{EntityRef, SecondaryMap};
use waveloom_core::transform::{SsaUpdater, UseSite};
use waveloom_core::{Block, Body, Context, Value};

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

    pub fn is_empty(&self) -> bool {
        self.innermost.iter().all(Option::is_none)
    }

    /// The cycle that a value may leave only as the argument of an edge, if it is used in a block outside.
    #[inline]
    pub fn escaped(&self, context: &Context, body: &Body, value: Value, user: Block) -> Option<Cycle> {
        let cycle = self.innermost[self.cycles.innermost(body.defining_block(value)?)?.index()]?;
        let may_leave = || body.defining_op(value).is_some_and(|op| is_constant(context, body, op));
        (!self.cycles.contains(cycle, user) && !may_leave()).then_some(cycle)
    }
}

pub(super) fn close_cycles(context: &Context, body: &mut Body, cycles: &Cycles, uniformity: &Uniformity) {
    let divergent = DivergentCycles::new(cycles, uniformity);
    if divergent.is_empty() {
        return;
    }
    let mut closer = Closer { cycles, updater: SsaUpdater::default(), seen: SecondaryMap::new() };
    let mut values = Vec::new();
    // New arguments go to later blocks, which get their turn in case they are in an outer cycle.
    for &block in cycles.order().iter().filter(|&&block| cycles.innermost(block).is_some()) {
        values
            .extend(body.args(block).iter().copied().chain(body.ops(block).flat_map(|op| body.results(op))));
        for value in values.drain(..) {
            let mut escaped = None;
            let mut uses = Vec::new();
            for slot in body.uses(value) {
                let Some(user) = body.block_of(body.user(slot)) else { continue };
                if let Some(cycle) = divergent.escaped(context, body, value, user) {
                    escaped = Some(cycle);
                    uses.push((user, UseSite::of(body, slot)));
                }
            }
            if let Some(cycle) = escaped {
                closer.close(body, value, cycle, &uses);
            }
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
