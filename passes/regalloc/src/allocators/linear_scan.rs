//! `linear-scan`, after Wimmer and Mössenböck, "Optimized Interval Splitting in a Linear Scan Register Allocator"
//! (2005): intervals with holes, in order of their starts. One that is spilled has a second chance at its next use.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use crate::{LiveRanges, RangeId};

pub fn allocate(ranges: &mut LiveRanges<'_>) {
    let mut unhandled = Unhandled::default();
    unhandled.extend(ranges, ranges.unassigned());
    while let Some(id) = unhandled.pop() {
        if ranges.assign_if_free(id) {
            continue;
        }
        let (steps, is_minimal) = (ranges[id].steps.clone(), ranges[id].is_minimal);
        let Some(first_use) = ranges[id].next_use(steps.start) else { continue };

        // A register that is free until after the first use serves for the first part.
        let free_until = |base| {
            let mut until = steps.end;
            while let Some((_, step)) = ranges.conflicts(id, base, steps.start..until).next() {
                until = step;
            }
            until
        };
        if let Some(until) = ranges[id].bases.iter().map(free_until).max().filter(|&until| until > first_use)
        {
            let parts = ranges.split(id, &[ranges.coldest_cut(first_use + 1, until)]);
            unhandled.extend(ranges, parts);
            continue;
        }

        // Otherwise it goes to whichever is needed last: those that have it, or this range.
        let needed = steps.start..first_use + 1;
        let next_use = |base| {
            ranges.conflicts(id, base, needed.clone()).try_fold(u32::MAX, |next, (other, _)| {
                let own = ranges[other].next_use(steps.start).unwrap_or(u32::MAX);
                (!ranges[other].is_minimal && (own > first_use || is_minimal)).then_some(next.min(own))
            })
        };
        match ranges[id].bases.iter().filter_map(|base| Some((next_use(base)?, Reverse(base)))).max() {
            Some((_, Reverse(base))) => unhandled.take(ranges, id, base, needed),
            None => unhandled.give_way(ranges, id),
        }
    }
}

/// The ranges that a scan has yet to reach. Of those that start together, the hardest to fit comes first.
#[derive(Default)]
pub(super) struct Unhandled(BinaryHeap<(Reverse<u32>, bool, u32, Reverse<RangeId>)>);

impl Unhandled {
    pub fn extend(&mut self, ranges: &LiveRanges<'_>, ids: Vec<RangeId>) {
        self.0.extend(ids.into_iter().map(|id| {
            let range = &ranges[id];
            (Reverse(range.steps.start), range.is_minimal, range.width, Reverse(id))
        }));
    }

    pub fn pop(&mut self) -> Option<RangeId> {
        self.0.pop().map(|(.., Reverse(id))| id)
    }

    /// Evicts what has the base during some steps. The range gets it, or another turn if it is not free all through.
    pub fn take(&mut self, ranges: &mut LiveRanges<'_>, id: RangeId, base: u32, steps: Range<u32>) {
        let mut victims: Vec<RangeId> = ranges.conflicts(id, base, steps.clone()).map(|it| it.0).collect();
        victims.sort_unstable();
        victims.dedup();
        for victim in victims {
            let parts = ranges.spill_around(victim, steps.start);
            self.extend(ranges, parts);
        }
        if !ranges.assign_if_free(id) {
            self.extend(ranges, vec![id]);
        }
    }

    /// Keeps the range in memory until its next use.
    pub fn give_way(&mut self, ranges: &mut LiveRanges<'_>, id: RangeId) {
        if !ranges[id].is_minimal {
            let parts = ranges.spill_around(id, ranges[id].steps.start);
            self.extend(ranges, parts);
        }
    }
}
