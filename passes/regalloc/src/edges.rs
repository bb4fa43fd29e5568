//! The code that brings each edge from what its source leaves to what its target expects, and where it goes.

use crate::assign::{Assignment, Place};
use crate::bits::{BitSet, Word};
use crate::liveness::Liveness;
use crate::problem::{Atom, EdgeData, Problem, Source};
use crate::{Backing, RegisterSet, Target};

#[derive(Debug)]
pub enum Action {
    /// All at once, as source and destination.
    Moves(Vec<(u32, u32)>),
    Store {
        from: u32,
        slot: u32,
    },
    Reload {
        from: Backing,
        to: u32,
    },
}

#[derive(Debug, Default)]
pub struct EdgeCode {
    pub actions: Vec<Action>,
    /// Whether the code needs a block of its own. Otherwise it goes before the branch, in the order of the edges.
    pub is_split: bool,
}

#[derive(Debug)]
pub struct Edges {
    pub code: Vec<EdgeCode>,
    /// The atoms that ever change register, or leave their own and come back.
    pub moved: BitSet,
    /// The problem's slots, and those that edges borrow.
    pub slot_count: u32,
}

pub fn resolve(
    problem: &Problem,
    liveness: &Liveness,
    assignment: &Assignment,
    target: &dyn Target,
) -> Edges {
    let edges = Edges {
        code: Vec::with_capacity(problem.edges.len()),
        moved: BitSet::new(problem.atom_count),
        slot_count: problem.slot_count,
    };
    let mut resolver = Resolver { problem, liveness, assignment, target, edges };
    assignment.moves.iter().for_each(|moved| resolver.edges.moved.add(Word::of(moved.atom.0)));
    for (index, edge) in problem.edges.iter().enumerate() {
        let transfers = resolver.transfers(edge);
        let needs_code = !transfers.is_empty() || !edge.stores.is_empty();
        let code = if needs_code { resolver.code(index, transfers) } else { EdgeCode::default() };
        resolver.edges.code.push(code);
    }
    resolver.edges
}

struct Resolver<'a> {
    problem: &'a Problem,
    liveness: &'a Liveness,
    assignment: &'a Assignment,
    target: &'a dyn Target,
    edges: Edges,
}

impl Resolver<'_> {
    /// The registers that an edge must fill, each after its source.
    fn transfers(&mut self, edge: &EdgeData) -> Vec<(Place, u32)> {
        let (exit, entry) = (self.assignment.at_exit(edge.source), self.assignment.at_entry(edge.target));
        let mut transfers = Vec::new();
        let mut pass = |source: Source, atom: Atom| {
            let (from, to) = (exit.place(source), entry.register(atom));
            if from != Place::Register(to) && from != Place::Undefined {
                transfers.push((from, to));
                self.edges.moved.add(Word::of(atom.0));
            }
        };
        if exit.has_strays() || entry.has_strays() {
            self.liveness.live_in(edge.target).for_each(|atom| pass(Source::Atom(atom), atom));
        }
        let phis = self.problem.phis(edge.target).iter().zip(self.problem.arguments(edge));
        phis.for_each(|(phi, &source)| pass(source, phi.atom));
        transfers
    }

    #[inline(never)]
    fn code(&mut self, index: usize, mut transfers: Vec<(Place, u32)>) -> EdgeCode {
        let (problem, edge) = (self.problem, &self.problem.edges[index]);
        let mut sequence = Sequence { actions: Vec::new(), next_slot: problem.slot_count };
        if !edge.stores.is_empty() {
            self.add_stores(edge, &mut sequence, &mut transfers);
        }
        sequence.fill_registers(&transfers);
        self.edges.slot_count = self.edges.slot_count.max(sequence.next_slot);

        // Before the branch, the code runs for the other edges too, and must spare what they need.
        let (outgoing, mut spared) = (problem.blocks[edge.source].outgoing, self.read_by_branch(edge.source));
        for other in outgoing.range().filter(|&other| other != index) {
            spared = spared | self.read_by_edge(&problem.edges[other]);
            if other < index && !self.edges.code[other].is_split {
                let target = problem.edges[other].target;
                let entry = self.assignment.at_entry(target);
                spared.extend(self.liveness.at_entry(problem, target).map(|atom| entry.register(atom)));
            }
        }
        let is_split = transfers.iter().any(|&(_, to)| spared.contains(to))
            || outgoing.len() > 1 && (!edge.stores.is_empty() || problem.loops.is_exit(edge));
        EdgeCode { actions: sequence.actions, is_split }
    }

    #[inline(never)]
    fn add_stores(&mut self, edge: &EdgeData, sequence: &mut Sequence, transfers: &mut [(Place, u32)]) {
        let (problem, exit) = (self.problem, self.assignment.at_exit(edge.source));
        let stores = edge.stores.iter().map(|&(slot, source)| (exit.place(source), slot)).collect();
        let busy = self.read_by_edge(edge) | self.read_by_branch(edge.source);
        let Some(borrowed) = sequence.fill_slots(stores, transfers, self.target.budget(), busy) else {
            return;
        };
        let sources = self.liveness.live_in(edge.target).map(Source::Atom);
        let sources = sources.chain(problem.arguments(edge).iter().copied());
        for (atom, source) in self.liveness.at_entry(problem, edge.target).zip(sources) {
            if exit.place(source) == Place::Register(borrowed) {
                self.edges.moved.add(Word::of(atom.0));
            }
        }
    }

    fn read_by_edge(&self, edge: &EdgeData) -> RegisterSet {
        let exit = self.assignment.at_exit(edge.source);
        self.liveness.on_edge(self.problem, edge).map(|atom| exit.register(atom)).collect()
    }

    fn read_by_branch(&self, block: usize) -> RegisterSet {
        let (problem, mut registers) = (self.problem, RegisterSet::EMPTY);
        for group in problem.steps[problem.blocks[block].steps.end as usize - 1].uses.range() {
            let first = self.assignment.registers[group];
            registers.extend(first..first + problem.groups[group].atoms.len());
        }
        registers
    }
}

struct Sequence {
    actions: Vec<Action>,
    /// The next slot that can be borrowed for the length of the edge.
    next_slot: u32,
}

impl Sequence {
    fn borrow_slot(&mut self) -> u32 {
        self.next_slot += 1;
        self.next_slot - 1
    }

    /// Does the stores. Slots that are both read and written are saved first, and `transfers` read the saved copies.
    /// From slot to slot they need a register. If none is free, it borrows and restores one, and says which.
    fn fill_slots(
        &mut self,
        mut stores: Vec<(Place, u32)>,
        transfers: &mut [(Place, u32)],
        budget: RegisterSet,
        busy: RegisterSet,
    ) -> Option<u32> {
        let mut written: Vec<u32> = stores.iter().map(|&(_, slot)| slot).collect();
        written.sort_unstable();
        let mut through_register = Vec::new();
        for (from, _) in stores.iter_mut().chain(transfers) {
            if let Place::Backed(Backing::Slot(slot)) = from
                && written.binary_search(slot).is_ok()
            {
                let saved = self.borrow_slot();
                through_register.push((Backing::Slot(std::mem::replace(slot, saved)), saved));
            }
        }
        let mut direct = Vec::new();
        for (from, slot) in stores {
            match from {
                Place::Register(from) => direct.push(Action::Store { from, slot }),
                Place::Backed(backing) => through_register.push((backing, slot)),
                Place::Undefined => {}
            }
        }
        let mut borrowed = None;
        if !through_register.is_empty() {
            let free = (budget - busy).first();
            let register = free.or(busy.first()).expect("a budget has a register");
            borrowed = free.is_none().then_some(register);
            let saved = borrowed.map(|_| self.borrow_slot());
            self.actions.extend(saved.map(|slot| Action::Store { from: register, slot }));
            for (from, slot) in through_register {
                self.actions
                    .extend([Action::Reload { from, to: register }, Action::Store { from: register, slot }]);
            }
            self.actions.extend(saved.map(|slot| Action::Reload { from: Backing::Slot(slot), to: register }));
        }
        self.actions.extend(direct);
        borrowed
    }

    fn fill_registers(&mut self, transfers: &[(Place, u32)]) {
        let (mut moves, mut reloads) = (Vec::new(), Vec::new());
        for &(from, to) in transfers {
            match from {
                Place::Register(from) => moves.push((from, to)),
                Place::Backed(from) => reloads.push(Action::Reload { from, to }),
                Place::Undefined => {}
            }
        }
        self.actions.push(Action::Moves(moves));
        self.actions.extend(reloads);
    }
}
