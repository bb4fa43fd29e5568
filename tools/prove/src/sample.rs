//! Edge and random values.

use fastrand::Rng;
use waveloom_core::Type;
use waveloom_core::meaning::Scalar;

use crate::fraction_bits;
use crate::program::Role;

/// The bits of a value: most often one at an edge, or one whose bits run out early.
pub fn sample(random: &mut Rng, ty: Type, role: Role) -> u128 {
    let bits = match (role, random.u8(..8)) {
        (Role::Poison, _) => u128::from(random.u8(..16) == 0),
        (Role::Sign, _) | (Role::Setting, 0..3) => 0,
        (Role::Setting, 3..5) => u128::MAX,
        (Role::Setting, 5) => 1 << random.u32(..ty.width()),
        (Role::Setting, _) => random.u128(..),
        _ if ty.is_float() => float(random, ty),
        _ => integer(random, Scalar { ty, bits: 0 }.width()),
    };
    Scalar::new(ty, bits).bits
}

fn integer(random: &mut Rng, width: u32) -> u128 {
    let (any, half) = (random.u128(..), width / 2);
    let edges = [0, half.saturating_sub(1), half, width - 1];
    let bit = if random.bool() { random.u32(..width) } else { edges[random.usize(..edges.len())] };
    let size = match random.u8(..8) {
        0 => random.u128(..3),
        1 => random.u128(..=u128::from(width + 1)),
        2 => 1 << bit,
        3 => (1_u128 << bit).wrapping_add(random.u128(..3)).wrapping_sub(1),
        4 | 5 => any >> (127 - bit),
        6 => any << bit,
        _ => any,
    };
    if random.u8(..4) == 0 { size.wrapping_neg() } else { size }
}

fn float(random: &mut Rng, ty: Type) -> u128 {
    let (fraction, sign) = (fraction_bits(ty), 1_u128 << (ty.width() - 1));
    let (normal, of) = (1 << fraction, |number| Scalar::from_f64(ty, number).bits);
    let infinity = sign - normal;
    let edges =
        [0, 0, 1, normal - 1, normal, of(1.0), infinity - 1, infinity, infinity + 1, infinity + normal / 2];
    let size = match random.u8(..10) {
        0..3 => edges[random.usize(..edges.len())],
        3 => of(f64::from(random.u8(..12)) / 2.0),
        // Where a conversion to an integer, or to a narrower float, stops fitting or has a tie.
        4 => (of(f64::from(random.i32(-30..130)).exp2()) + random.u128(..3)).saturating_sub(1),
        5 => random.u128(..sign) >> random.u32(..fraction) << random.u32(..fraction),
        6 => random.u128(..sign),
        _ => of((8.0 * random.f64() - 4.0).exp2()),
    };
    size % sign + if random.u8(..3) == 0 { sign } else { 0 }
}
