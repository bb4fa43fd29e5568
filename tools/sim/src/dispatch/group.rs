//! Runs groups one after another, the waves of each taking turns.

use std::ops::Range;

use super::{Dispatch, Order};
use crate::check::Checker;
use crate::coverage::Coverage;
use crate::error::{Cause, Fault, FaultKind, Faulting};
use crate::execute::{Flow, Shared};
use crate::memory::{Global, Lds, Pages, Writes};
use crate::program::Program;
use crate::timing::{Clock, Demand};
use crate::wave::{LANES, Wave};

/// Instructions in a wave's turn, in [`Order::Turns`].
const TURN: u64 = 4096;

/// What some groups did.
pub struct Tally {
    pub instructions: u64,
    pub branches: u64,
    pub demand: Demand,
    pub coverage: Coverage,
}

impl Tally {
    pub fn new(program: &Program) -> Self {
        Self {
            instructions: 0,
            branches: 0,
            demand: Demand::default(),
            coverage: Coverage::new(program.range()),
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.instructions += other.instructions;
        self.branches += other.branches;
        self.demand += other.demand;
        self.coverage.add(&other.coverage);
    }
}

/// Consecutive groups that ran to their end.
pub struct Batch {
    pub tally: Tally,
    pub pages: Pages,
}

/// A wave of the running group. Its storage is reused by the next group.
struct Slot {
    wave: Wave,
    checker: Checker,
    clock: Clock,
    /// How its last instruction ended.
    state: Flow,
    /// The address of that instruction.
    address: u64,
}

impl Dispatch<'_> {
    /// Runs the groups at these places in the order, after those that wrote `earlier`.
    pub(super) fn run_batch(
        &self,
        places: Range<u64>,
        earlier: &Writes,
        step_limit: u64,
    ) -> Result<Batch, Box<Fault>> {
        let slot = |index| Slot {
            wave: self.start.allocate(index),
            checker: Checker::new(),
            clock: Clock::START,
            state: Flow::End,
            address: 0,
        };
        let mut slots: Vec<_> = (0..self.start.waves()).map(slot).collect();
        let lds = Lds::new(self.lds_bytes, !self.options.allow_races);
        let mut shared = Shared::new(Global::new(&self.backing, earlier), lds);
        let mut tally = Tally::new(&self.program);
        for place in places {
            let is_backward = self.options.order == Order::Backward;
            let group =
                self.launch.group(if is_backward { self.launch.group_count() - 1 - place } else { place });
            shared.start_group();
            for slot in &mut slots {
                self.start.initialise(&mut slot.wave, group);
                slot.checker.restart(&slot.wave);
                (slot.clock, slot.state) = (Clock::START, Flow::Next);
            }
            self.run_group(&mut shared, &mut slots, &mut tally, step_limit)
                .map_err(|(wave, cause)| self.locate(*cause, group, &slots[wave]))?;
        }
        Ok(Batch { tally, pages: shared.global.into_pages() })
    }

    /// Runs the waves to their end, or returns the index of the one that faulted.
    fn run_group(
        &self,
        shared: &mut Shared,
        slots: &mut [Slot],
        tally: &mut Tally,
        step_limit: u64,
    ) -> Result<(), (usize, Box<Cause>)> {
        let (order, last_step) = (self.options.order, tally.instructions.saturating_add(step_limit));
        while slots.iter().any(|slot| slot.state != Flow::End) {
            if slots.iter().all(|slot| slot.state != Flow::Next) {
                pass_barrier(slots, &mut shared.lds);
            }
            for place in 0..slots.len() {
                let index = if order == Order::Backward { slots.len() - 1 - place } else { place };
                let slot = &mut slots[index];
                if slot.state != Flow::Next {
                    continue;
                }
                if tally.instructions == last_step {
                    slot.address = slot.wave.pc;
                    let message = format!("the group is still running after {step_limit} instructions");
                    return Err((index, FaultKind::StepLimit.because(message)));
                }
                let end =
                    if order == Order::Turns { last_step.min(tally.instructions + TURN) } else { last_step };
                slot.take_turn(&self.program, shared, tally, end).map_err(|cause| (index, cause))?;
            }
        }
        tally.demand.groups += 1;
        tally.demand.alone += slots.iter().map(|slot| slot.clock.end(slot.wave.cycles)).max().unwrap_or(0);
        Ok(())
    }

    fn locate(&self, cause: Cause, group: [u32; 3], slot: &Slot) -> Box<Fault> {
        let wave = slot.wave.index;
        Box::new(Fault {
            kind: cause.kind,
            message: cause.message,
            kernel: self.launch.kernel.clone(),
            group,
            wave,
            lane: cause.lane.map(|lane| (lane, self.launch.work_item((wave * LANES + lane) as u32))),
            instruction: self.program.describe(slot.address),
            earlier: cause.earlier.map(|address| self.program.describe(address)),
        })
    }
}

/// A wave that has ended no longer holds a barrier up, and its stores are done.
fn pass_barrier(slots: &mut [Slot], lds: &mut Lds) {
    let finished =
        |slot: &Slot| if slot.state == Flow::End { slot.wave.steps } else { slot.checker.lds_finished() };
    lds.pass_barrier(slots.iter().map(finished));
    let now = slots.iter().map(|slot| slot.wave.cycles).max().unwrap_or(0);
    for slot in slots.iter_mut().filter(|slot| slot.state == Flow::Barrier) {
        (slot.state, slot.wave.cycles) = (Flow::Next, now);
    }
}

impl Slot {
    /// Runs until the wave stops or the tally has `end` instructions.
    fn take_turn(&mut self, program: &Program, shared: &mut Shared, tally: &mut Tally, end: u64) -> Faulting {
        let wave = &mut self.wave;
        while self.state == Flow::Next && tally.instructions < end {
            let previous = std::mem::replace(&mut self.address, wave.pc);
            let instruction = program.fetch(self.address).map_err(|cause| match cause.kind {
                FaultKind::OutOfBounds if wave.cycles > 0 => cause.after(previous),
                _ => cause,
            })?;
            wave.steps += 1;
            self.checker.step(&instruction.facts, self.address, wave.steps)?;
            wave.pc += instruction.size;
            self.state = instruction.facts.undefined.execute(&instruction.action, wave, shared)?;
            self.clock.advance(&mut wave.cycles, &instruction.cost, &mut shared.traffic, &mut tally.demand);
            tally.instructions += 1;
            tally.branches += instruction.branches;
            tally.coverage.insert(self.address);
        }
        Ok(())
    }
}
