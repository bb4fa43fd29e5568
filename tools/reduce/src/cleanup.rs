//! Removing what a reduction leaves with no purpose, so that one try takes away a store and all that fed it.

use waveloom_core::entity::EntityRef;
use waveloom_core::transform::{Effect, all_regions, join_blocks, remove_dead_code, remove_dead_structure};
use waveloom_core::{Body, Context, Op, Region, Unit};

use crate::reductions::{is_jump, remove_unreachable};

/// The failure may need dead code, so the search takes the first of these that keeps it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cleanup {
    /// All dead code goes, and blocks that follow each other are joined.
    Thorough,
    /// Only what has lost its last use goes. In machine IR, an op with no use may still set `exec`.
    Orphans,
    Nothing,
}

impl Cleanup {
    pub const ALL: [Cleanup; 3] = [Cleanup::Thorough, Cleanup::Orphans, Cleanup::Nothing];

    /// `reduced` began as a clone of `original`.
    pub fn apply(self, context: &Context, original: &Unit, reduced: &mut Unit) {
        let (before, body) = (&original.body, &mut reduced.body);
        let is_idle = |body: &Body, op| Effect::of(context, body, op) != Effect::Anything;
        let was_used =
            |op: Op| op.index() >= before.op_count() || before.results(op).any(|it| before.is_used(it));
        match self {
            Cleanup::Thorough => {
                remove_unreachable(body);
                for region in
                    all_regions(body).filter(|&it| body.blocks(it).len() > 1).collect::<Vec<Region>>()
                {
                    join_blocks(body, region, |opcode| is_jump(context, opcode));
                }
                remove_dead_structure(context, body, is_idle);
            }
            Cleanup::Orphans => remove_dead_code(body, |body, op| is_idle(body, op) && was_used(op)),
            Cleanup::Nothing => return,
        }
        for op in body.walk(Body::ROOT).filter(|&op| body.unit(op).is_some()).collect::<Vec<Op>>() {
            if let Some((original, reduced)) = before.unit(op).zip(body.unit_mut(op)) {
                self.apply(context, original, reduced);
            }
        }
    }
}
