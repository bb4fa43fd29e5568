//! Branches whose targets are too far for a 16-bit offset.
//!
//! The code is cut into segments, and each starts with an island of `s_branch`es that passing code jumps over. A far
//! branch hops from island to island. Unlike a computed jump, that needs no free registers and keeps SCC.

use rustc_hash::FxHashMap;
use waveloom_gcn_isa::{Inst, Op};

use crate::listing::{Entry, Link, Listing};

/// The dwords of code in a segment. No hop spans more than two segments and three islands, so this leaves room
/// for [`ISLAND_LIMIT`] branches in each.
const SEGMENT: u32 = 6500;
pub const ISLAND_LIMIT: usize = 6500;

/// A branch on an island.
struct Hop {
    label: u32,
    to: u32,
}

/// Reroutes every branch that passes over a whole segment. `None` if some island would get too many.
#[inline(never)]
pub fn insert(listing: &mut Listing) -> Option<()> {
    let Listing { entries, labels, .. } = listing;
    let mut starts = vec![0];
    let mut filled = 0;
    for (index, entry) in entries.iter().enumerate() {
        if filled >= SEGMENT && !matches!(entry.link, Link::AddressLow(_) | Link::AddressHigh(_)) {
            starts.push(index as u32);
            filled = 0;
        }
        filled += entry.inst.size() / 4;
    }
    let segment_of = |index: u32| starts.partition_point(|&start| start <= index) - 1;

    let mut islands: Vec<Vec<Hop>> = starts.iter().map(|_| Vec::new()).collect();
    let mut hops: FxHashMap<(usize, u32), u32> = FxHashMap::default();
    let mut label_count = labels.len() as u32;
    for (index, entry) in entries.iter_mut().enumerate() {
        let Link::Label(target) = &mut entry.link else { continue };
        let (goal, last) = (*target, segment_of(labels[*target as usize]));
        let (mut segment, mut pointer) = (segment_of(index as u32), target);
        while segment.abs_diff(last) > 1 {
            segment = if segment < last { segment + 2 } else { segment - 1 };
            *pointer = *hops.entry((segment, goal)).or_insert(label_count);
            if *pointer != label_count {
                // The rest of the way is already there.
                break;
            }
            let island = &mut islands[segment];
            if island.len() == ISLAND_LIMIT {
                return None;
            }
            pointer = &mut island.push_mut(Hop { label: label_count, to: goal }).to;
            label_count += 1;
        }
    }

    let block_count = labels.len();
    labels.resize(label_count as usize, 0);
    let mut placed = Vec::with_capacity(entries.len() + hops.len() + starts.len());
    // How far each segment's entries move.
    let mut shifts = Vec::with_capacity(starts.len());
    for (segment, island) in islands.iter().enumerate() {
        let start = starts[segment] as usize;
        let jump = |to| Entry::new(Inst::new(Op::SBranch, &[], &[]), entries[start].op, Link::Label(to));
        if !island.is_empty() {
            placed.push(jump(labels.len() as u32));
            for hop in island {
                labels[hop.label as usize] = placed.len() as u32;
                placed.push(jump(hop.to));
            }
            labels.push(placed.len() as u32);
        }
        shifts.push((placed.len() - start) as u32);
        placed.extend_from_slice(
            &entries[start..starts.get(segment + 1).map_or(entries.len(), |&end| end as usize)],
        );
    }
    for label in &mut labels[..block_count] {
        *label += shifts[segment_of(*label)];
    }
    *entries = placed;
    Some(())
}
