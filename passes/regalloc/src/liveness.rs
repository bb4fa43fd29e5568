//! Where each atom is live: one walk back through the function, from the sets that are live into its blocks.

use waveloom_core::analysis::Lists;

use crate::bits::{BitSet, Word};
use crate::exposed::ExposedUses;
use crate::problem::{Atom, EdgeData, Problem, Span};
use crate::segments::Segments;

#[derive(Debug)]
pub struct Liveness {
    live_in: Lists<Word>,
    /// By atom.
    pub segments: Segments,
    /// For each occurrence: whether the atom is dead after that step. Of repeated uses, only one is marked.
    pub ends: Vec<bool>,
    /// The most atoms live at once, in each block and in all.
    pub pressure: Vec<u32>,
    pub peak: u32,
}

impl Liveness {
    pub fn of(problem: &Problem) -> Liveness {
        let live_in = live_in_sets(problem);
        let mut ends = vec![false; problem.occurrences.len()];
        let mut pressure = vec![0; problem.blocks.len()];
        let mut scan = Scan {
            segments: Segments::new(problem.atom_count),
            atoms: vec![State::default(); problem.atom_count],
            later: Vec::new(),
            live: 0,
            live_out: BitSet::new(problem.atom_count),
        };
        let (mut leaving, mut entering_next): (Vec<Word>, &[Word]) = (Vec::with_capacity(16), &[]);
        for (block, peak) in pressure.iter_mut().enumerate().rev() {
            let extent = problem.extent(block);
            leaving.clear();
            for edge in problem.outgoing(block) {
                leaving.extend_from_slice(live_in.get(edge.target as u32));
                problem.passed(edge).for_each(|atom| leaving.push(Word::of(atom.0)));
            }
            scan.cross(extent.end, &leaving, entering_next);
            *peak = scan.pass_steps(problem, problem.blocks[block].steps, &mut ends);
            problem.phis(block).iter().for_each(|phi| scan.define(phi.atom, extent.start));
            entering_next = live_in.get(block as u32);
        }
        let peak = pressure.iter().copied().max().unwrap_or(0);
        Liveness { live_in, segments: scan.segments, ends, peak, pressure }
    }

    /// The atoms live at the start of a block, in order, without its phis.
    #[inline]
    pub fn live_in(&self, block: usize) -> impl Iterator<Item = Atom> + Clone + '_ {
        self.live_in_words(block).iter().flat_map(|word| word.items()).map(Atom)
    }

    #[inline]
    pub fn live_in_words(&self, block: usize) -> &[Word] {
        self.live_in.get(block as u32)
    }

    pub fn is_live_in(&self, block: usize, atom: Atom) -> bool {
        let (words, own) = (self.live_in_words(block), Word::of(atom.0));
        words.binary_search_by_key(&own.number, |it| it.number).is_ok_and(|at| words[at].bits & own.bits != 0)
    }

    /// The atoms live at the start of a block, followed by its phis.
    pub fn at_entry<'a>(
        &'a self,
        problem: &'a Problem,
        block: usize,
    ) -> impl Iterator<Item = Atom> + Clone + 'a {
        self.live_in(block).chain(problem.phis(block).iter().map(|phi| phi.atom))
    }

    /// The atoms that must be live at the end of an edge's source. Some may come twice.
    pub fn on_edge<'a>(
        &'a self,
        problem: &'a Problem,
        edge: &'a EdgeData,
    ) -> impl Iterator<Item = Atom> + 'a {
        problem.passed(edge).chain(self.live_in(edge.target))
    }

    /// The positions at which an atom is live, in order.
    #[inline]
    pub fn segments(&self, atom: Atom) -> &[Span] {
        self.segments.get(atom.0)
    }
}

/// The state of a walk from the last position to the first.
struct Scan {
    segments: Segments,
    atoms: Vec<State>,
    /// The segments that do not start at a definition, each with a link to its atom's next.
    later: Vec<(Span, Link)>,
    live: u32,
    /// Empty, but while a boundary is being crossed.
    live_out: BitSet,
}

/// An entry of `Scan::later`, counted from 1; or 0.
type Link = u32;

#[derive(Clone, Copy, Default)]
struct State {
    /// The end of the atom's open segment; 0 while it is dead.
    end: u32,
    next: Link,
}

impl Scan {
    /// Goes from the start of a block to the end of the one before. It visits only the atoms that are live in just one.
    fn cross(&mut self, position: u32, leaving: &[Word], entering: &[Word]) {
        leaving.iter().for_each(|&word| self.live_out.add(word));
        for &word in entering {
            let bits = word.bits & !self.live_out.take(word).bits;
            for atom in (Word { bits, ..word }).items() {
                let state = &mut self.atoms[atom as usize];
                self.later.push((Span { start: position, end: state.end }, state.next));
                *state = State { end: 0, next: self.later.len() as Link };
                self.live -= 1;
            }
        }
        for &word in leaving {
            self.live_out.take(word).items().for_each(|atom| _ = self.open(Atom(atom), position));
        }
    }

    /// Gives the peak pressure in these steps.
    fn pass_steps(&mut self, problem: &Problem, steps: Span, ends: &mut [bool]) -> u32 {
        let (occurrences, mut peak, mut reads_at) = (&problem.occurrences[..ends.len()], 0, 2 * steps.end);
        for step in problem.steps[steps.range()].iter().rev() {
            reads_at -= 2;
            let mut early = 0;
            for occurrence in step.written.range() {
                ends[occurrence] = self.open(occurrences[occurrence], reads_at + 2);
                self.define(occurrences[occurrence], reads_at + 1);
            }
            peak = peak.max(self.live + step.written.len());
            if step.clobbers_early() {
                for def in problem.groups(step.defs).iter().filter(|def| step.writes_early(def)) {
                    problem
                        .atoms(def.atoms)
                        .iter()
                        .for_each(|it| self.segments.first_mut(it.0).start = reads_at);
                    early += def.atoms.len();
                }
            }
            for occurrence in step.read.range() {
                let atom = occurrences[occurrence];
                ends[occurrence] = atom.is_defined() && self.open(atom, reads_at + 1);
            }
            peak = peak.max(self.live + early);
        }
        peak
    }

    /// Makes an atom live, and says whether it was dead. Which it is cannot be predicted, so this does not branch.
    #[inline(always)]
    fn open(&mut self, atom: Atom, end: u32) -> bool {
        let state = &mut self.atoms[atom.index()];
        let was_dead = state.end == 0;
        state.end = state.end.max(end);
        self.live += u32::from(was_dead);
        was_dead
    }

    /// Ends the walk for a live atom.
    #[inline(always)]
    fn define(&mut self, atom: Atom, start: u32) {
        let State { end, mut next } = self.atoms[atom.index()];
        let later = std::iter::from_fn(|| {
            let segment;
            (segment, next) = self.later[next.checked_sub(1)? as usize];
            Some(segment)
        });
        self.segments.set(atom.0, Span { start, end }, later);
        self.live -= 1;
    }
}

fn live_in_sets(problem: &Problem) -> Lists<Word> {
    let mut words = Vec::new();
    if problem.blocks.len() > 1 {
        // A definition comes before its uses in the layout, so one walk finds the uses in other blocks.
        let mut exposed = ExposedUses::new(problem.atom_count);
        for block in 0..problem.blocks.len() {
            let mut mention = |atom: Atom| exposed.mention(atom.0, block as u32);
            problem.phis(block).iter().for_each(|phi| mention(phi.atom));
            problem.occurrences_in(block).iter().filter(|it| it.is_defined()).for_each(|&atom| mention(atom));
            problem.outgoing(block).iter().for_each(|edge| problem.passed(edge).for_each(&mut mention));
        }
        let predecessors = |block| problem.incoming(block as usize).map(|edge| edge.source as u32);
        words.reserve(4 * problem.blocks.len());
        exposed.find_live_in(problem.blocks.len(), predecessors, |block, word| words.push((block, word)));
    }
    Lists::new(problem.blocks.len(), words.iter().copied())
}
