//! The wait states after a matrix instruction, which goes on reading and writing registers long after it issues.

use std::collections::VecDeque;

use waveloom_gcn_isa::{Chip, Chips, Element, Inst, Op, Register, Shape, Unit};

use crate::error::{FaultKind, Faulting};

/// The most that any rule asks for.
const LONGEST: u64 = 19;

/// The hardware that runs a matrix instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pipe {
    Narrow,
    /// Only gfx942 sets `f32` inputs apart.
    Single,
    Double,
}

impl Pipe {
    fn of(shape: Shape, chip: &Chip) -> Pipe {
        match shape.inputs[0] {
            Element::F64 => Pipe::Double,
            Element::F32 if chip.id == Chips::GFX942 => Pipe::Single,
            _ => Pipe::Narrow,
        }
    }
}

struct Issued {
    op: Op,
    pipe: Pipe,
    passes: u8,
    result: Register,
    addend: Option<Register>,
    /// The time just after it, in wait states.
    time: u64,
    address: u64,
}

impl Issued {
    /// Before anything but the addend of another matrix instruction uses the result.
    fn until_written(&self, is_stored: bool) -> u8 {
        match (self.pipe, self.passes, is_stored) {
            (Pipe::Narrow, passes, _) => passes + 3,
            (Pipe::Single, passes, _) => passes + 2,
            (Pipe::Double, 4, false) => 6,
            (Pipe::Double, 4, true) => 9,
            (Pipe::Double, _, false) => 11,
            (Pipe::Double, _, true) => 18,
        }
    }

    /// Before a matrix instruction in the pipe `next` adds to registers that overlap the result.
    fn until_addable(&self, chip: &Chip, op: Op, next: Pipe, addend: Register) -> u8 {
        let is_gfx942 = chip.id == Chips::GFX942;
        if addend == self.result {
            return match (self.pipe, self.passes) {
                (Pipe::Double, 4) if op == self.op => 4,
                (_, 2) if is_gfx942 => 2,
                _ => 0,
            };
        }
        match (self.pipe, next) {
            (Pipe::Single | Pipe::Double, Pipe::Narrow) => 0,
            (Pipe::Double, _) if self.passes == 4 => 4,
            (Pipe::Double, _) => 9,
            (Pipe::Single, _) => self.passes,
            (Pipe::Narrow, _) if is_gfx942 || next == Pipe::Double => self.passes + 1,
            (Pipe::Narrow, _) => self.passes,
        }
    }

    /// Gives each rule between this and a later instruction: its wait states, and what they come after.
    fn rules(&self, chip: &Chip, inst: &Inst, mut need: impl FnMut(u8, &'static str)) {
        const WRITE: &str = "a matrix instruction's write of a register";
        let info = inst.info();
        for index in 0..info.sources().len() {
            let source = Register::of(inst.sources[index], inst.source_dwords(index));
            match (source.filter(|source| source.overlaps(self.result)), info.shape) {
                (Some(addend), Some(shape)) if index == 2 => {
                    need(self.until_addable(chip, inst.op, Pipe::of(shape, chip), addend), WRITE)
                }
                (Some(_), _) => need(self.until_written(info.unit() != Unit::Vector), WRITE),
                (None, _) => {}
            }
        }
        for written in inst.written_registers().filter(|_| info.shape.is_none()) {
            if written.overlaps(self.result) {
                need(self.until_written(false), WRITE);
            }
            if self.pipe == Pipe::Narrow && self.addend.is_some_and(|addend| addend.overlaps(written)) {
                need(self.passes - 1, "a matrix instruction's read of its addend");
            }
        }
        if self.pipe == Pipe::Double && matches!(inst.op, Op::VFmaF64 | Op::VFmacF64) {
            need(2, "an f64 matrix instruction");
        }
    }
}

/// The matrix instructions that some rule may still concern, the oldest first.
#[derive(Default)]
pub struct InFlight(VecDeque<Issued>);

impl InFlight {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the instruction just before `now` was an `f64` one.
    pub fn ends_with_double(&self, now: u64) -> bool {
        self.0.back().is_some_and(|last| last.pipe == Pipe::Double && last.time == now)
    }

    /// Checks an instruction that issues at the time `now`, and records it.
    pub fn step(&mut self, chip: &Chip, inst: &Inst, now: u64, address: u64) -> Faulting {
        self.0.retain(|issued| now - issued.time < LONGEST);
        for issued in self.0.iter().rev() {
            let (found, mut worst) = (now - issued.time, (0, ""));
            issued.rules(chip, inst, |needed, event| worst = worst.max((needed, event)));
            let (needed, event) = worst;
            if found < needed.into() {
                let message =
                    format!("too few wait states after {event}: this needs {needed}, and has {found}");
                return Err(FaultKind::Hazard.because(message).after(issued.address));
            }
        }
        if let (Some(shape), Some(result)) = (inst.info().shape, inst.written_registers().next()) {
            self.0.push_back(Issued {
                op: inst.op,
                pipe: Pipe::of(shape, chip),
                passes: chip.passes(shape),
                result,
                addend: Register::of(inst.sources[2], result.dwords),
                time: now + 1,
                address,
            });
        }
        Ok(())
    }
}
