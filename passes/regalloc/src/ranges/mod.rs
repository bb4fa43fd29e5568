//! Live ranges: what every allocator but the default works on, one from another crate included.
//!
//! A range is a row of *columns* that need consecutive registers, and each column holds atoms one after another. An
//! allocator [assigns](LiveRanges::assign) a range a *base*, which is the register of its first column; or
//! [splits](LiveRanges::split) it; or [spills](LiveRanges::spill) it. Wherever no assigned range covers a live atom,
//! that is in memory. The stores, reloads and moves follow from this.

mod build;
mod graph;
mod matrix;
mod placement;
mod split;

use std::ops::{Index, Range};

pub(crate) use graph::{Conflict, Graph, Move, SpillOrder};
use matrix::Matrix;
pub(crate) use placement::Placement;
use smallvec::SmallVec;
use waveloom_core::analysis::Lists;

use crate::RegisterSet;
use crate::liveness::Liveness;
use crate::problem::{Atom, Problem, Span};

/// Added to a range's length, so that the weights of short ones go mostly by their costs.
const LENGTH_BIAS: f32 = 50.0;
/// Only so many strands of a range are asked for hints.
const HINTING_STRANDS: usize = 64;

/// They are numbered from 0 as they are made, so a vector can hold an allocator's own notes on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RangeId(u32);

impl RangeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An atom in a column, for some positions. Step `n` reads at position `2n` and writes at `2n + 1`.
#[derive(Clone, Copy)]
struct Strand {
    atom: Atom,
    column: u32,
    span: Span,
}

/// A step reads or writes the strand, as register `offset` of an aligned tuple of `size`.
#[derive(Clone, Copy)]
struct Operand {
    strand: Strand,
    offset: u8,
    size: u8,
    alignment: u8,
    is_written: bool,
}

impl Operand {
    fn step(&self) -> u32 {
        self.strand.span.start / 2
    }

    /// The columns of its whole tuple.
    fn window(&self) -> Range<u32> {
        let first = self.strand.column - u32::from(self.offset);
        first..first + u32::from(self.size)
    }
}

#[derive(Default)]
pub struct LiveRange {
    /// Both in the order of their starts.
    strands: Vec<Strand>,
    operands: Vec<Operand>,
    /// The number of columns.
    pub width: u32,
    pub alignment: u32,
    /// The bases that its alignment and the budget allow.
    pub bases: RegisterSet,
    pub base: Option<u32>,
    /// From the first step at which it is live to the last.
    pub steps: Range<u32>,
    /// The positions that it covers, summed over its columns.
    pub length: u32,
    /// The loads and stores that spilling it would run. Infinite for a minimal range.
    pub cost: f32,
    /// Whether it is no more than what an instruction needs, so that it can be neither split nor spilled.
    pub is_minimal: bool,
}

impl LiveRange {
    /// The cost for each position that spilling it would free.
    pub fn weight(&self) -> f32 {
        self.cost / (self.length as f32 + LENGTH_BIAS)
    }

    /// The steps that read or write it, in order.
    pub fn uses(&self) -> impl Iterator<Item = u32> {
        self.operands.chunk_by(|a, b| a.step() == b.step()).map(|same| same[0].step())
    }

    /// The first of those from `step` on.
    pub fn next_use(&self, step: u32) -> Option<u32> {
        self.operands.get(self.operands.partition_point(|it| it.step() < step)).map(Operand::step)
    }

    /// The last of those before `step`.
    pub fn last_use(&self, step: u32) -> Option<u32> {
        self.operands[..self.operands.partition_point(|it| it.step() < step)].last().map(Operand::step)
    }
}

/// All the ranges of a function. Those that instructions fix to a register have it from the start.
pub struct LiveRanges<'a> {
    pub(crate) problem: &'a Problem,
    liveness: &'a Liveness,
    budget: RegisterSet,
    /// One that has been split or spilled is left with no strands.
    ranges: Vec<LiveRange>,
    matrix: Matrix,
    block_of: Vec<u32>,
    /// By atom: those that it is copied to or from, and the registers that it prefers, each with a weight.
    partners: Lists<(Atom, f32)>,
    preferences: Lists<(u32, f32)>,
    /// By atom: the register that it was last given, while it keeps that.
    latest: Vec<Option<u8>>,
    /// By atom: for a phi, how often its block runs.
    phi_costs: Vec<f32>,
    /// The bases for each width, alignment and remainder that has been met.
    shapes: Vec<([u32; 3], RegisterSet)>,
}

impl Index<RangeId> for LiveRanges<'_> {
    type Output = LiveRange;

    #[inline]
    fn index(&self, id: RangeId) -> &LiveRange {
        &self.ranges[id.index()]
    }
}

impl LiveRanges<'_> {
    /// The ranges that have no base yet.
    pub fn unassigned(&self) -> Vec<RangeId> {
        self.ids().filter(|&id| self[id].base.is_none()).collect()
    }

    fn ids(&self) -> impl Iterator<Item = RangeId> + Clone {
        (0..self.ranges.len() as u32).map(RangeId).filter(|&id| !self[id].strands.is_empty())
    }

    pub fn budget(&self) -> RegisterSet {
        self.budget
    }

    /// The registers that some instruction asks for by name.
    pub(crate) fn wanted(&self) -> RegisterSet {
        let preferred = (0..self.problem.atom_count as u32).flat_map(|atom| self.preferences.get(atom));
        preferred.flat_map(|&(first, _)| [first, first | 1]).collect::<RegisterSet>() & self.budget
    }

    /// The most registers that are live at once, before any spilling.
    pub fn peak_pressure(&self) -> u32 {
        self.liveness.peak
    }

    /// How often a step runs.
    pub fn frequency(&self, step: u32) -> f32 {
        self.problem.blocks[self.block_at(step)].frequency
    }

    #[inline]
    pub(crate) fn block_at(&self, step: u32) -> usize {
        self.block_of[step as usize] as usize
    }

    /// The assigned ranges that are in the way of this base during some steps, each with a step at which it is.
    /// A range may come more than once.
    pub fn conflicts(
        &self,
        id: RangeId,
        base: u32,
        steps: Range<u32>,
    ) -> impl Iterator<Item = (RangeId, u32)> {
        let within = Span { start: 2 * steps.start, end: 2 * steps.end };
        let strands = self[id].strands.iter().take_while(move |strand| strand.span.start < within.end);
        strands
            .flat_map(move |strand| self.matrix.overlaps(base + strand.column, strand.span.clipped(within)))
    }

    /// Whether the range can be assigned this base.
    pub fn is_free(&self, id: RangeId, base: u32) -> bool {
        self[id].bases.contains(base)
            && self[id].strands.iter().all(|strand| self.matrix.is_free(base + strand.column, strand.span))
    }

    /// The bases that would save moves or shorten instructions, with what each is worth. The best comes first.
    pub fn hints(&self, id: RangeId) -> SmallVec<[(u32, f32); 4]> {
        let mut hints: SmallVec<[(u32, f32); 4]> = SmallVec::new();
        for strand in self[id].strands.iter().take(HINTING_STRANDS) {
            let own = (strand.atom, self.frequency(strand.span.start / 2));
            let partners =
                self.partners.get(strand.atom.0).iter().take(HINTING_STRANDS).copied().chain([own]);
            let placed =
                partners.filter_map(|(atom, weight)| Some((self.latest[atom.index()]?.into(), weight)));
            for (register, weight) in placed.chain(self.preferences.get(strand.atom.0).iter().copied()) {
                let base = register.wrapping_sub(strand.column);
                match hints.iter_mut().find(|hint| hint.0 == base) {
                    Some(hint) => hint.1 += weight,
                    None => hints.extend(self[id].bases.contains(base).then_some((base, weight))),
                }
            }
        }
        hints.sort_by(|a, b| b.1.total_cmp(&a.1));
        hints
    }

    /// The bases in the order in which to try them: the hints, and then all from the lowest up.
    pub fn order(&self, id: RangeId) -> impl Iterator<Item = u32> + use<> {
        self.hints(id).into_iter().map(|(base, _)| base).chain(self[id].bases.iter())
    }

    /// Assigns the first free base in that order, and says whether there was one.
    pub fn assign_if_free(&mut self, id: RangeId) -> bool {
        self.order(id).find(|&base| self.is_free(id, base)).map(|base| self.assign(id, base)).is_some()
    }

    /// The ranges whose removal would free a base at the least weight, among those that `may_evict` accepts.
    /// Only a minimal range may evict more than a few.
    pub fn lightest_victims(&self, id: RangeId, may_evict: impl Fn(RangeId) -> bool) -> Option<Vec<RangeId>> {
        const FEW: usize = 8;
        let most = if self[id].is_minimal { usize::MAX } else { FEW + self[id].width as usize };
        let (mut best, mut least, mut victims) = (None, f32::INFINITY, Vec::new());
        for base in self.order(id) {
            let mut weight = 0.0;
            victims.clear();
            let is_lighter = self.conflicts(id, base, self[id].steps.clone()).all(|(other, _)| {
                if !victims.contains(&other) {
                    victims.push(other);
                    weight += self[other].weight();
                }
                weight < least && victims.len() <= most && may_evict(other)
            });
            if is_lighter {
                (best, least) = (Some(victims.clone()), weight);
            }
        }
        best
    }

    /// # Panics
    ///
    /// If the range has a base, or this one is not [free](Self::is_free).
    pub fn assign(&mut self, id: RangeId, base: u32) {
        assert!(
            self[id].base.is_none() && self.is_free(id, base),
            "register {base} is not free for this range"
        );
        let range = &mut self.ranges[id.index()];
        range.base = Some(base);
        for strand in &range.strands {
            self.matrix.insert(base + strand.column, strand.span, id);
            self.latest[strand.atom.index()] = Some((base + strand.column) as u8);
        }
    }

    /// Takes the range's base away, if it has one.
    pub fn unassign(&mut self, id: RangeId) {
        let range = &mut self.ranges[id.index()];
        let Some(base) = range.base.take() else { return };
        for strand in &range.strands {
            self.matrix.remove(base + strand.column, strand.span);
            self.latest[strand.atom.index()] = None;
        }
    }
}
