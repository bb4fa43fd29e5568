//! The allocators. They differ only in how they decide which atoms are in which registers where.

mod basic;
mod coloring;
mod fast;
mod greedy;
mod linear_scan;
mod pbqp;
mod ssa;

use waveloom_core::pass::Plugin;

use crate::assign::{Assignment, assign};
use crate::liveness::Liveness;
use crate::plan::Plan;
use crate::problem::{Problem, Stuck};
use crate::{LiveRanges, Target, spill};

/// The name of the pass option whose plugins are [`Allocator`]s.
pub const OPTION: &str = "allocator";

pub const SSA: Plugin = Allocator::plugin("ssa", &Allocator(Method::Ssa));

/// Those that ship with Waveloom.
pub const ALL: &[Plugin] = &[
    SSA,
    Allocator::plugin("fast", &Allocator::new(Coalescing::Tuples, fast::allocate)),
    Allocator::plugin("basic", &Allocator::new(Coalescing::Copies, basic::allocate)),
    Allocator::plugin("linear-scan", &Allocator::new(Coalescing::Tuples, linear_scan::allocate)),
    Allocator::plugin("greedy", &Allocator::new(Coalescing::Copies, greedy::allocate)),
    Allocator::plugin("coloring", &Allocator::new(Coalescing::Tuples, coloring::allocate)),
    Allocator::plugin("pbqp", &Allocator::new(Coalescing::Copies, pbqp::allocate)),
];

/// What is joined into one range before an allocator starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coalescing {
    /// Only what must be: the parts of tuples, and tied operands.
    Tuples,
    /// Also the two ends of each copy and phi, wherever they do not interfere.
    Copies,
}

pub struct Allocator(Method);

enum Method {
    Ssa,
    OnRanges(Coalescing, fn(&mut LiveRanges<'_>)),
}

/// A problem that needs no more spills, and its registers.
pub(crate) struct Solution {
    pub problem: Problem,
    pub liveness: Liveness,
    pub assignment: Assignment,
}

impl Allocator {
    /// One that assigns, splits and spills ranges. Whatever it leaves without a base is spilled, so the code is right
    /// whatever it does.
    pub const fn new(coalescing: Coalescing, allocate: fn(&mut LiveRanges<'_>)) -> Allocator {
        Allocator(Method::OnRanges(coalescing, allocate))
    }

    /// What to register so that pipelines and `--regalloc` know the allocator by this name.
    pub const fn plugin(name: &'static str, allocator: &'static Allocator) -> Plugin {
        Plugin { option: OPTION, name, value: allocator }
    }

    /// Whether it spills only if the pressure leaves it no room.
    pub fn spills_only_at_need(&self) -> bool {
        matches!(self.0, Method::Ssa)
    }

    pub(crate) fn solve(
        &self,
        problem: Problem,
        liveness: Liveness,
        target: &dyn Target,
    ) -> Result<Solution, Stuck> {
        let Method::OnRanges(coalescing, allocate) = self.0 else {
            return ssa::solve(problem, liveness, target);
        };
        let budget = target.budget();
        let mut ranges = LiveRanges::new(&problem, &liveness, budget, coalescing)?;
        allocate(&mut ranges);
        let placement = ranges.finish();
        let residence = placement.residence(&problem, &liveness);
        let (problem, homes) = spill::insert_code(problem, &liveness, residence, Some(&placement), target);
        let liveness = Liveness::of(&problem);
        let assignment =
            assign(&problem, &liveness, &Plan::given(&problem, &liveness, homes, budget), budget, budget)?;
        Ok(Solution { problem, liveness, assignment })
    }
}

/// How often an allocator on a graph builds it again after spilling. What still has no base then is spilled in place.
const MOST_ROUNDS: usize = 8;
