//! The value of one lane.

use crate::Type;

/// An integer or a float of at most 128 bits. Bits above the type's width are 0.
///
/// With the type [`Type::NONE`] it is a literal: a 128-bit signed integer that takes the type of what it meets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub ty: Type,
    pub bits: u128,
}

impl Scalar {
    /// Keeps the low bits that the type has room for.
    #[inline]
    pub fn new(ty: Type, bits: u128) -> Scalar {
        Scalar { ty, bits: bits & u128::MAX >> (128 - Scalar { ty, bits }.width()) }
    }

    #[inline]
    pub fn literal(value: i128) -> Scalar {
        Scalar { ty: Type::NONE, bits: value as u128 }
    }

    #[inline]
    pub fn bool(value: bool) -> Scalar {
        Scalar { ty: Type::I1, bits: value.into() }
    }

    /// A number rounded to a float type, or to each lane of a vector of them.
    pub fn from_f64(ty: Type, number: f64) -> Scalar {
        Scalar { ty, ..super::float::rounded(ty, number) }
    }

    /// The value of a float.
    pub fn as_f64(self) -> Option<f64> {
        self.ty.is_float().then(|| super::float::exact(self))
    }

    #[inline]
    pub fn width(self) -> u32 {
        match self.ty.width() {
            width @ 1..128 => width,
            _ => 128,
        }
    }

    #[inline]
    pub fn signed(self) -> i128 {
        let spare = 128 - self.width();
        (self.bits << spare) as i128 >> spare
    }

    /// Whether a constant of this type keeps its bits in the op. Any other keeps an attribute there.
    #[inline]
    pub fn is_inline(ty: Type) -> bool {
        !ty.is_vector() && (1..=64).contains(&ty.width())
    }
}

impl From<bool> for Scalar {
    fn from(value: bool) -> Scalar {
        Scalar::bool(value)
    }
}
