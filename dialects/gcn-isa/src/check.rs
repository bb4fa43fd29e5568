//! The rules that an instruction must obey to be encoded, and to mean what its fields say.

use std::hint::select_unpredictable;

use crate::layout::{Layout, Room, layout};
use crate::print::DppControl;
use crate::traits::Traits;
use crate::{
    Chip, Encoding, Field, Format, Inst, Modifiers, Op, Operand, OperandInfo, Register, RegisterFile, Slot,
    Unit, ValueType, sources_fit,
};

/// Why the hardware has no such instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Illegal {
    #[error("{0} does not have this instruction")]
    Chip(&'static str),
    #[error("the instruction has no such encoding")]
    Encoding,
    #[error("operand {0} is of a kind that cannot stand there")]
    OperandKind(usize),
    #[error("operand {0} names registers that do not exist")]
    OperandRange(usize),
    #[error("operand {0} is not aligned")]
    Alignment(usize),
    #[error("operand {0} must be the same register as the destination")]
    Tied(usize),
    #[error("operand {0} must be vcc")]
    NotVcc(usize),
    #[error("the sources need more than one literal or constant-bus slot")]
    ConstantBus,
    #[error("the data and the result must be in the same register file")]
    MixedFiles,
    #[error("the result must be exactly the accumulator, or apart from it")]
    PartialOverlap,
    #[error("the modifier `{}` is out of range", .0.name())]
    ModifierRange(Field),
    #[error("a modifier is set that does not apply")]
    Modifier,
}

impl Inst {
    /// The destinations and then the sources, each with its position.
    #[inline(always)]
    pub(crate) fn operands(&self) -> impl Iterator<Item = (&Operand, &'static OperandInfo)> {
        let info = self.info();
        let destinations = &self.destinations[..info.destination_count.into()];
        info.operands[..info.operand_count.into()].iter().enumerate().map(move |(index, position)| {
            (destinations.get(index).unwrap_or_else(|| &self.sources[index - destinations.len()]), position)
        })
    }

    #[inline]
    pub(crate) fn layout(&self) -> &'static Layout {
        layout(self.info().format, self.encoding)
    }

    /// Checks that `chip` has this instruction, with these operands, in this encoding. Errors count operands
    /// from zero, destinations first.
    pub fn check(&self, chip: &Chip) -> Result<(), Illegal> {
        self.check_each(chip, |_, _, _| {})
    }

    /// The same, and shows `visit` each operand that has passed, with its room and what [`check_registers`] gives.
    #[inline(always)]
    pub(crate) fn check_each(
        &self,
        chip: &Chip,
        mut visit: impl FnMut(Operand, &Room, u32),
    ) -> Result<(), Illegal> {
        let info = self.info();
        if !chip.has(self.op) {
            return Err(Illegal::Chip(chip.name));
        }
        if !info.has_encoding(self.encoding) {
            return Err(Illegal::Encoding);
        }
        let (layout, is_offset) = (self.layout(), self.address_is_offset());
        let shared = Traits::LITERAL | Traits::SGPR.only_if(info.unit() == Unit::Vector);
        let (mut sharers, mut all) = (0, Traits::empty());
        for (index, (&operand, position)) in self.operands().enumerate() {
            let (traits, is_written) = (Traits::of(operand), index < info.destination_count.into());
            self.check_place(layout, index, operand, position)?;
            let end = check_registers(chip, index, operand, position.dwords_if(is_offset), is_written)?;
            visit(operand, layout.room(position.slot), end);
            sharers += u32::from(traits.intersects(shared) & !is_written);
            all |= traits;
        }
        // A source that is alone on the constant bus, or the only literal, fits if its place takes it.
        if sharers > 1 && !sources_fit(self.op, &self.sources[..info.sources().len()]) {
            return Err(Illegal::ConstantBus);
        }
        if all.contains(Traits::AGPR) && matches!(info.unit(), Unit::Lds | Unit::VectorMemory) {
            let data = || {
                self.operands().filter(|(_, position)| {
                    matches!(position.slot, Slot::Destination | Slot::Data0 | Slot::Data1)
                })
            };
            let in_agprs = data().filter(|(operand, _)| matches!(operand, Operand::Agpr(_))).count();
            if in_agprs != 0 && in_agprs != data().count() {
                return Err(Illegal::MixedFiles);
            }
        }
        if info.format == Format::Matrix {
            self.check_accumulator()?;
        }
        if self.modifiers == Modifiers::NONE { Ok(()) } else { self.check_modifiers(chip) }
    }

    fn check_accumulator(&self) -> Result<(), Illegal> {
        match [self.destinations[0], self.sources[2]].map(|it| Register::of(it, self.source_dwords(2))) {
            [Some(result), Some(sums)] if result.file != sums.file => Err(Illegal::MixedFiles),
            [Some(result), Some(sums)]
                if self.info().early_clobber && result != sums && result.overlaps(sums) =>
            {
                Err(Illegal::PartialOverlap)
            }
            _ => Ok(()),
        }
    }

    /// Checks that the encoding has room for this kind of operand.
    #[inline(always)]
    pub(crate) fn check_place(
        &self,
        layout: &Layout,
        index: usize,
        operand: Operand,
        position: &OperandInfo,
    ) -> Result<(), Illegal> {
        if matches!(position.slot, Slot::Tied(to) if self.destinations[usize::from(to)] != operand) {
            return Err(Illegal::Tied(index));
        }
        let refused = layout.room(position.slot).refuses
            | Traits::outside(position.allowed)
            | Traits::LITERAL.only_if(!matches!(self.encoding, Encoding::Fixed | Encoding::E32))
            // The manuals do not say what such a float is as a 16-bit integer.
            | Traits::INLINE_FLOAT.only_if(position.ty == ValueType::B16);
        match Traits::of(operand) & refused {
            faults if faults.is_empty() => Ok(()),
            faults if faults.contains(Traits::NOT_VCC) => Err(Illegal::NotVcc(index)),
            _ => Err(Illegal::OperandKind(index)),
        }
    }

    fn check_modifiers(&self, chip: &Chip) -> Result<(), Illegal> {
        let info = self.info();
        let has_scopes = chip.cache_bit_names[2].is_some();
        let mut rest = self.modifiers.0;
        for field in info.fields_in(self.encoding).iter().filter(|&field| self.modifiers.has(field)) {
            rest &= !field.mask();
            let value = self.modifiers.get(field);
            let within = |bits: i32| value & !bits == 0;
            let every_source = (1 << info.sources().len().min(3)) - 1;
            let is_valid = match field {
                Field::Neg | Field::Abs | Field::NegHi => within(info.negatable_sources()),
                // LLVM's assembler cannot read `sext` of a constant exponent.
                Field::Sext if self.op == Op::VLdexpF16 && matches!(self.sources[1], Operand::Inline(_)) => {
                    value == 0
                }
                Field::Sext => within(info.extendable_sources()),
                Field::OpSel if info.format == Format::Vop3 => within(every_source | 8),
                Field::OpSel | Field::LowForHigh if info.fields.contains(Field::LowForHigh) => {
                    within(if chip.dots_select_halves { 3 } else { 0 })
                }
                Field::OpSel | Field::OpSelHi => within(every_source),
                Field::Offset => info.format.offset_range().contains(&value),
                Field::Imm16 => info.format != Format::Sopc || value < 16,
                Field::Sc1 => value == 0 || has_scopes,
                Field::Sc0 if self.op == Op::BufferWbl2 => value == 0 || has_scopes,
                Field::DstSel | Field::Src0Sel | Field::Src1Sel => value < 7,
                Field::DstUnused => value < 3,
                Field::DppCtrl => DppControl::new(value).is_some(),
                _ => true,
            };
            if !is_valid {
                return Err(Illegal::ModifierRange(field));
            }
        }
        if rest == 0 { Ok(()) } else { Err(Illegal::Modifier) }
    }
}

/// Gives one more than the last register's number, or 0 for a special register. For a constant it means nothing.
#[inline(always)]
fn check_registers(
    chip: &Chip,
    index: usize,
    operand: Operand,
    dwords: u8,
    is_written: bool,
) -> Result<u32, Illegal> {
    let (traits, kind, first) = (Traits::of(operand), operand.kind(), operand.number());
    let (limit, end) =
        ([chip.vgprs, chip.agprs, chip.sgprs, u32::MAX][kind.min(3)], u32::from(first) + u32::from(dwords));
    let file = if traits.contains(Traits::SGPR) { RegisterFile::Scalar } else { RegisterFile::Vector };
    let is_aligned =
        (first & (chip.tuple_alignment(file, dwords) - 1) == 0) | traits.contains(Traits::INLINE);
    let is_special =
        traits.intersects(Traits::special(dwords)) & !(is_written & traits.contains(Traits::READ_ONLY));
    let is_ordinary = end <= limit;
    if select_unpredictable(is_ordinary, is_aligned, is_special) {
        Ok(select_unpredictable(is_ordinary, end, 0))
    } else {
        Err(if is_ordinary { Illegal::Alignment(index) } else { Illegal::OperandRange(index) })
    }
}
