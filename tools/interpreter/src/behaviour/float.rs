//! The fields of a float.

use waveloom_core::Type;
use waveloom_core::meaning::Scalar;

/// The bits of a float's fraction.
pub(super) fn fraction_width(ty: Type) -> u32 {
    match ty {
        Type::F64 => 52,
        Type::F32 => 23,
        Type::F16 => 10,
        _ => 7,
    }
}

/// The exponent as it is stored: 0 for a subnormal.
pub(super) fn biased_exponent(float: Scalar) -> i32 {
    ((float.bits & !sign(float)) >> fraction_width(float.ty)) as i32
}

pub(super) fn flushed(float: Scalar) -> Scalar {
    if biased_exponent(float) == 0 { Scalar { bits: float.bits & sign(float), ..float } } else { float }
}

pub(super) fn sign(float: Scalar) -> u128 {
    1 << (float.width() - 1)
}
