//! The interference graph of the unassigned ranges, for the allocators that reduce one.
//!
//! Ranges have several columns, so an edge forbids one *distance* between two bases, and two nodes may have several
//! edges. Each edge can rule out one base, which makes their number the degree (Smith, Ramsey and Holloway 2004).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::build::WIDEST;
use super::{LiveRanges, RangeId, Strand};
use crate::RegisterSet;

/// A graph has edges in proportion to its pressure, so that is first brought down to so much above the budget.
const MOST_EXCESS: u32 = 48;

/// The other node's base may not be this one's plus the distance. They sort by the other node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Conflict(u32);

impl Conflict {
    #[inline]
    pub fn new(node: usize, distance: i32) -> Conflict {
        Conflict(node as u32 * 2 * WIDEST + (distance + WIDEST as i32) as u32)
    }

    #[inline]
    pub fn node(self) -> usize {
        (self.0 / (2 * WIDEST)) as usize
    }

    #[inline]
    pub fn distance(self) -> i32 {
        (self.0 % (2 * WIDEST)) as i32 - WIDEST as i32
    }
}

/// A move that vanishes if the second node's base is the first one's plus the distance.
#[derive(Clone, Copy)]
pub struct Move {
    pub nodes: [usize; 2],
    pub distance: i32,
    pub weight: f32,
}

pub struct Graph {
    /// The nodes, in the order in which to take them out: narrow and late ones first, so that they choose last.
    pub ids: Vec<RangeId>,
    /// The bases that the ranges with fixed registers leave to each.
    pub bases: Vec<RegisterSet>,
    /// For each node, in order.
    pub conflicts: Vec<Vec<Conflict>>,
    /// The weightiest first.
    pub copies: Vec<Move>,
}

impl Graph {
    pub fn new(ranges: &mut LiveRanges<'_>) -> Graph {
        relieve(ranges);
        let mut ids = ranges.unassigned();
        ids.sort_by_key(|&id| (ranges[id].width, Reverse(ranges[id].strands[0].span.start)));
        let mut conflicts = vec![Vec::new(); ids.len()];
        let mut active: Vec<(usize, Strand)> = Vec::new();
        for (node, strand) in strands_in_order(ranges, &ids) {
            active.retain(|(_, other)| other.span.end > strand.span.start);
            for &(other, Strand { column, .. }) in active.iter().filter(|&&(other, _)| other != node) {
                let distance = strand.column as i32 - column as i32;
                conflicts[node].push(Conflict::new(other, distance));
                conflicts[other].push(Conflict::new(node, -distance));
            }
            active.push((node, strand));
        }
        for own in &mut conflicts {
            own.sort_unstable();
            own.dedup();
        }
        let open_bases = |&id: &RangeId| {
            let range = &ranges[id];
            let fixed = ranges.problem.fixed.iter();
            let near = fixed.flat_map(|register| register.saturating_sub(range.width - 1)..=register);
            range.bases - near.filter(|&base| !ranges.is_free(id, base)).collect()
        };
        Graph { bases: ids.iter().map(open_bases).collect(), copies: copies(ranges, &ids), ids, conflicts }
    }

    /// A node with fewer edges than this can be expected to find a base.
    pub fn room(&self, ranges: &LiveRanges<'_>, node: usize) -> u32 {
        self.bases[node].len() * ranges[self.ids[node]].alignment
    }

    /// The edges from one node to another.
    pub fn between(&self, from: usize, to: usize) -> &[Conflict] {
        let rest = &self.conflicts[from][self.conflicts[from].partition_point(|it| it.node() < to)..];
        &rest[..rest.iter().take_while(|it| it.node() == to).count()]
    }

    /// The bases that the node's neighbours leave it, as far as they have been assigned.
    pub fn free_bases(&self, ranges: &LiveRanges<'_>, node: usize) -> RegisterSet {
        let taken = |it: &Conflict| ranges[self.ids[it.node()]].base?.checked_add_signed(-it.distance());
        let taken = self.conflicts[node].iter().filter_map(taken);
        self.bases[node] - taken.filter(|&base| (base as usize) < RegisterSet::CAPACITY).collect()
    }
}

fn strands_in_order(ranges: &LiveRanges<'_>, ids: &[RangeId]) -> Vec<(usize, Strand)> {
    let of_node =
        |(node, &id): (usize, &RangeId)| ranges[id].strands.iter().map(move |&strand| (node, strand));
    let mut strands: Vec<(usize, Strand)> = ids.iter().enumerate().flat_map(of_node).collect();
    strands.sort_by_key(|(_, strand)| strand.span.start);
    strands
}

/// Spills the lightest ranges wherever far more are live than could ever be coloured.
fn relieve(ranges: &mut LiveRanges<'_>) {
    let most = ranges.budget.len() + MOST_EXCESS;
    if ranges.peak_pressure() <= most {
        return;
    }
    let ids = ranges.unassigned();
    let mut is_spilled = vec![false; ids.len()];
    let mut active: Vec<(usize, u32)> = Vec::new();
    for (node, strand) in strands_in_order(ranges, &ids) {
        active.retain(|&(_, end)| end > strand.span.start);
        active.extend((!is_spilled[node]).then_some((node, strand.span.end)));
        if active.len() > most as usize
            && let spillable = active.iter().map(|it| it.0).filter(|&it| !ranges[ids[it]].is_minimal)
            && let Some(lightest) = spillable.min_by_key(|&it| ranges[ids[it]].weight().to_bits())
        {
            is_spilled[lightest] = true;
            ranges.spill(ids[lightest]);
            active.retain(|&(other, _)| other != lightest);
        }
    }
}

fn copies(ranges: &LiveRanges<'_>, ids: &[RangeId]) -> Vec<Move> {
    let mut places = vec![None; ranges.problem.atom_count];
    for (node, &id) in ids.iter().enumerate().filter(|&(_, &id)| !ranges[id].is_minimal) {
        ranges[id].strands.iter().for_each(|it| places[it.atom.index()] = Some((node, it.column as i32)));
    }
    let mut copies = Vec::new();
    for (atom, (node, column)) in (0..).zip(&places).filter_map(|(atom, &place)| Some((atom, place?))) {
        for &(partner, weight) in ranges.partners.get(atom) {
            if let Some((other, own)) = places[partner.index()].filter(|&(other, _)| other > node) {
                copies.push(Move { nodes: [node, other], distance: column - own, weight });
            }
        }
    }
    copies.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    copies
}

/// The nodes by Chaitin's measure: the least cost for each edge comes first.
#[derive(Default)]
pub struct SpillOrder(BinaryHeap<Reverse<(u32, usize)>>);

impl SpillOrder {
    pub fn push(&mut self, node: usize, cost: f32, degree: u32) {
        self.0.push(Reverse((Self::key(cost, degree), node)));
    }

    /// `present` gives a node's cost and degree as they are now, if it is still in the graph.
    pub fn pop(&mut self, present: impl Fn(usize) -> Option<(f32, u32)>) -> Option<usize> {
        loop {
            let Reverse((key, node)) = self.0.pop()?;
            match present(node) {
                Some((cost, degree)) if Self::key(cost, degree) > key => self.push(node, cost, degree),
                Some(_) => return Some(node),
                None => {}
            }
        }
    }

    /// Floats that are not negative sort as their bits do.
    fn key(cost: f32, degree: u32) -> u32 {
        (cost / degree.max(1) as f32).to_bits()
    }
}
