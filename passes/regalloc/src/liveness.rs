//! Where each atom is live. The cost is that of the answer: each atom is followed back from its uses, once.

use waveloom_core::analysis::Lists;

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
            segments: Vec::with_capacity(problem.atom_count),
            latest: vec![u32::MAX; problem.atom_count],
            end: vec![0; problem.atom_count],
            live: 0,
        };
        let mut ends = vec![false; problem.occurrences.len()];
        let mut pressure = vec![0; problem.blocks.len()];
        for (block, peak) in pressure.iter_mut().enumerate().rev() {
            let extent = problem.extent(block);
            for edge in problem.outgoing(block) {
                for atom in live_in.get(edge.target as u32).iter().copied().chain(problem.passed(edge)) {
                    scan.open(atom, extent.end);
                }
            }
            for index in problem.blocks[block].steps.range().rev() {
                let (step, reads_at) = (&problem.steps[index], 2 * index as u32);
                for occurrence in step.written.range() {
                    ends[occurrence] = scan.open(problem.occurrences[occurrence], reads_at + 2);
                }
                *peak = scan.live.max(*peak);
                let mut early = 0;
                for def in problem.groups(step.defs) {
                    let is_early = step.writes_early(def);
                    let start = if is_early { reads_at } else { reads_at + 1 };
                    early += if is_early { def.atoms.len() } else { 0 };
                    problem.atoms(def.atoms).iter().for_each(|&atom| scan.close(atom, start));
                }
                for occurrence in step.read.range() {
                    let atom = problem.occurrences[occurrence];
                    ends[occurrence] = atom.is_defined() && scan.open(atom, reads_at + 1);
                }
                *peak = (scan.live + early).max(*peak);
            }
            for atom in live_in
                .get(block as u32)
                .iter()
                .copied()
                .chain(problem.phis(block).iter().map(|phi| phi.atom))
            {
                scan.close(atom, extent.start);
            }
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
    /// For each atom, its most recent entry in `segments`.
    latest: Vec<u32>,
    /// For each atom, the end of its open segment; 0 while it is dead.
    end: Vec<u32>,
    live: u32,
}

impl Scan {
    /// Makes an atom live, and says whether it was dead.
    #[inline]
    fn open(&mut self, atom: Atom, end: u32) -> bool {
        if self.end[atom.index()] != 0 {
            return false;
        }
        self.end[atom.index()] = end;
        self.live += 1;
        true
    }

    #[inline]
    fn close(&mut self, atom: Atom, start: u32) {
        let end = std::mem::take(&mut self.end[atom.index()]);
        self.live -= 1;
        match self.segments.get_mut(self.latest[atom.index()] as usize) {
            Some((_, next)) if next.start == end => next.start = start,
            _ => {
                self.latest[atom.index()] = self.segments.len() as u32;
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
    let mut defined_in = vec![0; problem.atom_count];
    let mut seen_in = vec![0; problem.atom_count];
    let mut exposed: Vec<(Atom, u32)> = Vec::new();
    for (block, data) in (0..).zip(&problem.blocks) {
        let steps = &problem.steps[data.steps.range()];
        let written = steps.iter().flat_map(|step| problem.atoms(step.written)).copied();
        for atom in problem.phis(block as usize).iter().map(|phi| phi.atom).chain(written) {
            (defined_in[atom.index()], seen_in[atom.index()]) = (block, block);
        }
        let mut expose = |atom: Atom| {
            if atom.is_defined() && std::mem::replace(&mut seen_in[atom.index()], block) != block {
                exposed.push((atom, block));
            }
        };
        steps.iter().for_each(|step| problem.atoms(step.read).iter().copied().for_each(&mut expose));
        problem.outgoing(block as usize).iter().for_each(|edge| problem.passed(edge).for_each(&mut expose));
    }
    exposed.sort_unstable();

    let mut visited = vec![Atom::UNDEFINED; problem.blocks.len()];
    let (mut pairs, mut pending) = (Vec::new(), Vec::new());
    for (atom, block) in exposed {
        pending.push(block as usize);
        while let Some(block) = pending.pop() {
            if block as u32 != defined_in[atom.index()]
                && std::mem::replace(&mut visited[block], atom) != atom
            {
                pairs.push((block as u32, atom));
                pending.extend(problem.incoming(block).map(|edge| edge.source));
            }
        }
    }
    Lists::new(problem.blocks.len(), pairs.iter().copied())
}
