//! The rules that the hardware leaves to software, checked along the path that a wave takes.
//!
//! They are stated here from the hardware's side and share nothing with the compiler's passes, so that a
//! mistake in one is caught by the other. Each check boils an instruction down to a few facts when it is
//! decoded, and then costs a table look-up per register.

mod clauses;
mod hazards;
mod registers;
mod waits;

use waveloom_gcn_isa::Inst;

pub use hazards::wait_states;
pub use registers::Allocation;

use crate::error::Faulting;
use crate::execute::Environment;

/// Checks what does not depend on the path to an instruction.
pub fn statically(inst: &Inst, environment: &Environment) -> Faulting {
    environment.allocation.check(inst)?;
    hazards::check_shift_amount(inst, environment)
}

/// What the checks need to know of an instruction.
pub struct Facts {
    waits: waits::Facts,
    hazards: hazards::Facts,
    clause: Option<clauses::Member>,
}

impl Facts {
    pub fn of(inst: &Inst, environment: &Environment) -> Self {
        let clause = clauses::Member::of(inst).filter(|_| environment.xnack);
        Self {
            waits: waits::Facts::of(inst, environment.chip),
            hazards: hazards::Facts::of(inst, environment.chip),
            clause,
        }
    }
}

/// What the checks remember of a wave's past.
pub struct Checker {
    outstanding: waits::Outstanding,
    history: hazards::History,
    clause: clauses::Clause,
}

impl Checker {
    pub fn new() -> Self {
        Self {
            outstanding: waits::Outstanding::new(),
            history: hazards::History::new(),
            clause: clauses::Clause::default(),
        }
    }

    /// Forgets the past, in constant time.
    pub fn restart(&mut self) {
        self.outstanding.restart();
        self.history.restart();
        self.clause.end();
    }

    /// Checks the instruction at `address` and records it. An `s_waitcnt` advances `cycles` by its stall.
    #[inline]
    pub fn step(&mut self, facts: &Facts, address: u64, cycles: &mut u64) -> Faulting {
        self.outstanding.step(&facts.waits, address, cycles)?;
        self.history.step(&facts.hazards, address)?;
        match &facts.clause {
            Some(member) => self.clause.extend(member, address),
            None => {
                self.clause.end();
                Ok(())
            }
        }
    }
}
