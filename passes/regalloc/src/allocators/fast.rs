//! `fast`: one block at a time. Values cross from block to block in memory, and are loaded when they are first used.
//! When no register is free, the one that was used longest ago is taken.

use super::linear_scan::Unhandled;
use crate::{LiveRanges, RangeId};

pub fn allocate(ranges: &mut LiveRanges<'_>) {
    let mut unhandled = Unhandled::default();
    for id in ranges.unassigned() {
        let parts = if ranges[id].is_minimal { vec![id] } else { within_blocks(ranges, id) };
        unhandled.extend(ranges, parts);
    }
    while let Some(id) = unhandled.pop() {
        if ranges.assign_if_free(id) {
            continue;
        }
        let step = ranges[id].steps.start;
        let is_idle = |other: RangeId| ranges[other].next_use(step) != Some(step) || ranges[id].is_minimal;
        let latest_use = |base: u32| {
            let mut occupants = ranges.conflicts(id, base, ranges[id].steps.clone());
            occupants.try_fold(None, |latest, (other, _)| {
                (!ranges[other].is_minimal && is_idle(other))
                    .then(|| latest.max(ranges[other].last_use(step + 1)))
            })
        };
        match ranges[id].bases.iter().filter_map(|base| Some((latest_use(base)?, base))).min() {
            Some((_, base)) => unhandled.take(ranges, id, base, ranges[id].steps.clone()),
            None => unhandled.give_way(ranges, id),
        }
    }
}

/// The parts of a range from its first use in each block to its last.
fn within_blocks(ranges: &mut LiveRanges<'_>, id: RangeId) -> Vec<RangeId> {
    let uses: Vec<u32> = ranges[id].uses().collect();
    let by_block = uses.chunk_by(|&a, &b| ranges.block_at(a) == ranges.block_at(b));
    let cuts: Vec<u32> = by_block.flat_map(|steps| [steps[0], steps[steps.len() - 1] + 1]).collect();
    let mut parts = ranges.split(id, &cuts);
    parts.retain(|&part| ranges[part].next_use(0).is_some());
    parts
}
