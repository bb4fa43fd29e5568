//! Register allocation for the `machine` dialect: one register file at a time, on one plain control flow graph.
//!
//! The unit of allocation is the *atom*, the contents of one register. Copies, splits and combines only rename
//! atoms, so the parts of a tuple live and die separately. The stages, each a module:
//!
//! 1. `problem` reads the function into a dense form, and `liveness` finds where each atom is live.
//! 2. One of the `allocators` decides which atoms are in which registers where. The default one does so with
//!    `spill::belady` and `plan`, and the others on `ranges`.
//! 3. `spill` turns those decisions into a problem with stores and reloads, in which each atom has one home.
//! 4. `assign` follows the homes, and moves atoms wherever they fall short.
//! 5. `edges` reconciles the two ends of each edge, and `rewrite` puts the outcome back into the IR.
//!
//! [`check`] judges the result, and shares none of this. The instruction set is known only as a [`Target`].

mod agreeing;
pub mod allocators;
mod assign;
mod bits;
mod bundles;
mod check;
mod edges;
mod exposed;
mod liveness;
mod parallel_move;
mod plan;
mod prepare;
mod problem;
mod ranges;
mod register_set;
mod rewrite;
mod segments;
mod spill;
mod target;
mod timeline;
mod wishes;

pub use allocators::{Allocator, Coalescing};
pub use check::check;
pub use parallel_move::{Sequential, sequentialise};
pub use ranges::{LiveRange, LiveRanges, RangeId};
pub use register_set::RegisterSet;
pub use rewrite::loc_of_copied;
pub use target::{Backing, Constraint, Constraints, Recipe, SpillAccess, Target};
use waveloom_core::analysis::Frequencies;
use waveloom_core::{Body, Context, Result};

use crate::allocators::Solution;
use crate::liveness::Liveness;
use crate::problem::{Problem, Step, Stuck};

/// What an allocation came to. Everything is counted in single registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The most that were live at once, before any spilling.
    pub peak_pressure: u32,
    pub moves: u32,
    /// The moves, among those, that were made because the allocator's own choice of registers fell short.
    pub repairs: u32,
    /// The values that were given a spill slot.
    pub spilled: u32,
    /// The spill slots in use, numbered from 0.
    pub slots: u32,
}

/// A function that has been read for the allocation of one file.
pub struct Job<'a> {
    context: &'a Context,
    body: &'a mut Body,
    target: &'a dyn Target,
    problem: Problem,
    liveness: Liveness,
}

impl<'a> Job<'a> {
    /// Requires a function in SSA form in which each block but the first follows one of its predecessors.
    /// It is still that if the job is dropped.
    pub fn read(
        context: &'a Context,
        body: &'a mut Body,
        target: &'a dyn Target,
        frequencies: &Frequencies,
    ) -> Result<Job<'a>> {
        prepare::prepare(context, body, target);
        let problem = Problem::read(body, target, frequencies)?;
        Ok(Job { context, body, target, liveness: Liveness::of(&problem), problem })
    }

    pub fn body(&self) -> &Body {
        self.body
    }

    /// The most registers of the target's file that are live at once.
    pub fn peak_pressure(&self) -> u32 {
        self.liveness.peak
    }

    /// Goes on with a target that differs only in having a smaller budget.
    pub fn narrowed(self, target: &'a dyn Target) -> Result<Job<'a>> {
        let is_beyond = |step: &&Step| {
            let groups = &self.problem.groups[step.uses.start as usize..step.defs.end as usize];
            groups.iter().any(|it| it.fixed_registers().is_some_and(|all| !target.budget().contains_all(all)))
        };
        match self.problem.steps.iter().find(is_beyond) {
            Some(step) => Err(Stuck(step.op).report(self.context, self.body, target)),
            None => Ok(Job { target, ..self }),
        }
    }

    /// Gives registers to all the values of the target's file, and with `checked` runs [`check`] on the result.
    ///
    /// Ensures that each value of the file has `at` in its type, and each edge argument the type of its block argument.
    pub fn allocate(self, allocator: &Allocator, checked: bool) -> Result<Outcome> {
        let Job { context, body, target, problem, liveness } = self;
        let (before, peak_pressure) = (checked.then(|| body.clone()), liveness.peak);
        let Solution { problem, liveness, assignment } = allocator
            .solve(problem, liveness, target)
            .map_err(|stuck| stuck.report(context, body, target))?;
        let edges = edges::resolve(&problem, &liveness, &assignment, target);
        let moves = rewrite::rewrite(context, body, target, &problem, &liveness, &assignment, &edges);
        if let Some(before) = before {
            check(&before, body, target)?;
        }
        let repairs = assignment.moves.len() as u32;
        Ok(Outcome { peak_pressure, moves, repairs, spilled: problem.spilled, slots: edges.slot_count })
    }
}
