//! Choosing the shortest instruction that does the same.

use crate::{Chip, Encoding, Field, Inst, Modifiers, Op, Operand, ValueType};

impl Inst {
    /// The shortest equivalent that the operands allow. A VALU op with a literal is legal only once shrunk.
    #[must_use]
    pub fn shrink(mut self, chip: &Chip) -> Inst {
        self.shrink_in_place(chip);
        self
    }

    /// As [`Self::shrink`].
    #[inline]
    pub fn shrink_in_place(&mut self, chip: &Chip) {
        if let Some(literal) = self.literal()
            && let Some(shorter) = self.without_literal(literal)
        {
            *self = shorter;
        }
        if self.encoding != Encoding::E64 || self.modifiers != Modifiers::NONE {
            return;
        }
        let op = match self.op {
            Op::VFmaF32 => Op::VFmacF32,
            Op::VFmaF64 if chip.has(Op::VFmacF64) => Op::VFmacF64,
            op => op,
        };
        if !op.info().has_encoding(Encoding::E32) {
            return;
        }
        let long = std::mem::replace(&mut self.op, op);
        self.encoding = Encoding::E32;
        if !self.fits_encoding() {
            *self = self.swapped().filter(Inst::fits_encoding).unwrap_or(Inst {
                op: long,
                encoding: Encoding::E64,
                ..*self
            });
        }
    }

    #[inline(never)]
    fn fits_encoding(&self) -> bool {
        let layout = self.layout();
        self.operands().all(|(&operand, position)| self.check_place(layout, 0, operand, position).is_ok())
    }

    /// The same with the first two sources exchanged. It must have no modifiers.
    fn swapped(mut self) -> Option<Inst> {
        self.op = self.info().swapped?;
        self.sources.swap(0, 1);
        Some(self)
    }

    /// An instruction that gets the same constant from a 16-bit immediate or an inline constant.
    fn without_literal(self, literal: u32) -> Option<Inst> {
        let destination = self.destinations[0];
        let signed = i16::try_from(literal as i32).is_ok();
        let immediate = |op, destinations: &[Operand], sources: &[Operand]| {
            Inst::new(op, destinations, sources).with(Field::Imm16, literal as i32)
        };
        let from_inline = |op, bits: u32| match Operand::constant(bits.into(), ValueType::B32)? {
            inline @ Operand::Inline(_) => Some(Inst::new(op, &[destination], &[inline])),
            _ => None,
        };
        match self.op {
            Op::SMovB32 if signed => return Some(immediate(Op::SMovkI32, &[destination], &[])),
            Op::SMovB32 => return from_inline(Op::SBrevB32, literal.reverse_bits()),
            Op::VMovB32 => return from_inline(Op::VBfrevB32, literal.reverse_bits()),
            _ => {}
        }
        let inst = if matches!(self.sources[0], Operand::Literal(_)) { self.swapped()? } else { self };
        let register @ Operand::Sgpr(0..128) = inst.sources[0] else { return None };
        if signed && register == destination {
            match inst.op {
                Op::SAddI32 => return Some(immediate(Op::SAddkI32, &[register], &[register])),
                Op::SMulI32 => return Some(immediate(Op::SMulkI32, &[register], &[register])),
                _ => {}
            }
        }
        let unsigned = u16::try_from(literal).is_ok();
        let compare = match inst.op {
            Op::SCmpEqI32 | Op::SCmpEqU32 if signed => Op::SCmpkEqI32,
            Op::SCmpLgI32 | Op::SCmpLgU32 if signed => Op::SCmpkLgI32,
            Op::SCmpEqI32 | Op::SCmpEqU32 if unsigned => Op::SCmpkEqU32,
            Op::SCmpLgI32 | Op::SCmpLgU32 if unsigned => Op::SCmpkLgU32,
            Op::SCmpGtI32 if signed => Op::SCmpkGtI32,
            Op::SCmpGeI32 if signed => Op::SCmpkGeI32,
            Op::SCmpLtI32 if signed => Op::SCmpkLtI32,
            Op::SCmpLeI32 if signed => Op::SCmpkLeI32,
            Op::SCmpGtU32 if unsigned => Op::SCmpkGtU32,
            Op::SCmpGeU32 if unsigned => Op::SCmpkGeU32,
            Op::SCmpLtU32 if unsigned => Op::SCmpkLtU32,
            Op::SCmpLeU32 if unsigned => Op::SCmpkLeU32,
            _ => return None,
        };
        Some(immediate(compare, &[], &[register]))
    }
}
