//! Numbers and vectors of numbers, as bits.

use smallvec::SmallVec;
use waveloom_core::{Diagnostic, Result, Type};

use crate::Reader;
use crate::lexer::{Shown, unescape};
use crate::types::{Class, Shape, Ty, spell};

/// The bits of each lane, or one entry for all of them.
pub type Lanes = SmallVec<[u128; 4]>;

/// A constant that is one word whatever its type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Filler {
    Zero,
    Undef,
    Poison,
}

impl Reader<'_> {
    #[inline]
    pub(crate) fn filler(&mut self) -> Option<Filler> {
        match self.lexer.peek() {
            b'z' if self.lexer.eat_word("zeroinitializer") => Some(Filler::Zero),
            b'u' if self.lexer.eat_word("undef") => Some(Filler::Undef),
            b'p' if self.lexer.eat_word("poison") => Some(Filler::Poison),
            _ => None,
        }
    }

    /// The bits of a scalar integer or float.
    pub(crate) fn literal(&mut self, ty: Type) -> Result<u128> {
        self.short_integer(ty).map_or_else(|| self.other_literal(ty), Ok)
    }

    /// The bits of a scalar integer whose magnitude has 64 bits at most, if that comes next.
    #[inline(never)]
    pub(crate) fn short_integer(&mut self, ty: Type) -> Option<u128> {
        if !ty.is_int() {
            return None;
        }
        let is_negative = self.lexer.peek() == b'-';
        let (magnitude, length) = self.lexer.peek_number(is_negative.into())?;
        let bits = fitted(is_negative, magnitude.into(), ty.width())?;
        self.lexer.advance(length);
        Some(bits)
    }

    #[inline(never)]
    fn other_literal(&mut self, ty: Type) -> Result<u128> {
        let (mut word, rest) = (self.lexer.peek_word(), self.lexer.rest());
        if rest.get(word.len()) == Some(&b'+') {
            let digits = rest[word.len() + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            word = &rest[..word.len() + 1 + digits];
        }
        let bits = match Class::of(ty) {
            Class::Int => integer(word, ty.width()),
            Class::Float => float(word, ty),
            Class::Pointer => (word == b"null").then_some(0),
        };
        let bits = bits.ok_or_else(|| self.not_a_literal(word, ty))?;
        self.lexer.advance(word.len());
        Ok(bits)
    }

    #[cold]
    fn not_a_literal(&self, word: &[u8], ty: Type) -> Diagnostic {
        let message = match word {
            [b'0'..=b'9' | b'-', ..] => {
                format!("'{}' is not a constant of type '{}'", Shown(word), spell(ty))
            }
            b"ptrtoint" | b"bitcast" | b"trunc" | b"add" | b"sub" | b"mul" | b"xor" | b"blockaddress" => {
                format!("the constant expression '{}' is not supported here", Shown(word))
            }
            _ => return self.lexer.expected(&format!("a value of type '{}'", spell(ty))),
        };
        Diagnostic::error(self.lexer.loc(), message)
    }

    /// A constant scalar or vector of numbers. Any value will do for an undefined lane; it gets `undefined`.
    pub(crate) fn lanes(&mut self, ty: Type, undefined: u128) -> Result<Lanes> {
        let mut lanes = Lanes::new();
        let mut lane = |reader: &mut Self, filler| {
            lanes.push(match filler {
                Some(Filler::Zero) => 0,
                Some(_) => undefined,
                None => reader.literal(ty.element())?,
            });
            Ok(())
        };
        match self.filler() {
            None if ty.is_vector() => self.vector_elements(ty, |reader| {
                let filler = reader.filler();
                lane(reader, filler)
            })?,
            filler => lane(self, filler)?,
        }
        Ok(lanes)
    }

    /// Reads `<T a, T b>` or `splat (T a)`, and has `element` read each value.
    pub(crate) fn vector_elements(
        &mut self,
        ty: Type,
        mut element: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (open, count, close) =
            if self.lexer.eat_word("splat") { (b'(', 1, b')') } else { (b'<', ty.lanes(), b'>') };
        for index in 0..count {
            self.lexer.expect(if index == 0 { open } else { b',' })?;
            self.expect_type(Ty::Single(ty.element()))?;
            element(self)?;
        }
        self.lexer.expect(close)
    }

    /// The bytes of `c"..."`, if that comes next.
    pub(crate) fn byte_string(&mut self, ty: Ty) -> Result<Option<Vec<u8>>> {
        let loc = self.lexer.loc();
        if !self.lexer.eat_word("c") {
            return Ok(None);
        }
        let bytes = unescape(self.lexer.string()?);
        let length = bytes.len() as u64;
        if self.types.shape(ty) != Some(&Shape::Array { element: Ty::Single(Type::I8), length }) {
            return Err(self.wrong_type(loc, &format!("the type '[{length} x i8]' for this string"), ty));
        }
        Ok(Some(bytes.into_owned()))
    }
}

fn integer(word: &[u8], width: u32) -> Option<u128> {
    let (is_negative, digits) = match word {
        b"true" | b"false" => return (width == 1).then_some((word == b"true").into()),
        [b'-', digits @ ..] => (true, digits),
        digits => (false, digits),
    };
    fitted(is_negative, str::from_utf8(digits).ok()?.parse().ok()?, width)
}

/// `None` unless the number fits the width, as a signed or as an unsigned number.
#[inline]
fn fitted(is_negative: bool, magnitude: u128, width: u32) -> Option<u128> {
    let mask = u128::MAX >> (128 - width);
    match is_negative {
        true => (magnitude <= 1 << (width - 1)).then(|| magnitude.wrapping_neg() & mask),
        false => (magnitude <= mask).then_some(magnitude),
    }
}

/// LLVM writes any float as the double of the same value, or a 16-bit one as its own bits.
fn float(word: &[u8], ty: Type) -> Option<u128> {
    let text = str::from_utf8(word).ok()?;
    let double = match word {
        [b'0', b'x', kind @ (b'H' | b'R'), ..] => {
            let stated = if *kind == b'H' { Type::F16 } else { Type::BF16 };
            return u16::from_str_radix(&text[3..], 16).ok().filter(|_| ty == stated).map(u128::from);
        }
        [b'0', b'x', ..] => u64::from_str_radix(&text[2..], 16).ok()?,
        _ if word.contains(&b'.') => text.parse::<f64>().ok()?.to_bits(),
        _ => return None,
    };
    match ty {
        Type::F16 => narrow(double, 5, 10),
        Type::BF16 => narrow(double, 8, 7),
        Type::F32 => narrow(double, 8, 23),
        _ => Some(double),
    }
    .map(u128::from)
}

/// A double in a format with fewer bits, if it is exact there. A NaN keeps its payload and stays signalling or quiet.
fn narrow(double: u64, exponent_bits: u32, fraction_bits: u32) -> Option<u64> {
    let (sign, exponent, fraction) = (double >> 63, (double >> 52 & 0x7ff) as i32, double & ((1 << 52) - 1));
    let (infinite, dropped) = ((1 << exponent_bits) - 1, 52 - fraction_bits);
    let (exponent, fraction, dropped) = match exponent - 1023 + infinite / 2 {
        _ if exponent == 0x7ff => (infinite, fraction, dropped),
        _ if exponent == 0 && fraction == 0 => (0, 0, 0),
        biased if biased >= infinite => return None,
        biased if biased > 0 => (biased, fraction, dropped),
        biased => (0, fraction | 1 << 52, dropped + (1 - biased) as u32),
    };
    (fraction.trailing_zeros() >= dropped)
        .then(|| (sign << exponent_bits | exponent as u64) << fraction_bits | fraction >> dropped)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_float_narrows_exactly_or_not_at_all() {
        for bits in (0..=u32::MAX).step_by(65_521).chain([1, 0x7f80_0000, 0x8000_0000]) {
            let single = f32::from_bits(bits);
            if !single.is_nan() {
                let double = f64::from(single).to_bits();
                assert_eq!(narrow(double, 8, 23), Some(bits.into()));
                assert_eq!(narrow(double + 1, 8, 23), None);
            }
        }
        assert_eq!(narrow(0x7ff4_0000_0000_0000, 8, 23), Some(0x7fa0_0000));
        assert_eq!(narrow(1e39_f64.to_bits(), 8, 23), None);
        assert_eq!(narrow(65504_f64.to_bits(), 5, 10), Some(0x7bff));
    }
}
