//! Spreading divergence from its sources until nothing changes.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use waveloom_core::analysis::{Cycle, Cycles};
use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Block, Body, Context, Op, Traits, Unit, Use, Value};
use waveloom_dialects::dag;

use super::joins::{Joins, Meeting};
use super::sources::{Among, Sources};
use super::{Cause, Causes, Uniformity, is_constant, is_marked};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Branches {
    FollowConditions,
    AsMarked,
}

pub(super) struct Spread<'a> {
    context: &'a Context,
    body: &'a Body,
    cycles: &'a Cycles,
    mode: Branches,
    sources: Sources<'a>,
    found: Uniformity,
    /// The block argument that each use on an edge feeds.
    receivers: FxHashMap<Use, Value>,
    // What has been found divergent and not yet followed.
    values: Vec<Value>,
    branches: Vec<Block>,
    /// The innermost first, so that an outer cycle can pass over it. Each has the branch that parts its lanes.
    exits: BinaryHeap<(Cycle, Block)>,
    /// What is being followed, and if they are wanted, the causes so far.
    cause: Cause,
    causes: Option<Box<Causes>>,
}

impl<'a> Spread<'a> {
    pub fn new(
        context: &'a Context,
        unit: &'a Unit,
        cycles: &'a Cycles,
        mode: Branches,
        among: Among,
    ) -> Spread<'a> {
        let (body, sources) = (&unit.body, Sources::of(context, unit, among));
        let mut found = Uniformity {
            values: SecondaryMap::with_capacity(body.value_count()),
            branches: SecondaryMap::new(),
            exits: SecondaryMap::new(),
        };
        found.values.resize(body.value_count());
        let (receivers, values, branches, exits) = Default::default();
        let mut spread = Spread {
            context,
            body,
            cycles,
            mode,
            sources,
            found,
            receivers,
            values,
            branches,
            exits,
            cause: Cause::Source,
            causes: None,
        };
        for &block in cycles.order().iter() {
            for &edge in body.outgoing(block) {
                for (slot, &arg) in body.edge_uses(edge).zip(body.args(body.edge_target(edge))) {
                    spread.receivers.insert(slot, arg);
                }
            }
            if mode == Branches::AsMarked && body.last_op(block).is_some_and(|op| is_marked(body, op)) {
                spread.mark_branch(block);
            }
        }
        sources.seed(&mut spread);
        spread
    }

    #[inline]
    pub fn mark_value(&mut self, value: Value) {
        if !self.found.is_divergent(value) && !dag::is_token(self.body.ty(value)) {
            self.found.values[value] = true;
            self.values.push(value);
            if let Some(causes) = &mut self.causes {
                causes.values[value] = Some(self.cause);
            }
        }
    }

    #[inline]
    pub fn mark_results(&mut self, op: Op) {
        self.body.results(op).for_each(|result| self.mark_value(result));
    }

    fn mark_branch(&mut self, block: Block) {
        if !std::mem::replace(&mut self.found.branches[block], true) {
            self.branches.push(block);
            if let Some(causes) = &mut self.causes {
                causes.branches[block] = Some(self.cause);
            }
        }
    }

    /// Follows a use that sees different values in different lanes.
    #[inline]
    fn mark_use(&mut self, slot: Use) {
        let op = self.body.user(slot);
        if let Some(arg) = self.receiver(op, slot) {
            self.mark_value(arg);
        } else if self.body.results(op).len() > 0 {
            let is_new = |result| !self.found.is_divergent(result);
            if self.body.results(op).any(is_new) && !self.sources.is_sink(op) {
                self.mark_results(op);
            }
        } else if self.mode == Branches::FollowConditions
            && self.body.edges(op).len() > 1
            && let Some(block) = self.body.block_of(op).filter(|&block| self.is_reachable(block))
        {
            self.mark_branch(block);
        }
    }

    #[inline]
    fn receiver(&self, user: Op, slot: Use) -> Option<Value> {
        if self.body.is_plain(user) { None } else { self.receivers.get(&slot).copied() }
    }

    fn is_reachable(&self, block: Block) -> bool {
        self.cycles.order().position(block).is_some()
    }

    pub fn finish(mut self) -> Uniformity {
        self.run();
        self.found
    }

    pub fn causes(mut self) -> Causes {
        let causes = self.causes.insert(Box::default());
        self.values.iter().for_each(|&source| causes.values[source] = Some(Cause::Source));
        self.run();
        *self.causes.unwrap_or_default()
    }

    fn run(&mut self) {
        let (body, cycles) = (self.body, self.cycles);
        let mut joins = None;
        loop {
            if let Some(value) = self.values.pop() {
                self.cause = Cause::Operand(value);
                body.uses(value).for_each(|slot| self.mark_use(slot));
            } else if let Some(block) = self.branches.pop() {
                self.cause = Cause::Join(block);
                joins
                    .get_or_insert_with(|| Joins::new(body, cycles))
                    .find(block, |meeting| self.follow(block, meeting));
            } else if let Some((cycle, branch)) = self.exits.pop() {
                self.cause = Cause::Exit(branch);
                self.mark_uses_outside(cycle);
            } else {
                return;
            }
        }
    }

    fn follow(&mut self, branch: Block, meeting: Meeting) {
        match meeting {
            Meeting::At(block) => self.mark_join(block, false),
            Meeting::Repeating(cycle) => self.mark_join(self.cycles.header(cycle), true),
            Meeting::Outside(cycle) => {
                self.found.exits[self.cycles.header(cycle)] = true;
                self.exits.push((cycle, branch));
            }
        }
    }

    /// Marks the arguments that differ among the forward, or among the backward, edges into a block.
    fn mark_join(&mut self, block: Block, backward: bool) {
        let (context, body, order) = (self.context, self.body, self.cycles.order());
        let edges = body.incoming(block).iter().filter(|&&edge| {
            let source = order.position(body.edge_source(edge));
            source.is_some() && (source >= order.position(block)) == backward
        });
        for (index, &arg) in body.args(block).iter().enumerate() {
            let mut passed = edges.clone().map(|&edge| body.edge_args(edge)[index]);
            if passed.next().is_some_and(|first| passed.any(|other| !are_equal(context, body, first, other)))
            {
                self.mark_value(arg);
            }
        }
    }

    /// Lanes that leave a cycle in different iterations take different values of its definitions with them.
    fn mark_uses_outside(&mut self, cycle: Cycle) {
        let (context, body, cycles) = (self.context, self.body, self.cycles);
        let mut span = cycles.span(cycle);
        while let Some(position) = span.next() {
            let block = cycles.order().at(position);
            if let Some(inner) =
                cycles.headed_by(block).filter(|&inner| inner != cycle && self.found.exits[block])
            {
                span.start = cycles.span(inner).end;
                continue;
            }
            let varying = body.ops(block).filter(|&op| !is_constant(context, body, op));
            for value in body.args(block).iter().copied().chain(varying.flat_map(|op| body.results(op))) {
                if self.found.is_divergent(value) || dag::is_token(body.ty(value)) {
                    continue;
                }
                for slot in body.uses(value) {
                    let place = match self.receiver(body.user(slot), slot) {
                        Some(arg) => body.defining_block(arg),
                        None => body.block_of(body.user(slot)),
                    };
                    if place.is_some_and(|place| !cycles.contains(cycle, place)) {
                        self.mark_use(slot);
                    }
                }
            }
        }
    }
}

/// The same value, or two copies of a constant.
fn are_equal(context: &Context, body: &Body, first: Value, second: Value) -> bool {
    let constant = |value| {
        let op = body.defining_op(value)?;
        context.traits(body.opcode(op)).contains(Traits::CONSTANT).then(|| (body.opcode(op), body.props(op)))
    };
    first == second || constant(first).is_some_and(|first| Some(first) == constant(second))
}
