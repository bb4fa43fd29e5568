//! `coloring`: Chaitin's graph colouring, with the optimism of Briggs and the coalescing of George and Appel,
//! "Iterated Register Coalescing" (1996). After any spill it starts again with a new graph.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::MOST_ROUNDS;
use crate::LiveRanges;
use crate::ranges::{Conflict, Graph, Move, SpillOrder};

/// A move that has failed the tests so often is frozen, and Briggs's test is not tried on more edges than this.
/// Without these, a long chain of phis takes quadratic time.
const MOST_TRIES: u8 = 8;
const MOST_EDGES_TO_COUNT: usize = 4096;

pub fn allocate(ranges: &mut LiveRanges<'_>) {
    for round in 1..=MOST_ROUNDS {
        let mut reducer = Reducer::new(Graph::new(ranges), ranges);
        reducer.reduce();
        let Reducer { graph, nodes, removed, .. } = reducer;

        let mut failed = Vec::new();
        for node in removed.into_iter().rev() {
            let (free, members) = (graph.free_bases(ranges, node), &nodes[node].members);
            match ranges.order(graph.ids[node]).find(|&base| free.contains(base)) {
                Some(base) => {
                    members.iter().for_each(|&(it, offset)| ranges.assign(graph.ids[it], base + offset))
                }
                None => failed
                    .extend(members.iter().map(|it| graph.ids[it.0]).filter(|&it| !ranges[it].is_minimal)),
            }
        }
        if failed.is_empty() || round == MOST_ROUNDS {
            return;
        }
        graph.ids.iter().for_each(|&id| ranges.unassign(id));
        failed.into_iter().for_each(|id| drop(ranges.spill(id)));
    }
}

struct Node {
    is_present: bool,
    /// The node that it has been coalesced into, or itself, and its first column there.
    leader: (usize, u32),
    /// For a leader: all of those, itself included.
    members: Vec<(usize, u32)>,
    width: u32,
    alignment: u32,
    cost: f32,
    /// Its edges to nodes that are present, and how many make it significant.
    degree: u32,
    room: u32,
    /// All its moves; how many are still open; and those that wait for a degree to fall.
    moves: Vec<usize>,
    open_moves: u32,
    waiting: Vec<usize>,
}

impl Node {
    #[inline]
    fn is_significant(&self) -> bool {
        self.degree >= self.room
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum MoveState {
    Ready,
    Waiting,
    /// Coalesced, constrained or frozen.
    Closed,
}

/// The worklists may hold nodes that have left them, so each is looked at again as it is taken.
struct Reducer {
    graph: Graph,
    nodes: Vec<Node>,
    /// For each move, its state and how often it has been tried.
    moves: Vec<(MoveState, u8)>,
    ready: BinaryHeap<Reverse<usize>>,
    to_simplify: BinaryHeap<Reverse<usize>>,
    to_freeze: Vec<usize>,
    to_spill: SpillOrder,
    removed: Vec<usize>,
}

impl Reducer {
    fn new(graph: Graph, ranges: &LiveRanges<'_>) -> Reducer {
        let node = |(node, &id)| Node {
            is_present: true,
            leader: (node, 0),
            members: vec![(node, 0)],
            width: ranges[id].width,
            alignment: ranges[id].alignment,
            cost: ranges[id].cost,
            degree: graph.conflicts[node].len() as u32,
            room: graph.room(ranges, node),
            moves: Vec::new(),
            open_moves: 0,
            waiting: Vec::new(),
        };
        let mut nodes: Vec<Node> = graph.ids.iter().enumerate().map(node).collect();
        for (index, copy) in graph.copies.iter().enumerate() {
            for node in copy.nodes {
                nodes[node].moves.push(index);
                nodes[node].open_moves += 1;
            }
        }
        Reducer {
            moves: vec![(MoveState::Ready, 0); graph.copies.len()],
            ready: (0..graph.copies.len()).map(Reverse).collect(),
            to_simplify: BinaryHeap::new(),
            to_freeze: Vec::new(),
            to_spill: SpillOrder::default(),
            removed: Vec::new(),
            graph,
            nodes,
        }
    }

    fn reduce(&mut self) {
        for node in 0..self.nodes.len() {
            self.to_spill.push(node, self.nodes[node].cost, self.nodes[node].degree);
            self.list(node);
        }
        loop {
            let is_easy =
                |nodes: &[Node], node: usize| nodes[node].is_present && !nodes[node].is_significant();
            let present = |node: usize| {
                Some(&self.nodes[node]).filter(|it| it.is_present).map(|it| (it.cost, it.degree))
            };
            if let Some(Reverse(node)) = self.to_simplify.pop() {
                if is_easy(&self.nodes, node) {
                    self.remove(node);
                }
            } else if let Some(Reverse(index)) = self.ready.pop() {
                self.coalesce(index);
            } else if let Some(node) = self.to_freeze.pop() {
                if is_easy(&self.nodes, node) {
                    self.remove(node);
                }
            } else if let Some(node) = self.to_spill.pop(present) {
                // It is spilled only if it then finds no colour.
                self.remove(node);
            } else {
                return;
            }
        }
    }

    /// Puts a node of low degree on the list that its moves call for.
    fn list(&mut self, node: usize) {
        match &self.nodes[node] {
            own if own.is_significant() => {}
            own if own.open_moves == 0 => self.to_simplify.push(Reverse(node)),
            _ => self.to_freeze.push(node),
        }
    }

    fn edges(&self, node: usize) -> impl Iterator<Item = Conflict> {
        self.graph.conflicts[node].iter().copied().filter(|edge| self.nodes[edge.node()].is_present)
    }

    /// Freezes the node's moves, and takes it out of the graph.
    fn remove(&mut self, node: usize) {
        std::mem::take(&mut self.nodes[node].moves).into_iter().for_each(|index| self.close(index));
        self.nodes[node].is_present = false;
        self.removed.push(node);
        for at in 0..self.graph.conflicts[node].len() {
            self.lower_degree(self.graph.conflicts[node][at].node());
        }
    }

    #[inline]
    fn lower_degree(&mut self, node: usize) {
        let own = &mut self.nodes[node];
        if !own.is_present {
            return;
        }
        own.degree -= 1;
        if own.degree + 1 == own.room {
            self.wake_moves(node);
            (0..self.graph.conflicts[node].len())
                .for_each(|at| self.wake_moves(self.graph.conflicts[node][at].node()));
            self.list(node);
        }
    }

    #[inline]
    fn wake_moves(&mut self, node: usize) {
        while let Some(index) = self.nodes[node].waiting.pop() {
            if self.moves[index].0 == MoveState::Waiting {
                self.moves[index].0 = MoveState::Ready;
                self.ready.push(Reverse(index));
            }
        }
    }

    fn close(&mut self, index: usize) {
        if std::mem::replace(&mut self.moves[index].0, MoveState::Closed) != MoveState::Closed {
            for node in self.graph.copies[index].nodes.map(|node| self.nodes[node].leader.0) {
                self.nodes[node].open_moves -= 1;
                self.list(node);
            }
        }
    }

    fn coalesce(&mut self, index: usize) {
        if self.moves[index].0 != MoveState::Ready {
            return;
        }
        let Move { nodes, distance, .. } = self.graph.copies[index];
        let [(mut kept, first), (mut lost, second)] = nodes.map(|node| self.nodes[node].leader);
        let mut distance = distance + first as i32 - second as i32;
        let size = |node: usize| (self.nodes[node].width, self.nodes[node].members.len());
        if size(kept) < size(lost) {
            (kept, lost, distance) = (lost, kept, -distance);
        }
        // The narrower one must lie within the wider.
        let offset =
            u32::try_from(distance).ok().filter(|it| it + self.nodes[lost].width <= self.nodes[kept].width);
        let collides = || self.graph.between(kept, lost).iter().any(|edge| edge.distance() == distance);
        let Some(offset) = offset.filter(|_| kept != lost && !collides()) else { return self.close(index) };
        let bases = self.graph.bases[kept]
            & self.graph.bases[lost].iter().filter_map(|it| it.checked_sub(offset)).collect();
        let alignment = self.nodes[kept].alignment.max(self.nodes[lost].alignment);
        let room = bases.len() * alignment;

        self.moves[index].1 += 1;
        if !bases.is_empty() && self.is_safe(kept, lost, distance, room) {
            self.combine(kept, lost, offset);
            (self.graph.bases[kept], self.nodes[kept].alignment, self.nodes[kept].room) =
                (bases, alignment, room);
            self.close(index);
        } else if bases.is_empty() || self.moves[index].1 == MOST_TRIES {
            self.close(index);
        } else {
            self.moves[index].0 = MoveState::Waiting;
            [kept, lost].into_iter().for_each(|node| self.nodes[node].waiting.push(index));
        }
    }

    /// George's test: the joined node has no significant edge that `kept` lacks. Or Briggs's: it has few in all.
    fn is_safe(&self, kept: usize, lost: usize, distance: i32, room: u32) -> bool {
        let is_significant = |edge: &Conflict| {
            edge.node() != kept && edge.node() != lost && self.nodes[edge.node()].is_significant()
        };
        let is_new = |edge: &Conflict| {
            self.graph.conflicts[kept]
                .binary_search(&Conflict::new(edge.node(), edge.distance() + distance))
                .is_err()
        };
        let gained = self.edges(lost).filter(is_significant).filter(is_new).count();
        gained == 0
            || self.graph.conflicts[kept].len() <= MOST_EDGES_TO_COUNT
                && gained + self.edges(kept).filter(is_significant).count() < room as usize
    }

    fn combine(&mut self, kept: usize, lost: usize, offset: u32) {
        self.nodes[lost].is_present = false;
        for edge in self.edges(lost).collect::<Vec<Conflict>>() {
            let (other, distance) = (edge.node(), edge.distance() + offset as i32);
            for (from, to, distance) in [(kept, other, distance), (other, kept, -distance)] {
                let (edges, new) = (&mut self.graph.conflicts[from], Conflict::new(to, distance));
                if from != to
                    && let Err(place) = edges.binary_search(&new)
                {
                    edges.insert(place, new);
                    self.nodes[from].degree += 1;
                }
            }
            self.lower_degree(other);
        }
        self.wake_moves(lost);
        for (member, own) in std::mem::take(&mut self.nodes[lost].members) {
            self.nodes[member].leader = (kept, offset + own);
            self.nodes[kept].members.push((member, offset + own));
        }
        let (moves, Node { cost, open_moves, .. }) =
            (std::mem::take(&mut self.nodes[lost].moves), &self.nodes[lost]);
        let (cost, open_moves, kept) = (*cost, *open_moves, &mut self.nodes[kept]);
        kept.moves.extend(moves);
        kept.open_moves += open_moves;
        kept.cost += cost;
    }
}
