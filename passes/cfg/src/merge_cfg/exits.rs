//! The exits that a loop must keep, because lanes synchronise in it.

use waveloom_core::analysis::Cycle;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Block, Context, Unit};

use super::{View, is_pinned};

/// The searches walk each block's nest, which in a deeper one would take quadratic time.
const MAX_DEPTH: u32 = 64;

/// Hides the exits of each loop that lanes leave apart, if some iterations pass by an op that synchronises.
///
/// Once the way from that op always leads out, it is no longer in the loop, and its lanes wait for all the others
/// first. A ballot would then count the lanes of other iterations, and a lock would never be released.
/// An inner loop that can leave such a loop too keeps all its branches, since any may guard its only way back.
pub(super) fn keep_exits(context: &Context, unit: &Unit, view: &mut View) {
    let (body, cycles) = (&unit.body, &*view.cycles);
    let synchronises = |&block: &Block| {
        cycles.innermost(block).is_some() && body.ops(block).any(|op| is_pinned(context, body, op))
    };
    let synchronising: Vec<Block> = cycles.order().iter().copied().filter(synchronises).collect();
    if synchronising.is_empty() {
        return;
    }
    if cycles.iter().any(|cycle| cycles.depth(cycles.header(cycle)) > MAX_DEPTH) {
        view.branches.clear();
        return;
    }
    let (mut is_kept, mut has_any) = (SecondaryMap::<Cycle, bool>::new(), false);
    for block in synchronising {
        for cycle in cycles.around(block) {
            let header = cycles.header(cycle);
            let passes_by =
                |source: Block| cycles.contains(cycle, source) && !view.dominance.dominates(block, source);
            if !is_kept[cycle]
                && body.predecessors(header).any(passes_by)
                && view.across_wave(context, unit).has_divergent_exit(header)
            {
                is_kept[cycle] = true;
                has_any = true;
            }
        }
    }
    if !has_any {
        return;
    }
    let leaves =
        |block: Block, cycle: Cycle| body.successors(block).any(|next| !cycles.contains(cycle, next));
    let mut is_fixed = SecondaryMap::<Cycle, bool>::new();
    for &block in cycles.order().iter() {
        for cycle in cycles.around(block) {
            is_fixed[cycle] |=
                cycles.parent(cycle).is_some_and(|outer| is_kept[outer] && leaves(block, outer));
        }
    }
    view.branches.retain(|&branch| {
        let is_exit = cycles.innermost(branch).is_some_and(|cycle| leaves(branch, cycle));
        !cycles.around(branch).any(|cycle| is_fixed[cycle] || is_exit && is_kept[cycle])
    });
}
