//! All that the allocator knows of an instruction set.

use waveloom_core::{Body, Builder, Op, Type, Value};
use waveloom_dialects::machine::{File, Registers};

use crate::RegisterSet;

/// Where an operand or a result has to be, or would best be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Constraint {
    #[default]
    Any,
    /// It must start at this register.
    Fixed(u8),
    /// The instruction is cheaper if it starts at this register.
    Prefers(u8),
    /// A result that must have the registers of this operand.
    Tied(u8),
    /// A result that is cheaper in the registers of this operand.
    Reuses(u8),
}

/// An instruction's constraints. Operands and results beyond those listed may be anywhere.
#[derive(Clone, Copy, Debug, Default)]
pub struct Constraints {
    pub operands: [Constraint; 4],
    pub results: [Constraint; 2],
    /// Whether results that are not tied must stay clear of all the operands.
    pub early_clobber: bool,
}

impl Constraints {
    /// Whether any operand or result has one.
    #[inline]
    pub(crate) fn has_any(&self) -> bool {
        let has_any =
            |all: &[Constraint]| all.iter().fold(false, |any, it| any | !matches!(it, Constraint::Any));
        has_any(&self.operands) | has_any(&self.results)
    }

    pub fn operand(&self, index: usize) -> Constraint {
        self.operands.get(index).copied().unwrap_or_default()
    }

    pub fn result(&self, index: usize) -> Constraint {
        self.results.get(index).copied().unwrap_or_default()
    }
}

/// How to have an op's one result again, at any later place and with no other register of its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipe {
    Constant(u64),
    /// Its registers hold consecutive *words*, from this one. The target numbers them as it likes. A word has one
    /// value all through the function, and can be had once the op or the first block has run.
    Words(u32),
}

/// Where the contents of a register can be had again, once it has been given to something else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Backing {
    Slot(u32),
    Word(u32),
    Constant(u32),
}

impl Recipe {
    /// For each register of the result.
    pub(crate) fn backings(self) -> impl Iterator<Item = Backing> {
        (0..).map(move |offset| match self {
            Recipe::Constant(bits) => Backing::Constant(bits.unbounded_shr(32 * offset) as u32),
            Recipe::Words(first) => Backing::Word(first + offset),
        })
    }
}

/// What an op of spill code does, to as many consecutive slots as its value has registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpillAccess {
    Store { value: Value, slot: u32 },
    Load { result: Value, slot: u32 },
}

/// One register file of an instruction set, as one function may use it.
pub trait Target {
    fn file(&self) -> File;

    /// The registers that may be allocated. Values whose types name any others are passed by.
    fn budget(&self) -> RegisterSet;

    /// The part of the budget that is worth using at this peak pressure, to save moves. It has room for the peak.
    fn allowance(&self, peak_pressure: u32) -> RegisterSet;

    /// What the first register of a tuple must be a multiple of: a power of two that never falls as the size grows.
    fn alignment(&self, size: u32) -> u32;

    fn constraints(&self, body: &Body, op: Op) -> Constraints;

    /// If all that the op does is to make its one result, and that is cheaper to make again than to spill: how.
    fn recipe(&self, body: &Body, op: Op) -> Option<Recipe>;

    /// Whether one op can move this many consecutive slots or words, more than one, to or from an aligned tuple.
    fn moves_at_once(&self, first: Backing, size: u32) -> bool;

    /// How many instructions before its use a reload had best start.
    fn reload_lead(&self, from: Backing) -> u32;

    /// Builds the code that saves a value in slots. It needs no other register of this file.
    fn store(&self, builder: &mut Builder<'_>, value: Value, slot: u32);

    /// Builds the code that brings slots back into the registers that `ty` names.
    fn load(&self, builder: &mut Builder<'_>, ty: Type, slot: u32) -> Value;

    /// The same for words. The op has [`Recipe::Words`] in its turn.
    fn remake(&self, builder: &mut Builder<'_>, ty: Type, word: u32) -> Value;

    /// Reads back what [`Self::store`] and [`Self::load`] built, for the checker.
    fn spill_access(&self, body: &Body, op: Op) -> Option<SpillAccess>;
}

/// Tells the values that are the allocator's concern from the rest.
#[derive(Clone, Copy)]
pub(crate) struct Scope {
    file: File,
    budget: RegisterSet,
}

impl Scope {
    pub fn of(target: &dyn Target) -> Scope {
        Scope { file: target.file(), budget: target.budget() }
    }

    #[inline(always)]
    pub fn registers(&self, body: &Body, value: Value) -> Option<Registers> {
        Registers::of(body.ty(value)).filter(|registers| {
            registers.file() == self.file && registers.at.is_none_or(|at| self.budget.contains(at))
        })
    }

    #[inline(always)]
    pub fn has(&self, body: &Body, value: Value) -> bool {
        self.registers(body, value).is_some()
    }
}
