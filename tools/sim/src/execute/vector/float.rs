//! Vector float arithmetic, written once for f16, f32 and f64.
//!
//! The hardware's transcendentals are approximations whose bits are not documented. Here they are as accurate as
//! the format allows, but for the f64 ones, which are cut to the accuracy that the manual promises.

use std::f64::consts::TAU;

use multiversion::multiversion;

use super::division;
use super::lanes::{Alu, Element, Meaning, Reusable, lanes};
use super::precision::Float;
use crate::wave::LANES;

fn unary<F: Float>(function: impl Fn(f64) -> f64 + Reusable) -> Meaning {
    lanes(move |a: F| F::round(function(a.wide())))
}

fn binary<F: Float>(function: impl Fn(f64, f64) -> f64 + Reusable) -> Meaning {
    lanes(move |a: F, b: F| F::round(function(a.wide(), b.wide())))
}

/// The f32 ones flush denormals whatever the mode, and the f64 ones are good to 2^29 ulp.
fn transcendental<F: Float>(function: fn(f64) -> f64) -> Meaning {
    lanes(move |a: F| match F::BITS {
        16 => F::round(function(a.wide())),
        32 => F::round(function(a.flushed().wide())).flushed(),
        _ => F::round(coarsen(function(a.wide()))),
    })
}

/// Drops 29 bits, so that code which lacks its Newton steps is wrong here too. Just above a power of two they
/// stay, since those steps cannot round the reciprocal of an all-ones significand correctly from a coarse start.
fn coarsen(exact: f64) -> f64 {
    let kept = exact.to_bits() & !0x1fff_ffff;
    if kept << 12 == 0 { exact } else { f64::from_bits(kept) }
}

/// The ops that exist for several formats.
pub fn meaning<F: Float>(stem: &str, ieee: bool) -> Option<Meaning> {
    let min = move |a: F, b: F| select(a, b, ieee, false);
    let max = move |a: F, b: F| select(a, b, ieee, true);
    Some(match stem {
        "add" => binary::<F>(|a, b| a + b),
        "sub" => binary::<F>(|a, b| a - b),
        "subrev" => binary::<F>(|a, b| b - a),
        "mul" => binary::<F>(|a, b| a * b),
        "fma" | "fmac" | "fmaak" | "fmamk" => match F::BITS {
            16 => lanes(fma::<F>),
            32 => Meaning { run: Box::new(fuse_singles), ..lanes(fma::<F>) },
            _ => Meaning { run: Box::new(fuse_doubles), ..lanes(fma::<F>) },
        },
        "mad" | "mac" | "madak" | "madmk" => lanes(|a: F, b: F, c: F| unfused(a, b, c, |a, b| a * b)),
        "min" => lanes(min),
        "max" => lanes(max),
        "min3" => lanes(move |a, b, c| min(min(a, b), c)),
        "max3" => lanes(move |a, b, c| max(max(a, b), c)),
        "med3" => lanes(move |a: F, b: F, c: F| {
            if [a, b, c].into_iter().any(F::is_not_a_number) {
                min(min(a, b), c)
            } else {
                max(min(a, b), min(max(a, b), c))
            }
        }),

        "trunc" => unary::<F>(f64::trunc),
        "floor" => unary::<F>(f64::floor),
        "ceil" => unary::<F>(f64::ceil),
        "rndne" => unary::<F>(f64::round_ties_even),
        "fract" => lanes(|a: F| match F::round(a.wide() - a.wide().floor()) {
            one if one.wide() == 1.0 => F::with_bits(one.bits() - 1),
            fraction => fraction,
        }),
        "ldexp" if F::BITS == 16 => lanes(|a: F, power: i16| F::round(libm::scalbn(a.wide(), power.into()))),
        "ldexp" => lanes(|a: F, power: i32| F::round(libm::scalbn(a.wide(), power))),
        "frexp_mant" => unary::<F>(|a| libm::frexp(a).0),
        "frexp_exp_i16" => lanes(|a: F| libm::frexp(a.wide()).1 as i16),
        "frexp_exp_i32" => lanes(|a: F| libm::frexp(a.wide()).1),

        "rcp" | "rcp_iflag" => transcendental::<F>(f64::recip),
        "sqrt" => transcendental::<F>(f64::sqrt),
        "rsq" => transcendental::<F>(|a| a.sqrt().recip()),
        "exp" | "exp_legacy" => transcendental::<F>(libm::exp2),
        "log" | "log_legacy" => transcendental::<F>(libm::log2),
        "sin" => unary::<F>(sine),
        "cos" => unary::<F>(|turns| sine(0.25 - (turns - turns.round()).abs())),

        "div_scale" => lanes(division::scale::<F>),
        "div_fmas" => lanes(division::fmas::<F>),
        "div_fixup" => lanes(division::fixup::<F>),
        _ => return None,
    })
}

/// The ops that exist for one format.
pub fn single(name: &str) -> Option<Meaning> {
    let legacy_product = |a: f64, b: f64| if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
    Some(match name {
        "mul_legacy_f32" => binary::<f32>(legacy_product),
        "mad_legacy_f32" => lanes(move |a: f32, b: f32, c: f32| unfused(a, b, c, legacy_product)),
        "cubeid_f32" => lanes(|x, y, z| cube_face(x, y, z)[0]),
        "cubesc_f32" => lanes(|x, y, z| cube_face(x, y, z)[1]),
        "cubetc_f32" => lanes(|x, y, z| cube_face(x, y, z)[2]),
        "cubema_f32" => lanes(|x, y, z| cube_face(x, y, z)[3]),
        "trig_preop_f64" => lanes(two_over_pi_segment),
        _ => return None,
    })
}

// Multiply-adds are the bulk of many kernels, and far faster with the host's own, which gives the same bits.
#[multiversion(targets("x86_64+avx2+fma"))]
fn fuse_singles(alu: &mut Alu) {
    for lane in 0..LANES {
        let [a, b, c, _] = &alu.sources;
        f32::get(a, lane).mul_add(f32::get(b, lane), f32::get(c, lane)).put(&mut alu.result, lane);
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn fuse_doubles(alu: &mut Alu) {
    for lane in 0..LANES {
        let [a, b, c, _] = &alu.sources;
        f64::get(a, lane).mul_add(f64::get(b, lane), f64::get(c, lane)).put(&mut alu.result, lane);
    }
}

#[inline(always)]
pub fn fma<F: Float>(a: F, b: F, c: F) -> F {
    F::round(if F::BITS == 64 {
        a.wide().mul_add(b.wide(), c.wide())
    } else {
        sum_to_odd(a.wide() * b.wide(), c.wide())
    })
}

/// The sum rounded to odd, so that rounding it again to a narrower format is as if it had been exact.
/// Unlike a call to the host's `fmaf`, this vectorises on any processor.
#[inline(always)]
pub fn sum_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let b_taken = sum - a;
    let error = (a - (sum - b_taken)) + (b - b_taken);
    let inexact = u64::from(error.abs() > 0.0);
    let rounded_away = (error.to_bits() ^ sum.to_bits()) >> 63 & inexact;
    f64::from_bits(sum.to_bits().wrapping_sub(rounded_away) | inexact)
}

/// A multiply-add that rounds twice, and flushes denormals whatever the mode.
fn unfused<F: Float>(a: F, b: F, c: F, multiply: impl Fn(f64, f64) -> f64) -> F {
    let product = F::round(multiply(a.flushed().wide(), b.flushed().wide()));
    F::round(product.flushed().wide() + c.flushed().wide()).flushed()
}

/// The minimum or the maximum, with -0 below +0. A NaN loses, unless it is signalling in IEEE mode.
#[inline(always)]
fn select<F: Float>(a: F, b: F, ieee: bool, larger: bool) -> F {
    if ieee && (a.is_signalling() || b.is_signalling()) {
        return F::with_bits(F::INFINITY | F::QUIET);
    }
    let first_wins =
        b.is_not_a_number() || !a.is_not_a_number() && a.wide().total_cmp(&b.wide()).is_gt() == larger;
    if first_wins { a } else { b }
}

/// The sine of an angle in turns, reduced exactly so that it is 0 at each half turn.
fn sine(turns: f64) -> f64 {
    let reduced = if turns.abs() < 0.5 { turns } else { turns - turns.round() };
    libm::sin(TAU * if reduced.abs() > 0.25 { 0.5f64.copysign(reduced) - reduced } else { reduced })
}

/// For a direction: the face of a cube map, the two coordinates on it, and twice the major axis.
fn cube_face(x: f32, y: f32, z: f32) -> [f32; 4] {
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 { [5.0, -x, -y, 2.0 * z] } else { [4.0, x, -y, 2.0 * z] }
    } else if y.abs() >= x.abs() {
        if y < 0.0 { [3.0, x, -z, 2.0 * y] } else { [2.0, x, z, 2.0 * y] }
    } else if x < 0.0 {
        [1.0, z, -y, 2.0 * x]
    } else {
        [0.0, -z, -y, 2.0 * x]
    }
}

fn two_over_pi_segment(angle: f64, segment: u32) -> f64 {
    let (bits, exponent) = waveloom_gcn_isa::two_over_pi_segment(angle, segment);
    libm::scalbn(bits as f64, exponent)
}
