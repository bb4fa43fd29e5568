//! Instructions to bytes.

use crate::layout::*;
use crate::traits::Traits;
use crate::{Chip, Field, Illegal, Inst, Modifiers, Operand, RegisterFile};

/// One more than the highest register that some instructions name in each file, special registers apart.
#[derive(Clone, Copy, Debug, Default)]
pub struct RegisterCounts([u32; Operand::KINDS]);

impl RegisterCounts {
    pub fn of(&self, file: RegisterFile) -> u32 {
        let operand = match file {
            RegisterFile::Scalar => Operand::Sgpr(0),
            RegisterFile::Vector => Operand::Vgpr(0),
            RegisterFile::Accumulation => Operand::Agpr(0),
        };
        self.0[operand.kind()]
    }
}

/// Appends the bytes of `inst`, in the encoding that it names, if [`Inst::check`] accepts it.
pub fn encode(inst: &Inst, chip: &Chip, bytes: &mut Vec<u8>) -> Result<(), Illegal> {
    encode_counting(inst, chip, bytes, &mut RegisterCounts::default())
}

/// The same, and raises `counts` to cover the registers that the instruction names.
#[inline]
pub fn encode_counting(
    inst: &Inst,
    chip: &Chip,
    bytes: &mut Vec<u8>,
    counts: &mut RegisterCounts,
) -> Result<(), Illegal> {
    let (layout, mut word, mut all) = (inst.layout(), 0, Traits::empty());
    inst.check_each(chip, |operand, room, end| {
        word |= operand_bits(layout, operand, room, inst.modifiers);
        all |= Traits::of(operand);
        counts.0[operand.kind()] = counts.0[operand.kind()].max(end);
    })?;
    let end = bytes.len() + inst.size_if(all.contains(Traits::LITERAL)) as usize;
    bytes.extend_from_slice(&(word | bits_without_operands(layout, inst)).to_le_bytes());
    bytes.truncate(end);
    Ok(())
}

/// The encoding of a legal instruction, its literal included.
pub(crate) fn bits_of(inst: &Inst) -> u64 {
    let layout = inst.layout();
    inst.operands().fold(bits_without_operands(layout, inst), |word, (&operand, position)| {
        word | operand_bits(layout, operand, layout.room(position.slot), inst.modifiers)
    })
}

#[inline]
fn bits_without_operands(layout: &Layout, inst: &Inst) -> u64 {
    let info = inst.info();
    let mut word = layout.fixed_bits(info, inst.encoding);
    if inst.modifiers != Modifiers::NONE {
        let fields = info.fields_in(inst.encoding);
        for &(field, first_bit, bits) in layout.fields.iter().filter(|entry| fields.contains(entry.0)) {
            let value = bits.put((inst.modifiers.get(field) >> first_bit) as u64);
            word = if field == Field::LowForHigh { word & !value } else { word | value };
        }
    }
    word
}

#[inline(always)]
fn operand_bits(layout: &Layout, operand: Operand, room: &Room, modifiers: Modifiers) -> u64 {
    const FIRST_CODES: &[u64; Operand::KINDS] = &[256, 256, 0, 0, LITERAL_CODE, OFF_CODE];
    let code = FIRST_CODES[operand.kind()] + u64::from(operand.number());
    let literal = if let Operand::Literal(bits) = operand { bits } else { 0 };
    let mut word = room.code.put(code) | u64::from(literal) << 32;
    if Traits::of(operand).intersects(room.irregular) {
        word |= room.place.map_or(0, |place| irregular_bits(layout, operand, code, place, modifiers));
    }
    word
}

#[inline(never)]
fn irregular_bits(layout: &Layout, operand: Operand, code: u64, place: Place, modifiers: Modifiers) -> u64 {
    let accumulation = layout.accumulation_bit(place).filter(|_| matches!(operand, Operand::Agpr(_)));
    accumulation.map_or(0, |shift| 1 << shift)
        | match place {
            Place::Aligned(bits, alignment) => bits.put(code >> alignment.ilog2()),
            Place::Optional(..) if operand == Operand::Off => 0,
            Place::Optional(shift, present) => Bits(shift, 8).put(code) | 1 << present,
            Place::Sdwa(shift, is_scalar) => Bits(shift, 8).put(code) | u64::from(code < 256) << is_scalar,
            Place::SdwaMask if operand == Operand::VCC => 0,
            Place::SdwaMask => (code | 128) << 40,
            Place::SmemOffset if operand == Operand::Off => SMEM_HAS_IMMEDIATE,
            Place::SmemOffset if modifiers.has(Field::Offset) => {
                SMEM_HAS_IMMEDIATE | SMEM_HAS_BOTH | SMEM_SECOND_OFFSET.put(code)
            }
            Place::SmemOffset => code << 32,
            _ => 0,
        }
}
