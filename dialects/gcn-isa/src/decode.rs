//! Bytes to instructions.

use crate::encode::bits_of;
use crate::layout::*;
use crate::{
    Allowed, Chip, Encoding, Field, Format, Illegal, Inst, Modifiers, Op, Operand, OperandInfo, Slot,
};

/// Why some bytes are not an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the code ends inside an instruction")]
    Truncated,
    #[error("unknown instruction {0:#010x}")]
    Unknown(u32),
    #[error("`{}` has bits set that are reserved or not supported", .0.name())]
    Reserved(Op),
    #[error("illegal `{}`: {}", .0.name(), .1)]
    Illegal(Op, Illegal),
}

/// gfx942's `sc0 sc1` in a buffer instruction. llc sets them in gfx90a's `buffer_wbl2` too, where they mean nothing.
const SYSTEM_SCOPE: u64 = 0b11 << 14;

/// Decodes the instruction at the start of `bytes`; [`Inst::size`] is its length. It accepts only what
/// [`encode`](crate::encode()) can write, and the one stray encoding that llc writes.
pub fn decode(bytes: &[u8], chip: &Chip) -> Result<Inst, DecodeError> {
    let dword = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let first = dword(0).ok_or(DecodeError::Truncated)?;
    let mut word = u64::from(first) | u64::from(dword(4).unwrap_or(0)) << 32;
    let (op, encoding) = identify(word, chip).ok_or(DecodeError::Unknown(first))?;
    if op == Op::BufferWbl2 && !chip.has(Op::BufferInv) {
        word &= !SYSTEM_SCOPE;
    }
    let (inst, word) = read_fields(op, encoding, word);
    if bytes.len() < inst.size() as usize {
        return Err(DecodeError::Truncated);
    }
    inst.check(chip).map_err(|illegal| DecodeError::Illegal(op, illegal))?;
    let own_bits = u64::MAX >> (64 - 8 * inst.size());
    if bits_of(&inst) == word & own_bits { Ok(inst) } else { Err(DecodeError::Reserved(op)) }
}

fn identify(word: u64, chip: &Chip) -> Option<(Op, Encoding)> {
    let short = match Bits(0, 9).get(word) {
        SDWA_CODE => Encoding::Sdwa,
        DPP_CODE => Encoding::Dpp,
        _ => Encoding::E32,
    };
    let (format, encoding) = match Bits(23, 9).get(word) {
        0x000..0x0f8 => (Format::Vop2, short),
        0x0f8..0x0fc => (Format::Vopc, short),
        0x0fc..0x100 => (Format::Vop1, short),
        0x100..0x160 => (Format::Sop2, Encoding::Fixed),
        0x160..0x17d => (Format::Sopk, Encoding::Fixed),
        0x17d => (Format::Sop1, Encoding::Fixed),
        0x17e => (Format::Sopc, Encoding::Fixed),
        0x17f => (Format::Sopp, Encoding::Fixed),
        0x180..0x188 => (Format::Smem, Encoding::Fixed),
        0x1a0..0x1a7 => match Bits(16, 10).get(word) {
            0..0x100 => (Format::Vopc, Encoding::E64),
            0x100..0x140 => (Format::Vop2, Encoding::E64),
            0x140..0x1c0 => (Format::Vop1, Encoding::E64),
            _ => (Format::Vop3, Encoding::E64),
        },
        0x1a7 => match Bits(16, 7).get(word) {
            0..62 | 88 | 89 => (Format::Vop3p, Encoding::E64),
            _ => (Format::Matrix, Encoding::E64),
        },
        0x1b0..0x1b8 => (Format::Ds, Encoding::Fixed),
        0x1b8..0x1c0 => {
            let segments = [Format::Flat, Format::Scratch, Format::Global];
            (*segments.get(Bits(14, 2).get(word) as usize)?, Encoding::Fixed)
        }
        0x1c0..0x1c8 => (Format::Mubuf, Encoding::Fixed),
        _ => return None,
    };
    // Compares have no DPP layout to read an opcode with.
    let opcode_layout = layout(format, if encoding == Encoding::Dpp { Encoding::E32 } else { encoding });
    let base = if encoding == Encoding::E64 { e64_opcode_base(format) } else { 0 };
    let mut candidates = Op::with_opcode(format, opcode_layout.opcode.get(word) as u16 - base).rev();
    // An atomic that returns a value comes second in the table.
    let op = candidates
        .find(|&op| chip.has(op) && (word & RETURNS_OLD_VALUE != 0 || !op.info().is_returning_atomic()))?;
    op.info().has_encoding(encoding).then_some((op, encoding))
}

/// The instruction, and its bits in the form that the encoder would give them.
fn read_fields(op: Op, encoding: Encoding, mut word: u64) -> (Inst, u64) {
    let info = op.info();
    let layout = layout(info.format, encoding);
    let mut inst = Inst { encoding, modifiers: Modifiers::NONE, ..Inst::new(op, &[], &[]) };
    let fields = info.fields_in(encoding);
    for &(field, first_bit, bits) in layout.fields.iter().filter(|entry| fields.contains(entry.0)) {
        let mut value = bits.get(if field == Field::LowForHigh { !word } else { word }) as i32;
        if field == Field::Offset && *info.format.offset_range().start() < 0 {
            value = value << (32 - bits.1) >> (32 - bits.1);
        }
        inst = inst.with(field, inst.modifiers.get(field) | value << first_bit);
    }
    let read = |position: &OperandInfo| {
        let place = layout.room(position.slot).place?;
        let in_agprs = layout.accumulation_bit(place).is_some_and(|shift| word >> shift & 1 != 0);
        Some(read_operand(word, place, position, in_agprs))
    };
    for (destination, position) in inst.destinations.iter_mut().zip(info.destinations()) {
        *destination = read(position).unwrap_or(Operand::Off);
    }
    for (source, position) in inst.sources.iter_mut().zip(info.sources()) {
        *source = match position.slot {
            Slot::Tied(destination) => inst.destinations[usize::from(destination)],
            _ => read(position).unwrap_or(Operand::Off),
        };
    }
    match info.format {
        Format::Smem if word & SMEM_HAS_IMMEDIATE == 0 => inst = inst.with(Field::Offset, 0),
        // A register plus an immediate of zero is the register alone.
        Format::Smem if word & SMEM_HAS_BOTH != 0 && !inst.modifiers.has(Field::Offset) => {
            let register = SMEM_SECOND_OFFSET.get(word);
            word =
                word ^ SMEM_HAS_IMMEDIATE ^ SMEM_HAS_BOTH ^ SMEM_SECOND_OFFSET.put(register) | register << 32;
        }
        // The `op_sel_hi` of a source that is not there means nothing, and LLVM writes it both ways.
        Format::Vop3p if info.sources().len() == 2 => {
            inst = inst.with(Field::OpSelHi, inst.modifiers.get(Field::OpSelHi) & 3);
            word |= 1 << 14;
        }
        _ => {}
    }
    (inst, word)
}

fn read_operand(word: u64, place: Place, position: &OperandInfo, in_agprs: bool) -> Operand {
    let code = match place {
        Place::CodeOrOff(bits) if bits.get(word) == OFF_CODE => return Operand::Off,
        Place::Code(bits) | Place::CodeOrOff(bits) => bits.get(word),
        Place::Factor(shift, _) => Bits(shift, 9).get(word),
        Place::Aligned(bits, alignment) => bits.get(word) * u64::from(alignment),
        Place::Number(shift) if position.allowed == Allowed::SGPR => Bits(shift, 8).get(word),
        Place::Optional(_, present) if word >> present & 1 == 0 => return Operand::Off,
        Place::Sdwa(shift, is_scalar) if word >> is_scalar & 1 != 0 => Bits(shift, 8).get(word),
        Place::Number(shift) | Place::Optional(shift, _) | Place::Sdwa(shift, _) => {
            256 + Bits(shift, 8).get(word)
        }
        Place::SdwaMask if word >> 47 & 1 != 0 => Bits(40, 7).get(word),
        Place::SdwaMask | Place::AlwaysVcc => return Operand::VCC,
        Place::SmemOffset if word & SMEM_HAS_IMMEDIATE == 0 => Bits(32, 7).get(word),
        Place::SmemOffset if word & SMEM_HAS_BOTH != 0 => SMEM_SECOND_OFFSET.get(word),
        Place::SmemOffset => return Operand::Off,
        Place::Trailing => LITERAL_CODE,
    };
    let is_agpr = position.allowed == Allowed::AGPR || in_agprs && position.allowed.contains(Allowed::AGPR);
    match code {
        128..=208 | 240..=248 => Operand::Inline(code as u8),
        LITERAL_CODE => Operand::Literal((word >> 32) as u32),
        256.. if is_agpr => Operand::Agpr(code as u8),
        256.. => Operand::Vgpr(code as u8),
        _ => Operand::Sgpr(code as u8),
    }
}
