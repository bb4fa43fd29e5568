//! Whether the branches that a copy saves are worth the code that it adds.

use waveloom_core::{Block, Body, Context, Traits};

use super::View;

// Costs, in issue slots.
const BRANCH: u64 = 9;
const MEMORY_ACCESS: u64 = 12;
/// How many times a loop is taken to run, and the depth past which nests are not told apart.
const TRIPS: u64 = 8;
const DEEPEST: u32 = 6;
/// A saving that is measured buys this many times the code of one that is guessed, and up to this much more growth.
const MEASURED_TRUST: u64 = 8;
const MEASURED_GROWTH: usize = 2;
/// A copy of no more ops than this costs about what the branch did.
const NEGLIGIBLE: usize = 8;
/// A function may grow by its own size, or by this many ops if it is smaller.
const LEAST_GROWTH: usize = 256;
/// A merge on some paths puts one branch inside another. With the nesting that `check-nesting` admits, the branches
/// across one point then stay fewer than a code object can have.
const MOST_NESTING: usize = 2048;

pub(super) struct Profit {
    /// The function's estimated time, and its ops.
    time: u64,
    ops: u64,
    growth_left: usize,
    nesting_left: usize,
    /// A copy must save a share of the function's time that is at least its share of the code divided by this.
    code_per_time: u64,
}

fn frequency(view: &View, block: Block) -> u64 {
    match &view.measured {
        // In parts of a run, since a block may run less often than the function.
        Some(measured) => (measured.of_block(block).min(TRIPS.pow(DEEPEST) as f32) * 256.0).ceil() as u64,
        None => TRIPS.pow(view.cycles.depth(block).min(DEEPEST)),
    }
}

impl Profit {
    pub fn new(context: &Context, body: &Body, view: &View, code_per_time: u64) -> Profit {
        let (mut time, mut ops) = (0, 0);
        for &block in view.cycles.order().iter() {
            let frequency = frequency(view, block);
            for op in body.ops(block) {
                let touches_memory =
                    context.traits(body.opcode(op)).intersects(Traits::READS_MEMORY | Traits::WRITES_MEMORY);
                let cost = if body.edges(op).len() > 1 {
                    BRANCH
                } else if touches_memory {
                    MEMORY_ACCESS
                } else {
                    1
                };
                (time, ops) = (time + frequency * cost, ops + 1);
            }
        }
        let (trust, growth) =
            if view.measured.is_some() { (MEASURED_TRUST, MEASURED_GROWTH) } else { (1, 1) };
        let growth_left = growth * LEAST_GROWTH.max(ops as usize);
        let code_per_time = code_per_time.saturating_mul(trust);
        Profit { time, ops, growth_left, nesting_left: MOST_NESTING, code_per_time }
    }

    /// As [`Self::pay`], for a merge that saves one branch on all paths or on some.
    pub fn pay_for_merge(
        &mut self,
        view: &View,
        place: Block,
        ops: usize,
        is_total: bool,
    ) -> Result<(), &'static str> {
        let left = self
            .nesting_left
            .checked_sub(usize::from(!is_total))
            .ok_or("the branches would nest too deep")?;
        self.pay(view, place, 1, ops).map(|()| self.nesting_left = left)
    }

    /// Takes a copy of so many ops from the budget, if it is worth the branches that it saves in a block like `place`.
    pub fn pay(
        &mut self,
        view: &View,
        place: Block,
        branches: usize,
        ops: usize,
    ) -> Result<(), &'static str> {
        let saved = u128::from(BRANCH * branches as u64 * frequency(view, place));
        if ops > NEGLIGIBLE
            && saved.saturating_mul(u128::from(self.ops) * u128::from(self.code_per_time))
                < ops as u128 * u128::from(self.time)
        {
            return Err("the branch takes too little of the function's time to pay for the copy");
        }
        self.growth_left = self.growth_left.checked_sub(ops).ok_or("the function has grown enough")?;
        Ok(())
    }
}
