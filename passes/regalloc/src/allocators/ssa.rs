//! `ssa`, the default: it spills until the pressure fits, and then colours with no more spills.

use super::Solution;
use crate::assign::{Assignment, assign};
use crate::liveness::Liveness;
use crate::plan::Plan;
use crate::problem::{Problem, Stuck};
use crate::spill::{self, belady, prefetch};
use crate::{Backing, Target};

/// To hide the latency of slow slots, a register is set aside for each so many instructions of a reload's lead.
const LEAD_PER_REGISTER: u32 = 6;
/// But only an eighth of the budget above this. A smaller one means waves enough to hide it, and more spills cost more.
const FEWEST_TO_SET_ASIDE: u32 = 56;

pub fn solve(problem: Problem, liveness: Liveness, target: &dyn Target) -> Result<Solution, Stuck> {
    let capacity = target.budget().len();
    // Alignment can defeat a problem that only just fits. The spiller leaves room for that.
    if liveness.peak <= capacity
        && let Ok(assignment) = colour(&problem, &liveness, target)
    {
        return Ok(Solution { problem, liveness, assignment });
    }
    let excess = liveness.peak.saturating_sub(capacity);
    let lead = target.reload_lead(Backing::Slot(excess));
    let aim = capacity
        - (lead / LEAD_PER_REGISTER).min(capacity.saturating_sub(FEWEST_TO_SET_ASIDE) / 8).min(excess / 2);
    let residence = belady::decide(&problem, &liveness, capacity as usize, aim as usize)?;
    let (mut problem, _) = spill::insert_code(problem, &liveness, residence, None, target);
    let mut liveness = Liveness::of(&problem);
    if prefetch::hoist_reloads(&mut problem, &liveness, target) {
        liveness = Liveness::of(&problem);
    }
    let assignment = colour(&problem, &liveness, target)?;
    Ok(Solution { problem, liveness, assignment })
}

fn colour(problem: &Problem, liveness: &Liveness, target: &dyn Target) -> Result<Assignment, Stuck> {
    let allowed = target.allowance(liveness.peak) | problem.fixed;
    assign(problem, liveness, &Plan::new(problem, liveness, allowed), allowed, target.budget())
}
