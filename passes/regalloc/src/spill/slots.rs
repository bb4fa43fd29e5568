//! Where each spilled atom is kept. Slots are reused, by a linear scan over the stretches that their atoms span.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::residence::Residence;
use crate::bundles::Bundles;
use crate::liveness::Liveness;
use crate::problem::{Atom, Backing, Problem};

/// For each atom that is ever reloaded, or is a phi in memory, its backing.
pub fn assign(problem: &Problem, liveness: &Liveness, residence: &Residence) -> Vec<Option<Backing>> {
    let mut backings = vec![None; problem.atom_count];
    // For each atom that needs a slot, the first and the last position at which that is in use.
    let mut stretches: Vec<Option<(u32, u32)>> = vec![None; problem.atom_count];
    let mut keep = |atom: Atom, also_at: Option<u32>| match problem.constant(atom) {
        Some(bits) => backings[atom.index()] = Some(Backing::Constant(bits)),
        None => {
            let segments = liveness.segments(atom);
            let whole = (segments[0].start, segments[segments.len() - 1].end);
            let (first, last) = stretches[atom.index()].get_or_insert(whole);
            also_at.into_iter().for_each(|at| (*first, *last) = (at.min(*first), at.max(*last)));
        }
    };
    residence.reloads.iter().for_each(|&(_, atom)| keep(atom, None));
    let mut stored = Vec::new();
    for edge in &problem.edges {
        let is_live_in = |atom: &Atom| liveness.live_in(edge.target).binary_search(atom).is_ok();
        let expected = residence.entry[edge.target].iter().copied().filter(is_live_in);
        let wanted = expected.chain(problem.passed(edge));
        wanted.filter(|&atom| !residence.leaves(edge.source, atom)).for_each(|atom| keep(atom, None));
        for (phi, source) in problem.phis(edge.target).iter().zip(problem.arguments(edge)) {
            if !residence.enters(edge.target, phi.atom) {
                keep(phi.atom, Some(problem.extent(edge.source).end - 1));
                stored.extend(source.atom().map(|atom| (atom, phi.atom)));
            }
        }
    }

    // A phi in memory costs nothing on an edge whose argument has the same slot.
    let mut shared = Bundles::separate(problem, liveness);
    for (argument, phi) in stored.into_iter().filter(|(argument, _)| stretches[argument.index()].is_some()) {
        shared.merge(argument.0, phi.0);
    }
    let kept: Vec<(usize, usize)> = (0..problem.atom_count)
        .filter(|&atom| stretches[atom].is_some())
        .map(|atom| (atom, shared.column_of(Atom(atom as u32)) as usize))
        .collect();
    for &(atom, leader) in &kept {
        stretches[leader] = stretches[leader].zip(stretches[atom]).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
    }
    let leaders = kept.iter().filter(|(atom, leader)| atom == leader);
    let mut order: Vec<((u32, u32), usize)> =
        leaders.filter_map(|&(atom, _)| Some((stretches[atom]?, atom))).collect();
    order.sort_unstable();
    let mut in_use: BinaryHeap<Reverse<(u32, u32)>> = BinaryHeap::new();
    for ((first, last), leader) in order {
        let is_free = in_use.peek().is_some_and(|&Reverse((end, _))| end < first);
        let reused = if is_free { in_use.pop() } else { None };
        let slot = reused.map_or(in_use.len() as u32, |Reverse((_, slot))| slot);
        in_use.push(Reverse((last, slot)));
        backings[leader] = Some(Backing::Slot(slot));
    }
    kept.iter().for_each(|&(atom, leader)| backings[atom] = backings[leader]);
    backings
}
