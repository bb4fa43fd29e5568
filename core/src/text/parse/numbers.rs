//! Reading numbers, and fitting them to their types.

use num_bigint::{BigInt, Sign};

use super::Parser;
use crate::text::float;
use crate::{AttrData, Loc, Result, Signedness, Type, TypeKind, bail};

/// The most digits in an integer. Converting them takes quadratic time.
const MAX_DIGITS: usize = 20_000;

/// A number whose type is not known yet.
#[derive(Clone, Copy)]
pub(super) struct Literal<'a> {
    loc: Loc,
    is_negative: bool,
    magnitude: Magnitude<'a>,
}

#[derive(Clone, Copy)]
enum Magnitude<'a> {
    Bool(bool),
    Decimal(u128),
    Hexadecimal(u128),
    /// Digits that need more than 128 bits, and their radix.
    Wide(&'a str, u32),
    Float(f64),
}

/// What [`AttrData::Number`] and [`AttrData::WideInteger`] hold.
pub(super) enum Number {
    Bits(u128),
    Wide(BigInt),
}

impl<'a> Parser<'a> {
    #[inline]
    pub(super) fn is_at_literal(&self) -> bool {
        matches!(self.peek(), b'0'..=b'9' | b'-') || self.is_at("true") || self.is_at("false")
    }

    pub(super) fn literal(&mut self) -> Result<Literal<'a>> {
        let loc = self.loc();
        for (word, value) in [("true", true), ("false", false)] {
            if self.eat(word) {
                return Ok(Literal { loc, is_negative: false, magnitude: Magnitude::Bool(value) });
            }
        }
        let is_negative = self.eat("-");
        let digits_end = |from| self.run_end(from, |byte| byte.is_ascii_digit());
        let (start, mut end) = (self.at, digits_end(self.at));
        let magnitude = if end == start {
            return Err(self.expected("a number"));
        } else if self.text[start..].starts_with("0x") && self.byte(start + 2).is_ascii_hexdigit() {
            end = self.run_end(start + 2, |byte| byte.is_ascii_hexdigit());
            let digits = &self.text[start + 2..end];
            u128::from_str_radix(digits, 16).map_or(Magnitude::Wide(digits, 16), Magnitude::Hexadecimal)
        } else if self.byte(end) == b'.' {
            end = digits_end(end + 1);
            let exponent = if matches!(self.byte(end + 1), b'+' | b'-') { end + 2 } else { end + 1 };
            if matches!(self.byte(end), b'e' | b'E') && self.byte(exponent).is_ascii_digit() {
                end = digits_end(exponent);
            }
            Magnitude::Float(self.text[start..end].parse().expect("the text has the form of a float"))
        } else {
            let digits = &self.text[start..end];
            digits.parse().map_or(Magnitude::Wide(digits, 10), Magnitude::Decimal)
        };
        self.advance(end - start);
        Ok(Literal { loc, is_negative, magnitude })
    }

    /// An integer that fits in `T`.
    pub fn integer<T: TryFrom<i128>>(&mut self) -> Result<T> {
        let Literal { loc, is_negative, magnitude } = self.literal()?;
        let magnitude = match magnitude {
            Magnitude::Decimal(value) | Magnitude::Hexadecimal(value) => i128::try_from(value).ok(),
            Magnitude::Wide(..) => None,
            _ => bail!(loc, "expected an integer"),
        };
        match magnitude.and_then(|value| T::try_from(if is_negative { -value } else { value }).ok()) {
            Some(value) => Ok(value),
            None => bail!(loc, "this integer is out of range"),
        }
    }

    /// A literal with its type, which is `i64` or `f64` if none is written.
    pub(super) fn number(&mut self) -> Result<AttrData> {
        let literal = self.literal()?;
        let ty = match literal.magnitude {
            Magnitude::Bool(_) => Type::I1,
            _ if self.eat(":") => self.ty()?,
            Magnitude::Float(_) => Type::F64,
            _ => Type::I64,
        };
        Ok(match self.number_of(literal, ty)? {
            Number::Bits(bits) => AttrData::Number { ty, bits },
            Number::Wide(value) => AttrData::WideInteger { ty, value },
        })
    }

    /// A literal of a type that is already known, as its bits.
    pub fn literal_of(&mut self, ty: Type) -> Result<u128> {
        let literal = self.literal()?;
        match self.number_of(literal, ty)? {
            Number::Bits(bits) => Ok(bits),
            Number::Wide(_) => bail!(literal.loc, "integers are limited to 128 bits here"),
        }
    }

    /// A literal as a value of a scalar type.
    pub(super) fn number_of(&self, literal: Literal, ty: Type) -> Result<Number> {
        let Literal { loc, is_negative, magnitude } = literal;
        let (name, width) = (|| self.context.display(ty), ty.number_width());
        let all_ones = u128::MAX.unbounded_shr(u128::BITS.saturating_sub(width));
        let signedness = match ty.kind() {
            TypeKind::Int { signedness, .. } => Some(signedness),
            TypeKind::Index => Some(Signedness::Signless),
            _ => None,
        };
        let number = match (magnitude, signedness) {
            _ if self.context.element_type(ty) != ty => {
                bail!(loc, "a constant of type '{}' is written 'dense<..>'", name())
            }
            (Magnitude::Bool(value), _) if width == 1 => Some(Number::Bits(value.into())),
            (Magnitude::Decimal(value) | Magnitude::Hexadecimal(value), Some(signedness))
                if width > u128::BITS =>
            {
                wide_integer(is_negative, value.into(), width, signedness)
            }
            (Magnitude::Decimal(value) | Magnitude::Hexadecimal(value), Some(signedness)) => {
                let limit = match (is_negative, signedness) {
                    (true, Signedness::Unsigned) => 0,
                    (true, _) => all_ones - all_ones / 2,
                    (false, Signedness::Signed) => all_ones / 2,
                    (false, _) => all_ones,
                };
                let bits = if is_negative { value.wrapping_neg() & all_ones } else { value };
                (value <= limit).then_some(Number::Bits(bits))
            }
            (Magnitude::Wide(digits, _), _) if digits.len() > MAX_DIGITS => {
                bail!(loc, "an integer has at most {MAX_DIGITS} digits")
            }
            (Magnitude::Wide(digits, radix), Some(signedness)) => {
                BigInt::parse_bytes(digits.as_bytes(), radix)
                    .and_then(|value| wide_integer(is_negative, value, width, signedness))
            }
            (Magnitude::Float(value), _) if ty.is_any_float() => {
                float::round(if is_negative { -value } else { value }, ty).map(Number::Bits)
            }
            (Magnitude::Hexadecimal(bits), _) if ty.is_any_float() => {
                (!is_negative && bits <= all_ones).then_some(Number::Bits(bits))
            }
            (Magnitude::Decimal(_), _) if ty.is_any_float() => {
                bail!(loc, "a literal of type '{}' needs a decimal point", name())
            }
            _ => bail!(loc, "this literal is not of type '{}'", name()),
        };
        match number {
            Some(number) => Ok(number),
            None => bail!(loc, "this literal does not fit in '{}'", name()),
        }
    }
}

/// `None` if it does not fit. A signless integer whose top bit is set is negative.
fn wide_integer(is_negative: bool, magnitude: BigInt, width: u32, signedness: Signedness) -> Option<Number> {
    let mut value = if is_negative { -magnitude } else { magnitude };
    if signedness == Signedness::Signless && !is_negative && value.bits() == width.into() {
        value -= BigInt::from(1) << width;
    }
    let needed = match (signedness, value.sign()) {
        (Signedness::Unsigned, Sign::Minus) => return None,
        (Signedness::Unsigned, _) => value.bits(),
        (_, Sign::Minus) => (!&value).bits() + 1,
        _ => value.bits() + 1,
    };
    (needed <= width.into() && width > u128::BITS)
        .then(|| u128::try_from(&value).map_or(Number::Wide(value), Number::Bits))
}
