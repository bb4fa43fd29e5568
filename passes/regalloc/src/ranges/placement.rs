//! From assigned ranges to where each atom is when.

use waveloom_core::analysis::Lists;

use super::LiveRanges;
use crate::liveness::Liveness;
use crate::problem::{Atom, Problem, Span};
use crate::spill::{Change, Event, Residence};

#[derive(Clone, Copy)]
struct Piece {
    span: Span,
    /// `None` at a step whose operands `assign` has to arrange.
    register: Option<u8>,
    is_minimal: bool,
}

/// For each atom, the pieces of its life that it spends in registers, in order.
pub struct Placement {
    pieces: Lists<Piece>,
    wanders: Vec<bool>,
}

impl LiveRanges<'_> {
    /// Spills whatever the allocator has left unassigned, and makes room for each minimal range.
    #[inline(never)]
    pub(crate) fn finish(mut self) -> Placement {
        let mut pending = self.unassigned();
        while let Some(id) = pending.pop() {
            if !self[id].is_minimal {
                pending.extend(self.spill(id));
            } else if !self.assign_if_free(id) {
                let victims = self.lightest_victims(id, |_| true);
                pending.extend(victims.is_some().then_some(id));
                // If the step's own operands are in the way, they get all the registers to be arranged in.
                let mut victims = victims.unwrap_or_else(|| {
                    let span = Span { start: 2 * self[id].steps.start, end: 2 * self[id].steps.end };
                    let present =
                        self.budget.iter().flat_map(|register| self.matrix.overlaps(register, span));
                    present.map(|(other, _)| other).filter(|&other| !self[other].is_minimal).collect()
                });
                victims.sort_unstable();
                victims.dedup();
                victims.iter().for_each(|&victim| self.unassign(victim));
                pending.extend(victims);
            }
        }
        let mut pieces: Vec<(u32, Piece)> = Vec::new();
        for range in &self.ranges {
            pieces.extend(range.strands.iter().map(|strand| {
                let register = range.base.map(|base| (base + strand.column) as u8);
                (strand.atom.0, Piece { span: strand.span, register, is_minimal: range.is_minimal })
            }));
        }
        pieces.sort_unstable_by_key(|(_, piece)| piece.span.start);
        let pieces = Lists::new(self.problem.atom_count, pieces.iter().copied());
        let wanders = |atom| pieces.get(atom).windows(2).any(|pair| pair[0].register != pair[1].register);
        Placement { wanders: (0..self.problem.atom_count as u32).map(wanders).collect(), pieces }
    }
}

impl Placement {
    fn piece_at(&self, atom: Atom, position: u32) -> Option<&Piece> {
        let pieces = self.pieces.get(atom.0);
        pieces
            .get(pieces.partition_point(|it| it.span.end <= position))
            .filter(|it| it.span.start <= position)
    }

    pub fn register_at(&self, atom: Atom, position: u32) -> Option<u8> {
        self.piece_at(atom, position)?.register
    }

    /// Whether the atom has more than one register in its life.
    pub fn wanders(&self, atom: Atom) -> bool {
        self.wanders[atom.index()]
    }

    /// What takes an atom from where it is at one position to where it is at another.
    fn change(&self, atom: Atom, from: u32, to: u32) -> Option<Change> {
        match (self.piece_at(atom, from), self.piece_at(atom, to)) {
            (Some(_), None) => Some(Change::Evict),
            (None, Some(_)) => Some(Change::Reload),
            (Some(old), Some(new)) if old.register != new.register => Some(Change::Move),
            _ => None,
        }
    }

    #[inline(never)]
    pub fn residence(&self, problem: &Problem, liveness: &Liveness) -> Residence {
        let mut residence = Residence::default();
        let mut starts_block = vec![false; 2 * problem.steps.len() + 1];
        starts_block[2 * problem.steps.len()] = true;
        for (block, data) in problem.blocks.iter().enumerate() {
            let (extent, mut entry) = (problem.extent(block), Vec::new());
            starts_block[extent.start as usize] = true;
            for atom in liveness.at_entry(problem, block) {
                // A block with one way in takes over what that leaves, so that its edge needs no code.
                let (enters, change) = match (&data.incoming[..], self.piece_at(atom, extent.start)) {
                    (&[only], _) => {
                        let before = problem.extent(problem.edges[only as usize].source).end - 1;
                        (self.piece_at(atom, before).is_some(), self.change(atom, before, extent.start))
                    }
                    (_, Some(piece)) if piece.is_minimal => (false, Some(Change::Reload)),
                    (_, piece) => (piece.is_some(), None),
                };
                entry.extend(enters.then_some(atom));
                residence.events.extend(change.map(|change| Event { step: data.steps.start, change, atom }));
            }
            let needed = problem.outgoing(block).iter().flat_map(|edge| liveness.on_edge(problem, edge));
            let mut exit: Vec<Atom> =
                needed.filter(|&it| self.piece_at(it, extent.end - 1).is_some()).collect();
            entry.sort_unstable();
            exit.sort_unstable();
            exit.dedup();
            residence.entry.push(entry);
            residence.exit.push(exit);
        }
        for atom in (0..problem.atom_count as u32).map(Atom) {
            let (pieces, segments) = (self.pieces.get(atom.0), liveness.segments(atom));
            let mut bounds: Vec<u32> = pieces.iter().flat_map(|it| [it.span.start, it.span.end]).collect();
            bounds.dedup();
            let is_inside = |&at: &u32| {
                let segment = segments.get(segments.partition_point(|it| it.end <= at));
                !starts_block[at as usize] && segment.is_some_and(|it| it.start < at)
            };
            for at in bounds.into_iter().filter(is_inside) {
                let change = self.change(atom, at - 1, at);
                residence.events.extend(change.map(|change| Event { step: at / 2, change, atom }));
            }
        }
        residence
    }
}
