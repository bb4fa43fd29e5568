//! `pbqp`: allocation as a partitioned Boolean quadratic problem, after Scholz and Eckstein (2002) and Hames and
//! Scholz (2006).
//!
//! Each range has a vector with a cost for each of its *options*: its aligned bases, and last of all to be spilled.
//! Two ranges have a matrix: infinite where their tuples would overlap, and negative where a move would vanish. Nodes
//! with no, one or two neighbours are folded into those exactly (R0, R1, R2), and the rest are put off (RN).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::MOST_ROUNDS;
use crate::ranges::{Conflict, Graph, Move, SpillOrder};
use crate::{LiveRanges, RegisterSet};

/// R2 takes the product of three option counts. It gets so many additions for each node, and then RN takes over.
const WORK_PER_NODE: usize = 1 << 14;
const LEAST_WORK: usize = 1 << 18;

pub fn allocate(ranges: &mut LiveRanges<'_>) {
    // The options are at first only the low registers, since the work grows with the square of their number.
    let (budget, mut count) = (ranges.budget(), ranges.peak_pressure() * 9 / 8 + 4);
    for round in 1..=MOST_ROUNDS {
        let registers = budget.iter().take(count as usize).collect::<RegisterSet>() | ranges.wanted();
        let mut solver = Solver::new(Graph::new(ranges), ranges, registers);
        let order = solver.reduce();
        order.into_iter().rev().for_each(|node| solver.choose(ranges, node));

        let mut failed = ranges.unassigned();
        failed.retain(|&id| !ranges[id].is_minimal);
        if failed.is_empty() || round == MOST_ROUNDS {
            return;
        }
        solver.graph.ids.iter().for_each(|&id| ranges.unassign(id));
        if count < budget.len() {
            count = if round == 1 { count * 3 / 2 } else { budget.len() };
        } else {
            failed.into_iter().for_each(|id| drop(ranges.spill(id)));
        }
    }
}

/// A term of the matrix between a node and another, besides their interference.
#[derive(Clone, Copy)]
enum Term {
    /// This cost wherever the other's base is this one's plus the distance.
    Diagonal { distance: i32, cost: f32 },
    /// What R2 left: one of `Solver::tables`, with the strides of this node's options and of the other's.
    Table { index: usize, strides: [usize; 2] },
}

struct Node {
    /// The bases among its options, in order, and the costs of all.
    bases: Vec<u32>,
    costs: Vec<f32>,
    terms: Vec<(usize, Term)>,
    is_present: bool,
    /// Its neighbours that are present; its interference edges to them; and how many of those are sure to leave a base.
    neighbours: u32,
    degree: u32,
    room: u32,
    choice: Option<usize>,
}

struct Solver {
    graph: Graph,
    nodes: Vec<Node>,
    tables: Vec<Vec<f32>>,
    work_left: usize,
}

impl Solver {
    fn new(mut graph: Graph, ranges: &LiveRanges<'_>, registers: RegisterSet) -> Solver {
        let mut nodes = Vec::with_capacity(graph.ids.len());
        for (node, &id) in graph.ids.iter().enumerate() {
            let fits = |&base: &u32| registers.contains_all(base..base + ranges[id].width);
            let bases: Vec<u32> = graph.bases[node].iter().filter(fits).collect();
            graph.bases[node] = bases.iter().copied().collect();
            let mut costs = vec![0.0; bases.len()];
            for (base, gain) in ranges.hints(id) {
                bases.binary_search(&base).into_iter().for_each(|option| costs[option] -= gain);
            }
            costs.push(ranges[id].cost);
            let edges = &graph.conflicts[node];
            nodes.push(Node {
                bases,
                costs,
                terms: Vec::new(),
                is_present: true,
                neighbours: edges.chunk_by(|a, b| a.node() == b.node()).count() as u32,
                degree: edges.len() as u32,
                room: graph.room(ranges, node),
                choice: None,
            });
        }
        let mut copies = std::mem::take(&mut graph.copies);
        copies.sort_by_key(|copy| copy.nodes);
        let work_left = LEAST_WORK + WORK_PER_NODE * nodes.len();
        let mut solver = Solver { graph, nodes, tables: Vec::new(), work_left };
        for same in copies.chunk_by(|a, b| a.nodes == b.nodes) {
            let [a, b] = same[0].nodes;
            solver.connect(a, b, solver.graph.between(a, b).is_empty());
            for &Move { distance, weight, .. } in same {
                solver.nodes[a].terms.push((b, Term::Diagonal { distance, cost: -weight }));
                solver.nodes[b].terms.push((a, Term::Diagonal { distance: -distance, cost: -weight }));
            }
        }
        solver
    }

    fn connect(&mut self, a: usize, b: usize, is_new: bool) {
        [a, b].into_iter().filter(|_| is_new).for_each(|node| self.nodes[node].neighbours += 1);
    }

    fn neighbours(&self, node: usize) -> Vec<usize> {
        let all = self.graph.conflicts[node]
            .iter()
            .map(|it| it.node())
            .chain(self.nodes[node].terms.iter().map(|it| it.0));
        let mut present: Vec<usize> = all.filter(|&other| self.nodes[other].is_present).collect();
        present.sort();
        present.dedup();
        present
    }

    /// Adds to the costs of `node`'s options those of a term, given the other node's option.
    fn add_term(&self, node: usize, (other, term): (usize, Term), given: usize, costs: &mut [f32]) {
        match term {
            Term::Diagonal { distance, cost } => {
                let base = self.nodes[other].bases.get(given).and_then(|it| it.checked_add_signed(-distance));
                let option = base.and_then(|base| self.nodes[node].bases.binary_search(&base).ok());
                option.into_iter().for_each(|option| costs[option] += cost);
            }
            Term::Table { index, strides: [own, others] } => {
                let entries = self.tables[index][given * others..].iter().step_by(own);
                costs.iter_mut().zip(entries).for_each(|(cost, entry)| *cost += entry);
            }
        }
    }

    /// The whole matrix between two nodes, added to `start`: a row of `node`'s options for each of the other's.
    fn matrix(&self, node: usize, other: usize, start: &[f32]) -> Vec<f32> {
        let overlap =
            |edge: &Conflict| (other, Term::Diagonal { distance: edge.distance(), cost: f32::INFINITY });
        let terms = self.nodes[node].terms.iter().copied().filter(|term| term.0 == other);
        let mut rows = start.repeat(self.nodes[other].costs.len());
        for term in self.graph.between(node, other).iter().map(overlap).chain(terms) {
            rows.chunks_mut(start.len())
                .enumerate()
                .for_each(|(given, row)| self.add_term(node, term, given, row));
        }
        rows
    }

    /// Takes all the nodes out, and gives their order.
    fn reduce(&mut self) -> Vec<usize> {
        let (mut exact, mut safe, mut risky) = (Vec::new(), BinaryHeap::new(), SpillOrder::default());
        for (node, own) in self.nodes.iter().enumerate() {
            exact.extend((own.neighbours <= 2).then_some(node));
            safe.extend((own.degree < own.room).then_some(Reverse(node)));
            risky.push(node, own.costs[own.bases.len()], own.degree);
        }
        let mut order = Vec::with_capacity(self.nodes.len());
        loop {
            let present = |node: usize| {
                let own = &self.nodes[node];
                own.is_present.then(|| (own.costs[own.bases.len()].max(0.0), own.degree))
            };
            let next =
                exact.pop().or_else(|| safe.pop().map(|Reverse(node)| node)).or_else(|| risky.pop(present));
            let Some(node) = next else { return order };
            if !std::mem::take(&mut self.nodes[node].is_present) {
                continue;
            }
            order.push(node);
            let neighbours = self.neighbours(node);
            match neighbours[..] {
                [only] => self.fold_into_vector(node, only),
                [first, second] => self.fold_into_matrix(node, first, second),
                _ => {}
            }
            for edge in &self.graph.conflicts[node] {
                let own = &mut self.nodes[edge.node()];
                own.degree -= 1;
                safe.extend((own.degree + 1 == own.room).then_some(Reverse(edge.node())));
            }
            for other in neighbours {
                self.nodes[other].neighbours -= 1;
                exact.extend((self.nodes[other].neighbours <= 2).then_some(other));
            }
        }
    }

    /// R1: each option of the neighbour comes to cost what the best answer to it does.
    fn fold_into_vector(&mut self, node: usize, other: usize) {
        let (rows, length) =
            (self.matrix(node, other, &self.nodes[node].costs), self.nodes[node].costs.len());
        for (cost, row) in self.nodes[other].costs.iter_mut().zip(rows.chunks(length)) {
            *cost += least(row.iter().copied());
        }
    }

    /// R2: the same for each pair of options of the two neighbours.
    fn fold_into_matrix(&mut self, node: usize, first: usize, second: usize) {
        let [length, rows, columns] = [node, first, second].map(|it| self.nodes[it].costs.len());
        let Some(left) = self.work_left.checked_sub(length * rows * columns) else { return };
        self.work_left = left;
        let near = self.matrix(node, first, &self.nodes[node].costs);
        let far = self.matrix(node, second, &vec![0.0; length]);
        let best = |a: &[f32], b: &[f32]| least(a.iter().zip(b).map(|(a, b)| a + b));
        let table = near.chunks(length).flat_map(|a| far.chunks(length).map(move |b| best(a, b))).collect();

        let (few, many) = if self.nodes[first].terms.len() < self.nodes[second].terms.len() {
            (first, second)
        } else {
            (second, first)
        };
        let is_new =
            self.graph.between(few, many).is_empty() && self.nodes[few].terms.iter().all(|it| it.0 != many);
        self.connect(first, second, is_new);
        let index = self.tables.len();
        self.tables.push(table);
        self.nodes[first].terms.push((second, Term::Table { index, strides: [columns, 1] }));
        self.nodes[second].terms.push((first, Term::Table { index, strides: [1, columns] }));
    }

    /// Takes the cheapest option, given those of the nodes that were taken out later.
    fn choose(&mut self, ranges: &mut LiveRanges<'_>, node: usize) {
        let (own, free) = (&self.nodes[node], self.graph.free_bases(ranges, node));
        let mut costs = own.costs.clone();
        for &term in &own.terms {
            self.nodes[term.0]
                .choice
                .into_iter()
                .for_each(|given| self.add_term(node, term, given, &mut costs));
        }
        let open =
            (0..costs.len()).filter(|&option| own.bases.get(option).is_none_or(|&it| free.contains(it)));
        let choice = open.min_by(|&a, &b| costs[a].total_cmp(&costs[b]));
        if let Some(&base) = choice.and_then(|option| own.bases.get(option)) {
            ranges.assign(self.graph.ids[node], base);
        }
        self.nodes[node].choice = choice;
    }
}

#[inline]
fn least(costs: impl Iterator<Item = f32>) -> f32 {
    costs.fold(f32::INFINITY, f32::min)
}
