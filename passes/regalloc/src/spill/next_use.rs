//! When each atom is next needed. The layout stands in for the paper's data flow, which is costly at high pressure.

use waveloom_core::analysis::Lists;

use crate::liveness::Liveness;
use crate::problem::{Atom, Problem, Span};

/// Added for a use that comes only after the current loop.
pub const AFTER_LOOP: u64 = 1 << 40;
/// What can be made again costs little to bring back and nothing to save, so its uses count as this much farther off.
const RECIPE_FACTOR: f32 = 8.0;
/// The same for an atom whose store is paid for already, or will lie outside the loop.
const STORED_FACTOR: f32 = 4.0;

pub struct NextUse<'a> {
    problem: &'a Problem,
    liveness: &'a Liveness,
    /// For each atom, the steps that use it, in order. An edge's uses are those of its branch.
    uses: Lists<u32>,
    block_of: Vec<u32>,
}

impl<'a> NextUse<'a> {
    pub fn new(problem: &'a Problem, liveness: &'a Liveness) -> NextUse<'a> {
        let mut uses = Vec::new();
        for (block, data) in problem.blocks.iter().enumerate() {
            for index in data.steps.range() {
                let read = problem.atoms(problem.steps[index].read).iter();
                uses.extend(read.filter(|atom| atom.is_defined()).map(|atom| (atom.0, index as u32)));
            }
            let passed = problem.outgoing(block).iter().flat_map(|edge| problem.passed(edge));
            uses.extend(passed.map(|atom| (atom.0, data.steps.end - 1)));
        }
        let uses = Lists::new(problem.atom_count, uses.iter().copied());
        NextUse { problem, liveness, uses, block_of: problem.blocks_of_steps() }
    }

    /// The time of the first use from `step` on, put off by how little a reload there would cost.
    /// Times compare only within one block, and are above 0.
    pub fn time(&self, atom: Atom, block: usize, step: u32, is_stored: bool) -> u64 {
        let (problem, uses) = (self.problem, self.uses.get(atom.0));
        let first_from = |step: u32| uses.get(uses.partition_point(|&at| at < step)).copied();
        let next = first_from(step);
        // With no use ahead in the layout, the next is on another turn of some loop.
        let mut at = next.or_else(|| first_from(0)).unwrap_or(0);
        let (mut time, mut is_invariant) = (next.unwrap_or(problem.steps.len() as u32 + at), false);
        if let Some(Span { start, end }) = problem.loop_steps(block) {
            is_invariant = self.liveness.segments(atom)[0].start < 2 * start;
            if next.is_none_or(|next| next >= end) {
                match first_from(start).filter(|&first| is_invariant && first < end) {
                    Some(first) => (at, time) = (first, end + (first - start)),
                    None => return AFTER_LOOP + u64::from(time),
                }
            }
        }
        let factor = match problem.recipe(atom) {
            Some(_) => RECIPE_FACTOR,
            None if is_stored || is_invariant => STORED_FACTOR,
            None => 1.0,
        };
        let [here, there] =
            [block, self.block_of[at as usize] as usize].map(|it| problem.blocks[it].frequency);
        let distance = (time - step) as f32 * factor * (here / there).max(1.0);
        (1 + u64::from(step)).saturating_add(distance as u64).min(AFTER_LOOP - 1)
    }
}
