//! The primitives on bits.

use super::Primitive::{self, *};
use super::evaluate::Outcome;
use super::{Failure, Scalar};
use crate::Type;

/// `None` if the primitive is not of this kind.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn unary(primitive: Primitive, x: Scalar) -> Option<Scalar> {
    let (width, spare) = (x.width(), 128 - x.width());
    let bits = match primitive {
        Neg => x.bits.wrapping_neg(),
        Not => !x.bits,
        ByteSwap => x.bits.swap_bytes() >> spare,
        BitReverse => x.bits.reverse_bits() >> spare,
        Ctlz => x.bits.leading_zeros().saturating_sub(spare).into(),
        Cttz => x.bits.trailing_zeros().min(width).into(),
        Popcount => x.bits.count_ones().into(),
        Log2 => x.bits.checked_ilog2().map_or(u128::MAX, u128::from),
        IsPow2 => return Some(Scalar::bool(x.bits.is_power_of_two())),
        // A rule may ask this of a type that is too wide to compute with.
        Width => return Some(Scalar::literal(width.max(x.ty.width()).into())),
        _ => return None,
    };
    Some(Scalar::new(x.ty, bits))
}

/// Division is undefined for these divisors even if the dividend is poison.
pub(super) fn check_divisor(divisor: Outcome) -> Result<(), Failure> {
    match divisor {
        Err(Failure::Poison) => Err(Failure::Undefined("division by poison")),
        Ok(Scalar { bits: 0, .. }) => Err(Failure::Undefined("division by zero")),
        _ => Ok(()),
    }
}

/// `None` if the primitive is not of this kind.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn binary(primitive: Primitive, left: Scalar, right: Scalar) -> Option<Outcome> {
    let ty = if left.ty == Type::NONE { right.ty } else { left.ty };
    let (a, b) = match left.ty == right.ty {
        true => (left, right),
        false => (Scalar::new(ty, left.bits), Scalar::new(ty, right.bits)),
    };
    let holds = |condition| Some(Ok(Scalar::bool(condition)));
    let misfits = |exact: Option<u128>| holds(exact.is_none_or(|n| Scalar::new(ty, n).bits != n));
    let misfits_signed =
        |exact: Option<i128>| holds(exact.is_none_or(|n| Scalar::new(ty, n as u128).signed() != n));
    // A count is not cut to the type of what it shifts.
    let count = right.bits.min(128) as u32;
    let bits = match primitive {
        Add => a.bits.wrapping_add(b.bits),
        Sub => a.bits.wrapping_sub(b.bits),
        Mul => a.bits.wrapping_mul(b.bits),
        Pow => (0..u128::BITS - b.bits.leading_zeros()).rev().fold(1_u128, |power, bit| {
            power.wrapping_mul(power).wrapping_mul(if b.bits >> bit & 1 != 0 { a.bits } else { 1 })
        }),
        UDiv | URem | SDiv | SRem => return Some(divide(primitive, a, b)),
        UMulHigh => high_product(a, b),
        SMulHigh => {
            let excess = |a: Scalar, b: Scalar| if a.signed() < 0 { b.bits } else { 0 };
            high_product(a, b).wrapping_sub(excess(a, b)).wrapping_sub(excess(b, a))
        }
        And => a.bits & b.bits,
        Or => a.bits | b.bits,
        Xor => a.bits ^ b.bits,
        Shl => a.bits.unbounded_shl(count),
        LShr => a.bits.unbounded_shr(count),
        AShr => a.signed().unbounded_shr(count) as u128,
        UMin => a.bits.min(b.bits),
        UMax => a.bits.max(b.bits),
        SMin => a.signed().min(b.signed()) as u128,
        SMax => a.signed().max(b.signed()) as u128,
        UAddOverflows => return misfits(a.bits.checked_add(b.bits)),
        USubOverflows => return misfits(a.bits.checked_sub(b.bits)),
        UMulOverflows => return misfits(a.bits.checked_mul(b.bits)),
        SAddOverflows => return misfits_signed(a.signed().checked_add(b.signed())),
        SSubOverflows => return misfits_signed(a.signed().checked_sub(b.signed())),
        SMulOverflows => return misfits_signed(a.signed().checked_mul(b.signed())),
        Eq => return holds(a.bits == b.bits),
        Ne => return holds(a.bits != b.bits),
        ULt => return holds(a.bits < b.bits),
        ULe => return holds(a.bits <= b.bits),
        UGt => return holds(a.bits > b.bits),
        UGe => return holds(a.bits >= b.bits),
        SLt => return holds(a.signed() < b.signed()),
        SLe => return holds(a.signed() <= b.signed()),
        SGt => return holds(a.signed() > b.signed()),
        SGe => return holds(a.signed() >= b.signed()),
        Has => return holds(a.bits & b.bits == b.bits),
        ZExt | Trunc | Bits => return Some(Ok(Scalar::new(right.ty, left.bits))),
        SExt => return Some(Ok(Scalar::new(right.ty, left.signed() as u128))),
        _ => return None,
    };
    Some(Ok(Scalar::new(ty, bits)))
}

fn divide(primitive: Primitive, a: Scalar, b: Scalar) -> Outcome {
    check_divisor(Ok(b))?;
    let bits = match primitive {
        UDiv => a.bits / b.bits,
        URem => a.bits % b.bits,
        _ if b.signed() == -1 && a.bits == 1 << (a.width() - 1) => {
            return Err(Failure::Undefined("signed division that overflows"));
        }
        SDiv => (a.signed() / b.signed()) as u128,
        _ => (a.signed() % b.signed()) as u128,
    };
    Ok(Scalar::new(a.ty, bits))
}

/// The unsigned product, shifted right by the width.
fn high_product(a: Scalar, b: Scalar) -> u128 {
    let (low, high) = a.bits.carrying_mul(b.bits, 0);
    low.unbounded_shr(a.width()) | high << (128 - a.width())
}
