//! The rules that the hardware leaves to software, checked along the path that a wave takes.
//!
//! They are stated here from the hardware's side and share nothing with the compiler's passes, so that a
//! mistake in one is caught by the other. Each check boils an instruction down to a few facts when it is
//! decoded, and then costs a table look-up per register.

mod clauses;
mod hazards;
mod matrix;
mod registers;
mod undefined;
mod waits;

use waveloom_gcn_isa::{Inst, Op};

pub use hazards::wait_states;
pub use registers::Allocation;
pub use undefined::{Facts as UndefinedFacts, Touched};

use crate::error::Faulting;
use crate::execute::Environment;
use crate::wave::Wave;

/// Checks what does not depend on the path to an instruction.
pub fn statically(inst: &Inst, environment: &Environment) -> Faulting {
    environment.allocation.check(inst)?;
    hazards::check_shift_amount(inst, environment)
}

/// What the checks need to know of an instruction.
pub struct Facts {
    waits: waits::Facts,
    hazards: hazards::Facts,
    clause: Option<Box<clauses::Member>>,
    sgprs: registers::ScalarUse,
    pub undefined: undefined::Facts,
}

impl Facts {
    pub fn of(inst: &Inst, environment: &Environment) -> Self {
        let clause = clauses::Member::of(inst).filter(|_| environment.xnack && environment.checks_hazards);
        // An instruction that needs no distance, and is needed by none.
        let harmless = Inst::new(Op::SNop, &[], &[]);
        Self {
            waits: waits::Facts::of(inst),
            hazards: hazards::Facts::of(
                if environment.checks_hazards { inst } else { &harmless },
                environment.chip,
            ),
            clause: clause.map(Box::new),
            sgprs: registers::ScalarUse::of(inst, environment.allocation),
            undefined: undefined::Facts::of(inst),
        }
    }
}

/// What the checks remember of a wave's past.
pub struct Checker {
    outstanding: waits::Outstanding,
    history: hazards::History,
    clause: clauses::Clause,
    sgprs: registers::ScalarUse,
}

impl Checker {
    pub fn new() -> Self {
        Self {
            outstanding: waits::Outstanding::new(),
            history: hazards::History::new(),
            clause: clauses::Clause::default(),
            sgprs: registers::ScalarUse::default(),
        }
    }

    /// Forgets the past, in constant time.
    pub fn restart(&mut self, wave: &Wave) {
        self.outstanding.restart(wave.steps);
        self.sgprs = registers::ScalarUse::default();
        self.history.restart();
        self.clause.end();
    }

    /// The wave's last step whose LDS access is guaranteed done.
    pub fn lds_finished(&self) -> u64 {
        self.outstanding.lds_finished()
    }

    /// Checks the instruction at `address`, which is the wave's `step`th, and records it.
    #[inline]
    pub fn step(&mut self, facts: &Facts, address: u64, step: u64) -> Faulting {
        self.outstanding.step(&facts.waits, address, step)?;
        self.sgprs.add(facts.sgprs)?;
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
