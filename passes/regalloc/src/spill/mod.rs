//! Spill code, for every allocator.
//!
//! A [`Residence`] says which atoms are in registers where; `belady` decides that for the default allocator. `slots`
//! gives memory to the atoms that need it, `saves` chooses where each is stored, and `apply` makes a new problem of
//! all that, in SSA form again. `prefetch` then moves reloads ahead of their uses.

mod apply;
pub mod belady;
mod next_use;
pub mod prefetch;
mod saves;
mod slots;

use crate::Target;
use crate::liveness::Liveness;
use crate::problem::{Atom, Problem};
use crate::ranges::Placement;

/// What happens to an atom just before a step. Those of one step happen in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// It is about to lose its register, though it is needed later.
    Evict,
    /// It goes to another register.
    Move,
    Reload,
}

#[derive(Clone, Copy)]
pub struct Event {
    pub step: u32,
    pub change: Change,
    pub atom: Atom,
}

#[derive(Default)]
pub struct Residence {
    /// For each block, the atoms in registers as it starts and as it ends, in order.
    pub entry: Vec<Vec<Atom>>,
    pub exit: Vec<Vec<Atom>>,
    pub events: Vec<Event>,
}

impl Residence {
    pub fn enters(&self, block: usize, atom: Atom) -> bool {
        self.entry[block].binary_search(&atom).is_ok()
    }

    pub fn leaves(&self, block: usize, atom: Atom) -> bool {
        self.exit[block].binary_search(&atom).is_ok()
    }

    /// The events of a block, once all are in order.
    fn events_in(&self, problem: &Problem, block: usize) -> &[Event] {
        let steps = problem.blocks[block].steps;
        let [start, end] = [steps.start, steps.end].map(|at| self.events.partition_point(|it| it.step < at));
        &self.events[start..end]
    }
}

/// A problem that does the same with only the resident atoms in registers. With a placement, each atom's home too.
pub fn insert_code(
    problem: Problem,
    liveness: &Liveness,
    mut residence: Residence,
    placement: Option<&Placement>,
    target: &dyn Target,
) -> (Problem, Vec<Option<u8>>) {
    residence.events.sort_by_key(|event| (event.step, event.change));
    let slots = slots::assign(&problem, liveness, &residence, target);
    let saves = saves::choose(&problem, liveness, &residence, &slots);
    apply::apply(problem, liveness, &residence, placement, &slots, &saves)
}
