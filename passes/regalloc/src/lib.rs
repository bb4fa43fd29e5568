//! Register allocation for the `machine` dialect: one register file at a time, on one plain control flow graph.
//!
//! The unit of allocation is the *atom*, the contents of one register. Copies, splits and combines only rename
//! atoms, so the parts of a tuple live and die separately. The stages, each a module:
//!
//! 1. `problem` reads the function into a dense form, and `liveness` finds where each atom is live.
//! 2. `spill` rewrites the problem until it fits the budget, if it does not.
//! 3. `bundles` joins the atoms that want the same or adjacent registers, and `plan` gives each a home.
//! 4. `assign` follows the plan, and moves atoms wherever it falls short. Correctness never rests on the plan.
//! 5. `edges` reconciles the two ends of each edge, and `rewrite` puts the outcome back into the IR.
//!
//! [`check`] judges the result, and shares none of this. The instruction set is known only as a [`Target`].

mod assign;
mod bundles;
mod check;
mod edges;
mod liveness;
mod parallel_move;
mod plan;
mod prepare;
mod problem;
mod register_set;
mod rewrite;
mod spill;
mod target;
mod timeline;

pub use check::check;
pub use parallel_move::{Sequential, sequentialise};
pub use register_set::RegisterSet;
pub use target::{Constraint, Constraints, SpillAccess, Target};
use waveloom_core::{Body, Context, Result, Unit};

use crate::assign::Assignment;
use crate::liveness::Liveness;
use crate::problem::Problem;

/// What an allocation came to. Everything is counted in single registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The most that were live at once, before any spilling.
    pub peak_pressure: u32,
    pub moves: u32,
    /// The values that were given a spill slot.
    pub spilled: u32,
    /// The spill slots in use, numbered from 0.
    pub slots: u32,
}

/// Gives registers to all the values of the target's file, and with `checked` runs [`check`] on the result.
///
/// Requires a function in SSA form in which each block but the first follows one of its predecessors.
/// Ensures that each value of the file has `at` in its type, and each edge argument the type of its block argument.
pub fn allocate(
    context: &Context,
    function: &mut Unit,
    target: &dyn Target,
    checked: bool,
) -> Result<Outcome> {
    let body = &mut function.body;
    prepare::prepare(context, body, target);
    let before = checked.then(|| body.clone());

    let mut problem = Problem::read(body, target)?;
    let mut liveness = Liveness::of(&problem);
    let peak_pressure = liveness.peak;
    // Alignment can defeat a problem that only just fits. The spiller leaves room for that.
    let fits = peak_pressure <= target.budget().len();
    let assignment = match fits.then(|| colour(&problem, &liveness, target)) {
        Some(Ok(assignment)) => assignment,
        _ => {
            let too_few = |stuck: problem::Stuck| stuck.report(context, body, target);
            problem = spill::spill(problem, &liveness, target.budget().len()).map_err(too_few)?;
            liveness = Liveness::of(&problem);
            colour(&problem, &liveness, target).map_err(too_few)?
        }
    };
    let edges = edges::resolve(&problem, &liveness, &assignment, target);
    let moves = rewrite::rewrite(context, body, target, &problem, &liveness, &assignment, &edges);
    if let Some(before) = before {
        check(&before, body, target)?;
    }
    Ok(Outcome { peak_pressure, moves, spilled: problem.spilled, slots: edges.slot_count })
}

/// The most registers of the target's file that are live at once. It requires what [`allocate`] does.
pub fn peak_pressure(context: &Context, body: &mut Body, target: &dyn Target) -> Result<u32> {
    prepare::prepare(context, body, target);
    Ok(Liveness::of(&Problem::read(body, target)?).peak)
}

fn colour(problem: &Problem, liveness: &Liveness, target: &dyn Target) -> Result<Assignment, problem::Stuck> {
    let allowed = target.allowance(liveness.peak) | problem.fixed;
    let plan = plan::Plan::new(problem, liveness, allowed);
    assign::assign(problem, liveness, &plan, allowed, target.budget())
}
