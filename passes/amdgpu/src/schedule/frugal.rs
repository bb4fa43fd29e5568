//! Orders of a block that need few registers, whatever time they take.
//!
//! Each sweep is a list scheduler that refines the order before it. Going backward, it makes each value as late as it
//! can; going forward, it ends each as early as it can.

use super::graph::{
    Graph, NO_USE, NodeId, OUTSIDE, Pressure, SCALAR, Stretch, Use, UseId, VECTOR, difference, highest,
    indices, sum,
};
use super::queue::Queue;

/// What a register of each bank counts for.
const WEIGHTS: Pressure = [3, 1];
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

/// Where a node stands in a sweep.
#[derive(Clone, Copy, Default)]
struct State {
    /// Its edges from nodes that are not yet placed.
    waiting: u32,
    /// What placing it next would add to the pressure. It only falls.
    growth: Pressure,
}

const PLACED: u32 = u32::MAX;

pub struct Frugal<'a> {
    graph: &'a Graph,
    /// By node and by direction, the state before anything is placed.
    starts: Vec<[State; 2]>,
    /// A list for each node of the uses of what it defines: by node the first, and by use the next.
    first_readers: Vec<UseId>,
    next_readers: Vec<UseId>,
    /// By cell that ends in its block, its users but one.
    other_users: Vec<i32>,
    /// By cell, how many more of its users must be placed until it makes the rest cheaper.
    countdowns: Vec<i32>,
    /// By node: its state, and its rank in the order that is refined.
    states: Vec<(State, u32)>,
    ready: Queue,
}

impl<'a> Frugal<'a> {
    pub fn new(graph: &'a Graph) -> Frugal<'a> {
        let (nodes, cells) = (graph.nodes.len(), graph.cells.len());
        Frugal {
            graph,
            starts: vec![Default::default(); nodes],
            first_readers: vec![NO_USE; nodes],
            next_readers: vec![NO_USE; graph.uses.len()],
            other_users: vec![0; cells],
            countdowns: vec![0; cells],
            states: vec![Default::default(); nodes],
            ready: Queue::default(),
        }
    }

    /// Changes a block's own order until its peak is within `enough` or falls no further, and gives the new peak.
    pub fn improve(&mut self, stretch: &Stretch, order: &mut [NodeId], enough: Pressure) -> Pressure {
        // The vector registers that are wanting, with those that scalars would be spilled to, and then the scalars.
        let excess = |peak: Pressure| {
            let [vectors, scalars] = highest(difference(peak, enough), [0; 2]);
            4 * vectors + scalars
        };
        // No order changes the pressure at the ends.
        let (mut peak, least) = (stretch.peak, excess(highest(stretch.at_entry, stretch.at_exit)));
        if excess(peak) == least {
            return peak;
        }
        self.prepare(stretch);
        let (mut last, mut next) = (order.to_vec(), Vec::with_capacity(order.len()));
        for (direction, choice) in SWEEPS {
            if direction == Direction::Backward {
                last.reverse();
            }
            let found = self.sweep(stretch, &last, direction, choice, &mut next);
            std::mem::swap(&mut last, &mut next);
            if direction == Direction::Backward {
                last.reverse();
            }
            if excess(found) < excess(peak) {
                order.copy_from_slice(&last);
                peak = found;
            }
            if excess(peak) == least {
                break;
            }
        }
        peak
    }

    /// Finds what all the sweeps over a block start from.
    #[inline(never)]
    fn prepare(&mut self, stretch: &Stretch) {
        let (graph, starts) = (self.graph, &mut self.starts[..]);
        let nodes = &graph.nodes[indices(&stretch.nodes)];
        for (node, [forward, backward]) in nodes.iter().zip(&mut starts[indices(&stretch.nodes)]) {
            (forward.growth, backward.growth) = (node.made, difference([0; 2], node.made));
        }
        let uses = nodes[0].uses.start..nodes[nodes.len() - 1].uses.end;
        let links = graph.uses[indices(&uses)].iter().zip(&mut self.next_readers[indices(&uses)]);
        for (id, (&Use { cell: cell_id, user, earlier }, next_reader)) in uses.zip(links) {
            let cell = graph.cell(cell_id);
            let (ends_here, is_first) = (!cell.is_live_out, earlier == NO_USE);
            let [forward, backward] = &mut starts[user as usize];
            forward.waiting += u32::from(cell.node != OUTSIDE);
            forward.growth =
                difference(forward.growth, cell.size_if(ends_here & is_first & (cell.last_use == id)));
            backward.growth = sum(backward.growth, cell.size_if(ends_here));
            starts[cell.node as usize][Direction::Backward as usize].waiting += 1;
            *next_reader = std::mem::replace(&mut self.first_readers[cell.node as usize], id);
            self.other_users[cell_id as usize] += i32::from(ends_here & !is_first);
        }
    }

    /// Gives the peak of the new order. Both orders run in the sweep's direction.
    #[inline(never)]
    fn sweep(
        &mut self,
        stretch: &Stretch,
        order: &[NodeId],
        direction: Direction,
        choice: Choice,
        placed: &mut Vec<NodeId>,
    ) -> Pressure {
        let (graph, is_forward) = (self.graph, direction == Direction::Forward);
        // Going forward, a cell's last user is the one to end it. Going backward, only the first pays for it.
        let (countdowns, most) = (&mut self.countdowns[..], if is_forward { i32::MAX } else { 1 });
        let cells = indices(&stretch.cells);
        for (countdown, &others) in countdowns[cells.clone()].iter_mut().zip(&self.other_users[cells]) {
            *countdown = others.min(most);
        }
        let mut front = Front {
            states: &mut self.states,
            ready: &mut self.ready,
            rank_bits: order.len().ilog2() + 1,
            highest_cost: if choice == Choice::Cheapest { HIGHEST_COST } else { 1 },
        };
        front.states[OUTSIDE as usize].0.waiting = PLACED;
        for (rank, &node) in (0..).zip(order) {
            front.states[node as usize] = (self.starts[node as usize][direction as usize], rank);
            front.update(node, |_| {});
        }

        placed.clear();
        let mut now = if is_forward { stretch.at_entry } else { stretch.at_exit };
        let mut peak = now;
        while let Some(key) = front.ready.pop() {
            let node = order[key & ((1 << front.rank_bits) - 1)];
            let (state, _) = &mut front.states[node as usize];
            if std::mem::replace(&mut state.waiting, PLACED) == PLACED {
                continue;
            }
            placed.push(node);
            now = sum(now, state.growth);
            peak = highest(peak, now);
            for cell in graph.uses(node) {
                countdowns[cell as usize] -= 1;
                if countdowns[cell as usize] == 0 {
                    let size = graph.cell(cell).size_if(true);
                    for user in graph.users(cell) {
                        front.update(user, |state| state.growth = difference(state.growth, size));
                    }
                }
                if !is_forward {
                    front.update(graph.cell(cell).node, |state| state.waiting -= 1);
                }
            }
            let mut reader = if is_forward { self.first_readers[node as usize] } else { NO_USE };
            while reader != NO_USE {
                front.update(graph.uses[reader as usize].user, |state| state.waiting -= 1);
                reader = self.next_readers[reader as usize];
            }
        }
        peak
    }
}

/// The nodes that a sweep may place next.
struct Front<'a> {
    states: &'a mut [(State, u32)],
    /// Costs above ranks, each pair in one number. A node may be here several times, as its cost only falls.
    ready: &'a mut Queue,
    rank_bits: u32,
    highest_cost: i32,
}

impl Front<'_> {
    /// Changes a node's state, and queues it at its present cost if it is ready.
    #[inline(always)]
    fn update(&mut self, node: NodeId, change: impl FnOnce(&mut State)) {
        let (state, rank) = &mut self.states[node as usize];
        change(state);
        if state.waiting == 0 {
            let cost = state.growth[VECTOR] * WEIGHTS[VECTOR] + state.growth[SCALAR] * WEIGHTS[SCALAR];
            self.ready.push((cost.min(self.highest_cost).max(0) as usize) << self.rank_bits | *rank as usize);
        }
    }
}
