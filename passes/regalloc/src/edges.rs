//! The code that brings each edge from what its source leaves to what its target expects, and where it goes.

use crate::assign::{Assignment, Place};
use crate::liveness::Liveness;
use crate::problem::Problem;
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
    /// For each atom, whether it ever changes register, or leaves its own and comes back.
    pub is_moved: Vec<bool>,
    /// The problem's slots, and those that edges borrow.
    pub slot_count: u32,
}

pub fn resolve(
    problem: &Problem,
    liveness: &Liveness,
    assignment: &Assignment,
    target: &dyn Target,
) -> Edges {
    let mut edges = Edges {
        code: Vec::with_capacity(problem.edges.len()),
        is_moved: vec![false; problem.atom_count],
        slot_count: problem.slot_count,
    };
    assignment.moves.iter().for_each(|moved| edges.is_moved[moved.atom.index()] = true);
    for block in &problem.blocks {
        let terminator = &problem.steps[block.steps.end as usize - 1];
        for index in block.outgoing.range() {
            let edge = &problem.edges[index];
            let (from, to) = (assignment.at_exit(index), assignment.at_entry(edge.target));
            let (passed, stored) = from.split_at(to.len());
            let must_move =
                |(&from, &to): (&Place, &u32)| from != Place::Register(to) && from != Place::Undefined;
            if stored.is_empty() && !passed.iter().zip(to).any(must_move) {
                edges.code.push(EdgeCode::default());
                continue;
            }
            let mut transfers: Vec<(Place, u32)> = Vec::new();
            for (ends @ (&from, &to), atom) in
                passed.iter().zip(to).zip(liveness.at_entry(problem, edge.target))
            {
                if must_move(ends) {
                    transfers.push((from, to));
                    edges.is_moved[atom.index()] = true;
                }
            }
            let branch_reads: RegisterSet = (terminator.uses.range())
                .flat_map(|group| {
                    (assignment.registers[group]..).take(problem.groups[group].atoms.len() as usize)
                })
                .collect();
            let stores = stored.iter().zip(&edge.stores).map(|(&from, &(slot, _))| (from, slot)).collect();
            let busy = registers_among(from) | branch_reads;
            let mut sequence = Sequence { actions: Vec::new(), next_slot: problem.slot_count };
            if let Some(borrowed) = sequence.fill_slots(stores, &mut transfers, target.budget(), busy) {
                let atoms = liveness.at_entry(problem, edge.target).zip(passed);
                let restored = atoms.filter(|&(_, &from)| from == Place::Register(borrowed));
                restored.for_each(|(atom, _)| edges.is_moved[atom.index()] = true);
            }
            sequence.fill_registers(&transfers);
            edges.slot_count = edges.slot_count.max(sequence.next_slot);

            // Before the branch, the code runs for the other edges too, and must spare what they need.
            let mut spared = branch_reads;
            for other in block.outgoing.range().filter(|&other| other != index) {
                spared = spared | registers_among(assignment.at_exit(other));
                if other < index && !edges.code[other].is_split {
                    spared.extend(assignment.at_entry(problem.edges[other].target).iter().copied());
                }
            }
            let is_split = transfers.iter().any(|&(_, to)| spared.contains(to))
                || block.outgoing.len() > 1 && (!stored.is_empty() || problem.loops.is_exit(edge));
            edges.code.push(EdgeCode { actions: sequence.actions, is_split });
        }
    }
    edges
}

fn registers_among(places: &[Place]) -> RegisterSet {
    places.iter().filter_map(|&place| if let Place::Register(it) = place { Some(it) } else { None }).collect()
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
