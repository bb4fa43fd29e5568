//! Instructions to bytes.

use crate::layout::*;
use crate::{Chip, Field, Illegal, Inst, Modifiers, Operand};

/// Appends the bytes of `inst`, in the encoding that it names, if [`Inst::check`] accepts it.
pub fn encode(inst: &Inst, chip: &Chip, bytes: &mut Vec<u8>) -> Result<(), Illegal> {
    inst.check(chip)?;
    let end = bytes.len() + inst.size() as usize;
    bytes.extend_from_slice(&bits_of(inst).to_le_bytes());
    bytes.truncate(end);
    Ok(())
}

/// The encoding of a legal instruction, its literal included.
pub(crate) fn bits_of(inst: &Inst) -> u64 {
    let (info, layout) = (inst.info(), inst.layout());
    let mut word = layout.fixed_bits(info, inst.encoding);
    for (operand, position) in inst.operands() {
        let Some(place) = layout.place(position.slot) else { continue };
        word |= operand_bits(operand, place, inst.modifiers);
        match (operand, layout.accumulation_bit(place)) {
            (Operand::Literal(literal), _) => word |= u64::from(literal) << 32,
            (Operand::Agpr(_), Some(shift)) => word |= 1 << shift,
            _ => {}
        }
    }
    if inst.modifiers != Modifiers::NONE {
        let fields = info.fields_in(inst.encoding);
        for &(field, first_bit, bits) in layout.fields.iter().filter(|entry| fields.contains(entry.0)) {
            let value = bits.put((inst.modifiers.get(field) >> first_bit) as u64);
            word = if field == Field::LowForHigh { word & !value } else { word | value };
        }
    }
    word
}

fn operand_bits(operand: Operand, place: Place, modifiers: Modifiers) -> u64 {
    let code = match operand {
        Operand::Vgpr(number) | Operand::Agpr(number) => 256 + u64::from(number),
        Operand::Sgpr(code) | Operand::Inline(code) => code.into(),
        Operand::Literal(_) => LITERAL_CODE,
        Operand::Off => OFF_CODE,
    };
    match place {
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
