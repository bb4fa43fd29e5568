//! Where the lanes that part at a branch meet again.
//!
//! The control flow is first made acyclic. Each cycle gets a node after its blocks that stands for all its later
//! iterations: the back edges lead to it, and it leads to each of the cycle's exits. Then each edge of a branch gets a
//! label, the labels flow forward, and a node that two labels reach is a join (Rosemann, Moll and Hack, "An Abstract
//! Interpretation for SPMD Divergence on Reducible Control Flow Graphs"). A label goes straight from a node to its
//! dominance frontier, so the cost of a branch does not grow with the length of its arms.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use waveloom_core::analysis::{Cycle, Cycles, Lists};
use waveloom_core::entity::EntityRef;
use waveloom_core::{Block, Body};

const NONE: u32 = u32::MAX;

pub(super) enum Meeting {
    /// Lanes come to a block together over different forward edges.
    At(Block),
    /// They start a cycle's next iteration together over different back edges.
    Repeating(Cycle),
    /// Some leave a cycle while others go round again.
    Outside(Cycle),
}

#[derive(Clone, Copy)]
enum Place {
    Block(Block),
    LaterIterations(Cycle),
}

/// The acyclic graph's nodes, in topological order.
struct Nodes<'a> {
    body: &'a Body,
    cycles: &'a Cycles,
    places: Vec<Place>,
    of_position: Vec<u32>,
    of_cycle: Vec<u32>,
}

#[derive(Clone, Copy)]
struct State {
    /// While the node is in the queue.
    label: u32,
    is_join: bool,
    is_left_apart: bool,
    /// Two labels have already been followed from just this node and that one.
    partner: u32,
}

pub(super) struct Joins<'a> {
    nodes: Nodes<'a>,
    frontiers: Lists<u32>,
    labels: Labels,
}

struct Labels {
    states: Vec<State>,
    queue: BinaryHeap<Reverse<u32>>,
}

impl<'a> Joins<'a> {
    pub fn new(body: &'a Body, cycles: &'a Cycles) -> Joins<'a> {
        let nodes = Nodes::new(body, cycles);
        let state = State { label: NONE, is_join: false, is_left_apart: false, partner: NONE };
        Joins {
            frontiers: dominance_frontiers(&nodes.predecessors()),
            labels: Labels { states: vec![state; nodes.places.len()], queue: BinaryHeap::new() },
            nodes,
        }
    }

    /// Reports where lanes that part at the end of a block meet, leaving out what was reported before.
    pub fn find(&mut self, branch: Block, mut report: impl FnMut(Meeting)) {
        let Joins { nodes, frontiers, labels } = self;
        let joined = |node: u32| match nodes.places[node as usize] {
            Place::Block(block) => Meeting::At(block),
            Place::LaterIterations(cycle) => Meeting::Repeating(cycle),
        };
        for (label, target) in (nodes.places.len() as u32..).zip(nodes.targets(branch)) {
            if labels.bring(label, target) {
                report(joined(target));
            }
        }
        while let Some(Reverse(node)) = labels.queue.pop() {
            let label = std::mem::replace(&mut labels.states[node as usize].label, NONE);
            let Some(&Reverse(next)) = labels.queue.peek() else { break };
            let agree = labels.states[next as usize].label == label;
            let state = &mut labels.states[node as usize];
            if labels.queue.len() == 1 && (agree || std::mem::replace(&mut state.partner, next) == next) {
                continue;
            }
            if let Place::LaterIterations(cycle) = nodes.places[node as usize]
                && !std::mem::replace(&mut state.is_left_apart, true)
            {
                report(Meeting::Outside(cycle));
            }
            for &target in frontiers.get(node) {
                if labels.bring(label, target) {
                    report(joined(target));
                }
            }
        }
    }
}

impl Labels {
    /// Returns whether this shows for the first time that the node is a join.
    fn bring(&mut self, label: u32, node: u32) -> bool {
        let state = &mut self.states[node as usize];
        if state.label == NONE {
            state.label = label;
            self.queue.push(Reverse(node));
        }
        if state.label == label {
            return false;
        }
        state.label = node;
        !std::mem::replace(&mut state.is_join, true)
    }
}

impl<'a> Nodes<'a> {
    fn new(body: &'a Body, cycles: &'a Cycles) -> Nodes<'a> {
        let mut places = Vec::with_capacity(cycles.order().len() + cycles.len());
        let mut of_position = Vec::with_capacity(cycles.order().len());
        let mut of_cycle = vec![NONE; cycles.len()];
        for (after, &block) in (1..).zip(cycles.order().iter()) {
            of_position.push(places.len() as u32);
            places.push(Place::Block(block));
            for cycle in cycles.around(block).take_while(|&cycle| cycles.span(cycle).end == after) {
                of_cycle[cycle.index()] = places.len() as u32;
                places.push(Place::LaterIterations(cycle));
            }
        }
        Nodes { body, cycles, places, of_position, of_cycle }
    }

    /// Where the block's own edges lead.
    fn targets(&self, block: Block) -> impl Iterator<Item = u32> + '_ {
        self.body.successors(block).filter_map(move |target| match self.cycles.headed_by(target) {
            Some(cycle) if self.cycles.contains(cycle, block) => Some(self.of_cycle[cycle.index()]),
            _ => Some(self.of_position[self.cycles.order().position(target)? as usize]),
        })
    }

    fn predecessors(&self) -> Lists<u32> {
        let mut edges = Vec::with_capacity(2 * self.places.len());
        // The targets of edges from within the open cycles, and where each cycle's own begin.
        let (mut reached, mut starts, mut exits) = (Vec::new(), Vec::new(), Vec::new());
        for (node, &place) in (0..).zip(&self.places) {
            match place {
                Place::Block(block) => {
                    if let Some(cycle) = self.cycles.headed_by(block) {
                        starts.push(reached.len());
                        // No label that starts within a cycle may pass over this node.
                        edges.push((self.of_cycle[cycle.index()], node));
                    }
                    for target in self.targets(block) {
                        edges.push((target, node));
                        reached.extend(starts.last().map(|_| target));
                    }
                }
                Place::LaterIterations(_) => {
                    exits.extend(reached.drain(starts.pop().expect("its header came before")..));
                    exits.retain(|&target| target > node);
                    exits.sort_unstable();
                    exits.dedup();
                    edges.extend(exits.iter().map(|&exit| (exit, node)));
                    reached.append(&mut exits);
                }
            }
        }
        Lists::new(self.places.len(), edges.iter().copied())
    }
}

/// For an acyclic graph in topological order, in time proportional to the result.
fn dominance_frontiers(predecessors: &Lists<u32>) -> Lists<u32> {
    let count = predecessors.key_count();
    let mut dominators = vec![0; count];
    // The last node that was added to each frontier.
    let mut latest = vec![NONE; count];
    let mut entries = Vec::with_capacity(2 * count);
    for node in 0..count as u32 {
        let Some((&(mut common), others)) = predecessors.get(node).split_first() else { continue };
        for &(mut other) in others {
            while other != common && latest[other as usize] != node {
                let lower = if other > common { &mut other } else { &mut common };
                latest[*lower as usize] = node;
                entries.push((*lower, node));
                *lower = dominators[*lower as usize];
            }
        }
        dominators[node as usize] = common;
    }
    Lists::new(count, entries.iter().copied())
}
