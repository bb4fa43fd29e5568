//! Where each atom is live. The cost is that of the answer: each atom is followed back from its uses, once.

use waveloom_core::analysis::Lists;

use crate::ExposedUses;
use crate::problem::{Atom, Problem, Span};

#[derive(Debug)]
pub struct Liveness {
    live_in: Lists<Atom>,
    segments: Lists<Span>,
    /// For each occurrence: whether the atom is dead after that step. Of repeated uses, only one is marked.
    pub ends: Vec<bool>,
    /// The most atoms live at once, in each block and in all.
    pub pressure: Vec<u32>,
    pub peak: u32,
}

impl Liveness {
    pub fn of(problem: &Problem) -> Liveness {
        let live_in = live_in_sets(problem);
        let mut scan = Scan {
            segments: Vec::with_capacity(problem.atom_count + problem.atom_count / 2),
            atoms: vec![State { end: 0, latest: u32::MAX }; problem.atom_count],
            live: 0,
        };
        let mut ends = vec![false; problem.occurrences.len()];
        let mut pressure = vec![0; problem.blocks.len()];
        for (block, peak) in pressure.iter_mut().enumerate().rev() {
            let extent = problem.extent(block);
            for edge in problem.outgoing(block) {
                live_in.get(edge.target as u32).iter().for_each(|&atom| _ = scan.open(atom, extent.end));
                problem.passed(edge).for_each(|atom| _ = scan.open(atom, extent.end));
            }
            *peak = scan.pass_steps(problem, problem.blocks[block].steps, &mut ends);
            live_in.get(block as u32).iter().for_each(|&atom| scan.close(atom, extent.start));
            problem.phis(block).iter().for_each(|phi| scan.close(phi.atom, extent.start));
        }
        let segments = Lists::new(problem.atom_count, scan.segments.iter().rev().copied());
        Liveness { live_in, segments, ends, peak: pressure.iter().copied().max().unwrap_or(0), pressure }
    }

    /// The atoms live at the start of a block, in order, without its phis.
    #[inline]
    pub fn live_in(&self, block: usize) -> &[Atom] {
        self.live_in.get(block as u32)
    }

    /// Those, followed by the phis.
    pub fn at_entry<'a>(
        &'a self,
        problem: &'a Problem,
        block: usize,
    ) -> impl Iterator<Item = Atom> + Clone + 'a {
        self.live_in(block).iter().copied().chain(problem.phis(block).iter().map(|phi| phi.atom))
    }

    /// The positions at which an atom is live, in order.
    #[inline]
    pub fn segments(&self, atom: Atom) -> &[Span] {
        self.segments.get(atom.0)
    }
}

/// The state of a walk from the last position to the first.
struct Scan {
    segments: Vec<(u32, Span)>,
    atoms: Vec<State>,
    live: u32,
}

#[derive(Clone, Copy)]
struct State {
    /// The end of the atom's open segment; 0 while it is dead.
    end: u32,
    /// Its most recent entry in `Scan::segments`.
    latest: u32,
}

impl Scan {
    /// Gives the peak pressure in these steps.
    fn pass_steps(&mut self, problem: &Problem, steps: Span, ends: &mut [bool]) -> u32 {
        let (occurrences, mut peak, mut reads_at) = (&problem.occurrences[..ends.len()], 0, 2 * steps.end);
        for step in problem.steps[steps.range()].iter().rev() {
            reads_at -= 2;
            let (mut after, mut early) = (self.live, 0);
            for def in problem.groups(step.defs) {
                let is_early = step.writes_early(def);
                for occurrence in def.atoms.range() {
                    let atom = occurrences[occurrence];
                    let is_unused = self.open(atom, reads_at + 2);
                    self.close(atom, reads_at + u32::from(!is_early));
                    (ends[occurrence], after, early) =
                        (is_unused, after + u32::from(is_unused), early + u32::from(is_early));
                }
            }
            for occurrence in step.read.range() {
                let atom = occurrences[occurrence];
                ends[occurrence] = atom.is_defined() && self.open(atom, reads_at + 1);
            }
            peak = peak.max(after).max(self.live + early);
        }
        peak
    }

    /// Makes an atom live, and says whether it was dead.
    #[inline(always)]
    fn open(&mut self, atom: Atom, end: u32) -> bool {
        let state = &mut self.atoms[atom.index()];
        if state.end != 0 {
            return false;
        }
        state.end = end;
        self.live += 1;
        true
    }

    #[inline(always)]
    fn close(&mut self, atom: Atom, start: u32) {
        let state = &mut self.atoms[atom.index()];
        let end = std::mem::take(&mut state.end);
        self.live -= 1;
        match self.segments.get_mut(state.latest as usize) {
            Some((_, next)) if next.start == end => next.start = start,
            _ => {
                state.latest = self.segments.len() as u32;
                self.segments.push((atom.0, Span { start, end }));
            }
        }
    }
}

fn live_in_sets(problem: &Problem) -> Lists<Atom> {
    if problem.blocks.len() == 1 {
        return Lists::new(1, std::iter::empty());
    }
    // A definition comes before its uses in the layout, so one walk finds the uses in other blocks.
    let mut exposed = ExposedUses::new(problem.atom_count);
    for block in 0..problem.blocks.len() {
        let mut mention = |atom: Atom| exposed.mention(atom.0, block as u32);
        problem.phis(block).iter().for_each(|phi| mention(phi.atom));
        problem.occurrences_in(block).iter().filter(|atom| atom.is_defined()).for_each(|&atom| mention(atom));
        problem.outgoing(block).iter().for_each(|edge| problem.passed(edge).for_each(&mut mention));
    }
    let edges = problem.edges.iter().map(|edge| (edge.target as u32, edge.source as u32));
    exposed.live_in(&Lists::new(problem.blocks.len(), edges), Atom)
}
