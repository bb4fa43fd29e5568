//! Orders of a block that need few registers, whatever time they take.
//!
//! Each sweep is a list scheduler that refines the order before it. Going backward, it makes each value as late as it
//! can; going forward, it ends each as early as it can.

use super::graph::{Gauge, Graph, NO_NODE, NodeId, Pressure, SCALAR, Stretch, VECTOR};
use super::queue::Queue;

/// What a register of each bank counts for.
const WEIGHTS: Pressure = [3, 1, 0];
/// More than any one instruction adds. It bounds the size of the queue.
const HIGHEST_COST: i32 = 255;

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
    /// By node, all its edges within the block: from the nodes before it, and to those after it.
    edges: Vec<[u32; 2]>,
    /// By cell, how many of its users have been placed. The last of them clears it for the next sweep.
    reads: Vec<u32>,
    /// Costs above ranks, each pair in one number. A node may be here several times, as its cost only falls.
    ready: Queue,
    rank_bits: u32,
}

impl<'a> Frugal<'a> {
    const PLACED: u32 = u32::MAX;

    pub fn new(graph: &'a Graph) -> Frugal<'a> {
        let by_node = vec![0; graph.nodes.len()];
        let reads = vec![0; graph.cells.len()];
        Frugal {
            graph,
            ranks: by_node.clone(),
            waiting: by_node,
            edges: vec![[0; 2]; graph.nodes.len()],
            reads,
            ready: Queue::default(),
            rank_bits: 0,
        }
    }

    /// Changes an order whose peak is `peak` until that is within `enough` or falls no further, and gives the new peak.
    pub fn improve(
        &mut self,
        stretch: &Stretch,
        order: &mut [NodeId],
        mut peak: Pressure,
        enough: Pressure,
        gauge: &mut Gauge,
    ) -> Pressure {
        // The vector registers that are wanting, with those that scalars would be spilled to, and then the scalars.
        let excess = |peak: Pressure| {
            let [vectors, scalars] = [VECTOR, SCALAR].map(|bank| (peak[bank] - enough[bank]).max(0));
            4 * vectors + scalars
        };
        for &node in order.iter() {
            for &cell in self.graph.uses(node) {
                let source = self.graph.cell(cell).node;
                if source != NO_NODE {
                    self.edges[node as usize][Direction::Forward as usize] += 1;
                    self.edges[source as usize][Direction::Backward as usize] += 1;
                }
            }
        }
        self.rank_bits = order.len().max(1).ilog2() + 1;
        let (mut last, mut next) = (order.to_vec(), Vec::with_capacity(order.len()));
        for (direction, choice) in SWEEPS {
            if excess(peak) == 0 {
                break;
            }
            self.sweep(&last, direction, choice, &mut next);
            std::mem::swap(&mut last, &mut next);
            let found = gauge.peak(self.graph, stretch, &last);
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
            self.ranks[node as usize] =
                if direction == Direction::Forward { rank } else { order.len() as u32 - rank };
            self.waiting[node as usize] = self.edges[node as usize][direction as usize];
        }
        order.iter().for_each(|&node| self.offer(node, direction, choice));

        placed.clear();
        while let Some(key) = self.ready.pop() {
            let rank = key & ((1 << self.rank_bits) - 1);
            let node = order[if direction == Direction::Forward { rank } else { order.len() - rank }];
            if std::mem::replace(&mut self.waiting[node as usize], Self::PLACED) == Self::PLACED {
                continue;
            }
            placed.push(node);
            for &cell in graph.uses(node) {
                if graph.cell(cell).is_live_out {
                    continue;
                }
                let (users, reads) = (graph.users(cell), &mut self.reads[cell as usize]);
                *reads = if *reads + 1 == users.len() as u32 { 0 } else { *reads + 1 };
                // The first use to be placed, or all but the last, makes the others cheaper.
                if *reads > 0
                    && *reads == if direction == Direction::Forward { users.len() as u32 - 1 } else { 1 }
                {
                    users.iter().for_each(|&user| self.offer(user, direction, choice));
                }
            }
            match direction {
                Direction::Forward => {
                    for cell in graph.node(node).defines.clone() {
                        graph.users(cell).iter().for_each(|&user| self.release(user, direction, choice));
                    }
                }
                Direction::Backward => {
                    for source in graph.uses(node).iter().map(|&cell| graph.cell(cell).node) {
                        if source != NO_NODE {
                            self.release(source, direction, choice);
                        }
                    }
                }
            }
        }
        if direction == Direction::Backward {
            placed.reverse();
        }
    }

    /// Takes away one of the edges that a node waits for.
    #[inline(always)]
    fn release(&mut self, node: NodeId, direction: Direction, choice: Choice) {
        self.waiting[node as usize] -= 1;
        self.offer(node, direction, choice);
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
        let made = graph.node(node).made;
        let mut growth = made[VECTOR] * WEIGHTS[VECTOR] + made[SCALAR] * WEIGHTS[SCALAR];
        for &cell in graph.uses(node) {
            let others = if direction == Direction::Forward { graph.users(cell).len() as u32 - 1 } else { 0 };
            if !graph.cell(cell).is_live_out && self.reads[cell as usize] == others {
                growth -= WEIGHTS[graph.cell(cell).bank as usize];
            }
        }
        let cost = if direction == Direction::Forward { growth } else { -growth };
        let cost = cost.clamp(0, if choice == Choice::Cheapest { HIGHEST_COST } else { 1 });
        self.ready.push((cost as usize) << self.rank_bits | self.ranks[node as usize] as usize);
    }
}
