//! The hazards of matrix instructions, which go on reading and writing registers for many cycles.
//!
//! The distance depends on the first instruction, so each op that the function uses has events of its own. They are
//! keyed by a tuple's first register, which tells a use of exactly the same registers from an overlap on every path.

use waveloom_gcn_isa::{Chip, Chips, Element, Inst, Op, Register, RegisterFile, Shape, Unit};

use super::scoreboard::{EXEC, Events, Kind, Scoreboard};
use crate::listing::Listing;

const VGPR_TO_MATRIX: u8 = 2;
const EXEC_TO_MATRIX: u8 = 4;
const DOUBLE_TO_FMA: u8 = 2;
/// With an `f64` matrix instruction between them, memory instructions no longer wait for VALU results by themselves.
const VGPR_ACROSS_DOUBLE_TO_MEMORY: u8 = 2;

/// One op, and the wait states after it.
struct Producer {
    op: Op,
    dwords: u8,
    /// Its writes of D, and its reads of C.
    writes: Kind,
    reads: Kind,
    /// Before memory reads D, and before any other use but as C.
    to_store: u8,
    to_use: u8,
    /// Before D is the C of the same op, and before it overlaps a C in any other way.
    to_chain: u8,
    to_overlap: u8,
    /// Before C is overwritten.
    to_overwrite: u8,
}

impl Producer {
    fn new(chip: &Chip, op: Op, shape: Shape, first_kind: Kind) -> Producer {
        let (passes, is_gfx942) = (chip.passes(shape), chip.id == Chips::GFX942);
        let chain = if is_gfx942 && passes == 2 { 2 } else { 0 };
        let [to_store, to_use, to_chain, to_overlap, to_overwrite] = match shape.inputs[0] {
            Element::F64 if shape.size == 4 => [9, 6, 4, 4, 0],
            Element::F64 => [18, 11, 0, 9, 0],
            Element::F32 if is_gfx942 => [passes + 2, passes + 2, chain, passes, 0],
            _ => [passes + 3, passes + 3, chain, passes + 1, passes - 1],
        };
        let (dwords, writes, reads) = (shape.result_dwords() as u8, first_kind, first_kind + 1);
        Producer { op, dwords, writes, reads, to_store, to_use, to_chain, to_overlap, to_overwrite }
    }

    /// The events of the tuples that overlap some registers.
    fn overlapping(&self, kind: Kind, register: Register) -> Events {
        let own = Events::about(kind, register);
        own.at(own.first - u16::from(register.first.min(self.dwords - 1))..own.end)
    }
}

pub(super) struct MatrixHazards {
    producers: Vec<Producer>,
    valu_writes: Kind,
    /// Any `f64` matrix instruction. The producers' kinds follow.
    double: Kind,
}

impl MatrixHazards {
    /// The most wait states that a rule asks for.
    pub const LONGEST: u8 = 19;

    /// `None` for a function with no matrix instruction. The events take the kinds from `first_kind` on.
    pub fn of(chip: &Chip, listing: &Listing, valu_writes: Kind, first_kind: Kind) -> Option<MatrixHazards> {
        let mut hazards = MatrixHazards { producers: Vec::new(), valu_writes, double: first_kind };
        for op in listing.entries.iter().map(|entry| entry.inst.op) {
            if let Some(shape) = op.info().shape.filter(|_| chip.has(op) && hazards.producer(op).is_none()) {
                hazards.producers.push(Producer::new(chip, op, shape, hazards.kind_count()));
            }
        }
        (!hazards.producers.is_empty()).then_some(hazards)
    }

    fn kind_count(&self) -> usize {
        self.double + 1 + self.producers.len() * 2
    }

    fn producer(&self, op: Op) -> Option<&Producer> {
        self.producers.iter().find(|producer| producer.op == op)
    }

    pub fn missing_wait_states(&self, events: &Scoreboard, inst: &Inst) -> u8 {
        let (info, mut missing) = (inst.info(), 0);
        let mut need = |states: u8, after: Events| missing = missing.max(events.shortfall(states, after));
        let (is_matrix, is_memory) = (info.shape.is_some(), info.unit() != Unit::Vector);
        let double = Events::flag(self.double, 0);
        if is_matrix {
            need(EXEC_TO_MATRIX, Events::about(self.valu_writes, EXEC));
        } else if matches!(inst.op, Op::VFmaF64 | Op::VFmacF64) {
            need(DOUBLE_TO_FMA, double);
        }
        let is_vector = |register: &Register| register.file != RegisterFile::Scalar;
        for (index, source) in inst.read_registers().enumerate().filter(|(_, source)| is_vector(source)) {
            if is_matrix {
                need(VGPR_TO_MATRIX, Events::about(self.valu_writes, source));
            } else if is_memory && events.age(double) == Some(0) {
                need(VGPR_ACROSS_DOUBLE_TO_MEMORY, Events::about(self.valu_writes, source));
            }
            for first in &self.producers {
                let (all, same) =
                    (first.overlapping(first.writes, source), Events::about(first.writes, source).first);
                match (is_matrix && index == 2, is_memory) {
                    (true, _) if first.op == inst.op => {
                        need(first.to_overlap, all.at(all.first..same));
                        need(first.to_chain, all.at(same..same + 1));
                        need(first.to_overlap, all.at(same + 1..all.end));
                    }
                    (true, _) => need(first.to_overlap, all),
                    (false, true) => need(first.to_store, all),
                    (false, false) => need(first.to_use, all),
                }
            }
        }
        for result in inst.written_registers().filter(|result| !is_matrix && is_vector(result)) {
            for first in &self.producers {
                need(first.to_use, first.overlapping(first.writes, result));
                need(first.to_overwrite, first.overlapping(first.reads, result));
            }
        }
        missing
    }

    pub fn record(&self, events: &mut Scoreboard, inst: &Inst) {
        let Some(producer) = self.producer(inst.op) else { return };
        for (kind, operand) in [(producer.writes, inst.destinations[0]), (producer.reads, inst.sources[2])] {
            if let Some(first) = Register::of(operand, 1) {
                events.record(Events::about(kind, first));
            }
        }
        if inst.info().shape.is_some_and(Shape::is_double) {
            events.record(Events::flag(self.double, 0));
        }
    }
}
