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
    pub fn operand(&self, index: usize) -> Constraint {
        self.operands.get(index).copied().unwrap_or_default()
    }

    pub fn result(&self, index: usize) -> Constraint {
        self.results.get(index).copied().unwrap_or_default()
    }
}

/// What an op of spill code does.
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

    /// If all that the op does is to put a constant in its one result: the bits.
    fn constant(&self, body: &Body, op: Op) -> Option<u64>;

    /// Builds the code that saves one register in a slot. It needs no other register of this file.
    fn store(&self, builder: &mut Builder<'_>, value: Value, slot: u32);

    /// Builds the code that brings a slot back into the register that `ty` names.
    fn load(&self, builder: &mut Builder<'_>, ty: Type, slot: u32) -> Value;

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

    #[inline]
    pub fn registers(&self, body: &Body, value: Value) -> Option<Registers> {
        Registers::of(body.ty(value)).filter(|registers| {
            registers.file() == self.file && registers.at.is_none_or(|at| self.budget.contains(at))
        })
    }

    #[inline]
    pub fn has(&self, body: &Body, value: Value) -> bool {
        self.registers(body, value).is_some()
    }
}
