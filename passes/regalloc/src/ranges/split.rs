//! Cutting ranges up. A cut at a step falls just before it.

use std::ops::Range;

use super::{LiveRanges, Operand, RangeId, Strand};
use crate::problem::Span;

/// What is left of an evicted range is cut into parts of about so many strands or operands, or evicting it again and
/// again would take quadratic time.
const LONGEST_REST: usize = 128;

impl LiveRanges<'_> {
    /// Replaces a range by its parts between the cuts, which are in order. They have no bases.
    ///
    /// # Panics
    ///
    /// If the range is minimal.
    pub fn split(&mut self, id: RangeId, cuts: &[u32]) -> Vec<RangeId> {
        self.parts(id, cuts).into_iter().map(|(part, _)| part).collect()
    }

    /// Replaces a range by minimal ones, for the steps that use it. They have no bases.
    ///
    /// # Panics
    ///
    /// If the range is minimal.
    pub fn spill(&mut self, id: RangeId) -> Vec<RangeId> {
        let (_, operands) = self.retire(id);
        let mut minimal = Vec::new();
        for operands in operands.chunk_by(|a, b| a.step() == b.step()) {
            let mut strands: Vec<Strand> = operands.iter().map(|operand| operand.strand).collect();
            strands.sort_by_key(|strand| (strand.span.start, strand.atom));
            strands.dedup_by_key(|strand| strand.atom);
            minimal.extend(self.add(&strands, operands, true).into_iter().map(|(part, _)| part));
        }
        minimal
    }

    /// Spills a range from its last use before `step` to its first one after, with both ends moved out of loops.
    /// What comes before keeps its base. Returns the parts that have none.
    pub fn spill_around(&mut self, id: RangeId, step: u32) -> Vec<RangeId> {
        let (range, base) = (&self[id], self[id].base);
        let from = self.coldest_cut(range.last_use(step).map_or(range.steps.start, |last| last + 1), step);
        let to = range.next_use(step + 1).map_or(range.steps.end, |next| self.coldest_cut(step + 1, next));
        let strands = range.strands.iter().step_by(LONGEST_REST).map(|strand| strand.span.start / 2);
        let operands = range.operands.iter().step_by(LONGEST_REST).map(Operand::step);
        let mut cuts: Vec<u32> = strands.chain(operands).filter(|&at| at > to).chain([from, to]).collect();
        cuts.sort_unstable();

        let mut unassigned = Vec::new();
        for (part, first) in self.parts(id, &cuts) {
            match (self[part].steps.start, base) {
                (start, Some(base)) if start < from && self.is_free(part, base + first) => {
                    self.assign(part, base + first)
                }
                (start, _) if start < to => unassigned.extend(self.spill(part)),
                _ => unassigned.push(part),
            }
        }
        unassigned
    }

    /// The best place to cut from `earliest` to `latest`: the latter, or before the outermost loop that starts between.
    pub fn coldest_cut(&self, earliest: u32, latest: u32) -> u32 {
        let starts = self.loops_around(latest).map(|steps| steps.start);
        starts.take_while(|&start| start >= earliest).last().unwrap_or(latest)
    }

    /// The steps of each loop that holds a step, from the innermost out.
    pub fn loops_around(&self, step: u32) -> impl Iterator<Item = Range<u32>> {
        let loops = &self.problem.loops;
        let innermost = loops.innermost(self.block_at(step)).map(|(header, _)| header);
        let headers = std::iter::successors(innermost, |&header| loops.enclosing(header));
        headers.filter_map(|header| self.problem.loop_steps(header)).map(|steps| steps.start..steps.end)
    }

    /// For each gap between two of these steps: whether the base is free in it, the two steps included.
    pub(crate) fn free_gaps(&self, id: RangeId, base: u32, steps: &[u32]) -> Vec<bool> {
        let mut is_free = vec![true; steps.len().saturating_sub(1)];
        for strand in &self[id].strands {
            let first = steps.partition_point(|&step| 2 * step + 2 <= strand.span.start).saturating_sub(1);
            let gaps = steps[first..].windows(2).map(|it| Span { start: 2 * it[0], end: 2 * it[1] + 2 });
            for (gap, is_free) in
                gaps.take_while(|gap| gap.start < strand.span.end).zip(&mut is_free[first..])
            {
                *is_free = *is_free && self.matrix.is_free(base + strand.column, strand.span.clipped(gap));
            }
        }
        is_free
    }

    fn retire(&mut self, id: RangeId) -> (Vec<Strand>, Vec<Operand>) {
        assert!(!self[id].is_minimal, "a minimal range can be neither split nor spilled");
        self.unassign(id);
        let range = &mut self.ranges[id.index()];
        (std::mem::take(&mut range.strands), std::mem::take(&mut range.operands))
    }

    /// Each part comes with the first of the columns that it took.
    fn parts(&mut self, id: RangeId, cuts: &[u32]) -> Vec<(RangeId, u32)> {
        let (strands, operands) = self.retire(id);
        let (mut later, mut operands) = (&strands[..], &operands[..]);
        let (mut parts, mut open) = (Vec::new(), Vec::<Strand>::new());
        let mut start = 0;
        for end in cuts.iter().map(|&cut| cut.saturating_mul(2)).chain([u32::MAX]) {
            if end <= start {
                continue;
            }
            let (starting, own);
            (starting, later) = later.split_at(later.partition_point(|strand| strand.span.start < end));
            (own, operands) = operands.split_at(operands.partition_point(|it| it.strand.span.start < end));
            open.extend(starting);
            let clipped = |it: &Strand| Strand { span: it.span.clipped(Span { start, end }), ..*it };
            parts.extend(self.add(&open.iter().map(clipped).collect::<Vec<Strand>>(), own, false));
            open.retain(|strand| strand.span.end > end);
            start = end;
        }
        parts
    }
}
