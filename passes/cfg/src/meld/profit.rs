//! The cost model: what a meld saves, and what it adds.

use std::fmt;

use rustc_hash::FxHashSet;
use waveloom_core::analysis::Cycles;
use waveloom_core::diagnostic::BranchCounts;
use waveloom_core::{Op, Type, Value};

use waveloom_dialects::cfg;

use super::SIDES;
use super::kinds::{BRANCH, Cost, Kinds, MASKING, as_leaf, registers};
use super::partners::{Partners, conditions};
use super::schedule::Step;
use super::selection::MOST_SELECTED_EARLY;
use super::shapes::{BlockPair, Entry, Form, Shape};

/// The most arithmetic that a wave runs without lanes rather than branch past it.
const MOST_UNSKIPPED: Cost = 8;
/// The most vector work that a meld which shares nothing may add to a wave whose lanes agree.
const MOST_ADDED: Cost = 4;
/// The same for a uniform branch, where they always do.
const MOST_ADDED_UNIFORMLY: Cost = 2;
/// How often a loop is taken to go round.
const TRIPS: Cost = 8;

#[derive(Default)]
pub(super) struct Estimate {
    /// Whether no wave runs both arms.
    is_uniform: bool,
    /// What a profile says of the branch between the arms.
    shares: Option<Shares>,
    pub shared_ops: usize,
    pub guards: usize,
    selects: usize,
    /// What a wave with lanes in both arms no longer runs twice.
    shared: Cost,
    /// What every wave saves in branches and masks, less what it pays for selects and guards.
    overhead_saved: Cost,
    /// What a wave with no lanes in an arm used to skip, and now runs.
    speculated: [Cost; 2],
    /// The vector instructions that selects and the copies around guards add, and those that each arm adds to a wave that used to skip it.
    selecting: Cost,
    unskipped: [Cost; 2],
    /// The mask code that brings the lanes of two tails together.
    added_masking: Cost,
}

impl Estimate {
    pub fn of(
        kinds: &Kinds<'_>,
        cycles: &Cycles,
        shape: &Shape,
        partners: &Partners,
        steps: &[Vec<Step>],
        is_uniform: bool,
    ) -> Estimate {
        let shares = match shape.entry {
            Entry::Branch(branch) => kinds.context.counts(kinds.body.loc(branch)).map(Shares::of),
            Entry::Below(_) => None,
        };
        let mut counter = Counter {
            kinds,
            shape,
            partners,
            estimate: Estimate { is_uniform, shares, ..Estimate::default() },
            selected: FxHashSet::default(),
            times: 1,
            selected_early: 0,
        };
        let depth = |pair: &BlockPair| pair.blocks[0].map_or(0, |block| cycles.depth(block));
        let outside = depth(&shape.pairs[0]) - u32::from(shape.starts_with_loop);
        counter.count_entry();
        for (pair, steps) in shape.pairs.iter().zip(steps) {
            counter.times = TRIPS.pow(depth(pair).saturating_sub(outside).min(2));
            counter.count_pair(pair, steps);
        }
        counter.estimate
    }

    /// The most vector work that is added to a wave whose lanes all take one arm.
    pub fn added_work(&self) -> Cost {
        self.selecting + self.unskipped[0].max(self.unskipped[1])
    }

    /// Whether such a wave would lose too much. Where other waves hide its branches, it gains nothing in return.
    #[inline(never)]
    pub fn is_risky(&self, is_rarely_mixed: impl FnOnce() -> bool) -> bool {
        let added = self.added_work();
        if self.is_uniform {
            return added > MOST_ADDED_UNIFORMLY;
        }
        if let Some(shares) = self.shares {
            // On average, and with the allowance of the guess below where half of the waves part.
            let added = self.selecting as f32 + shares.when_idle(self.unskipped);
            let allowed = shares.parted * (2 * MOST_ADDED + self.shared) as f32;
            return added > allowed + (self.shared / 32) as f32;
        }
        added > MOST_ADDED + self.shared / 2
            || added + self.added_masking > self.shared / 32 && is_rarely_mixed()
    }

    /// One instruction for each wave is within the estimate's error.
    pub fn pays(&self) -> bool {
        self.gain() > 4
    }

    /// The cost saved by four waves: two with lanes in both arms, and one with lanes in each arm alone. At a uniform
    /// branch, two take each arm. With a profile, the four are like those that it counted.
    fn gain(&self) -> Cost {
        if let Some(shares) = self.shares {
            let saved = shares.parted * self.shared as f32 - shares.when_idle(self.speculated);
            return 4 * self.overhead_saved + (4.0 * saved) as Cost;
        }
        let speculated = self.speculated[0] + self.speculated[1];
        if self.is_uniform {
            return 4 * self.overhead_saved - 2 * speculated;
        }
        2 * self.shared + 4 * self.overhead_saved - speculated
    }
}

/// The parts of all waves that have lanes in both arms, and that have none in each.
#[derive(Clone, Copy)]
struct Shares {
    parted: f32,
    idle: [f32; 2],
}

impl Shares {
    fn of(counts: BranchCounts) -> Shares {
        Shares {
            parted: counts.share(counts.parted),
            idle: [counts.none, counts.all].map(|it| counts.share(it)),
        }
    }

    /// The average over all waves of a cost for each arm, which only those with no lanes in that arm pay.
    fn when_idle(self, costs: [Cost; 2]) -> f32 {
        self.idle[0] * costs[0] as f32 + self.idle[1] * costs[1] as f32
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Estimate { shared_ops, selects, guards, .. } = self;
        write!(f, "ops shared {shared_ops}, selects {selects}, guards {guards}, cycles saved {}", self.gain())
    }
}

struct Counter<'a> {
    /// The registers taken by values that are selected once, before the arms.
    selected_early: Cost,
    kinds: &'a Kinds<'a>,
    shape: &'a Shape,
    partners: &'a Partners,
    estimate: Estimate,
    selected: FxHashSet<[Value; 2]>,
    /// How often the pair at hand runs.
    times: Cost,
}

impl Counter<'_> {
    fn is_skipped(&self, ops: impl Iterator<Item = Op>) -> bool {
        let mut cost = 0;
        ops.into_iter().any(|op| {
            cost += self.kinds.cost(op);
            cost > MOST_UNSKIPPED || !self.kinds.is_speculable(op)
        })
    }

    /// Whether a wave with no lanes in this arm branches past it.
    fn is_arm_skipped(&self, side: usize) -> bool {
        let (kinds, body, pairs) = (self.kinds, self.kinds.body, &self.shape.pairs);
        // A short block that ends in a divergent branch leaves the test to that.
        let branches_on = |block| {
            body.outgoing(block).len() > 1
                && (pairs.len() > 1 || !kinds.uniformity.has_divergent_branch(block))
        };
        self.estimate.is_uniform
            || self.shape.starts_with_loop
            || pairs[0].blocks[side].is_some_and(branches_on)
            || self.is_skipped(pairs.iter().flat_map(|pair| kinds.ops(pair.blocks[side])))
    }

    fn count_entry(&mut self) {
        let arm = |side: usize| match self.shape.pairs[0].blocks[side] {
            Some(_) => MASKING + if self.is_arm_skipped(side) { BRANCH } else { 0 },
            None => 0,
        };
        let has_second_test = self.shape.has_one_sided_way()
            && self.shape.arm_blocks().any(|block| self.kinds.ops(Some(block)).next().is_some());
        self.estimate.overhead_saved += match (self.shape.form, self.shape.entry) {
            (Form::Hoisting, _) => 0,
            // Running the work for a second test early pays only if that saves a branch.
            (Form::Conversion, _) if has_second_test && arm(0) + arm(1) < BRANCH => 0,
            // The first of two arms ends in a jump past the second.
            _ if self.estimate.is_uniform => BRANCH * (1 + self.shape.arm_blocks().count() as Cost) / 2,
            (_, Entry::Branch(_)) => 1 + arm(0) + arm(1),
            (_, Entry::Below(_)) => -MASKING,
        };
        if matches!(self.shape.entry, Entry::Below(_)) {
            self.estimate.added_masking = MASKING;
        }
    }

    fn count_pair(&mut self, pair: &BlockPair, steps: &[Step]) {
        let (kinds, body) = (self.kinds, self.kinds.body);
        let skipped = SIDES.map(|side| self.is_arm_skipped(side));
        for step in steps {
            match step {
                &Step::Shared(ops) => {
                    self.estimate.shared_ops += 1;
                    self.estimate.shared += self.times * kinds.cost(ops[0]).min(kinds.cost(ops[1]));
                    self.partners.operands(body, ops).into_iter().for_each(|values| self.select(values));
                }
                &Step::Speculated(side, op) if skipped[side] => {
                    let cost = self.times * kinds.cost(op);
                    let is_vector =
                        |&value: &Value| body.ty(value) != Type::I1 && kinds.uniformity.is_divergent(value);
                    self.estimate.speculated[side] += cost;
                    if body.operands(op).iter().any(is_vector) {
                        self.estimate.unskipped[side] += cost;
                    }
                }
                Step::Guarded(gap) => {
                    let arms = gap.iter().filter(|ops| !ops.is_empty()).count() as Cost;
                    self.estimate.guards += 1;
                    self.estimate.selecting += self.times * MOST_ADDED;
                    // A load under a guard no longer overlaps with those around it.
                    let loads = gap.iter().flatten().filter(|&&op| body.opcode(op) == cfg::LOAD);
                    self.estimate.overhead_saved -=
                        self.times * loads.map(|&op| kinds.cost(op)).max().unwrap_or(0);
                    self.estimate.overhead_saved -= self.times * (1 + arms * (MASKING + BRANCH));
                }
                Step::Speculated(..) | Step::Left(_) => {}
            }
        }
        match conditions(body, pair) {
            Some(conditions) => {
                self.estimate.shared += self.times * (MASKING + BRANCH);
                self.select(conditions);
            }
            None if pair.ways.len() == 2 => self.estimate.overhead_saved -= 1,
            None => {}
        }
        for &way in &pair.ways {
            for passed in self.partners.passed(body, way) {
                if let [Some(left), Some(right)] = passed {
                    self.select([left, right]);
                }
            }
        }
    }

    fn select(&mut self, values: [Value; 2]) {
        let (kinds, body) = (self.kinds, self.kinds.body);
        if kinds.are_equal(values)
            || self.partners.of_value(body, values[0]) == Some(values[1])
            || !self.selected.insert(values)
        {
            return;
        }
        let is_outer =
            |value| body.defining_block(value).is_none_or(|block| self.shape.position(block).is_none());
        let is_early = values.into_iter().all(is_outer) && self.selected_early < MOST_SELECTED_EARLY;
        let times = if is_early { 1 } else { self.times };
        if is_early {
            self.selected_early += registers(body.ty(values[0]));
        }
        let is_leaf = |value| as_leaf(kinds.context, body, value).is_some();
        // A select reads no scalar register but its condition, so a uniform value is copied first.
        let copies =
            values.iter().filter(|&&value| !kinds.uniformity.is_divergent(value) && !is_leaf(value)).count();
        let cost = match body.ty(values[0]) {
            Type::I1 if values.into_iter().any(is_leaf) => 1,
            Type::I1 => 3,
            ty => registers(ty) * (1 + copies as Cost),
        };
        self.estimate.selects += 1;
        if body.ty(values[0]) != Type::I1 {
            self.estimate.selecting += times * cost;
        }
        self.estimate.overhead_saved -= times * cost;
    }
}
