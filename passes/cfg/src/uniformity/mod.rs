//! Which values and branches may differ between the lanes of a wave that run them together.
//!
//! Lanes run together as docs/internals/control-flow.md describes: they meet at the first block that they have in
//! common within an iteration, and those that leave a cycle wait for the rest. Divergence starts at [`sources`] and
//! spreads to the users of a divergent value, to the arguments of a block where parted lanes meet, and to whatever
//! uses a value outside a cycle that lanes leave in different iterations.

mod causes;
mod joins;
mod print;
mod sources;
mod spread;

use waveloom_core::analysis::{Cycles, LayoutCycles};
use waveloom_core::entity::{EntityRef, SecondaryMap};
use waveloom_core::pass::{Analyses, Analysis, Preserved};
use waveloom_core::{Block, Body, Context, Op, Unit, Value};
use waveloom_dialects::cfg;

pub use causes::{Cause, Causes};
pub use print::PRINT_UNIFORMITY;
use sources::Among;
pub(crate) use sources::is_constant;
use spread::{Branches, Spread, State};

/// The divergence of a `cfg.func` or a `dag.func`. Each query takes constant time.
pub struct Uniformity {
    values: Vec<State>,
    branches: SecondaryMap<Block, bool>,
    /// By header.
    exits: SecondaryMap<Block, bool>,
}

impl Uniformity {
    /// Takes each branch to be divergent if its condition is.
    pub fn new(context: &Context, unit: &Unit, cycles: &Cycles) -> Uniformity {
        Spread::new(context, unit, cycles, Branches::FollowConditions, Among::Wave).finish()
    }

    /// As [`Self::new`], but a value or a branch is uniform only if all the waves of a work-group agree on it.
    pub fn across_group(context: &Context, unit: &Unit, cycles: &Cycles) -> Uniformity {
        Spread::new(context, unit, cycles, Branches::FollowConditions, Among::Group).finish()
    }

    /// For a function laid out by `structurize`: takes a branch to be divergent exactly if it is marked so.
    ///
    /// The cycles come from the layout, so that exchanging a branch's targets does not change them.
    pub fn with_marked_branches(context: &Context, unit: &Unit, analyses: &mut Analyses) -> Uniformity {
        let cycles = analyses.get::<LayoutCycles>(context, unit);
        Spread::new(context, unit, &cycles.0, Branches::AsMarked, Among::Wave).finish()
    }

    /// False for a value that was made after the analysis.
    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.values.get(value.index()) == Some(&State::Divergent)
    }

    /// Whether lanes may take different edges out of the block.
    #[inline]
    pub fn has_divergent_branch(&self, block: Block) -> bool {
        self.branches[block]
    }

    /// Whether the block heads a cycle that some lanes may leave while others go round again.
    #[inline]
    pub fn has_divergent_exit(&self, header: Block) -> bool {
        self.exits[header]
    }

    pub(crate) fn has_any_divergent_exit(&self) -> bool {
        self.exits.values().any(|&is_divergent| is_divergent)
    }
}

impl Analysis for Uniformity {
    const NEEDS: Preserved = Preserved::Everything;

    fn compute(context: &Context, unit: &Unit, analyses: &mut Analyses) -> Uniformity {
        Uniformity::new(context, unit, &analyses.get::<Cycles>(context, unit))
    }
}

/// Whether an op is a branch with the property `divergent`.
fn is_marked(body: &Body, op: Op) -> bool {
    body.opcode(op) == cfg::COND_BR && cfg::CondBrOp(op).divergent(body)
}
