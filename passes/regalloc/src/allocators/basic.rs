//! `basic`: the ranges choose in order of spill weight. One that finds no base spills lighter ones, or else itself.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::{LiveRanges, RangeId};

pub fn allocate(ranges: &mut LiveRanges<'_>) {
    // Minimal ranges weigh alike, and the wide ones among them are the hardest to fit.
    let entry =
        |ranges: &LiveRanges<'_>, id: RangeId| (ranges[id].weight().to_bits(), ranges[id].width, Reverse(id));
    let mut queue: BinaryHeap<_> = ranges.unassigned().into_iter().map(|id| entry(ranges, id)).collect();
    while let Some((.., Reverse(id))) = queue.pop() {
        if ranges.assign_if_free(id) {
            continue;
        }
        let parts = match ranges.lightest_victims(id, |other| ranges[other].weight() < ranges[id].weight()) {
            Some(victims) => {
                let parts = victims.into_iter().flat_map(|victim| ranges.spill(victim)).collect();
                ranges.assign_if_free(id);
                parts
            }
            None if ranges[id].is_minimal => continue,
            None => ranges.spill(id),
        };
        queue.extend(parts.into_iter().map(|part| entry(ranges, part)));
    }
}
