//! Element types, and their values as text. A value is held as its bits, zero-extended to 64.

use half::f16;

/// The type of a scalar, or of a buffer's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementType {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

use ElementType::*;

impl ElementType {
    pub const ALL: [Self; 11] = [I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64];

    /// The name in a launch file.
    pub fn name(self) -> &'static str {
        ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64"][self as usize]
    }

    /// Bytes in one element.
    pub fn size(self) -> usize {
        match self {
            I8 | U8 => 1,
            I16 | U16 | F16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, F16 | F32 | F64)
    }

    fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    fn bits(self) -> u32 {
        self.size() as u32 * 8
    }

    /// The elements stored in little-endian `bytes`.
    pub fn elements(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        bytes.chunks_exact(self.size()).map(|element| {
            let mut word = [0; 8];
            word[..element.len()].copy_from_slice(element);
            u64::from_le_bytes(word)
        })
    }

    /// The value of a float, or `None` for an integer type.
    pub fn float(self, bits: u64) -> Option<f64> {
        match self {
            F16 => Some(f16::from_bits(bits as u16).to_f64()),
            F32 => Some(f32::from_bits(bits as u32).into()),
            F64 => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// A value's place among those of its type: an integer is itself, and neighbouring floats differ by one.
    pub(crate) fn rank(self, bits: u64) -> i128 {
        let sign = 1i128 << (self.bits() - 1);
        match i128::from(bits) {
            bits if bits >= sign && self.is_float() => sign - bits,
            bits if bits >= sign && self.is_signed() => bits - 2 * sign,
            bits => bits,
        }
    }

    /// Reads one JSON token, or says what was expected.
    pub(crate) fn parse(self, token: &str) -> Result<u64, String> {
        if self.is_float() { self.parse_float(token) } else { self.parse_integer(token) }
    }

    fn parse_integer(self, token: &str) -> Result<u64, String> {
        let span = 1i128 << self.bits();
        let lowest = if self.is_signed() { -span / 2 } else { 0 };
        match token.parse::<i128>() {
            Ok(value) if (lowest..lowest + span).contains(&value) => Ok((value & (span - 1)) as u64),
            _ => Err(format!("an integer from {lowest} to {} for {}", lowest + span - 1, self.name())),
        }
    }

    fn parse_float(self, token: &str) -> Result<u64, String> {
        let named = matches!(token, "\"nan\"" | "\"inf\"" | "\"-inf\"");
        let text = if named { token.trim_matches('"') } else { token };
        let bits = match self {
            F16 => text.parse().map(|value| round_to_f16(value).into()),
            F32 => text.parse().map(|value: f32| value.to_bits().into()),
            _ => text.parse().map(f64::to_bits),
        };
        match bits {
            Ok(bits) if named || self.float(bits).is_some_and(f64::is_finite) => Ok(bits),
            _ => Err(format!("a number in the range of {}, \"nan\", \"inf\" or \"-inf\"", self.name())),
        }
    }

    /// A JSON token that reads back as the same value.
    pub fn format(self, bits: u64) -> String {
        match self.float(bits) {
            None => self.rank(bits).to_string(),
            Some(value) if value.is_nan() => "\"nan\"".to_owned(),
            Some(value) if value.is_infinite() => format!("\"{value}\""),
            // Printed at double precision, so that a reader that knows only doubles gets the exact value.
            Some(value) => format!("{value:?}"),
        }
    }
}

/// The bits of the nearest f16, ties to even. `half` rounds twice on the way from f64, so the step
/// to f32 is made here, rounding to odd, which keeps the second rounding exact.
pub fn round_to_f16(value: f64) -> u16 {
    let nearest = value as f32;
    let mut bits = nearest.to_bits();
    if value.is_finite() && f64::from(nearest) != value {
        if f64::from(nearest).abs() > value.abs() {
            bits -= 1;
        }
        bits |= 1;
    }
    f16::from_f32(f32::from_bits(bits)).to_bits()
}
