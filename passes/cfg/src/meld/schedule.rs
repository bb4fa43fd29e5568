//! Merges the ops of two blocks into one order, which keeps each arm's own order of memory accesses.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use waveloom_core::Op;
use waveloom_dialects::cfg;

use super::SIDES;
use super::kinds::{Cost, Kinds};
use super::partners::Partners;
use super::shapes::{Entry, Form, Shape};

/// The most arithmetic in a row that runs for the lanes of both arms, though only one needs it.
const MOST_SPECULATED: Cost = 32;

/// The most ops of each arm that are searched for loads in common.
const MOST_COMPARED: usize = 24;

pub(super) enum Step {
    /// One op does the work of both.
    Shared([Op; 2]),
    /// An op of this side runs for all lanes.
    Speculated(usize, Op),
    /// These run for their own lanes, under the condition.
    Guarded([Vec<Op>; 2]),
    /// These come first in a tail, and stay in its block.
    Left([Vec<Op>; 2]),
}

/// The steps of one pair of blocks. Partners whose order conflicts with that of others are separated.
pub(super) fn merge(kinds: &Kinds<'_>, shape: &Shape, position: usize, partners: &mut Partners) -> Vec<Step> {
    let ops = shape.pairs[position].blocks.map(|block| kinds.ops(block).collect::<Vec<_>>());
    let mut merger = Merger {
        kinds,
        partners,
        waiting: FxHashSet::default(),
        rest: [&ops[0], &ops[1]],
        gap: Default::default(),
        is_before_tail: matches!(shape.entry, Entry::Below(_)) && !shape.is_inner(position),
        stops_at_guard: shape.form == Form::Hoisting,
        steps: Vec::with_capacity(ops[0].len().max(ops[1].len())),
    };
    merger.run();
    let mut steps = merger.steps;
    if shape.form == Form::Hoisting {
        let unguarded = steps.iter().take_while(|step| !matches!(step, Step::Guarded(_)));
        let is_worth_hoisting = |step: &Step| matches!(step, Step::Shared([op, _]) if kinds.is_anchor(*op));
        let end = unguarded.enumerate().filter(|(_, step)| is_worth_hoisting(step)).last();
        steps.truncate(end.map_or(0, |(index, _)| index + 1));
    }
    steps
}

/// Steps that hoist the loads which both arms make of the same addresses before they store, in whichever order.
pub(super) fn repeated_loads(kinds: &Kinds<'_>, shape: &Shape, partners: &mut Partners) -> Option<Vec<Step>> {
    let is_load = |op| kinds.body.opcode(op) == cfg::LOAD;
    let starts = shape.pairs[0].blocks.map(|block| {
        let ops = kinds.ops(block).take(MOST_COMPARED);
        ops.take_while(|&op| is_load(op) || kinds.is_speculable(op))
            .collect::<SmallVec<[Op; MOST_COMPARED]>>()
    });
    if !starts.iter().all(|ops| ops.iter().any(|&op| is_load(op))) {
        return None;
    }
    let constants = SIDES.into_iter().flat_map(|side| {
        let ops = starts[side].iter().filter(|&&op| kinds.body.operands(op).is_empty());
        ops.map(move |&op| Step::Speculated(side, op))
    });
    let mut steps: Vec<Step> = constants.collect();
    for &left in &starts[0] {
        let right = starts[1].iter().find(|&&right| partners.join_if_same(kinds, [left, right]));
        steps.extend(right.map(|&right| Step::Shared([left, right])));
    }
    let last = steps.iter().rposition(|step| matches!(step, &Step::Shared([op, _]) if is_load(op)))?;
    steps.truncate(last + 1);
    Some(steps)
}

struct Merger<'a> {
    kinds: &'a Kinds<'a>,
    partners: &'a mut Partners,
    /// The ops that have no place yet.
    waiting: FxHashSet<Op>,
    /// From each side's first waiting op on.
    rest: [&'a [Op]; 2],
    /// The ops without partners since the last shared one.
    gap: [Vec<Op>; 2],
    is_before_tail: bool,
    stops_at_guard: bool,
    steps: Vec<Step>,
}

impl Merger<'_> {
    fn run(&mut self) {
        if self.partners.is_empty() {
            self.gap = self.rest.map(<[Op]>::to_vec);
            return self.close_gap();
        }
        self.waiting.reserve(self.rest[0].len() + self.rest[1].len());
        self.rest.into_iter().for_each(|ops| self.waiting.extend(ops));
        if self.is_before_tail {
            self.widen_gap();
        }
        loop {
            let next = SIDES.map(|side| self.next(side));
            let is_alone = |side: &usize| next[*side].is_some_and(|op| self.partners.of_op(op).is_none());
            if let Some(side) = SIDES.into_iter().find(is_alone) {
                match self.kinds.is_speculable(self.rest[side][0]) {
                    true => self.pass(side),
                    false => self.widen_gap(),
                }
                continue;
            }
            let [Some(left), Some(right)] = next else { return self.close_gap() };
            let partner = |op| self.partners.of_op(op).expect("it is not alone");
            let choices = [[left, partner(left)], [partner(right), right]];
            let is_ready = |op: Op| next.contains(&Some(op)) || self.can_move_up(op);
            match choices.into_iter().find(|ops| ops.iter().all(|&op| is_ready(op))) {
                Some(ops) => {
                    self.close_gap();
                    if self.stops_at_guard && matches!(self.steps.last(), Some(Step::Guarded(_))) {
                        return;
                    }
                    ops.iter().for_each(|op| _ = self.waiting.remove(op));
                    self.steps.push(Step::Shared(ops));
                }
                // Anchors never cross each other, so one of the two is none.
                None => self.partners.separate(if self.kinds.is_anchor(left) { right } else { left }),
            }
        }
    }

    fn next(&mut self, side: usize) -> Option<Op> {
        let placed = self.rest[side].iter().take_while(|op| !self.waiting.contains(op)).count();
        self.rest[side] = &self.rest[side][placed..];
        self.rest[side].first().copied()
    }

    fn can_move_up(&self, op: Op) -> bool {
        let body = self.kinds.body;
        let mut needed = body.operands(op).iter().filter_map(|&operand| body.defining_op(operand));
        !self.kinds.is_anchor(op) && needed.all(|op| !self.waiting.contains(&op))
    }

    /// Adds a side's next op to the gap.
    fn pass(&mut self, side: usize) {
        let op = *self.rest[side].split_off_first().expect("the side has an op left");
        if self.waiting.remove(&op) {
            self.partners.separate(op);
            self.gap[side].push(op);
        }
    }

    /// Takes into the gap all that needs a guard before the next shared anchor, so that one guard serves.
    fn widen_gap(&mut self) {
        for side in SIDES {
            let is_shared_anchor = |op| self.kinds.is_anchor(op) && self.partners.of_op(op).is_some();
            let ahead = self.rest[side].iter().take_while(|&&op| !is_shared_anchor(op));
            let last = ahead.enumerate().filter(|(_, op)| !self.kinds.is_speculable(**op)).last();
            (0..last.map_or(0, |(index, _)| index + 1)).for_each(|_| self.pass(side));
        }
    }

    fn close_gap(&mut self) {
        if std::mem::take(&mut self.is_before_tail) {
            return self.steps.push(Step::Left(std::mem::take(&mut self.gap)));
        }
        for (side, ops) in self.gap.iter_mut().enumerate().filter(|(_, ops)| !ops.is_empty()) {
            let cost = || ops.iter().map(|&op| self.kinds.cost(op)).sum::<Cost>();
            if ops.iter().all(|&op| self.kinds.is_speculable(op)) && cost() <= MOST_SPECULATED {
                self.steps.extend(ops.drain(..).map(|op| Step::Speculated(side, op)));
            }
        }
        if self.gap.iter().any(|ops| !ops.is_empty()) {
            self.steps.push(Step::Guarded(std::mem::take(&mut self.gap)));
        }
    }
}
