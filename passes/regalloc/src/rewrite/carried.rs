//! The atoms whose holders must be carried along edges. In most blocks these are only the phis.
//!
//! An atom that never moves has one holder all its life. So if the block before is a predecessor, it has left that
//! holder in place.

use crate::assign::Assignment;
use crate::edges::Edges;
use crate::liveness::Liveness;
use crate::problem::{Atom, Problem, Span};

pub struct Carried {
    atoms: Vec<(Atom, u32)>,
    blocks: Vec<Span>,
}

impl Carried {
    pub fn new(problem: &Problem, liveness: &Liveness, assignment: &Assignment, edges: &Edges) -> Carried {
        let mut atoms = Vec::with_capacity(2 * problem.phis.len());
        let mut blocks = Vec::with_capacity(problem.blocks.len());
        for block in 0..problem.blocks.len() {
            let (start, entry) = (atoms.len(), assignment.at_entry(block));
            let mut carry = |atom| atoms.push((atom, entry.register(atom)));
            let follows_on = problem.incoming(block).any(|edge| edge.source + 1 == block);
            for &word in liveness.live_in_words(block) {
                let word = if follows_on { edges.moved.among(word) } else { word };
                word.items().for_each(|atom| carry(Atom(atom)));
            }
            problem.phis(block).iter().for_each(|phi| carry(phi.atom));
            blocks.push(Span::new(start, atoms.len()));
        }
        Carried { atoms, blocks }
    }

    /// The atoms, with their registers as the block starts. All its phis are there, and come last.
    #[inline]
    pub fn to(&self, block: usize) -> &[(Atom, u32)] {
        &self.atoms[self.blocks[block].range()]
    }
}
