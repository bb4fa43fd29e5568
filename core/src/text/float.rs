//! Floats as decimal text. Like MLIR, we read a literal as an `f64` and then round it to its type.

use std::fmt::Write;

use rustc_apfloat::ieee::{BFloat, Double, Half};
use rustc_apfloat::{Float, FloatConvert};

use crate::FloatFormat;

pub(super) fn round(value: f64, format: FloatFormat) -> u128 {
    fn narrow<F: Float>(value: f64) -> u128
    where
        Double: FloatConvert<F>,
    {
        Double::from_bits(value.to_bits().into()).convert(&mut false).value.to_bits()
    }
    match format {
        FloatFormat::F16 => narrow::<Half>(value),
        FloatFormat::BF16 => narrow::<BFloat>(value),
        FloatFormat::F32 => (value as f32).to_bits().into(),
        FloatFormat::F64 => value.to_bits().into(),
    }
}

/// Writes a literal that reads back as the same bits: in hexadecimal for an infinity or a NaN.
pub(super) fn write(out: &mut String, bits: u128, format: FloatFormat) {
    let value = match format {
        FloatFormat::F16 => half::f16::from_bits(bits as u16).to_f64(),
        FloatFormat::BF16 => half::bf16::from_bits(bits as u16).to_f64(),
        FloatFormat::F32 => f32::from_bits(bits as u32).into(),
        FloatFormat::F64 => f64::from_bits(bits as u64),
    };
    if !value.is_finite() {
        let _ = write!(out, "0x{bits:X}");
        return;
    }
    // Seven digits, as MLIR prefers; nine are enough for any `f32`, and the last choice is enough for an `f64`.
    let reads_back = |text: &String| text.parse().is_ok_and(|value| round(value, format) == bits);
    let mut short = (6..=8).map(|digits| format!("{value:.digits$e}"));
    let text = short.find(reads_back).unwrap_or_else(|| format!("{value:e}"));
    let (mantissa, exponent) = text.split_once('e').expect("the format has an exponent");
    let (sign, digits) = exponent.strip_prefix('-').map_or(('+', exponent), |digits| ('-', digits));
    let _ = write!(out, "{mantissa}e{sign}{digits:0>2}");
}
