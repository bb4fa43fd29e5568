//! Address modes: what part of an address goes in the vector operand, the scalar operand and the offset.

use waveloom_core::{Build, Value};
use waveloom_dialects::arith;
use waveloom_dialects::dag::{self, Access};
use waveloom_dialects::machine::{self, Class};
use waveloom_gcn_isa::Op::{
    self as Row, SAddI32, SAddU32, SAddcU32, VAddCoU32, VAddU32, VAddcCoU32, VLshlAddU64,
};
use waveloom_gcn_isa::{Field, Format, Modifiers};

use super::Selection;
use super::operands::Instruction;
use super::placement::{Place, halves, immediate, is_scalar, place, shared, tuple};
use crate::scratch;

pub(super) struct Address {
    pub vector: Option<Value>,
    pub scalar: Option<Value>,
    pub modifiers: Modifiers,
}

/// How an instruction reaches an address of the old body, plus the offset of the access.
pub(super) fn address(selection: &mut Selection<'_>, old: Value, row: Row, access: Access) -> Address {
    let (info, source) = (row.info(), selection.source);
    let (mut base, mut offset, mut index) = (selection.part(old), i64::from(access.offset), None);
    if let (Place::Constant(bits), Format::Ds | Format::Scratch | Format::Mubuf) =
        (place(selection.body(), base), info.format)
    {
        (base, offset) = (immediate(selection, 0), offset + bits);
    }
    if info.format == Format::Global && !is_scalar(selection.body(), base) {
        (base, index) = scalar_base(selection, old).map_or((base, None), |(base, index)| (base, Some(index)));
    }

    // What the instruction cannot add is added before it, in round amounts that neighbours share.
    let element = i64::from(access.size / 2);
    let folded = match info.format {
        Format::Ds if info.fields.contains(Field::Offset0) => {
            if offset % element == 0 {
                offset.rem_euclid(128 * element)
            } else {
                0
            }
        }
        // The hardware looks at these bases before it adds the offset.
        Format::Flat => 0,
        Format::Scratch | Format::Mubuf
            if offset < 0 || !selection.state.known_bits.is_non_negative(source, old) =>
        {
            0
        }
        format
            if i32::try_from(offset).is_ok_and(|offset| format.offset_range().contains(&offset))
                && (offset >= 0 || format == Format::Global) =>
        {
            offset
        }
        _ => offset.rem_euclid(4096),
    };
    let base = add_constant(selection, base, offset - folded, source.ty(old).width() / 32);
    let modifiers = match info.fields.contains(Field::Offset0) {
        true => Modifiers::NONE
            .with(Field::Offset0, (folded / element) as i32)
            .with(Field::Offset1, (folded / element) as i32 + 1),
        false => Modifiers::NONE.with(Field::Offset, folded as i32),
    };
    let (vector, scalar) = match info.format {
        Format::Mubuf => {
            let vector = (place(selection.body(), base) != Place::Constant(0)).then_some(base);
            (vector, Some(machine::reg(selection, scratch::DESCRIPTOR)))
        }
        Format::Scratch if place(selection.body(), base) == Place::Constant(0) => (None, None),
        Format::Global if is_scalar(selection.body(), base) => {
            (index.or_else(|| Some(immediate(selection, 0))), Some(base))
        }
        Format::Scratch | Format::Smem if is_scalar(selection.body(), base) => (None, Some(base)),
        _ => (Some(base), None),
    };
    Address { vector, scalar, modifiers }
}

/// An address as a uniform base plus a 32-bit unsigned offset for each lane.
fn scalar_base(selection: &Selection<'_>, address: Value) -> Option<(Value, Value)> {
    let source = selection.source;
    let operands = |value, opcode| {
        source.defining_op(value).filter(|&op| source.opcode(op) == opcode).map(|op| source.operands(op))
    };
    let &[first, second] = operands(address, arith::ADDI)? else { return None };
    [(first, second), (second, first)].into_iter().find_map(|(base, offset)| {
        let (&[low, high], base) = (operands(offset, dag::PAIR)?, selection.part(base)) else { return None };
        (arith::as_scalar(source, high)?.bits == 0 && is_scalar(selection.body(), base))
            .then(|| (base, selection.part(low)))
    })
}

fn add_constant(selection: &mut Selection<'_>, base: Value, addend: i64, size: u32) -> Value {
    let class = match place(selection.body(), base) {
        _ if addend == 0 => return base,
        Place::Constant(bits) => return immediate(selection, bits.wrapping_add(addend)),
        Place::In(class) => class,
        Place::Undefined | Place::Off => return base,
    };
    shared(selection, (base, class.sized(size), addend), |selection| {
        let addend = immediate(selection, addend);
        match (class, size) {
            (Class::Vector, 1) => Instruction::new(VAddU32, &[addend, base]).value(selection),
            (Class::Vector, _) if selection.state.chip.has(VLshlAddU64) => {
                Instruction::new(VLshlAddU64, &[base, immediate(selection, 0), addend]).value(selection)
            }
            (_, 1) => Instruction::new(SAddI32, &[base, addend]).value(selection),
            _ => {
                let (base, addend) = (halves(selection, base), halves(selection, addend));
                let (first, second, glue) = match class {
                    Class::Vector => (VAddCoU32, VAddcCoU32, None),
                    _ => (SAddU32, SAddcU32, Some(dag::GLUE_TYPE)),
                };
                let sum = Instruction::new(first, &[base[0], addend[0]]).build(selection, glue);
                let [low, carry] = [0, 1].map(|index| selection.body().result(sum, index));
                let high = Instruction::new(second, &[base[1], addend[1], carry]).value(selection);
                tuple(selection, &[low, high], class.file(), 1)
            }
        }
    })
}
