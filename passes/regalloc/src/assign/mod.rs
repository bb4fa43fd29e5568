//! One walk over the function that decides which register holds each atom at each step.
//!
//! It follows the plan where it can. Where it cannot, `repair` moves atoms before the step.

mod boundary;
mod repair;

pub use boundary::{Boundary, Place};

use crate::liveness::Liveness;
use crate::plan::Plan;
use crate::problem::{Atom, Group, Problem, Span, Step, Stuck};
use crate::{Constraint, RegisterSet};

/// The cost of one move, in the units in which choices are compared.
const MOVE: u32 = 32;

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
    homes: Vec<Option<u8>>,
    strays: Vec<(Atom, u8)>,
    /// For each block, its strays as it starts and as it ends.
    entries: Vec<Span>,
    exits: Vec<Span>,
}

impl Assignment {
    /// It has the block's phis.
    #[inline]
    pub fn at_entry(&self, block: usize) -> Boundary<'_> {
        Boundary { homes: &self.homes, strays: &self.strays[self.entries[block].range()] }
    }

    #[inline]
    pub fn at_exit(&self, block: usize) -> Boundary<'_> {
        Boundary { homes: &self.homes, strays: &self.strays[self.exits[block].range()] }
    }
}

struct Walk<'a> {
    problem: &'a Problem,
    liveness: &'a Liveness,
    plan: &'a Plan,
    allowed: RegisterSet,
    budget: RegisterSet,
    assignment: Assignment,
    /// This and the rest serve only the blocks in which some atom strays.
    occupants: [Atom; RegisterSet::CAPACITY],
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
    let mut walk = Walk {
        problem,
        liveness,
        plan,
        allowed,
        budget,
        assignment: Assignment {
            registers: vec![0; problem.groups.len()],
            moves: Vec::new(),
            homes: plan.homes().to_vec(),
            strays: Vec::new(),
            entries: vec![Span::default(); problem.blocks.len()],
            exits: vec![Span::default(); problem.blocks.len()],
        },
        occupants: [Atom::UNDEFINED; RegisterSet::CAPACITY],
        register_of: Vec::new(),
        dies_at: Vec::new(),
    };
    for block in 0..problem.blocks.len() {
        if !walk.arrives_at_home(block) {
            walk.choose_entry(block);
        }
        // Homes never collide, so there is no need to follow the registers while every atom can stay at home.
        if walk.assignment.at_entry(block).has_strays() || !walk.suits_homes(block) {
            walk.follow(block)?;
        }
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

    fn vacate_all(&mut self) {
        self.occupants.fill(Atom::UNDEFINED);
        self.register_of.resize(self.problem.atom_count, 0);
        self.dies_at.resize(self.problem.atom_count, u32::MAX);
    }

    /// Whether [`Self::choose_entry`] is sure to leave no strays.
    fn arrives_at_home(&self, block: usize) -> bool {
        let (problem, is_join) = (self.problem, self.problem.blocks[block].incoming.len() > 1);
        problem.incoming(block).next().is_none_or(|edge| !self.assignment.at_exit(edge.source).has_strays())
            && problem.phis(block).iter().all(|phi| is_join && self.plan.home(phi.atom).is_some())
    }

    /// Atoms stay where the first edge finds them. But a join is where strays go home, so that both sides of a branch
    /// and all turns of a loop agree.
    #[inline(never)]
    fn choose_entry(&mut self, block: usize) {
        let (problem, start) = (self.problem, self.problem.extent(block).start);
        let Some(edge) = problem.incoming(block).next() else { return };
        let (exit, is_join) =
            (self.assignment.at_exit(edge.source), problem.blocks[block].incoming.len() > 1);
        let mut arriving: Vec<(Atom, Place)> = Vec::new();
        self.liveness
            .live_in(block)
            .for_each(|atom| arriving.push((atom, Place::Register(exit.register(atom)))));
        let phis = problem.phis(block).iter().zip(problem.arguments(edge));
        arriving.extend(phis.map(|(phi, &source)| (phi.atom, exit.place(source))));
        self.vacate_all();
        if is_join {
            arriving
                .retain(|&(atom, _)| self.plan.home(atom).inspect(|&home| self.put(atom, home)).is_none());
        }
        let mut displaced = Vec::new();
        for &(atom, place) in &arriving {
            match place {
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
        self.assignment.entries[block] = self.record_strays();
    }

    /// Takes a block step by step.
    #[inline(never)]
    fn follow(&mut self, block: usize) -> Result<(), Stuck> {
        let (problem, steps) = (self.problem, self.problem.blocks[block].steps);
        self.vacate_all();
        for atom in self.liveness.at_entry(problem, block) {
            self.put(atom, self.assignment.at_entry(block).register(atom));
        }
        for (step, index) in problem.steps[steps.range()].iter().zip(steps.start..) {
            self.step(index, step)?;
        }
        self.assignment.exits[block] = self.record_strays();
        Ok(())
    }

    fn record_strays(&mut self) -> Span {
        let (strays, occupants) =
            (&mut self.assignment.strays, &self.occupants[..self.allowed.end() as usize]);
        let first = strays.len();
        for (register, &atom) in (0..).zip(occupants) {
            if atom.is_defined() && self.plan.home(atom) != Some(register) {
                let place = first + strays[first..].partition_point(|&(other, _)| other < atom);
                strays.insert(place, (atom, register as u8));
            }
        }
        Span::new(first, strays.len())
    }

    /// Records the registers of a block's groups, as long as their atoms' homes are where they may be.
    fn suits_homes(&mut self, block: usize) -> bool {
        let (problem, data, mut has_ties) = (self.problem, &self.problem.blocks[block], false);
        for (group, number) in problem.groups(data.groups).iter().zip(data.groups.range()) {
            let Some(first) = self.first_register(group, |atom| self.plan.home(atom)) else { return false };
            self.assignment.registers[number] = first;
            has_ties |= matches!(group.constraint, Constraint::Tied(_));
        }
        let registers = &self.assignment.registers;
        let keeps_ties = |step: &Step| {
            step.defs.range().all(|def| match problem.groups[def].constraint {
                Constraint::Tied(to) => {
                    registers[def] == registers[step.uses.start as usize + usize::from(to)]
                }
                _ => true,
            })
        };
        !has_ties || problem.steps[data.steps.range()].iter().all(keeps_ties)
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
        // Most groups have one atom or two, and one test serves for both.
        let [low, high] =
            [group.atoms.start, group.atoms.end - 1].map(|at| self.problem.occurrences[at as usize]);
        let first = if group.atoms.len() <= 2 && low.is_defined() && high.is_defined() {
            let first = register_of(low)?;
            let is_in_place =
                register_of(high)? == first + group.atoms.len() - 1 && group.is_aligned_at(first);
            is_in_place.then_some(first)?
        } else {
            self.first_of_tuple(group, register_of)?
        };
        match group.constraint {
            Constraint::Fixed(register) if first != register.into() => None,
            _ => Some(first),
        }
    }

    #[inline(never)]
    fn first_of_tuple(&self, group: &Group, register_of: impl Fn(Atom) -> Option<u32>) -> Option<u32> {
        let atoms = self.problem.atoms(group.atoms);
        let first = match (atoms.iter().position(|atom| atom.is_defined()), group.constraint) {
            (Some(offset), _) => register_of(atoms[offset])?.checked_sub(offset as u32)?,
            // What is undefined throughout can be read from any registers.
            (None, Constraint::Fixed(register)) => register.into(),
            (None, _) => {
                let has_room = |first: u32| self.allowed.contains_all(first..first + group.atoms.len());
                self.allowed.iter().find(|&first| group.is_aligned_at(first) && has_room(first))?
            }
        };
        let is_in_place = |(&atom, register): (&Atom, u32)| {
            self.allowed.contains(register) && (!atom.is_defined() || register_of(atom) == Some(register))
        };
        (group.is_aligned_at(first) && atoms.iter().zip(first..).all(is_in_place)).then_some(first)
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
