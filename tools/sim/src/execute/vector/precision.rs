//! The three float formats behind one trait, and the steps that surround every float op.
//!
//! Arithmetic is done in f64 and rounded to the op's format. For `+`, `*`, `/` and square roots that gives the
//! correctly rounded result, since f64 has more than twice the digits of the others.

use half::f16;
use waveloom_launch::round_to_f16;

use super::lanes::{Alu, Element, Value};
use crate::wave::{LANES, lanes_of};

/// The bits of an f16.
#[derive(Clone, Copy)]
pub struct Half(pub u16);

pub trait Float: Element {
    const BITS: u32;
    const FRACTION_BITS: u32;
    const SIGN: u64 = 1 << (Self::BITS - 1);
    const INFINITY: u64 = Self::SIGN - (1 << Self::FRACTION_BITS);
    const QUIET: u64 = 1 << (Self::FRACTION_BITS - 1);
    const BIAS: i32 = (Self::INFINITY >> (Self::FRACTION_BITS + 1)) as i32;
    const MIN_NORMAL: f64 = f64::from_bits(((1024 - Self::BIAS) as u64) << 52);

    fn bits(self) -> u64;
    fn with_bits(bits: u64) -> Self;
    fn wide(self) -> f64;
    fn round(value: f64) -> Self;

    #[inline(always)]
    fn is_not_a_number(self) -> bool {
        self.wide().is_nan()
    }

    #[inline(always)]
    fn is_signalling(self) -> bool {
        self.is_not_a_number() && self.bits() & Self::QUIET == 0
    }

    /// The biased exponent field.
    #[inline(always)]
    fn exponent(self) -> i32 {
        ((self.bits() & Self::INFINITY) >> Self::FRACTION_BITS) as i32
    }

    #[inline(always)]
    fn flushed(self) -> Self {
        if self.exponent() == 0 { Self::with_bits(self.bits() & Self::SIGN) } else { self }
    }
}

macro_rules! float {
    ($type:ty, $bits:literal, $fraction:literal, $to_bits:expr, $from_bits:expr, $wide:expr, $round:expr) => {
        impl Float for $type {
            const BITS: u32 = $bits;
            const FRACTION_BITS: u32 = $fraction;

            #[inline(always)]
            fn bits(self) -> u64 {
                $to_bits(self).into()
            }

            #[inline(always)]
            fn with_bits(bits: u64) -> Self {
                $from_bits(bits as _)
            }

            #[inline(always)]
            fn wide(self) -> f64 {
                $wide(self)
            }

            #[inline(always)]
            fn round(value: f64) -> Self {
                $round(value)
            }
        }
    };
}

float!(Half, 16, 10, |Half(bits)| bits, Half, |Half(bits)| f16::from_bits(bits).to_f64(), |value| Half(
    round_to_f16(value)
));
float!(f32, 32, 23, f32::to_bits, f32::from_bits, f64::from, |value| value as f32);
float!(f64, 64, 52, f64::to_bits, f64::from_bits, f64::from, f64::from);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Half,
    Single,
    Double,
}

/// Calls a generic function for the type of a precision.
macro_rules! for_precision {
    ($precision:expr, $function:ident($($argument:expr),*)) => {
        match $precision {
            Precision::Half => $function::<Half>($($argument),*),
            Precision::Single => $function::<f32>($($argument),*),
            Precision::Double => $function::<f64>($($argument),*),
        }
    };
}

fn map<F: Float>(value: &mut Value, function: impl Fn(F) -> F) {
    for lane in 0..LANES {
        function(F::get(value, lane)).put(value, lane);
    }
}

impl Precision {
    /// f32 has a denormal mode of its own; f16 and f64 share the other.
    pub fn is_single(self) -> bool {
        self == Self::Single
    }

    pub fn flush(self, value: &mut Value) {
        for_precision!(self, map(value, Float::flushed));
    }

    pub fn scale(self, value: &mut Value, factor: f64) {
        for_precision!(self, map(value, |x| Float::round(x.wide() * factor)));
    }

    pub fn clamp(self, value: &mut Value, nan_to_zero: bool) {
        let clamp = |x: f64| if x.is_nan() && nan_to_zero { 0.0 } else { x.clamp(0.0, 1.0) };
        for_precision!(self, map(value, |x| Float::round(clamp(x.wide()))));
    }

    /// Makes each NaN result the first NaN source quieted, or else the default NaN, whatever the host would give.
    #[inline]
    pub fn settle_nans(self, alu: &mut Alu, sources: &[Option<Precision>; 4], lanes: u64) {
        fn read<F: Float>(value: &Value, lane: usize) -> f64 {
            F::get(value, lane).wide()
        }
        fn settle<F: Float>(alu: &mut Alu, sources: &[Option<Precision>; 4], lanes: u64) {
            if !(0..LANES).fold(false, |any, lane| any | F::get(&alu.result, lane).is_not_a_number()) {
                return;
            }
            for lane in lanes_of(lanes) {
                if F::get(&alu.result, lane).is_not_a_number() {
                    let floats = sources.iter().zip(&alu.sources);
                    let mut floats = floats.filter_map(|(precision, value)| {
                        Some(for_precision!((*precision)?, read(value, lane)))
                    });
                    let payload =
                        floats.find(|source| source.is_nan()).map_or(0, |source| F::round(source).bits());
                    F::with_bits(payload | F::INFINITY | F::QUIET).put(&mut alu.result, lane);
                }
            }
        }
        for_precision!(self, settle(alu, sources, lanes));
    }
}
