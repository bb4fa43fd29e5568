//! Spreading divergence from its sources until nothing changes.
//!
//! One sweep over the ops meets nearly every definition before its uses. Only a value that turns out divergent after
//! the sweep has taken it for uniform has its uses followed.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use waveloom_core::analysis::{Cycle, Cycles};
use waveloom_core::entity::{EntityRef, SecondaryMap};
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

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Unread,
    /// Some use has taken it for uniform.
    Read,
    Divergent,
}

pub(super) struct Spread<'a> {
    context: &'a Context,
    body: &'a Body,
    cycles: &'a Cycles,
    mode: Branches,
    sources: Sources<'a>,
    found: Uniformity,
    /// The block argument that each use on an edge feeds, if the sweep found both uniform.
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
            values: vec![State::Unread; body.value_count()],
            branches: SecondaryMap::new(),
            exits: SecondaryMap::new(),
        };
        found.branches.resize(body.block_count());
        let (receivers, values, branches, exits, causes) = Default::default();
        let cause = Cause::Source;
        Spread {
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
            cause,
            causes,
        }
    }

    fn sweep(&mut self) {
        let (body, order) = (self.body, self.cycles.order());
        if let Some(entry) = body.entry().filter(|_| !self.sources.is_kernel) {
            self.mark_arguments(entry);
        }
        for &block in order.iter() {
            self.visit_ops(block);
            self.visit_edges(block);
        }
        if order.len() < body.blocks(Body::ROOT).len() {
            let unreachable = body.blocks(Body::ROOT).iter().filter(|&&it| order.position(it).is_none());
            unreachable.for_each(|&block| self.visit_ops(block));
        }
    }

    fn visit_ops(&mut self, block: Block) {
        let (context, body) = (self.context, self.body);
        for op in body.ops(block) {
            if !body.regions(op).is_empty() {
                self.mark_whole(op);
                continue;
            }
            let (opcode, operands, results) = (body.opcode(op), body.operands(op), body.results(op));
            let traits = context.traits(opcode);
            self.cause = if self.sources.is_source(op, opcode, traits) {
                Cause::Source
            } else {
                match self.read(operands) {
                    Some(operand) if !self.sources.is_sink(op, traits) => Cause::Operand(operand),
                    _ => continue,
                }
            };
            for result in results {
                self.mark_value(result);
            }
        }
    }

    fn visit_edges(&mut self, block: Block) {
        let (body, Some(op)) = (self.body, self.body.last_op(block)) else { return };
        if self.mode == Branches::AsMarked {
            if is_marked(body, op) {
                self.mark_branch(block);
            }
        } else if self.is_branch(op)
            && let Some(condition) = self.read(body.operands(op))
        {
            self.cause = Cause::Operand(condition);
            self.mark_branch(block);
        }
        for &edge in body.edges(op) {
            for (slot, &arg) in body.edge_uses(edge).zip(body.args(body.edge_target(edge))) {
                if let Some(passed) = self.read(&[body.used_value(slot)]) {
                    self.cause = Cause::Operand(passed);
                    self.mark_value(arg);
                } else if !self.found.is_divergent(arg) {
                    self.receivers.insert(slot, arg);
                }
            }
        }
    }

    /// The first of some operands that is divergent.
    #[inline(always)]
    fn read(&mut self, operands: &[Value]) -> Option<Value> {
        for &operand in operands {
            match &mut self.found.values[operand.index()] {
                State::Divergent => return Some(operand),
                state => *state = State::Read,
            }
        }
        None
    }

    /// Control flow within an op is not followed, so all that it defines counts as divergent.
    #[cold]
    fn mark_whole(&mut self, op: Op) {
        let body = self.body;
        self.cause = Cause::Source;
        for op in body.regions(op).iter().flat_map(|&region| body.walk(region)).chain([op]) {
            self.mark_results(op);
            let blocks = body.regions(op).iter().flat_map(|&region| body.blocks(region));
            blocks.for_each(|&block| self.mark_arguments(block));
        }
    }

    #[inline(always)]
    fn mark_value(&mut self, value: Value) {
        let state = &mut self.found.values[value.index()];
        if *state != State::Divergent && !dag::is_token(self.body.ty(value)) {
            if std::mem::replace(state, State::Divergent) == State::Read {
                self.values.push(value);
            }
            if let Some(causes) = &mut self.causes {
                causes.values[value] = Some(self.cause);
            }
        }
    }

    fn mark_results(&mut self, op: Op) {
        for result in self.body.results(op) {
            self.mark_value(result);
        }
    }

    fn mark_arguments(&mut self, block: Block) {
        self.body.args(block).iter().for_each(|&arg| self.mark_value(arg));
    }

    fn is_branch(&self, op: Op) -> bool {
        self.body.edges(op).len() > 1 && self.body.results(op).len() == 0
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
    fn mark_use(&mut self, slot: Use) {
        let op = self.body.user(slot);
        if let Some(arg) = self.receiver(op, slot) {
            self.mark_value(arg);
        } else if self.body.results(op).len() > 0 {
            let is_new = |result| !self.found.is_divergent(result);
            if self.body.results(op).any(is_new)
                && !self.sources.is_sink(op, self.context.traits(self.body.opcode(op)))
            {
                self.mark_results(op);
            }
        } else if self.mode == Branches::FollowConditions
            && self.is_branch(op)
            && self.body.operand_uses(op).any(|operand| operand == slot)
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
        self.causes = Some(Box::default());
        self.run();
        *self.causes.unwrap_or_default()
    }

    fn run(&mut self) {
        let (body, cycles) = (self.body, self.cycles);
        self.sweep();
        // Without a cycle, where lanes meet matters only to the arguments that are uniform so far.
        let has_uniform_argument = |&block: &Block| {
            body.incoming(block).len() > 1
                && body.args(block).iter().any(|&arg| !self.found.is_divergent(arg))
        };
        let joins_matter = !cycles.is_empty() || cycles.order().iter().any(has_uniform_argument);
        let mut joins = None;
        loop {
            if let Some(value) = self.values.pop() {
                self.cause = Cause::Operand(value);
                body.uses(value).for_each(|slot| self.mark_use(slot));
            } else if let Some(block) = self.branches.pop_if(|_| joins_matter) {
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
            if self.found.is_divergent(arg) {
                continue;
            }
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
            body.args(block).iter().for_each(|&arg| self.mark_if_outside(arg, cycle));
            for op in body.ops(block) {
                for result in body.results(op) {
                    if !self.found.is_divergent(result) && !is_constant(context, body, op) {
                        self.mark_if_outside(result, cycle);
                    }
                }
            }
        }
    }

    /// Follows the uses outside a cycle of a uniform value from within it.
    fn mark_if_outside(&mut self, value: Value, cycle: Cycle) {
        let body = self.body;
        if self.found.is_divergent(value) || dag::is_token(body.ty(value)) {
            return;
        }
        for slot in body.uses(value) {
            let place = match self.receiver(body.user(slot), slot) {
                Some(arg) => body.defining_block(arg),
                None => body.block_of(body.user(slot)),
            };
            if place.is_some_and(|place| !self.cycles.contains(cycle, place)) {
                self.mark_use(slot);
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
