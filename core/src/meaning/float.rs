//! The primitives on floats.
//!
//! Narrow formats compute in `f64` and round again. For the basic operations that is exact, as `f64` has more than
//! twice their precision. The fused multiply-add and conversions from integers round once, in the format itself.

use std::f64::consts::TAU;

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::Primitive::{self, *};
use super::Scalar;
use super::evaluate::{MALFORMED, Outcome};
use crate::{FloatFormat, Type, TypeKind};

/// The format that a primitive computes in.
#[derive(Clone, Copy)]
struct Arithmetic {
    format: FloatFormat,
    flushes_f32: bool,
}

impl Arithmetic {
    /// The format of the first float among the values, or else `f64`.
    #[inline]
    fn of(values: &[Scalar], flushes_f32: bool) -> Arithmetic {
        let format = values.iter().find_map(|value| match value.ty.kind() {
            TypeKind::Float(format) => Some(format),
            _ => None,
        });
        Arithmetic { format: format.unwrap_or(FloatFormat::F64), flushes_f32 }
    }

    /// A value in this format. Anything but a float counts as a signed integer.
    #[inline]
    fn adopt(self, value: Scalar) -> Scalar {
        match value.ty {
            ty if ty == Type::float(self.format) => value,
            ty if ty.is_float() => self.round(exact(value)),
            _ => self.round_integer(value.signed().unsigned_abs(), value.signed() < 0),
        }
    }

    #[inline]
    fn read(self, value: Scalar) -> f64 {
        exact(self.flush(self.adopt(value)))
    }

    #[inline]
    fn flush(self, value: Scalar) -> Scalar {
        const EXPONENT: u128 = 0x7f80_0000;
        match self.flushes_f32 && value.ty == Type::F32 && value.bits & EXPONENT == 0 {
            true => Scalar { bits: value.bits & self.sign(), ..value },
            false => value,
        }
    }

    #[inline]
    fn sign(self) -> u128 {
        1 << (self.format.width() - 1)
    }

    #[inline]
    fn with_bits(self, bits: u128) -> Scalar {
        Scalar { ty: Type::float(self.format), bits }
    }

    /// The bits of the positive quiet NaN, and those of the least normal number.
    fn landmarks(self) -> (u128, u128) {
        match self.format {
            FloatFormat::F16 => (0x7e00, 1 << 10),
            FloatFormat::BF16 => (0x7fc0, 1 << 7),
            FloatFormat::F32 => (0x7fc0_0000, 1 << 23),
            FloatFormat::F64 => (0x7ff8 << 48, 1 << 52),
        }
    }

    #[inline]
    fn round(self, number: f64) -> Scalar {
        self.flush(self.with_bits(match self.format {
            _ if number.is_nan() => self.landmarks().0,
            FloatFormat::F16 => narrow::<Half>(number).to_bits(),
            FloatFormat::BF16 => narrow::<BFloat>(number).to_bits(),
            FloatFormat::F32 => (number as f32).to_bits().into(),
            FloatFormat::F64 => number.to_bits().into(),
        }))
    }

    fn round_by(self, number: f64, way: Round) -> Scalar {
        fn bits<F: Float>(number: f64, way: Round) -> u128
        where
            Double: FloatConvert<F>,
        {
            Double::from_bits(number.to_bits().into()).convert_r(way, &mut false).value.to_bits()
        }
        match self.format {
            _ if number.is_nan() => self.round(number),
            FloatFormat::F16 => self.with_bits(bits::<Half>(number, way)),
            FloatFormat::BF16 => self.with_bits(bits::<BFloat>(number, way)),
            FloatFormat::F32 => self.flush(self.with_bits(bits::<Single>(number, way))),
            FloatFormat::F64 => self.round(number),
        }
    }

    fn round_integer(self, magnitude: u128, negative: bool) -> Scalar {
        let bits = match self.format {
            FloatFormat::F16 => Half::from_u128(magnitude).value.to_bits(),
            FloatFormat::BF16 => BFloat::from_u128(magnitude).value.to_bits(),
            FloatFormat::F32 => (magnitude as f32).to_bits().into(),
            FloatFormat::F64 => (magnitude as f64).to_bits().into(),
        };
        self.with_bits(if negative { bits | self.sign() } else { bits })
    }

    /// The index of the value's bit in `llvm.is.fpclass`.
    fn class(self, value: Scalar) -> u32 {
        let ((quiet, normal), magnitude) = (self.landmarks(), value.bits & !self.sign());
        let rank = match exact(value) {
            number if number.is_nan() => return u32::from(magnitude >= quiet),
            number if number.is_infinite() => 3,
            _ if magnitude >= normal => 2,
            _ => u32::from(magnitude != 0),
        };
        if magnitude == value.bits { 6 + rank } else { 5 - rank }
    }
}

/// A float's value; 0 for any other type.
#[inline]
pub(super) fn exact(value: Scalar) -> f64 {
    match value.ty {
        Type::F32 => f32::from_bits(value.bits as u32).into(),
        Type::F64 => f64::from_bits(value.bits as u64),
        Type::F16 => half::f16::from_bits(value.bits as u16).to_f64(),
        Type::BF16 => half::bf16::from_bits(value.bits as u16).to_f64(),
        _ => 0.0,
    }
}

pub(super) fn rounded(ty: Type, number: f64) -> Scalar {
    Arithmetic::of(&[Scalar { ty, bits: 0 }], false).round(number)
}

// `half` drops the low bits of an `f64` before it rounds.
fn narrow<F: Float>(number: f64) -> F
where
    Double: FloatConvert<F>,
{
    Double::from_bits(number.to_bits().into()).convert(&mut false).value
}

pub(super) fn unary(primitive: Primitive, operand: Scalar, flushes_f32: bool) -> Outcome {
    let arithmetic = Arithmetic::of(&[operand], flushes_f32);
    let (value, x) = (arithmetic.adopt(operand), arithmetic.read(operand));
    Ok(arithmetic.round(match primitive {
        FNeg => return Ok(arithmetic.with_bits(value.bits ^ arithmetic.sign())),
        FAbs => return Ok(arithmetic.with_bits(value.bits & !arithmetic.sign())),
        FClass => return Ok(Scalar::literal(1 << arithmetic.class(value))),
        FExponent => return Ok(Scalar::literal(if x.is_finite() { libm::frexp(x).1.into() } else { 0 })),
        FMantissa => libm::frexp(x).0,
        FCanonical => x,
        FFloor => x.floor(),
        FCeil => x.ceil(),
        FTrunc => x.trunc(),
        FRound => x.round(),
        FRoundEven => x.round_ties_even(),
        FSqrt => x.sqrt(),
        FRsqrt => x.sqrt().recip(),
        FExp => libm::exp(x),
        FExp2 => libm::exp2(x),
        FExp10 => libm::exp10(x),
        FLog => libm::log(x),
        FLog2 => libm::log2(x),
        FLog10 => libm::log10(x),
        FSin => libm::sin(x),
        FCos => libm::cos(x),
        FTan => libm::tan(x),
        FAsin => libm::asin(x),
        FAcos => libm::acos(x),
        FAtan => libm::atan(x),
        FSinh => libm::sinh(x),
        FCosh => libm::cosh(x),
        FTanh => libm::tanh(x),
        FAsinh => libm::asinh(x),
        FAcosh => libm::acosh(x),
        FAtanh => libm::atanh(x),
        FCbrt => libm::cbrt(x),
        FErf => libm::erf(x),
        FErfc => libm::erfc(x),
        FExpm1 => libm::expm1(x),
        FLog1p => libm::log1p(x),
        FSinTurns if x == 0.0 => x,
        FSinTurns => sine_of_turns(x),
        FCosTurns => sine_of_turns(0.25 - (x - x.round()).abs()),
        _ => return Err(MALFORMED),
    }))
}

/// Reduces to a quarter turn first, which is exact, so that the zeros are.
fn sine_of_turns(turns: f64) -> f64 {
    let turns = turns - turns.round();
    libm::sin(TAU * if turns.abs() > 0.25 { 0.5_f64.copysign(turns) - turns } else { turns })
}

pub(super) fn binary(primitive: Primitive, left: Scalar, right: Scalar, flushes_f32: bool) -> Outcome {
    let (arithmetic, target) =
        (Arithmetic::of(&[left, right], flushes_f32), Arithmetic::of(&[right], flushes_f32));
    let pair = || (arithmetic.read(left), arithmetic.read(right));
    let compute = |function: fn(f64, f64) -> f64| {
        let (a, b) = pair();
        arithmetic.round(function(a, b))
    };
    let order = || {
        let (a, b) = pair();
        a.partial_cmp(&b)
    };
    let (whole, span) = (|| arithmetic.read(left).trunc(), || libm::scalbn(1.0, right.width() as i32));
    Ok(match primitive {
        FAdd => compute(|a, b| a + b),
        FSub => compute(|a, b| a - b),
        FMul => compute(|a, b| a * b),
        FDiv => compute(|a, b| a / b),
        FRem => compute(|a, b| a % b),
        FAtan2 => compute(libm::atan2),
        FPow => compute(libm::pow),
        FMin => compute(|a, b| if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_le() { a } else { b }),
        FMax => compute(|a, b| if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_ge() { a } else { b }),
        FEq => Scalar::bool(order().is_some_and(|order| order.is_eq())),
        FLt => Scalar::bool(order().is_some_and(|order| order.is_lt())),
        FLe => Scalar::bool(order().is_some_and(|order| order.is_le())),
        FUnordered => Scalar::bool(order().is_none()),
        FCopySign => {
            let sign = arithmetic.sign();
            arithmetic.with_bits(arithmetic.adopt(left).bits & !sign | arithmetic.adopt(right).bits & sign)
        }
        FScale => {
            let exponent = right.signed().clamp(i32::MIN.into(), i32::MAX.into()) as i32;
            arithmetic.round(libm::scalbn(arithmetic.read(left), exponent))
        }
        FConvert => target.round(arithmetic.read(left)),
        FConvertDown => target.round_by(arithmetic.read(left), Round::TowardNegative),
        FConvertUp => target.round_by(arithmetic.read(left), Round::TowardPositive),
        FConvertToZero => target.round_by(arithmetic.read(left), Round::TowardZero),
        FConvertAway => target.round_by(arithmetic.read(left), Round::NearestTiesToAway),
        UIToFP => target.round_integer(left.bits, false),
        SIToFP => target.round_integer(left.signed().unsigned_abs(), left.signed() < 0),
        FPToUI => Scalar::new(right.ty, (whole() as u128).min(u128::MAX >> (128 - right.width()))),
        FPToSI => {
            let greatest = i128::MAX >> (128 - right.width());
            Scalar::new(right.ty, (whole() as i128).clamp(!greatest, greatest) as u128)
        }
        FPToUIOverflows => Scalar::bool(!(0.0..span()).contains(&whole())),
        FPToSIOverflows => Scalar::bool(!(-span() / 2.0..span() / 2.0).contains(&whole())),
        _ => return Err(MALFORMED),
    })
}

pub(super) fn fused_multiply_add(operands: [Scalar; 3], flushes_f32: bool) -> Scalar {
    fn emulated<F: Float>(operands: [u128; 3]) -> u128 {
        let [a, b, c] = operands.map(F::from_bits);
        a.mul_add(b, c).value.to_bits()
    }
    let arithmetic = Arithmetic::of(&operands, flushes_f32);
    let [a, b, c] = operands.map(|operand| arithmetic.read(operand));
    let bits = || operands.map(|operand| arithmetic.adopt(operand).bits);
    arithmetic.round(match arithmetic.format {
        FloatFormat::F16 => exact(arithmetic.with_bits(emulated::<Half>(bits()))),
        FloatFormat::BF16 => exact(arithmetic.with_bits(emulated::<BFloat>(bits()))),
        FloatFormat::F32 => (a as f32).mul_add(b as f32, c as f32).into(),
        FloatFormat::F64 => a.mul_add(b, c),
    })
}
