//! Instructions to bytes.

use crate::layout::*;
use crate::{Chip, Field, Illegal, Inst, Modifiers, Operand, Register};

/// Appends the bytes of `inst`, in the encoding that it names, if [`Inst::check`] accepts it.
pub fn encode(inst: &Inst, chip: &Chip, bytes: &mut Vec<u8>) -> Result<(), Illegal> {
    encode_noting(inst, chip, bytes, |_| {})
}

/// The same, and shows `note` the registers that the instruction names.
#[inline]
pub fn encode_noting(
    inst: &Inst,
    chip: &Chip,
    bytes: &mut Vec<u8>,
    mut note: impl FnMut(Register),
) -> Result<(), Illegal> {
    let (layout, mut word) = (inst.layout(), 0);
    inst.check_each(chip, |operand, place, register| {
        word |= operand_bits(layout, operand, place, inst.modifiers);
        register.into_iter().for_each(&mut note);
    })?;
    let end = bytes.len() + inst.size() as usize;
    bytes.extend_from_slice(&(word | bits_without_operands(layout, inst)).to_le_bytes());
    bytes.truncate(end);
    Ok(())
}

/// The encoding of a legal instruction, its literal included.
pub(crate) fn bits_of(inst: &Inst) -> u64 {
    let layout = inst.layout();
    inst.operands().fold(bits_without_operands(layout, inst), |word, (&operand, position)| {
        word | operand_bits(layout, operand, layout.place(position.slot), inst.modifiers)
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
fn operand_bits(layout: &Layout, operand: Operand, place: Option<Place>, modifiers: Modifiers) -> u64 {
    let Some(place) = place else { return 0 };
    let (code, besides) = match operand {
        Operand::Vgpr(number) => (256 + u64::from(number), 0),
        Operand::Agpr(number) => {
            (256 + u64::from(number), layout.accumulation_bit(place).map_or(0, |shift| 1 << shift))
        }
        Operand::Sgpr(code) | Operand::Inline(code) => (code.into(), 0),
        Operand::Literal(literal) => (LITERAL_CODE, u64::from(literal) << 32),
        Operand::Off => (OFF_CODE, 0),
    };
    besides
        | match place {
            Place::Code(bits) | Place::CodeOrOff(bits) => bits.put(code),
            Place::Aligned(bits, alignment) => bits.put(code >> alignment.ilog2()),
            Place::Number(shift) => Bits(shift, 8).put(code),
            Place::Factor(shift, _) => Bits(shift, 9).put(code),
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
            Place::AlwaysVcc | Place::Trailing => 0,
        }
}
