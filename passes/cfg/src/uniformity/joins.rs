//! Where the lanes that part at a branch meet again.
//!
//! The control flow is first made acyclic. Each cycle gets a node after its blocks that stands for all its later
//! iterations: the back edges lead to it, and it leads to each of the cycle's exits. Then each edge of a branch gets a
//! label, the labels flow forward, and a node that two labels reach is a join (Rosemann, Moll and Hack, "An Abstract
//! Interpretation for SPMD Divergence on Reducible Control Flow Graphs"). A label goes straight from a node to its
//! dominance frontier, so the cost of a branch does not grow with the length of its arms.
//!
//! Each block of a cycle may have all the later exits in its frontier. So where they are many, they get a funnel: one
//! more node, which all the ways out pass. If that is a join, so is each of the exits.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use waveloom_core::analysis::{Cycle, Cycles, Lists};
use waveloom_core::entity::{EntityRef, SecondaryMap};
use waveloom_core::{Block, Body};

const NONE: u32 = u32::MAX;
/// The most distinct exits that a cycle has without a funnel.
const MAX_EXITS: usize = 64;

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
    Funnel(Cycle),
}

/// The acyclic graph's nodes, in topological order.
struct Nodes<'a> {
    body: &'a Body,
    cycles: &'a Cycles,
    places: Vec<Place>,
    of_position: Vec<u32>,
    of_cycle: Vec<u32>,
    /// The first funnel on the way out of each cycle: its own, or that of one around it.
    funnels: SecondaryMap<Cycle, Option<u32>>,
}

/// The nodes that a cycle's exits lead to, if they are more than [`MAX_EXITS`].
type Outlets = SecondaryMap<Cycle, Vec<u32>>;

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
    outlets: Outlets,
    labels: Labels,
}

struct Labels {
    states: Vec<State>,
    queue: BinaryHeap<Reverse<u32>>,
}

impl<'a> Joins<'a> {
    pub fn new(body: &'a Body, cycles: &'a Cycles) -> Joins<'a> {
        let mut nodes = Nodes::new(body, cycles, &Outlets::new());
        let (mut predecessors, mut outlets) = nodes.predecessors();
        if !outlets.is_empty() {
            nodes = Nodes::new(body, cycles, &outlets);
            (predecessors, outlets) = nodes.predecessors();
        }
        let state = State { label: NONE, is_join: false, is_left_apart: false, partner: NONE };
        Joins {
            frontiers: dominance_frontiers(&predecessors),
            outlets,
            labels: Labels { states: vec![state; nodes.places.len()], queue: BinaryHeap::new() },
            nodes,
        }
    }

    /// Reports where lanes that part at the end of a block meet, leaving out what was reported before.
    pub fn find(&mut self, branch: Block, mut report: impl FnMut(Meeting)) {
        let Joins { nodes, frontiers, outlets, labels } = self;
        let (around, mut parting) = (nodes.cycles.innermost(branch), Vec::new());
        let targets = nodes.targets(branch).map(|target| nodes.towards(around, target));
        labels.follow(nodes, frontiers, targets, &mut parting, &mut report);
        while let Some(cycle) = parting.pop() {
            // An exit may stand for several edges, so each gets two labels.
            let exits = outlets[cycle].iter().map(|&exit| nodes.towards(nodes.cycles.parent(cycle), exit));
            labels.follow(nodes, frontiers, exits.flat_map(|exit| [exit; 2]), &mut parting, &mut report);
        }
    }
}

impl Labels {
    /// Starts a label at each target. The cycles whose funnels turn out to be joins go to `parting`.
    fn follow(
        &mut self,
        nodes: &Nodes<'_>,
        frontiers: &Lists<u32>,
        targets: impl Iterator<Item = u32>,
        parting: &mut Vec<Cycle>,
        report: &mut dyn FnMut(Meeting),
    ) {
        let mut joined = |node: u32| match nodes.places[node as usize] {
            Place::Block(block) => Some(Meeting::At(block)),
            Place::LaterIterations(cycle) => Some(Meeting::Repeating(cycle)),
            Place::Funnel(cycle) => {
                parting.push(cycle);
                None
            }
        };
        for (label, target) in (nodes.places.len() as u32..).zip(targets) {
            if self.bring(label, target)
                && let Some(meeting) = joined(target)
            {
                report(meeting);
            }
        }
        while let Some(Reverse(node)) = self.queue.pop() {
            let label = std::mem::replace(&mut self.states[node as usize].label, NONE);
            let Some(&Reverse(next)) = self.queue.peek() else { break };
            let agree = self.states[next as usize].label == label;
            let state = &mut self.states[node as usize];
            if self.queue.len() == 1 && (agree || std::mem::replace(&mut state.partner, next) == next) {
                continue;
            }
            if let Place::LaterIterations(cycle) = nodes.places[node as usize]
                && !std::mem::replace(&mut state.is_left_apart, true)
            {
                report(Meeting::Outside(cycle));
            }
            for &target in frontiers.get(node) {
                if self.bring(label, target)
                    && let Some(meeting) = joined(target)
                {
                    report(meeting);
                }
            }
        }
    }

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
    fn new(body: &'a Body, cycles: &'a Cycles, outlets: &Outlets) -> Nodes<'a> {
        let mut places = Vec::with_capacity(cycles.order().len() + cycles.len());
        let mut of_position = Vec::with_capacity(cycles.order().len());
        let mut of_cycle = vec![NONE; cycles.len()];
        let mut funnels = SecondaryMap::new();
        for (after, &block) in (1..).zip(cycles.order().iter()) {
            of_position.push(places.len() as u32);
            places.push(Place::Block(block));
            for cycle in cycles.around(block).take_while(|&cycle| cycles.span(cycle).end == after) {
                of_cycle[cycle.index()] = places.len() as u32;
                places.push(Place::LaterIterations(cycle));
                if !outlets[cycle].is_empty() {
                    funnels[cycle] = Some(places.len() as u32);
                    places.push(Place::Funnel(cycle));
                }
            }
        }
        for cycle in cycles.iter() {
            if let (None, Some(outer)) = (funnels[cycle], cycles.parent(cycle).and_then(|it| funnels[it])) {
                funnels[cycle] = Some(outer);
            }
        }
        Nodes { body, cycles, places, of_position, of_cycle, funnels }
    }

    /// The target of an edge from within a cycle, or the first funnel on the way there.
    fn towards(&self, from: Option<Cycle>, target: u32) -> u32 {
        from.and_then(|cycle| self.funnels[cycle]).map_or(target, |funnel| funnel.min(target))
    }

    /// Where the block's own edges lead.
    fn targets(&self, block: Block) -> impl Iterator<Item = u32> + '_ {
        self.body.successors(block).filter_map(move |target| match self.cycles.headed_by(target) {
            Some(cycle) if self.cycles.contains(cycle, block) => Some(self.of_cycle[cycle.index()]),
            _ => Some(self.of_position[self.cycles.order().position(target)? as usize]),
        })
    }

    fn predecessors(&self) -> (Lists<u32>, Outlets) {
        let (mut edges, mut outlets) = (Vec::with_capacity(2 * self.places.len()), Outlets::new());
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
                    let around = self.cycles.innermost(block);
                    for target in self.targets(block) {
                        edges.push((self.towards(around, target), node));
                        reached.extend(starts.last().map(|_| target));
                    }
                }
                Place::LaterIterations(cycle) => {
                    exits.extend(reached.drain(starts.pop().expect("its header came before")..));
                    exits.retain(|&target| target > node);
                    exits.sort_unstable();
                    exits.dedup();
                    edges.extend(exits.iter().map(|&exit| (self.towards(Some(cycle), exit), node)));
                    if exits.len() > MAX_EXITS {
                        outlets[cycle] = exits.clone();
                    }
                    reached.append(&mut exits);
                }
                Place::Funnel(cycle) => {
                    let around = self.cycles.parent(cycle);
                    edges.extend(outlets[cycle].iter().map(|&exit| (self.towards(around, exit), node)));
                }
            }
        }
        (Lists::new(self.places.len(), edges.iter().copied()), outlets)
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
