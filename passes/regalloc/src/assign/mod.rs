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
const NOWHERE: u32 = u32::MAX;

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

#[derive(Debug)]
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
    /// It starts as each atom's home, or [`NOWHERE`].
    register_of: Vec<u32>,
    /// For each atom, the latest step under repair that was its last use.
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
    let count_at_entry = |block| liveness.live_in(block).len() + problem.phis(block).len();
    let mut walk = Walk {
        problem,
        liveness,
        plan,
        allowed,
        budget,
        assignment: Assignment {
            registers: vec![0; problem.groups.len()],
            moves: Vec::new(),
            entries: Vec::with_capacity(problem.blocks.len()),
            entry_registers: Vec::with_capacity((0..problem.blocks.len()).map(count_at_entry).sum()),
            exits: Vec::with_capacity(problem.edges.len()),
            exit_places: Vec::with_capacity(
                problem.edges.iter().map(|edge| count_at_entry(edge.target)).sum(),
            ),
        },
        occupants: [Atom::UNDEFINED; RegisterSet::CAPACITY],
        register_of: (0..problem.atom_count as u32)
            .map(|atom| plan.home(Atom(atom)).unwrap_or(NOWHERE))
            .collect(),
        dies_at: vec![u32::MAX; problem.atom_count],
    };
    for (block, data) in problem.blocks.iter().enumerate() {
        walk.enter(block);
        let steps = &problem.steps[data.steps.range()];
        // Homes never collide, so there is no need to follow the registers while every atom can stay at home.
        if !(walk.has_all_at_home(block) && steps.iter().all(|step| walk.suits_homes(step))) {
            steps.iter().zip(data.steps.start..).try_for_each(|(step, index)| walk.step(index, step))?;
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
        let arrival = incoming.first().map_or(0, |&edge| self.assignment.exits[edge as usize].start as usize);
        atoms.clone().enumerate().for_each(|(index, atom)| {
            match self.assignment.exit_places[arrival + index] {
                _ if is_join && self.plan.home(atom).is_some() => {}
                Place::Register(register) if !self.occupants[register as usize].is_defined() => {
                    self.put(atom, register)
                }
                _ => displaced.push(atom),
            }
        });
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

    fn has_all_at_home(&self, block: usize) -> bool {
        let is_home = |atom: Atom| self.plan.home(atom) == Some(self.register_of[atom.index()]);
        self.liveness.live_in(block).iter().all(|&atom| is_home(atom))
            && self.problem.phis(block).iter().all(|phi| is_home(phi.atom))
    }

    /// Records the registers of a step's groups, as long as their atoms' homes are where they may be.
    #[inline(always)]
    fn suits_homes(&mut self, step: &Step) -> bool {
        for number in step.uses.start as usize..step.defs.end as usize {
            let group = &self.problem.groups[number];
            let Some(first) = self.first_register(group, |atom| self.plan.home(atom)) else { return false };
            let registers = &mut self.assignment.registers;
            if matches!(group.constraint, Constraint::Tied(to) if registers[step.uses.start as usize + usize::from(to)] != first)
            {
                return false;
            }
            registers[number] = first;
        }
        true
    }

    #[inline]
    fn step(&mut self, index: u32, step: &Step) -> Result<(), Stuck> {
        if !(self.uses_are_in_place(step) && self.follow_plan(step)) {
            self.for_each_ending(step.read, |walk, atom| walk.dies_at[atom.index()] = index);
            self.repair(index, step)?;
            self.for_each_ending(step.read, Walk::release);
            for def in step.defs.range() {
                let atoms = self.problem.atoms(self.problem.groups[def].atoms);
                (self.assignment.registers[def]..)
                    .zip(atoms)
                    .for_each(|(register, &atom)| self.put(atom, register));
            }
        }
        self.for_each_ending(step.written, Walk::release);
        Ok(())
    }

    /// Visits the atoms among these occurrences that are dead after their step.
    #[inline(always)]
    fn for_each_ending(&mut self, occurrences: Span, visit: impl Fn(&mut Self, Atom)) {
        let (atoms, ends) = (&self.problem.occurrences, &self.liveness.ends);
        for at in occurrences.range() {
            if ends[at] {
                visit(self, atoms[at]);
            }
        }
    }

    /// Records the registers of the uses, as long as they are where they may be.
    #[inline(always)]
    fn uses_are_in_place(&mut self, step: &Step) -> bool {
        for number in step.uses.range() {
            let register_of = |atom: Atom| Some(self.register_of[atom.index()]);
            let Some(first) = self.first_register(&self.problem.groups[number], register_of) else {
                return false;
            };
            self.assignment.registers[number] = first;
        }
        true
    }

    /// Frees the operands that end, and puts the results where the plan has them. If that fails, it takes all back.
    #[inline(always)]
    fn follow_plan(&mut self, step: &Step) -> bool {
        if !step.clobbers_early() {
            self.for_each_ending(step.read, Walk::release);
        }
        let placed = self.place_results(step);
        if placed < step.written.end as usize {
            self.problem.occurrences[step.written.start as usize..placed]
                .iter()
                .for_each(|&atom| self.release(atom));
            self.for_each_ending(step.read, |walk, atom| walk.put(atom, walk.register_of[atom.index()]));
            return false;
        }
        if step.clobbers_early() {
            self.for_each_ending(step.read, Walk::release_if_present);
        }
        true
    }

    /// A tied result may have taken its register already.
    fn release_if_present(&mut self, atom: Atom) {
        if self.occupants[self.register_of[atom.index()] as usize] == atom {
            self.release(atom);
        }
    }

    /// Puts results in their homes as long as those are free, and gives the first occurrence that it has not placed.
    #[inline(always)]
    fn place_results(&mut self, step: &Step) -> usize {
        let problem = self.problem;
        for number in step.defs.range() {
            let def = &problem.groups[number];
            let first = match def.constraint {
                Constraint::Tied(to) => {
                    let operand = step.uses.start as usize + usize::from(to);
                    if step.clobbers_early() {
                        self.for_each_ending(problem.groups[operand].atoms, Walk::release_if_present);
                    }
                    Some(self.assignment.registers[operand])
                }
                Constraint::Fixed(register) => Some(register.into()),
                _ => self.first_register(def, |atom| self.plan.home(atom)),
            };
            let Some(first) = first else { return def.atoms.start as usize };
            self.assignment.registers[number] = first;
            for (occurrence, register) in def.atoms.range().zip(first..) {
                if self.occupants[register as usize].is_defined() {
                    return occurrence;
                }
                self.put(problem.occurrences[occurrence], register);
            }
        }
        step.written.end as usize
    }

    /// Where a group starts, if `register_of` puts its atoms where it allows.
    #[inline(always)]
    fn first_register(&self, group: &Group, register_of: impl Fn(Atom) -> Option<u32>) -> Option<u32> {
        let leading = self.problem.occurrences[group.atoms.start as usize];
        let first = match group.atoms.len() == 1 && leading.is_defined() {
            true => register_of(leading)?,
            false => self.first_of_tuple(group, register_of)?,
        };
        match group.constraint {
            Constraint::Fixed(register) if first != register.into() => None,
            _ => Some(first),
        }
    }

    #[inline(never)]
    fn first_of_tuple(&self, group: &Group, register_of: impl Fn(Atom) -> Option<u32>) -> Option<u32> {
        let atoms = self.problem.atoms(group.atoms);
        let is_aligned = |first: u32| first & (u32::from(group.alignment) - 1) == 0;
        let first = match (atoms.iter().position(|atom| atom.is_defined()), group.constraint) {
            (Some(offset), _) => register_of(atoms[offset])?.checked_sub(offset as u32)?,
            // What is undefined throughout can be read from any registers.
            (None, Constraint::Fixed(register)) => register.into(),
            (None, _) => {
                let has_room = |first: u32| self.allowed.contains_all(first..first + group.atoms.len());
                self.allowed.iter().find(|&first| is_aligned(first) && has_room(first))?
            }
        };
        let is_in_place = |(&atom, register): (&Atom, u32)| {
            self.allowed.contains(register) && (!atom.is_defined() || register_of(atom) == Some(register))
        };
        (is_aligned(first) && atoms.iter().zip(first..).all(is_in_place)).then_some(first)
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
