//! With a profile: the tests for lanes that so seldom find none that they cost more than they save.

use waveloom_core::analysis::{Dominance, Frequencies};
use waveloom_core::{Body, Context};

use super::lane_graph::{LaneGraph, Position};
use super::skipping::{LIMIT, time_without_lanes};
use super::waiting::Frontiers;

pub(super) struct Idling {
    /// Before each position: the blocks that must not run without lanes, and the time that the others would take.
    totals: Vec<(u32, u64)>,
    /// How often each block has lanes, and how often the wave runs it, with lanes or without.
    busy: Vec<f32>,
    runs: Vec<f32>,
    /// Each block's dominator, if that is in the same iteration. The wave comes to the block once for each run of it.
    above: Vec<Option<Position>>,
}

impl Idling {
    /// `None` without a profile.
    pub fn new(
        context: &Context,
        body: &Body,
        lanes: &LaneGraph<'_>,
        frontiers: &Frontiers,
    ) -> Option<Idling> {
        let cycles = lanes.cycles;
        let (frequencies, dominance) =
            (Frequencies::measured(context, body, cycles)?, Dominance::new(body, Body::ROOT));
        let mut totals = vec![(0, 0)];
        for at in lanes.positions() {
            let (harmful, time) = totals[at as usize];
            let own = time_without_lanes(context, body, lanes, frontiers, at);
            totals.push(own.map_or((harmful + 1, time), |own| (harmful, time + own)));
        }
        let blocks = || lanes.positions().map(|at| lanes.block(at));
        let busy: Vec<f32> = blocks().map(|block| frequencies.of_block(block)).collect();
        let above = blocks().map(|block| {
            let above = dominance.immediate_dominator(block)?;
            cycles.order().position(above).filter(|_| cycles.innermost(above) == cycles.innermost(block))
        });
        Some(Idling { totals, runs: busy.clone(), busy, above: above.collect() })
    }

    /// Whether running from one block up to another without lanes is harmless, and on average quicker than a test.
    pub fn pays(&self, from: Position, to: Position) -> bool {
        let [(harmful, start), (also_harmful, end)] = [from, to].map(|at| self.totals[at as usize]);
        self.above[from as usize].is_some_and(|above| {
            let idle = 1.0 - self.busy[from as usize] / self.runs[above as usize];
            harmful == also_harmful && idle * ((end - start) as f32) < LIMIT as f32
        })
    }

    /// Notes that a block has no test before it, so that the waves without lanes reach the tests after it.
    pub fn leave_untested(&mut self, at: Position) {
        if let Some(above) = self.above[at as usize] {
            self.runs[at as usize] = self.runs[above as usize];
        }
    }
}
