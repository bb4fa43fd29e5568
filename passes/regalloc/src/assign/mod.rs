//! One walk over the function that decides which register holds each atom at each step.
//!
//! It follows the plan where it can. Where it cannot, `repair` moves atoms before the step.

mod repair;

use crate::liveness::Liveness;
use crate::plan::Plan;
use crate::problem::{Atom, Group, Problem, Source, Span, Step, Stuck};
use crate::{Backing, Constraint, RegisterSet};

/// The cost of one move, in the units in which choices are compared.
const MOVE: u32 = 32;

/// Where something is as control leaves a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Undefined,
    Register(u32),
    Backed(Backing),
}

#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub step: u32,
    pub atom: Atom,
    pub from: u32,
    pub to: u32,
}

#[derive(Debug, Default)]
pub struct Assignment {
    /// The first register of each group.
    pub registers: Vec<u32>,
    /// In order. Those of one step happen at once, before it.
    pub moves: Vec<Move>,
    entries: Vec<Span>,
    entry_registers: Vec<u32>,
    exits: Vec<Span>,
    exit_places: Vec<Place>,
}

impl Assignment {
    /// The registers of the atoms in [`Liveness::at_entry`].
    pub fn at_entry(&self, block: usize) -> &[u32] {
        &self.entry_registers[self.entries[block].range()]
    }

    /// Where an edge finds what its target has at entry, and then the sources of its stores.
    pub fn at_exit(&self, edge: usize) -> &[Place] {
        &self.exit_places[self.exits[edge].range()]
    }
}

struct Walk<'a> {
    problem: &'a Problem,
    liveness: &'a Liveness,
    plan: &'a Plan,
    allowed: RegisterSet,
    budget: RegisterSet,
    assignment: Assignment,
    occupants: [Atom; RegisterSet::CAPACITY],
    register_of: Vec<u32>,
    /// For each atom, the latest step that was its last use.
    dies_at: Vec<u32>,
}

/// Uses the registers in `allowed`, and more of `budget` only if some step cannot do without.
pub fn assign(
    problem: &Problem,
    liveness: &Liveness,
    plan: &Plan,
    allowed: RegisterSet,
    budget: RegisterSet,
) -> Result<Assignment, Stuck> {
    let mut walk = Walk {
        problem,
        liveness,
        plan,
        allowed,
        budget,
        assignment: Assignment { registers: vec![0; problem.groups.len()], ..Assignment::default() },
        occupants: [Atom::UNDEFINED; RegisterSet::CAPACITY],
        register_of: vec![0; problem.atom_count],
        dies_at: vec![u32::MAX; problem.atom_count],
    };
    for (block, data) in problem.blocks.iter().enumerate() {
        walk.enter(block);
        for index in data.steps.range() {
            walk.step(index as u32, &problem.steps[index])?;
        }
        walk.leave(block);
    }
    Ok(walk.assignment)
}

impl Walk<'_> {
    #[inline]
    fn put(&mut self, atom: Atom, register: u32) {
        self.occupants[register as usize] = atom;
        self.register_of[atom.index()] = register;
    }

    #[inline]
    fn release(&mut self, atom: Atom) {
        self.occupants[self.register_of[atom.index()] as usize] = Atom::UNDEFINED;
    }

    fn enter(&mut self, block: usize) {
        let (problem, start) = (self.problem, self.problem.extent(block).start);
        let atoms = self.liveness.at_entry(problem, block);
        self.occupants.fill(Atom::UNDEFINED);
        let incoming = &problem.blocks[block].incoming;
        // A join is where atoms that have strayed go home, so that both sides of a branch and all turns of a loop agree.
        let is_join = incoming.len() > 1;
        if is_join {
            atoms
                .clone()
                .filter_map(|atom| Some((atom, self.plan.home(atom)?)))
                .for_each(|(a, r)| self.put(a, r));
        }
        let mut displaced = Vec::new();
        for (index, atom) in
            atoms.clone().enumerate().filter(|&(_, it)| !is_join || self.plan.home(it).is_none())
        {
            match self.assignment.at_exit(incoming[0] as usize)[index] {
                Place::Register(register) if !self.occupants[register as usize].is_defined() => {
                    self.put(atom, register)
                }
                _ => displaced.push(atom),
            }
        }
        for atom in displaced {
            let free =
                self.allowed.iter().filter(|&register| !self.occupants[register as usize].is_defined());
            let best = free.min_by_key(|&register| self.cost_of_staying(atom, register, start));
            self.put(atom, best.expect("the allowed registers hold the peak pressure"));
        }
        let Assignment { entries, entry_registers, .. } = &mut self.assignment;
        let first = entry_registers.len();
        entry_registers.extend(atoms.map(|atom| self.register_of[atom.index()]));
        entries.push(Span::new(first, entry_registers.len()));
    }

    fn leave(&mut self, block: usize) {
        let Assignment { exits, exit_places, .. } = &mut self.assignment;
        let place = |source| match source {
            Source::Undefined => Place::Undefined,
            Source::Atom(atom) => Place::Register(self.register_of[atom.index()]),
            Source::Backed(backing) => Place::Backed(backing),
        };
        for edge in self.problem.outgoing(block) {
            let first = exit_places.len();
            exit_places
                .extend(self.liveness.live_in(edge.target).iter().map(|&atom| place(Source::Atom(atom))));
            exit_places.extend(self.problem.arguments(edge).iter().map(|&source| place(source)));
            exit_places.extend(edge.stores.iter().map(|&(_, source)| place(source)));
            exits.push(Span::new(first, exit_places.len()));
        }
    }

    #[inline]
    fn step(&mut self, index: u32, step: &Step) -> Result<(), Stuck> {
        let (problem, ends) = (self.problem, &self.liveness.ends);
        let ending = |span: Span| span.range().filter(|&at| ends[at]).map(|at| problem.occurrences[at]);
        ending(step.read).for_each(|atom| self.dies_at[atom.index()] = index);
        if !(self.uses_are_in_place(step) && self.homes_are_free(index, step)) {
            self.repair(index, step)?;
        }
        ending(step.read).for_each(|atom| self.release(atom));
        for def in step.defs.range() {
            let atoms = problem.atoms(problem.groups[def].atoms);
            (self.assignment.registers[def]..)
                .zip(atoms)
                .for_each(|(register, &atom)| self.put(atom, register));
        }
        ending(step.written).for_each(|atom| self.release(atom));
        Ok(())
    }

    /// Records the registers of the uses, as long as they are where they may be.
    #[inline]
    fn uses_are_in_place(&mut self, step: &Step) -> bool {
        step.uses.range().all(|number| {
            let first = self
                .first_register(&self.problem.groups[number], |atom| Some(self.register_of[atom.index()]));
            first.map(|first| self.assignment.registers[number] = first).is_some()
        })
    }

    /// Records the registers that the plan has for the definitions, as long as they are free.
    #[inline]
    fn homes_are_free(&mut self, index: u32, step: &Step) -> bool {
        let mut taken = RegisterSet::EMPTY;
        step.defs.range().all(|number| {
            let def = &self.problem.groups[number];
            let (first, is_early) = match def.constraint {
                Constraint::Tied(to) => {
                    (Some(self.assignment.registers[step.uses.start as usize + usize::from(to)]), false)
                }
                Constraint::Fixed(register) => (Some(register.into()), step.clobbers_early()),
                _ => (self.first_register(def, |atom| self.plan.home(atom)), step.clobbers_early()),
            };
            let Some(first) = first else { return false };
            self.assignment.registers[number] = first;
            (first..first + def.atoms.len()).all(|register| {
                let occupant = self.occupants[register as usize];
                let is_free = !occupant.is_defined() || !is_early && self.dies_at[occupant.index()] == index;
                let is_first = !taken.contains(register);
                taken.insert(register);
                is_free && is_first
            })
        })
    }

    /// Where a group starts, if `register_of` puts its atoms where it allows.
    #[inline]
    fn first_register(&self, group: &Group, register_of: impl Fn(Atom) -> Option<u32>) -> Option<u32> {
        let atoms = self.problem.atoms(group.atoms);
        let first = if let &[only] = atoms
            && only.is_defined()
        {
            register_of(only)?
        } else {
            let mut defined = (0..).zip(atoms).filter(|(_, atom)| atom.is_defined());
            let may_start = |&first: &u32| {
                first.is_multiple_of(group.alignment.into())
                    && self.allowed.contains_all(first..first + group.atoms.len())
            };
            let first = match (defined.next(), group.constraint) {
                (Some((offset, &atom)), _) => register_of(atom)?.checked_sub(offset)?,
                // What is undefined throughout can be read from any registers.
                (None, Constraint::Fixed(register)) => register.into(),
                (None, _) => self.allowed.iter().find(may_start)?,
            };
            let fits =
                may_start(&first) && defined.all(|(offset, &atom)| register_of(atom) == Some(first + offset));
            fits.then_some(first)?
        };
        match group.constraint {
            Constraint::Fixed(register) if first != register.into() => None,
            _ => Some(first),
        }
    }

    /// An estimate of the moves that follow from leaving an atom in a register at a position.
    fn cost_of_staying(&self, atom: Atom, register: u32, position: u32) -> u32 {
        let home = self.plan.home(atom);
        if home == Some(register) {
            return 0;
        }
        let apart = if home.is_some() && self.plan.is_bundled(atom) { MOVE } else { 1 };
        let claim = self.plan.next_claim(register, self.liveness.segments(atom), position);
        apart + claim.map_or(0, |distance| MOVE + distance.leading_zeros() - 16)
    }
}
