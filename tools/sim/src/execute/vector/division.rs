//! The three instructions around the Newton steps of an exact division.
//!
//! `v_div_scale` moves the operands away from the ends of the range, `v_div_fmas` does the last step and undoes
//! that scaling with a single rounding, and `v_div_fixup` handles zeros, infinities and NaNs.

use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float as _, FloatConvert, Round, Status};

use super::float::{fma, sum_to_odd};
use super::precision::Float;

/// The power of two by which operands are scaled.
fn step<F: Float>() -> i32 {
    if F::BITS == 64 { 128 } else { 64 }
}

/// Scales `value`, which is one of the other two, and says whether the quotient will need scaling back.
pub fn scale<F: Float>(value: F, denominator: F, numerator: F) -> (F, bool) {
    let (huge_ratio, tiny_numerator) = if F::BITS == 64 { (768, 53) } else { (96, 23) };
    let (d, n) = (denominator.wide(), numerator.wide());
    let is_tiny = |x: f64| x.abs() < F::MIN_NORMAL;
    let only = |operand: F, direction: i32| if value.bits() == operand.bits() { direction } else { 0 };
    let (direction, rescales) = if n == 0.0 || d == 0.0 {
        return (F::round(f64::NAN), false);
    } else if numerator.exponent() - denominator.exponent() >= huge_ratio {
        (only(denominator, 1), true)
    } else if is_tiny(d) {
        (1, false)
    } else {
        match (is_tiny(1.0 / d), is_tiny(n / d)) {
            (true, true) => (only(denominator, -1), true),
            (true, false) => (-1, false),
            (false, true) => (only(numerator, 1), true),
            (false, false) => ((numerator.exponent() <= tiny_numerator).into(), false),
        }
    };
    (F::round(libm::scalbn(value.wide(), direction * step::<F>())), rescales)
}

/// `a * b + c`, scaled back if `rescales`: up if the quotient `c` is large, and down if it is small.
pub fn fmas<F: Float>(a: F, b: F, c: F, rescales: bool) -> F {
    if !rescales {
        return fma(a, b, c);
    }
    let power = if c.exponent() > F::BIAS { step::<F>() } else { -step::<F>() };
    if F::BITS < 64 {
        return F::round(libm::scalbn(sum_to_odd(a.wide() * b.wide(), c.wide()), power));
    }
    let [a, b, c]: [Quad; 3] =
        [a, b, c].map(|x| Double::from_bits(x.bits().into()).convert(&mut false).value);
    let sum = a.mul_add_r(b, c, Round::TowardZero);
    let odd = Quad::from_bits(sum.value.to_bits() | u128::from(sum.status.contains(Status::INEXACT)));
    let result: Double = odd.scalbn(power).convert(&mut false).value;
    F::with_bits(result.to_bits() as u64)
}

pub fn fixup<F: Float>(quotient: F, denominator: F, numerator: F) -> F {
    let (q, d, n) = (quotient.wide(), denominator.wide(), numerator.wide());
    let underflows = numerator.exponent() - denominator.exponent() < -(F::BIAS + F::FRACTION_BITS as i32);
    if d == 0.0 || n == 0.0 || !d.is_finite() || !n.is_finite() {
        return F::round(n / d);
    }
    // The steps before overflow into an infinity or a NaN exactly when the quotient overflows.
    let magnitude = if underflows {
        0.0
    } else if q.is_finite() {
        q.abs()
    } else {
        f64::INFINITY
    };
    F::round(if (n < 0.0) != (d < 0.0) { -magnitude } else { magnitude })
}
