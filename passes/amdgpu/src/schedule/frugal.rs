//! Orders of a block that need few registers, whatever time they take.
//!
//! Each sweep is a list scheduler that refines the order before it. Going backward, it makes each value as late as it
//! can; going forward, it ends each as early as it can.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::graph::{CellId, Graph, NO_NODE, NodeId, Pressure, SCALAR, Stretch, VECTOR};

/// What a register of each bank counts for.
const WEIGHTS: Pressure = [3, 1, 0];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Forward,
    Backward,
}

/// How a sweep chooses when every node that is ready adds to the pressure.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Choice {
    /// It keeps to the order, so it can do no harm.
    InOrder,
    Cheapest,
}

const SWEEPS: [(Direction, Choice); 4] = [
    (Direction::Backward, Choice::InOrder),
    (Direction::Forward, Choice::InOrder),
    (Direction::Backward, Choice::Cheapest),
    (Direction::Forward, Choice::InOrder),
];

pub struct Frugal<'a> {
    graph: &'a Graph,
    /// By node: its rank in the order that is refined, and the edges to it from nodes that are not yet placed.
    ranks: Vec<u32>,
    waiting: Vec<u32>,
    /// By cell, its users that are not yet placed.
    unread: Vec<u32>,
    /// Costs above ranks, each pair in one number. A node may be here several times, as its cost only falls.
    ready: BinaryHeap<Reverse<u64>>,
}

impl<'a> Frugal<'a> {
    const PLACED: u32 = u32::MAX;

    pub fn new(graph: &'a Graph) -> Frugal<'a> {
        let by_node = vec![0; graph.nodes.len()];
        let unread = vec![0; graph.cells.len()];
        Frugal { graph, ranks: by_node.clone(), waiting: by_node, unread, ready: BinaryHeap::new() }
    }

    /// Changes an order whose peak is `peak` until that is within `enough` or falls no further, and gives the new peak.
    pub fn improve(
        &mut self,
        stretch: &Stretch,
        order: &mut [NodeId],
        mut peak: Pressure,
        enough: Pressure,
        is_live: &mut [bool],
    ) -> Pressure {
        // The vector registers that are wanting, with those that scalars would be spilled to, and then the scalars.
        let excess = |peak: Pressure| {
            let [vectors, scalars] = [VECTOR, SCALAR].map(|bank| (peak[bank] - enough[bank]).max(0));
            4 * vectors + scalars
        };
        let (mut last, mut next) = (order.to_vec(), Vec::with_capacity(order.len()));
        for (direction, choice) in SWEEPS {
            if excess(peak) == 0 {
                break;
            }
            self.sweep(&last, direction, choice, &mut next);
            std::mem::swap(&mut last, &mut next);
            let found = self.graph.peak(stretch, &last, is_live);
            if excess(found) < excess(peak) {
                order.copy_from_slice(&last);
                peak = found;
            }
        }
        peak
    }

    fn sweep(&mut self, order: &[NodeId], direction: Direction, choice: Choice, placed: &mut Vec<NodeId>) {
        let graph = self.graph;
        for (rank, &node) in (0..).zip(order) {
            let is_inner = |&&cell: &&CellId| graph.cell(cell).node != NO_NODE;
            let (rank, waiting) = match direction {
                Direction::Forward => (rank, graph.uses(node).iter().filter(is_inner).count()),
                Direction::Backward => {
                    (order.len() as u32 - rank, graph.results(node).map(|cell| graph.users(cell).len()).sum())
                }
            };
            (self.ranks[node as usize], self.waiting[node as usize]) = (rank, waiting as u32);
            graph
                .uses(node)
                .iter()
                .for_each(|&cell| self.unread[cell as usize] = graph.users(cell).len() as u32);
        }
        order.iter().for_each(|&node| self.offer(node, direction, choice));

        placed.clear();
        while let Some(Reverse(key)) = self.ready.pop() {
            let rank = key as u32 as usize;
            let node = order[if direction == Direction::Forward { rank } else { order.len() - rank }];
            if std::mem::replace(&mut self.waiting[node as usize], Self::PLACED) == Self::PLACED {
                continue;
            }
            placed.push(node);
            for &cell in graph.uses(node) {
                let (users, unread) = (graph.users(cell), &mut self.unread[cell as usize]);
                *unread -= 1;
                // The first use to be placed, or all but the last, makes the others cheaper.
                let changes = if direction == Direction::Forward { 1 } else { users.len() as u32 - 1 };
                if *unread == changes && !graph.cell(cell).is_live_out {
                    users.iter().for_each(|&user| self.offer(user, direction, choice));
                }
            }
            let mut release = |next: NodeId| {
                self.waiting[next as usize] -= 1;
                self.offer(next, direction, choice);
            };
            match direction {
                Direction::Forward => {
                    graph.results(node).flat_map(|cell| graph.users(cell)).for_each(|&user| release(user))
                }
                Direction::Backward => {
                    let sources = graph.uses(node).iter().map(|&cell| graph.cell(cell).node);
                    sources.filter(|&source| source != NO_NODE).for_each(release)
                }
            }
        }
        if direction == Direction::Backward {
            placed.reverse();
        }
    }

    /// Queues a node at its present cost, if it is ready.
    #[inline(always)]
    fn offer(&mut self, node: NodeId, direction: Direction, choice: Choice) {
        if self.waiting[node as usize] == 0 {
            self.queue(node, direction, choice);
        }
    }

    fn queue(&mut self, node: NodeId, direction: Direction, choice: Choice) {
        let graph = self.graph;
        let weight = |cell: CellId| WEIGHTS[graph.cell(cell).bank as usize];
        let ends_here = |&cell: &CellId| {
            let alone = if direction == Direction::Forward { 1 } else { graph.users(cell).len() as u32 };
            !graph.cell(cell).is_live_out && self.unread[cell as usize] == alone
        };
        let ended: i32 = graph.uses(node).iter().copied().filter(ends_here).map(weight).sum();
        let growth = graph.results(node).map(weight).sum::<i32>() - ended;
        let cost = if direction == Direction::Forward { growth } else { -growth };
        let cost = cost.clamp(0, if choice == Choice::Cheapest { i32::MAX } else { 1 });
        self.ready.push(Reverse((cost as u64) << u32::BITS | u64::from(self.ranks[node as usize])));
    }
}
