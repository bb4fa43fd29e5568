//! What each value holds, register by register.
//!
//! Copies, splits and combines only rename, as they do for the allocator. So the parts of a tuple live and die apart,
//! and a tuple and its parts never count twice.

use std::ops::Range;

use waveloom_core::entity::EntityRef;
use waveloom_core::{Body, Op, Type, Value};
use waveloom_dialects::gcn;
use waveloom_dialects::machine::{self, Registers};
use waveloom_gcn_isa::{Implicit, Modifiers};

use super::graph::Pressure;
use crate::registers::is_matrix;

/// Where something is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    Vector,
    Scalar,
    /// That an access to memory is done, which takes no room. So all order is that of definitions and uses.
    Order,
}

impl Bank {
    fn of(registers: Registers) -> Bank {
        if registers.file().is_per_lane() { Bank::Vector } else { Bank::Scalar }
    }
}

pub struct Atoms {
    /// By value, into `pool`.
    spans: Vec<Range<u32>>,
    pool: Vec<u32>,
    pub banks: Vec<Bank>,
}

impl Atoms {
    /// Stands for a register with nothing in it.
    const UNDEFINED: u32 = u32::MAX;

    pub fn new(body: &Body) -> Atoms {
        let count = body.value_count();
        let mut atoms = Atoms {
            spans: vec![0..0; count],
            pool: Vec::with_capacity(count),
            banks: Vec::with_capacity(count),
        };
        for &block in body.blocks(Body::ROOT) {
            body.args(block).iter().for_each(|&argument| atoms.define(argument, body.ty(argument)));
            for op in body.ops(block) {
                match body.opcode(op) {
                    machine::COPY | machine::COMBINE | machine::SPLIT => atoms.rename(body, op),
                    _ if is_free(body, op) => {}
                    _ => body.results(op).for_each(|result| atoms.define(result, body.ty(result))),
                }
            }
        }
        atoms
    }

    #[inline]
    pub fn of(&self, value: Value) -> impl Iterator<Item = usize> + '_ {
        let Range { start, end } = self.spans[value.index()];
        let atoms = self.pool[start as usize..end as usize].iter();
        atoms.filter(|&&atom| atom != Self::UNDEFINED).map(|&atom| atom as usize)
    }

    fn define(&mut self, value: Value, ty: Type) {
        let Some(registers @ Registers { size, .. }) = Registers::of(ty) else { return };
        let start = self.pool.len() as u32;
        for _ in 0..size {
            self.pool.push(self.banks.len() as u32);
            self.banks.push(Bank::of(registers));
        }
        self.spans[value.index()] = start..start + size;
    }

    fn rename(&mut self, body: &Body, op: Op) {
        let size = |value| Registers::of(body.ty(value)).map_or(0, |registers| registers.size);
        let mut start = self.pool.len();
        for &source in body.operands(op) {
            let Range { start, end } = self.spans[source.index()];
            self.pool.extend_from_within(start as usize..end as usize);
            self.pool.extend((end - start..size(source)).map(|_| Self::UNDEFINED));
        }
        for result in body.results(op) {
            let end = (start + size(result) as usize).min(self.pool.len());
            self.spans[result.index()] = start as u32..end as u32;
            start = end;
        }
    }
}

/// Whether an op needs no place in the schedule: it only names something.
#[inline]
pub fn is_free(body: &Body, op: Op) -> bool {
    use machine::{COMBINE, COPY, IMM, OFF, REG, SPLIT, UNDEF};
    matches!(body.opcode(op), COPY | COMBINE | SPLIT | IMM | OFF | REG | UNDEF)
}

/// Whether an op gives each lane the same wherever it stands, and does nothing else.
pub fn works_anywhere(body: &Body, op: Op) -> bool {
    let is_pure = |row: gcn::isa::Op| {
        let info = row.info();
        info.effects.is_empty()
            && Implicit::SCC.contains(info.writes)
            && !gcn::is_dpp(info, Modifiers(body.props(op)))
    };
    // Those of the function's inputs are followed as values. Any other register, such as exec, may change.
    let is_named = |value: Value| {
        Registers::of(body.ty(value)).is_some_and(|registers| registers.at.is_some())
            && body.defining_op(value).is_none_or(|own| body.opcode(own) != machine::LIVE_IN)
    };
    // A matrix instruction ignores exec, so its result must be taken apart before any lane waits.
    let is_matrix_result = |&value: &Value| body.defining_op(value).is_some_and(|own| is_matrix(body, own));
    !body.operands(op).iter().any(is_matrix_result)
        && gcn::row(body.opcode(op)).map_or(is_free(body, op) || body.opcode(op) == machine::ADDRESS, is_pure)
        && !body.operands(op).iter().copied().chain(body.results(op)).any(is_named)
}

/// The registers of a value, as if it shared none.
pub fn size_of(body: &Body, value: Value) -> Pressure {
    let mut size = [0; 3];
    if let Some(registers) = Registers::of(body.ty(value)) {
        size[Bank::of(registers) as usize] = registers.size as i32;
    }
    size
}
