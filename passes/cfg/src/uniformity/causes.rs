//! Why each divergent value and branch is so, for reports.

use waveloom_core::analysis::Cycles;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Block, Context, Unit, Value};

use super::sources::Among;
use super::spread::{Branches, Spread};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It differs between lanes of itself.
    Source,
    /// It is computed from this divergent value, or is passed it.
    Operand(Value),
    /// It is an argument of a block where lanes meet that parted at the end of this one.
    Join(Block),
    /// It uses a value from a cycle that lanes leave in different iterations, having parted at the end of this block.
    Exit(Block),
}

/// The first cause that the analysis found for each. Following them leads to a source, never in a circle.
#[derive(Default)]
pub struct Causes {
    pub(super) values: SecondaryMap<Value, Option<Cause>>,
    pub(super) branches: SecondaryMap<Block, Option<Cause>>,
}

impl Causes {
    /// For what [`Uniformity::new`](super::Uniformity::new) finds.
    pub fn new(context: &Context, unit: &Unit, cycles: &Cycles) -> Causes {
        Spread::new(context, unit, cycles, Branches::FollowConditions, Among::Wave).causes()
    }

    /// `None` for a uniform value.
    pub fn of_value(&self, value: Value) -> Option<Cause> {
        self.values[value]
    }

    pub fn of_branch(&self, block: Block) -> Option<Cause> {
        self.branches[block]
    }
}
