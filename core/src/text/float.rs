//! Floats as decimal text. Like MLIR, we read a literal as an `f64` and then round it to its type.

use std::fmt::Write;

use crate::meaning::Scalar;
use crate::{Type, TypeKind};

/// `None` if the format has no such number.
pub(super) fn round(value: f64, ty: Type) -> Option<u128> {
    match ty.kind() {
        TypeKind::RareFloat(format) => format.round(value),
        _ => Some(Scalar::from_f64(ty, value).bits),
    }
}

/// Writes a literal that reads back as the same bits, and gives whether it is decimal. An infinity, a NaN and a number
/// that is no `f64` are written in hexadecimal.
pub(super) fn write(out: &mut String, bits: u128, ty: Type) -> bool {
    let value = match ty.kind() {
        TypeKind::RareFloat(format) => format.nearest_f64(bits),
        _ => Scalar { ty, bits }.as_f64().unwrap_or(f64::NAN),
    };
    if !value.is_finite() || round(value, ty) != Some(bits) {
        let _ = write!(out, "0x{bits:X}");
        return false;
    }
    // Seven digits, as MLIR prefers; nine are enough for any `f32`, and the last choice is enough for an `f64`.
    let reads_back = |text: &String| text.parse().is_ok_and(|value| round(value, ty) == Some(bits));
    let mut short = (6..=8).map(|digits| format!("{value:.digits$e}"));
    let text = short.find(reads_back).unwrap_or_else(|| format!("{value:e}"));
    let (mantissa, exponent) = text.split_once('e').expect("the format has an exponent");
    let (sign, digits) = exponent.strip_prefix('-').map_or(('+', exponent), |digits| ('-', digits));
    let _ = write!(out, "{mantissa}e{sign}{digits:0>2}");
    true
}
