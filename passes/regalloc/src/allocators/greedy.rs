//! `greedy`, after the allocator of that name in LLVM: large ranges choose first. One that finds no base evicts lighter
//! ones, which queue again; or it is split, around loops and then around interference; and only then is it spilled.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::{LiveRanges, RangeId};

/// How many levels of loops a range is split at.
const LOOP_LEVELS: u8 = 3;

/// What is done with a range that can neither find nor take a base. Its parts are further on, so all this ends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// It waits for the others, so that it is split around where they really are.
    Defer,
    SplitAtLoops {
        levels: u8,
    },
    SplitAtInterference,
    Spill,
}

#[derive(Clone, Copy)]
struct Notes {
    stage: Stage,
    /// An evicted range takes the number of its evictor, and evicts only lower numbers. So no two take turns for ever.
    cascade: u32,
}

struct Greedy<'a, 'b> {
    ranges: &'a mut LiveRanges<'b>,
    queue: BinaryHeap<(bool, u32, u32, Reverse<RangeId>)>,
    notes: Vec<Notes>,
    next_cascade: u32,
}

pub fn allocate(ranges: &mut LiveRanges<'_>) {
    let mut greedy = Greedy { ranges, queue: BinaryHeap::new(), notes: Vec::new(), next_cascade: 1 };
    greedy.enqueue(greedy.ranges.unassigned(), Stage::Defer);
    while let Some((.., Reverse(id))) = greedy.queue.pop() {
        if !greedy.ranges.assign_if_free(id) && !greedy.evict_for(id) && !greedy.ranges[id].is_minimal {
            greedy.give_way(id);
        }
    }
}

impl Greedy<'_, '_> {
    fn enqueue(&mut self, ids: Vec<RangeId>, stage: Stage) {
        for id in ids {
            self.notes.resize(self.notes.len().max(id.index() + 1), Notes { stage, cascade: 0 });
            self.notes[id.index()].stage = stage;
            let range = &self.ranges[id];
            self.queue.push((
                stage == Stage::Defer || range.is_minimal,
                range.width,
                range.length,
                Reverse(id),
            ));
        }
    }

    fn evict_for(&mut self, id: RangeId) -> bool {
        let (ranges, own) = (&*self.ranges, self.notes[id.index()].cascade);
        let cascade = if own == 0 { self.next_cascade } else { own };
        let may_evict = |other: RangeId| {
            ranges[other].weight() < ranges[id].weight()
                && (ranges[id].is_minimal || self.notes[other.index()].cascade < cascade)
        };
        let Some(victims) = ranges.lightest_victims(id, may_evict) else { return false };
        self.next_cascade = self.next_cascade.max(cascade + 1);
        self.notes[id.index()].cascade = cascade;
        for victim in victims {
            self.ranges.unassign(victim);
            self.notes[victim.index()].cascade = cascade.max(self.notes[victim.index()].cascade);
            self.enqueue(vec![victim], self.notes[victim.index()].stage);
        }
        self.ranges.assign_if_free(id)
    }

    fn give_way(&mut self, id: RangeId) {
        let mut stage = self.notes[id.index()].stage;
        let parts = loop {
            let cuts;
            (cuts, stage) = match stage {
                Stage::Defer => return self.enqueue(vec![id], Stage::SplitAtLoops { levels: LOOP_LEVELS }),
                Stage::SplitAtLoops { levels: 0 } => (Vec::new(), Stage::SplitAtInterference),
                Stage::SplitAtLoops { levels } => {
                    (self.loop_cuts(id), Stage::SplitAtLoops { levels: levels - 1 })
                }
                Stage::SplitAtInterference => (self.interference_cuts(id), Stage::Spill),
                Stage::Spill => break self.ranges.spill(id),
            };
            if !cuts.is_empty() {
                break self.ranges.split(id, &cuts);
            }
        };
        self.enqueue(parts, stage);
    }

    /// Both ends of each outermost loop that uses the range and does not hold all of it.
    fn loop_cuts(&self, id: RangeId) -> Vec<u32> {
        let (range, mut cuts) = (&self.ranges[id], Vec::new());
        let is_inside = |step: &u32| range.steps.start < *step && *step < range.steps.end;
        let mut next = range.next_use(0);
        while let Some(step) = next {
            let loops = self.ranges.loops_around(step);
            let outermost = loops.take_while(|it| is_inside(&it.start) || is_inside(&it.end)).last();
            next = range.next_use(outermost.as_ref().map_or(step + 1, |it| it.end));
            cuts.extend(outermost.into_iter().flat_map(|it| [it.start, it.end]).filter(is_inside));
        }
        cuts
    }

    /// Keeps together the runs of uses between which one base is free: the base for which that saves the most reloads.
    fn interference_cuts(&self, id: RangeId) -> Vec<u32> {
        let uses: Vec<u32> = self.ranges[id].uses().collect();
        let (mut best, mut most) = (None, 0.0);
        for base in self.ranges[id].bases.iter() {
            let is_free = self.ranges.free_gaps(id, base, &uses);
            let kept = uses.iter().skip(1).zip(&is_free).filter(|(_, is_free)| **is_free);
            let saved: f32 = kept.map(|(&step, _)| self.ranges.frequency(step)).sum();
            if saved > most {
                (best, most) = (Some(is_free), saved);
            }
        }
        let Some(is_free) = best else { return Vec::new() };
        let taken = uses.windows(2).zip(is_free).filter(|(_, is_free)| !is_free);
        let between = taken.flat_map(|(gap, _)| [gap[0] + 1, gap[1]]);
        [uses[0]].into_iter().chain(between).chain([uses[uses.len() - 1] + 1]).collect()
    }
}
