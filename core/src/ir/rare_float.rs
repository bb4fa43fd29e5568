//! The float formats that are read and printed, but that nothing here computes with.

use rustc_apfloat::ieee::{Double, Quad, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

/// `f80`, `f128`, `tf32`, or one of the formats of at most 8 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RareFloat(u8);

/// Which encodings are not finite numbers.
#[derive(Clone, Copy, PartialEq)]
enum Specials {
    /// Those with the greatest exponent.
    Ieee,
    /// The greatest magnitude is NaN.
    NanIsGreatest,
    NanIsMinusZero,
    None,
    /// As `NanIsGreatest`, and there is nothing but an exponent: no sign and no zero.
    PowersOfTwo,
}

struct Layout {
    name: &'static str,
    width: u32,
    mantissa: u32,
    bias: i32,
    specials: Specials,
}

const fn layout(name: &'static str, width: u32, mantissa: u32, bias: i32, specials: Specials) -> Layout {
    Layout { name, width, mantissa, bias, specials }
}

const LAYOUTS: [Layout; 14] = [
    layout("f80", 80, 64, 16383, Specials::Ieee),
    layout("f128", 128, 112, 16383, Specials::Ieee),
    layout("tf32", 19, 10, 127, Specials::Ieee),
    layout("f8E5M2", 8, 2, 15, Specials::Ieee),
    layout("f8E4M3", 8, 3, 7, Specials::Ieee),
    layout("f8E3M4", 8, 4, 3, Specials::Ieee),
    layout("f8E4M3FN", 8, 3, 7, Specials::NanIsGreatest),
    layout("f8E5M2FNUZ", 8, 2, 16, Specials::NanIsMinusZero),
    layout("f8E4M3FNUZ", 8, 3, 8, Specials::NanIsMinusZero),
    layout("f8E4M3B11FNUZ", 8, 3, 11, Specials::NanIsMinusZero),
    layout("f8E8M0FNU", 8, 0, 127, Specials::PowersOfTwo),
    layout("f6E2M3FN", 6, 3, 1, Specials::None),
    layout("f6E3M2FN", 6, 2, 3, Specials::None),
    layout("f4E2M1FN", 4, 1, 1, Specials::None),
];

impl Layout {
    fn sign(&self) -> u128 {
        1 << (self.width - u32::from(self.specials != Specials::PowersOfTwo))
    }

    /// The bits of the greatest finite number.
    fn greatest(&self) -> u128 {
        match self.specials {
            Specials::Ieee => self.sign() - (1 << self.mantissa) - 1,
            Specials::NanIsGreatest | Specials::PowersOfTwo => self.sign() - 2,
            Specials::NanIsMinusZero | Specials::None => self.sign() - 1,
        }
    }
}

impl RareFloat {
    pub(super) const fn numbered(number: u32) -> RareFloat {
        RareFloat(number as u8)
    }

    pub(super) fn number(self) -> u32 {
        self.0.into()
    }

    pub(super) fn named(name: &str) -> Option<RareFloat> {
        LAYOUTS.iter().position(|layout| layout.name == name).map(|index| RareFloat(index as u8))
    }

    pub fn name(self) -> &'static str {
        LAYOUTS[self.0 as usize].name
    }

    pub const fn width(self) -> u32 {
        LAYOUTS[self.0 as usize].width
    }

    /// The bits nearest to a number that is not NaN; `None` if it is negative and the format has no sign.
    pub fn round(self, value: f64) -> Option<u128> {
        fn widen<F: Float>(value: f64) -> u128
        where
            Double: FloatConvert<F>,
        {
            Double::from_bits(value.to_bits().into()).convert(&mut false).value.to_bits()
        }
        let layout @ &Layout { width, mantissa, bias, specials, .. } = &LAYOUTS[self.0 as usize];
        match (width, specials) {
            (80, _) => return Some(widen::<X87DoubleExtended>(value)),
            (128, _) => return Some(widen::<Quad>(value)),
            (_, Specials::PowersOfTwo) if value < 0.0 => return None,
            _ => {}
        }
        let has_zero = specials != Specials::PowersOfTwo;
        let (size, least) = (value.abs().min(f64::MAX), i32::from(has_zero) - bias);
        let exponent = libm::ilogb(size).max(least);
        let steps = libm::scalbn(size, mantissa as i32 - exponent).round_ties_even() as u128;
        let magnitude =
            ((((exponent - least) as u128) << mantissa) + steps).saturating_sub((!has_zero).into());
        let sign = if value.is_sign_negative() && has_zero { layout.sign() } else { 0 };
        Some(match specials {
            Specials::NanIsMinusZero if magnitude == 0 => 0,
            Specials::NanIsMinusZero if magnitude > layout.greatest() => layout.sign(),
            Specials::None => sign | magnitude.min(layout.greatest()),
            _ => sign | magnitude.min(layout.greatest() + 1),
        })
    }

    /// The nearest `f64`, or NaN for all that is not finite.
    pub fn nearest_f64(self, bits: u128) -> f64 {
        fn narrow<F: FloatConvert<Double>>(bits: u128) -> f64 {
            f64::from_bits(F::from_bits(bits).convert(&mut false).value.to_bits() as u64)
        }
        let layout @ &Layout { width, mantissa, bias, specials, .. } = &LAYOUTS[self.0 as usize];
        let magnitude = bits & (layout.sign() - 1);
        let (exponent, fraction) = ((magnitude >> mantissa) as i32, magnitude & ((1 << mantissa) - 1));
        let size = match width {
            _ if magnitude > layout.greatest() => return f64::NAN,
            _ if specials == Specials::NanIsMinusZero && bits == layout.sign() => return f64::NAN,
            80 => return narrow::<X87DoubleExtended>(bits),
            128 => return narrow::<Quad>(bits),
            _ if exponent == 0 && specials != Specials::PowersOfTwo => {
                libm::scalbn(fraction as f64, 1 - bias - mantissa as i32)
            }
            _ => libm::scalbn((fraction | 1 << mantissa) as f64, exponent - bias - mantissa as i32),
        };
        if magnitude == bits { size } else { -size }
    }
}
