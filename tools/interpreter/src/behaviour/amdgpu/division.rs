//! The steps that the hardware offers towards an exact quotient, and towards reducing an angle.

use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};
use waveloom_core::Type;
use waveloom_core::meaning::Scalar;
use waveloom_dialects::amdgpu::DIV_RESCALES;
use waveloom_dialects::gcn::isa::two_over_pi_segment;

use super::Inputs;
use crate::behaviour::float::{biased_exponent, fraction_width};

fn bias(ty: Type) -> i32 {
    (1 << (ty.width() - fraction_width(ty) - 2)) - 1
}

/// The power of two by which operands are scaled.
fn step(ty: Type) -> i32 {
    if ty == Type::F64 { 128 } else { 64 }
}

pub(super) fn scale(inputs: &Inputs) -> u128 {
    let [value, divisor, dividend] = [0, 1, 2].map(|index| inputs.operands[index]);
    let (ty, d, n) = (value.ty, inputs.float(1), inputs.float(2));
    let (huge_ratio, tiny_dividend) = if ty == Type::F64 { (768, 53) } else { (96, 23) };
    let is_tiny = |x: f64| x.abs() < libm::scalbn(1.0, 1 - bias(ty));
    let only = |operand: Scalar| i32::from(value == operand);
    let (direction, rescales) = match (is_tiny(1.0 / d), is_tiny(n / d)) {
        _ if n == 0.0 || d == 0.0 => (None, false),
        _ if biased_exponent(dividend) - biased_exponent(divisor) >= huge_ratio => {
            (Some(only(divisor)), true)
        }
        _ if is_tiny(d) => (Some(1), false),
        (true, true) => (Some(-only(divisor)), true),
        (true, false) => (Some(-1), false),
        (false, true) => (Some(only(dividend)), true),
        (false, false) => (Some((biased_exponent(dividend) <= tiny_dividend).into()), false),
    };
    let scaled = direction.map_or(f64::NAN, |direction| libm::scalbn(inputs.float(0), direction * step(ty)));
    if inputs.opcode == DIV_RESCALES { rescales.into() } else { Scalar::from_f64(ty, scaled).bits }
}

/// A quotient is scaled back up if it is large, and down if it is small.
pub(super) fn fmas(inputs: &Inputs) -> u128 {
    let (quotient, ty) = (inputs.operands[2], inputs.operands[2].ty);
    let power = match inputs.operands[3].bits {
        0 => 0,
        _ if biased_exponent(quotient) > bias(ty) => step(ty),
        _ => -step(ty),
    };
    let [a, b, c]: [Quad; 3] = [0, 1, 2]
        .map(|index| Double::from_bits(inputs.float(index).to_bits().into()).convert(&mut false).value);
    // Rounded to odd, so that rounding again is as if the sum had been exact.
    let sum = a.mul_add_r(b, c, Round::TowardZero);
    let odd =
        Quad::from_bits(sum.value.to_bits() | u128::from(sum.status.contains(Status::INEXACT))).scalbn(power);
    match ty {
        Type::F64 => FloatConvert::<Double>::convert(odd, &mut false).value.to_bits(),
        _ => FloatConvert::<Single>::convert(odd, &mut false).value.to_bits(),
    }
}

pub(super) fn fixup(inputs: &Inputs) -> u128 {
    let ([q, d, n], ty) = ([0, 1, 2].map(|index| inputs.float(index)), inputs.operands[0].ty);
    let ratio = biased_exponent(inputs.operands[2]) - biased_exponent(inputs.operands[1]);
    let magnitude = match q {
        _ if d == 0.0 || n == 0.0 || !d.is_finite() || !n.is_finite() => n / d,
        _ if ratio < -(bias(ty) + fraction_width(ty) as i32) => 0.0,
        _ if q.is_finite() => q,
        _ => f64::INFINITY,
    };
    Scalar::from_f64(ty, magnitude.copysign(n / d)).bits
}

pub(super) fn trig_preop(inputs: &Inputs) -> u128 {
    let (bits, exponent) = two_over_pi_segment(inputs.float(0), inputs.operands[1].bits as u32);
    libm::scalbn(bits as f64, exponent).to_bits().into()
}
