//! When each atom is next needed. The layout stands in for the paper's data flow, which is costly at high pressure.

use waveloom_core::analysis::Lists;

use crate::liveness::Liveness;
use crate::problem::{Atom, Problem};

/// Added for a use that comes only after the current loop.
pub const AFTER_LOOP: u64 = 1 << 40;
/// A constant costs one move to bring back and nothing to save, so its uses count as this much farther off.
const CONSTANT_FACTOR: u64 = 8;

pub struct NextUse<'a> {
    problem: &'a Problem,
    liveness: &'a Liveness,
    /// For each atom, the steps that use it, in order. An edge's uses are those of its branch.
    uses: Lists<u32>,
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
        NextUse { problem, liveness, uses: Lists::new(problem.atom_count, uses.iter().copied()) }
    }

    /// The time of the first use from `step` on. Times compare only within one block.
    pub fn time(&self, atom: Atom, block: usize, step: u32) -> u64 {
        let (problem, uses) = (self.problem, self.uses.get(atom.0));
        let first_from = |step: u32| uses.get(uses.partition_point(|&at| at < step)).copied();
        let next = first_from(step);
        let later =
            next.map_or(problem.steps.len() as u64 + u64::from(first_from(0).unwrap_or(0)), u64::from);
        let time = match problem.loops.innermost(block) {
            None => later,
            Some((header, last)) => {
                let (start, end) = (problem.blocks[header].steps.start, problem.blocks[last].steps.end);
                let is_invariant = self.liveness.segments(atom)[0].start < 2 * start;
                match first_from(start).filter(|&first| is_invariant && first < end) {
                    _ if next.is_some_and(|next| next < end) => later,
                    Some(first) => u64::from(end + (first - start)),
                    None => return AFTER_LOOP + later,
                }
            }
        };
        let factor = if problem.constant(atom).is_some() { CONSTANT_FACTOR } else { 1 };
        u64::from(step) + (time - u64::from(step)) * factor
    }
}
