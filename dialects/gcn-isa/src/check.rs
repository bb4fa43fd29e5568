//! The rules that an instruction must obey to be encoded, and to mean what its fields say.

use crate::layout::{Layout, Place, layout};
use crate::print::{DppControl, special_name};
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

    /// The same, and shows each operand that has passed to `visit`, with its place and its registers.
    #[inline(always)]
    pub(crate) fn check_each(
        &self,
        chip: &Chip,
        mut visit: impl FnMut(Operand, Option<Place>, Option<Register>),
    ) -> Result<(), Illegal> {
        let info = self.info();
        if !chip.has(self.op) {
            return Err(Illegal::Chip(chip.name));
        }
        if !info.has_encoding(self.encoding) {
            return Err(Illegal::Encoding);
        }
        let (layout, is_offset) = (self.layout(), self.address_is_offset());
        for (index, (&operand, position)) in self.operands().enumerate() {
            self.check_place(layout, index, operand, position)?;
            let register = Register::of(operand, position.dwords_if(is_offset));
            if let Some(register) = register {
                check_register(chip, index, register, index < info.destination_count.into())?;
            }
            visit(operand, layout.place(position.slot), register);
        }
        if !sources_fit(self.op, &self.sources[..info.sources().len()]) {
            return Err(Illegal::ConstantBus);
        }
        let is_agpr = |operand: &Operand| matches!(operand, Operand::Agpr(_));
        if matches!(info.unit(), Unit::Lds | Unit::VectorMemory)
            && (is_agpr(&self.destinations[0]) || self.sources.iter().any(is_agpr))
        {
            let data = || {
                self.operands().filter(|(_, position)| {
                    matches!(position.slot, Slot::Destination | Slot::Data0 | Slot::Data1)
                })
            };
            let in_agprs = data().filter(|(operand, _)| is_agpr(operand)).count();
            if in_agprs != 0 && in_agprs != data().count() {
                return Err(Illegal::MixedFiles);
            }
        }
        if info.format == Format::Matrix {
            self.check_accumulator()?;
        }
        self.check_modifiers(chip)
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
        let place = layout.place(position.slot);
        match place {
            None if matches!(position.slot, Slot::Tied(to) if self.destinations[usize::from(to)] != operand) =>
            {
                return Err(Illegal::Tied(index));
            }
            Some(Place::AlwaysVcc) if operand != Operand::VCC => return Err(Illegal::NotVcc(index)),
            _ => {}
        }
        let fits = match (operand, place) {
            (Operand::Vgpr(_) | Operand::Agpr(_) | Operand::Off, _) => true,
            (Operand::Literal(_), _) => matches!(self.encoding, Encoding::Fixed | Encoding::E32),
            // The manuals do not say what such a float is as a 16-bit integer.
            (Operand::Inline(240..), _) if position.ty == ValueType::B16 => false,
            (Operand::Inline(_), _) if operand.value(position.ty).is_none() => false,
            (_, Some(Place::Number(_))) => position.slot == Slot::Destination,
            (Operand::Sgpr(128..), Some(Place::Code(bits) | Place::CodeOrOff(bits))) => bits.1 > 7,
            (Operand::Sgpr(128..), Some(Place::Aligned(..) | Place::SmemOffset)) => false,
            // That number means `off`.
            (Operand::Sgpr(127), Some(Place::CodeOrOff(_))) => false,
            _ => true,
        };
        if fits && position.allowed.admits(operand) { Ok(()) } else { Err(Illegal::OperandKind(index)) }
    }

    fn check_modifiers(&self, chip: &Chip) -> Result<(), Illegal> {
        if self.modifiers == Modifiers::NONE {
            return Ok(());
        }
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

#[inline]
fn check_register(chip: &Chip, index: usize, register: Register, is_written: bool) -> Result<(), Illegal> {
    let limit = match register.file {
        RegisterFile::Vector => chip.vgprs,
        RegisterFile::Accumulation => chip.agprs,
        RegisterFile::Scalar => chip.sgprs,
    };
    if register.end() > limit {
        let is_special = register.file == RegisterFile::Scalar
            && special_name(register).is_some()
            && !(is_written && register.first >= 128);
        if is_special { Ok(()) } else { Err(Illegal::OperandRange(index)) }
    } else if register.first & (chip.tuple_alignment(register.file, register.dwords) - 1) != 0 {
        Err(Illegal::Alignment(index))
    } else {
        Ok(())
    }
}
