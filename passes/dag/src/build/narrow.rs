//! Promotion: arithmetic on integers that are narrower than the legal type that holds them.

use waveloom_core::rewrite::Parts;
use waveloom_core::{Build, Node, Opcode, Type, Value};
use waveloom_dialects::arith::{self, CmpiProps, IntPredicate};
use waveloom_dialects::{alu, dag, math};

use super::types::{Lane, Layout};

/// What an op needs in the upper bits of an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Upper {
    Anything,
    Zeros,
    Sign,
    /// The operand moves to the top of its holder, with zeros below.
    Shifted,
}

/// For each operand, with the last entry serving the rest.
fn requirements(opcode: Opcode, props: u64) -> &'static [Upper] {
    use IntPredicate::{Sge, Sgt, Sle, Slt};
    use Upper::{Anything, Shifted, Sign, Zeros};
    match opcode {
        arith::ADDI | arith::SUBI | arith::MULI | arith::ANDI | arith::ORI | arith::XORI => &[Anything],
        arith::SELECT | alu::FREEZE | math::CTTZ | alu::BSWAP | alu::BITREVERSE => &[Anything],
        arith::SHLI => &[Anything, Zeros],
        arith::SHRSI => &[Sign, Zeros],
        arith::CMPI if matches!(CmpiProps::from_bits(props).predicate, Slt | Sle | Sgt | Sge) => &[Sign],
        arith::DIVSI
        | arith::REMSI
        | arith::MINSI
        | arith::MAXSI
        | arith::SITOFP
        | math::ABSI
        | alu::LDEXP => &[Sign],
        alu::ADDSATU | alu::ADDSATS | alu::SUBSATU | alu::SUBSATS => &[Shifted],
        alu::MULHIU => &[Shifted, Zeros],
        alu::MULHIS => &[Shifted, Sign],
        _ => &[Zeros],
    }
}

/// Whether an op treats each bit on its own, so that it serves booleans and halves as they are.
pub(super) fn is_logic(opcode: Opcode) -> bool {
    matches!(opcode, arith::ANDI | arith::ORI | arith::XORI | arith::SELECT | alu::FREEZE)
}

/// One lane of an op, in the holder of its result.
pub(super) fn lane(
    b: &mut impl Build,
    opcode: Opcode,
    props: u64,
    operands: &[Lane],
    layout: Layout,
) -> Value {
    let ty = layout.number;
    let is_logic = is_logic(opcode);
    let is_test = matches!(opcode, arith::CMPI | arith::CMPF | alu::IS_CLASS);
    // Arithmetic on booleans is done on words.
    let or_word =
        |holder: Type, keeps_bool: bool| if holder == Type::I1 && !keeps_bool { Type::I32 } else { holder };
    let result = or_word(layout.holder, is_logic || is_test || operands.is_empty());
    let (requirements, mut values, mut is_narrow) = (requirements(opcode, props), Parts::new(), result != ty);
    for (index, operand) in operands.iter().enumerate() {
        let (upper, holder) =
            (requirements[index.min(requirements.len() - 1)], or_word(b.ty(operand.value), is_logic));
        let (value, width) = (resize(b, operand.value, holder, false), operand.number.width());
        is_narrow |= holder != operand.number;
        values.push(match upper {
            Upper::Anything => value,
            Upper::Shifted => with_number(b, arith::SHLI, value, holder.width() - width),
            _ => extend(b, value, width, upper == Upper::Sign),
        });
    }
    // A promise not to overflow was about the narrow type.
    let wraps = matches!(opcode, arith::ADDI | arith::SUBI | arith::MULI | arith::SHLI);
    let props = if wraps && is_narrow { 0 } else { props };
    let (width, spare) = (ty.width(), result.width() - ty.width());
    let plain = |b: &mut _, values: &[Value]| {
        Build::value(b, Node { opcode, operands: values, types: &[result], props })
    };
    let value = match opcode {
        _ if spare == 0 => plain(b, &values),
        alu::FSHL | alu::FSHR => funnel(b, opcode == alu::FSHL, &values, width),
        math::CTTZ => {
            let stop = number(b, result, 1 << width);
            let stopped = arith::ori(b, values[0], stop);
            plain(b, &[stopped])
        }
        math::CTLZ => {
            let count = plain(b, &values);
            with_number(b, arith::SUBI, count, spare)
        }
        _ => {
            let value = plain(b, &values);
            let is_at_top = requirements[0] == Upper::Shifted && requirements.len() == 1
                || matches!(opcode, alu::BSWAP | alu::BITREVERSE);
            with_number(b, arith::SHRUI, value, if is_at_top { spare } else { 0 })
        }
    };
    resize(b, value, layout.holder, false)
}

fn funnel(b: &mut impl Build, is_left: bool, operands: &[Value], width: u32) -> Value {
    let count = with_number(b, arith::REMUI, operands[2], width);
    let whole = number(b, b.ty(count), width.into());
    let rest = arith::subi(b, whole, count);
    let (up, down) = if is_left { (count, rest) } else { (rest, count) };
    let (high, low) = (arith::shli(b, operands[0], up), arith::shrui(b, operands[1], down));
    arith::ori(b, high, low)
}

/// A binary op with a constant on the right. A shift by 0 builds nothing.
#[inline]
pub(super) fn with_number(b: &mut impl Build, opcode: Opcode, value: Value, number: u32) -> Value {
    if number == 0 && matches!(opcode, arith::SHLI | arith::SHRUI | arith::SHRSI) {
        return value;
    }
    let ty = b.ty(value);
    let number = self::number(b, ty, number.into());
    b.value(Node::new(opcode, &[value, number], &[ty]))
}

/// Fills a value above its low `width` bits with zeros or with their sign.
pub(super) fn extend(b: &mut impl Build, value: Value, width: u32, signed: bool) -> Value {
    let ty = b.ty(value);
    let spare = ty.width() - width;
    if spare == 0 {
        return value;
    }
    if signed {
        let top = with_number(b, arith::SHLI, value, spare);
        return with_number(b, arith::SHRSI, top, spare);
    }
    let mask = number(b, ty, (1 << width) - 1);
    arith::andi(b, value, mask)
}

/// An integer lane at another width.
pub(super) fn convert(b: &mut impl Build, from: Lane, to: Layout, signed: bool) -> Value {
    let is_wider = from.number.width() < to.number.width();
    let value = if is_wider { extend(b, from.value, from.number.width(), signed) } else { from.value };
    resize(b, value, to.holder, signed)
}

/// A constant in a holder, from its low bits.
#[inline]
pub(crate) fn number(b: &mut impl Build, holder: Type, bits: u128) -> Value {
    if holder == Type::I128 { wide_number(b, bits) } else { arith::constant_lanes(b, holder, &[bits]) }
}

#[cold]
fn wide_number(b: &mut impl Build, bits: u128) -> Value {
    let [low, high] = [bits, bits >> 64].map(|half| arith::constant_lanes(b, Type::I64, &[half]));
    dag::wide_pair(b, low, high)
}

/// A holder of integers as another.
#[inline]
pub(super) fn resize(b: &mut impl Build, value: Value, ty: Type, signed: bool) -> Value {
    match b.ty(value) {
        own if own == ty => value,
        own if own.width() > ty.width() => arith::trunci(b, value, ty),
        _ if signed => arith::extsi(b, value, ty),
        _ => arith::extui(b, value, ty),
    }
}
