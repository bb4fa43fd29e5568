//! Making room for one step. Each of its tuples claims a window of registers, and other atoms step aside.
//!
//! Any atom can move by itself, so this fails only if the step's own windows do not fit.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::{MOVE, Move, Walk};
use crate::problem::{Atom, Group, Step, StepKind, Stuck};
use crate::{Constraint, RegisterSet};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Strategy {
    /// The windows that need the fewest moves.
    Cheapest,
    /// The lowest windows, which waste the least room. They choose in this permutation of the order widest first.
    Packed(usize),
}

/// All the orders of five windows.
const ORDERS: usize = 120;

/// An arrangement of the registers around one step, as far as it has been decided.
struct Layout {
    index: u32,
    step: Step,
    strategy: Strategy,
    /// The registers that are spoken for while the step reads, and once it has written.
    before: RegisterSet,
    after: RegisterSet,
    /// The registers whose present occupants have been given a place.
    settled: RegisterSet,
    places: SmallVec<[(Atom, u32); 16]>,
}

/// Puts items in the permutation of this number, if they have so many. Number 0 leaves them as they are.
fn permute(items: &mut [usize], mut number: usize) -> Option<()> {
    for start in 0..items.len() {
        let choices = items.len() - start;
        items[start..=start + number % choices].rotate_right(1);
        number /= choices;
    }
    (number == 0).then_some(())
}

impl Walk<'_> {
    pub(super) fn repair(&mut self, index: u32, step: &Step) -> Result<(), Stuck> {
        let layout = loop {
            // Widest first can waste a register: three leave a gap before an aligned pair, and none after it.
            let spare = (self.budget - self.allowed).first();
            let packed = (0..if spare.is_some() { 1 } else { ORDERS }).map(Strategy::Packed);
            let mut strategies = [Strategy::Cheapest].into_iter().chain(packed);
            match strategies.find_map(|strategy| self.arrange(index, step, strategy)) {
                Some(layout) => break layout,
                None => self.allowed.insert(spare.ok_or(Stuck(step.op))?),
            }
        };
        let first = self.assignment.moves.len();
        for (atom, to) in layout.places {
            let from = self.register_of[atom.index()];
            if from != to {
                self.assignment.moves.push(Move { step: index, atom, from, to });
                self.release(atom);
            }
        }
        for number in first..self.assignment.moves.len() {
            let Move { atom, to, .. } = self.assignment.moves[number];
            self.put(atom, to);
        }
        if self.uses_are_in_place(step) { Ok(()) } else { Err(Stuck(step.op)) }
    }

    /// Also records the registers of the definitions.
    fn arrange(&mut self, index: u32, step: &Step, strategy: Strategy) -> Option<Layout> {
        let (groups, none) = (&self.problem.groups, RegisterSet::EMPTY);
        let mut layout = Layout {
            index,
            step: *step,
            strategy,
            before: none,
            after: none,
            settled: none,
            places: SmallVec::new(),
        };
        let is_def = |number: usize| number >= step.defs.start as usize;
        let is_fixed = |number: usize| matches!(groups[number].constraint, Constraint::Fixed(_));
        let tied_def = |number: usize| {
            let tie = Constraint::Tied((number - step.uses.start as usize) as u8);
            step.defs.range().find(|&def| groups[def].constraint == tie)
        };
        let is_window = |number: usize| groups[number].atoms.len() > 1 || is_fixed(number);

        let uses =
            step.uses.range().filter(|&it| !groups[it].nested && (is_window(it) || tied_def(it).is_some()));
        let defs = step.defs.range().filter(|&it| !matches!(groups[it].constraint, Constraint::Tied(_)));
        let (mut first, last): (SmallVec<[usize; 8]>, SmallVec<[usize; 8]>) =
            uses.chain(defs).partition(|&it| strategy == Strategy::Cheapest || !is_def(it) || is_window(it));
        first.sort_by_key(|&number| {
            let waits = strategy == Strategy::Cheapest && is_def(number);
            (!is_fixed(number), waits, Reverse(groups[number].atoms.len()))
        });
        if let Strategy::Packed(order) = strategy {
            let fixed = first.partition_point(|&number| is_fixed(number));
            permute(&mut first[fixed..], order)?;
        }
        for number in first {
            if is_def(number) {
                self.claim_for_def(&mut layout, number)?;
            } else {
                self.claim_for_use(&mut layout, &groups[number], tied_def(number))?;
            }
        }
        self.place_the_rest(&mut layout)?;
        last.into_iter().try_for_each(|number| self.claim_for_def(&mut layout, number))?;
        Some(layout)
    }

    /// Whether the step's results must leave the atom's register alone.
    fn survives(&self, layout: &Layout, atom: Atom) -> bool {
        self.dies_at[atom.index()] != layout.index || layout.step.clobbers_early()
    }

    /// The atom in a register, unless it has been given a place.
    fn unsettled(&self, layout: &Layout, register: u32) -> Option<Atom> {
        Some(self.occupants[register as usize])
            .filter(|atom| atom.is_defined() && !layout.settled.contains(register))
    }

    fn cost_of_evicting(&self, atom: Atom) -> u32 {
        let is_home = self.plan.home(atom) == Some(self.register_of[atom.index()]);
        if is_home { 2 * MOVE + MOVE / 2 } else { MOVE }
    }

    /// The best first register for a group. `cost` prices one atom in one register, or forbids it.
    fn best_window(
        &self,
        layout: &Layout,
        group: &Group,
        cost: impl Fn(Atom, u32) -> Option<u32>,
    ) -> Option<u32> {
        let atoms = self.problem.atoms(group.atoms);
        let may_start = |&first: &u32| match group.constraint {
            Constraint::Fixed(register) => first == register.into(),
            _ => group.is_aligned_at(first),
        };
        let starts = self.allowed.iter().filter(may_start);
        let starts = starts.filter(|&first| self.allowed.contains_all(first..first + group.atoms.len()));
        let mut priced = starts.filter_map(|first| {
            let defined = (first..).zip(atoms).filter(|(_, atom)| atom.is_defined());
            Some((defined.map(|(register, &atom)| cost(atom, register)).sum::<Option<u32>>()?, first))
        });
        let best = if layout.strategy == Strategy::Cheapest { priced.min() } else { priced.next() };
        best.map(|(_, first)| first)
    }

    fn claim_for_use(&mut self, layout: &mut Layout, group: &Group, tied_def: Option<usize>) -> Option<()> {
        let (atoms, position) = (self.problem.atoms(group.atoms), 2 * layout.index + 1);
        let first = self.best_window(layout, group, |atom, register| {
            let lasts = tied_def.is_some() || self.survives(layout, atom);
            if layout.before.contains(register) || lasts && layout.after.contains(register) {
                return None;
            }
            if self.register_of[atom.index()] == register {
                return Some(0);
            }
            let evicted = self.unsettled(layout, register).filter(|other| !atoms.contains(other));
            let staying =
                if self.survives(layout, atom) { self.cost_of_staying(atom, register, position) } else { 0 };
            Some(MOVE + staying + evicted.map_or(0, |other| self.cost_of_evicting(other)))
        })?;
        for (register, &atom) in (first..).zip(atoms).filter(|(_, atom)| atom.is_defined()) {
            self.settle(layout, atom, register);
        }
        if let Some(def) = tied_def {
            layout.after.extend(first..first + group.atoms.len());
            self.assignment.registers[def] = first;
        }
        Some(())
    }

    fn claim_for_def(&mut self, layout: &mut Layout, number: usize) -> Option<()> {
        let (group, step) = (&self.problem.groups[number], layout.step);
        let copied = (step.kind == StepKind::Copy)
            .then(|| self.problem.atoms(step.read)[number - step.defs.start as usize])
            .filter(|source| source.is_defined());
        // A lone result has a free register somewhere. It evicts only to get home, and only if that is one move.
        let is_lone = group.atoms.len() == 1 && !matches!(group.constraint, Constraint::Fixed(_));
        let mut unclaimed = (self.allowed - layout.before - layout.after).iter();
        let has_room = unclaimed.any(|register| self.unsettled(layout, register).is_none());
        let first = self.best_window(layout, group, |atom, register| {
            let evicted = self.unsettled(layout, register).filter(|&other| self.survives(layout, other));
            let may_evict = !is_lone || has_room && self.plan.home(atom) == Some(register);
            if layout.after.contains(register) || evicted.is_some() && !may_evict {
                return None;
            }
            let copying =
                if copied.is_some_and(|it| self.register_of[it.index()] != register) { MOVE } else { 0 };
            let staying = self.cost_of_staying(atom, register, 2 * layout.index + 1);
            Some(copying + staying + evicted.map_or(0, |other| self.cost_of_evicting(other)))
        })?;
        layout.after.extend(first..first + group.atoms.len());
        self.assignment.registers[number] = first;
        Some(())
    }

    fn settle(&self, layout: &mut Layout, atom: Atom, register: u32) {
        let from = self.register_of[atom.index()];
        layout.settled.insert(from);
        layout.before.insert(register);
        if self.survives(layout, atom) {
            layout.after.insert(register);
        }
        if from != register {
            layout.places.push((atom, register));
        }
    }

    /// Leaves the atoms outside the windows where they are, and finds other registers for those in the way.
    fn place_the_rest(&self, layout: &mut Layout) -> Option<()> {
        let mut displaced: SmallVec<[Atom; 16]> = SmallVec::new();
        let mut dying: SmallVec<[Atom; 16]> = SmallVec::new();
        for register in self.allowed.iter() {
            match self.unsettled(layout, register) {
                Some(atom) if !self.survives(layout, atom) => dying.push(atom),
                Some(atom) if layout.before.contains(register) || layout.after.contains(register) => {
                    displaced.push(atom)
                }
                Some(atom) => self.settle(layout, atom, register),
                None => {}
            }
        }
        for atom in displaced {
            // The register of a dying operand will do too: that operand can go where a result is to be.
            let best = (self.allowed - layout.before - layout.after).iter().min_by_key(|&register| {
                let is_taken = self.unsettled(layout, register).is_some_and(|other| dying.contains(&other));
                self.cost_of_staying(atom, register, 2 * layout.index) + if is_taken { MOVE } else { 0 }
            })?;
            self.settle(layout, atom, best);
        }
        dying.sort_by_key(|atom| layout.before.contains(self.register_of[atom.index()]));
        for atom in dying {
            let (free, present) = (self.allowed - layout.before, self.register_of[atom.index()]);
            self.settle(layout, atom, if free.contains(present) { present } else { free.first()? });
        }
        Some(())
    }
}
