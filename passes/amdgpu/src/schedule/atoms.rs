//! What each value holds, register by register. Each block sees such an atom as a cell of its own.
//!
//! Copies, splits and combines only rename, as they do for the allocator. So the parts of a tuple live and die apart,
//! and a tuple and its parts never count twice.

use std::ops::Range;

use waveloom_core::entity::EntityRef;
use waveloom_core::{Body, Op, Value};
use waveloom_dialects::machine::Registers;

use super::graph::{Bank, Cell, CellId, NodeId, OUTSIDE};
use super::liveness::Liveness;

/// Stands for a register with nothing in it. It lies before the cells of every block.
const UNDEFINED: CellId = 0;

/// It is filled block by block, in layout order.
pub struct Atoms {
    pub cells: Vec<Cell>,
    pub liveness: Liveness,
    /// By value, into `pool`.
    spans: Vec<[u32; 2]>,
    /// For each register of a value, its cell in the last block that has mentioned the value.
    pool: Vec<CellId>,
    /// The first cell of the present block.
    first_own: CellId,
}

impl Atoms {
    pub fn new(body: &Body) -> Atoms {
        let count = body.value_count();
        let (mut cells, pool) = (Vec::with_capacity(count * 3 / 2), Vec::with_capacity(count * 3 / 2));
        cells.push(Cell::new(Bank::Order, OUTSIDE, 0));
        Atoms { cells, liveness: Liveness::new(body), spans: vec![[0; 2]; count], pool, first_own: 0 }
    }

    #[inline(always)]
    pub fn next_cell(&self) -> CellId {
        self.cells.len() as CellId
    }

    pub fn enter_block(&mut self) {
        self.first_own = self.next_cell();
        self.liveness.enter_block(self.first_own);
    }

    #[inline(always)]
    pub fn define(&mut self, value: Value, registers: Registers, node: NodeId, delay: u8) {
        let (start, first) = (self.pool.len() as u32, self.next_cell());
        self.spans[value.index()] = [start, start + registers.size];
        for cell in first..first + registers.size {
            self.pool.push(cell);
            self.cells.push(Cell::new(Bank::of(registers), node, delay));
        }
    }

    /// Visits the present block's cells for a value that it uses.
    #[inline(always)]
    pub fn read(&mut self, value: Value, mut visit: impl FnMut(CellId, &mut Cell)) {
        let span = self.span(value);
        for held in &mut self.pool[span] {
            if *held < self.first_own {
                if *held == UNDEFINED {
                    continue;
                }
                *held = self.liveness.stand_in(&mut self.cells, *held);
            }
            visit(*held, &mut self.cells[*held as usize]);
        }
    }

    #[inline(never)]
    pub fn rename(&mut self, body: &Body, op: Op) {
        let size = |value| Registers::of(body.ty(value)).map_or(0, |registers| registers.size as usize);
        let mut start = self.pool.len();
        for &source in body.operands(op) {
            self.read(source, |_, _| {});
            match self.span(source) {
                span if span.is_empty() => self.pool.resize(self.pool.len() + size(source), UNDEFINED),
                span => span.for_each(|at| self.pool.push(self.pool[at])),
            }
        }
        for result in body.results(op) {
            let end = start + size(result);
            self.spans[result.index()] = [start as u32, end as u32];
            start = end;
        }
        // A constant has brought no registers.
        if self.pool.len() < start {
            self.pool.resize(start, UNDEFINED);
        }
    }

    #[inline(always)]
    fn span(&self, value: Value) -> Range<usize> {
        let [start, end] = self.spans[value.index()];
        start as usize..end as usize
    }
}
