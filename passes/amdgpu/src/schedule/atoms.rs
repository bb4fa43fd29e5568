//! What each value holds, register by register, and where it is live. An atom is named by the cell that defines it.
//!
//! Copies, splits and combines only rename, as they do for the allocator. So the parts of a tuple live and die apart,
//! and a tuple and its parts never count twice.

use std::ops::Range;

use waveloom_core::analysis::Lists;
use waveloom_core::entity::EntityRef;
use waveloom_core::{Body, Op, Value};
use waveloom_dialects::machine::Registers;
use waveloom_regalloc::ExposedUses;

use super::graph::CellId;

/// It is filled block by block, in layout order.
pub struct Atoms {
    /// By value, into `pool`.
    spans: Vec<[u32; 2]>,
    pool: Vec<CellId>,
    exposed: ExposedUses,
    /// The position of the present block, and where its values start in `pool`.
    block: u32,
    first_own: u32,
}

impl Atoms {
    /// Stands for a register with nothing in it.
    const UNDEFINED: CellId = CellId::MAX;

    pub fn new(body: &Body) -> Atoms {
        let count = body.value_count();
        let (spans, pool) = (vec![[0; 2]; count], Vec::with_capacity(count));
        Atoms { spans, pool, exposed: ExposedUses::new(count), block: 0, first_own: 0 }
    }

    pub fn enter_block(&mut self, position: u32) {
        (self.block, self.first_own) = (position, self.pool.len() as u32);
    }

    #[inline(always)]
    pub fn of(&self, value: Value) -> impl Iterator<Item = CellId> + '_ {
        self.within(self.span(value))
    }

    /// The same for a use in the present block.
    #[inline(always)]
    pub fn read(&mut self, value: Value) -> impl Iterator<Item = CellId> + '_ {
        let span = self.note_use(value);
        self.within(span)
    }

    #[inline(always)]
    pub fn define(&mut self, value: Value, cells: Range<CellId>) {
        let start = self.pool.len();
        for cell in cells {
            self.pool.push(cell);
        }
        self.set(value, start..self.pool.len());
    }

    pub fn rename(&mut self, body: &Body, op: Op) {
        let size = |value| Registers::of(body.ty(value)).map_or(0, |registers| registers.size as usize);
        let mut start = self.pool.len();
        for &source in body.operands(op) {
            match self.note_use(source) {
                span if span.is_empty() => self.pool.resize(self.pool.len() + size(source), Self::UNDEFINED),
                span => span.for_each(|at| self.pool.push(self.pool[at])),
            }
        }
        for result in body.results(op) {
            let end = start + size(result);
            // A constant has brought no registers.
            if self.pool.len() < end {
                self.pool.resize(end, Self::UNDEFINED);
            }
            self.set(result, start..end);
            start = end;
        }
    }

    /// The values that are live into each block, once all the blocks have been read.
    pub fn live_in(&mut self, predecessors: &Lists<u32>) -> Lists<Value> {
        self.exposed.live_in(predecessors, Value::from_u32)
    }

    #[inline(always)]
    fn span(&self, value: Value) -> Range<usize> {
        let [start, end] = self.spans[value.index()];
        start as usize..end as usize
    }

    #[inline(always)]
    fn within(&self, span: Range<usize>) -> impl Iterator<Item = CellId> + '_ {
        self.pool[span].iter().copied().filter(|&atom| atom != Self::UNDEFINED)
    }

    #[inline(always)]
    fn set(&mut self, value: Value, span: Range<usize>) {
        self.spans[value.index()] = [span.start as u32, span.end as u32];
        self.exposed.mention(value.as_u32(), self.block);
    }

    #[inline(always)]
    fn note_use(&mut self, value: Value) -> Range<usize> {
        let span = self.span(value);
        if span.start < self.first_own as usize && !span.is_empty() {
            self.exposed.mention(value.as_u32(), self.block);
        }
        span
    }
}
