//! The types of generated values, and the numbers worth trying in each.

use std::fmt::{self, Display};

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Int(u32),
    Float(u32),
    BFloat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub element: Element,
    /// `None` for a scalar.
    pub length: Option<u32>,
}

pub const BOOL: Type = Type::int(1);
pub const I32: Type = Type::int(32);
pub const I64: Type = Type::int(64);
pub const F32: Type = Type::float(32);

impl Element {
    pub fn width(self) -> u32 {
        match self {
            Element::Int(width) | Element::Float(width) => width,
            Element::BFloat => 16,
        }
    }

    pub fn is_float(self) -> bool {
        !matches!(self, Element::Int(_))
    }

    /// The size of the smallest ordinary number that holds it.
    pub fn bytes(self) -> usize {
        self.width().div_ceil(8).next_power_of_two() as usize
    }

    pub fn all_ones(self) -> u128 {
        u128::MAX >> (128 - self.width())
    }

    pub fn read(self, bytes: &[u8]) -> u128 {
        bytes[..self.bytes()].iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte))
    }

    pub fn mantissa_width(self) -> u32 {
        match self {
            Element::BFloat => 7,
            Element::Float(16) => 10,
            Element::Float(32) => 23,
            _ => 52,
        }
    }

    fn infinity(self) -> u128 {
        self.all_ones() >> 1 >> self.mantissa_width() << self.mantissa_width()
    }

    pub fn is_nan(self, bits: u128) -> bool {
        self.is_float() && bits & self.all_ones() >> 1 > self.infinity()
    }

    pub fn quiet_nan(self) -> u128 {
        self.infinity() | 1 << (self.mantissa_width() - 1)
    }

    /// The float 2^exponent, or infinity.
    pub fn power_of_two(self, exponent: u32) -> u128 {
        let bias = self.infinity() >> self.mantissa_width() >> 1;
        ((bias + u128::from(exponent)) << self.mantissa_width()).min(self.infinity())
    }

    pub fn as_f64(self, bits: u128) -> f64 {
        let (width, magnitude) = (self.mantissa_width(), bits & self.all_ones() >> 1);
        let (exponent, bias) = ((magnitude >> width) as i32, (self.power_of_two(0) >> width) as i32);
        let digits = magnitude & ((1 << width) - 1) | u128::from(exponent > 0) << width;
        let size = digits as f64 / 2_f64.powi(width as i32) * 2_f64.powi(exponent.max(1) - bias);
        if magnitude == bits { size } else { -size }
    }

    /// Mostly a number with which arithmetic can go on for long before it ends in 0, infinity or NaN.
    pub fn calm_value(self, rng: &mut Rng) -> u128 {
        match rng.u8(..8) {
            0 => self.edge_value(rng),
            _ if self.is_float() => {
                let mantissa = rng.u128(..1 << self.mantissa_width());
                rng.u128(..2) << (self.width() - 1)
                    | (self.power_of_two(rng.u32(..4)) - (2 << self.mantissa_width()))
                    | mantissa
            }
            _ => rng.u128(..) & self.all_ones(),
        }
    }

    /// So many numbers, as they lie in memory.
    pub fn random_bytes(self, rng: &mut Rng, count: usize, is_calm: bool) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(count * self.bytes());
        for _ in 0..count {
            let number = if is_calm { self.calm_value(rng) } else { self.edge_value(rng) };
            // What is cut off again must not matter.
            let junk =
                if self.width() as usize == 8 * self.bytes() { 0 } else { rng.u128(..) & !self.all_ones() };
            bytes.extend(&(number | junk).to_le_bytes()[..self.bytes()]);
        }
        bytes
    }

    /// Mostly a number at which some operation changes its behaviour.
    pub fn edge_value(self, rng: &mut Rng) -> u128 {
        let width = self.width();
        if !self.is_float() {
            return edge_bits(rng, width);
        }
        let largest = (self.infinity() >> self.mantissa_width()) as i32;
        // The ends of the integers, and of the narrower floats.
        let landmarks = [-150, -149, -126, -25, -24, -14, 7, 10, 15, 23, 31, 47, 52, 63, 127];
        let exponent = match rng.u8(..10) {
            0 => 0,
            1 => largest,
            2 => rng.i32(0..4),
            3 => largest - rng.i32(1..4),
            4 => rng.i32(0..largest),
            5 | 6 => largest / 2 + landmarks[rng.usize(..landmarks.len())] + rng.i32(0..2),
            _ => largest / 2 + rng.i32(-2..4),
        };
        let mantissa = if rng.u8(..4) == 0 { 0 } else { edge_bits(rng, self.mantissa_width()) };
        rng.u128(..2) << (width - 1)
            | (exponent.clamp(0, largest) as u128) << self.mantissa_width()
            | mantissa
    }

    /// As LLVM IR spells it.
    pub fn literal(self, bits: u128) -> String {
        match self {
            Element::Int(1) => (bits & 1 == 1).to_string(),
            Element::Int(width) => ((bits << (128 - width)) as i128 >> (128 - width)).to_string(),
            Element::BFloat => format!("0xR{bits:04X}"),
            Element::Float(16) => format!("0xH{bits:04X}"),
            Element::Float(32) => format!("0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits()),
            Element::Float(_) => format!("0x{bits:016X}"),
        }
    }
}

fn edge_bits(rng: &mut Rng, width: u32) -> u128 {
    let (all, at) = (Element::Int(width).all_ones(), rng.u32(..width));
    let boundary = [7, 8, 15, 16, 23, 24, 31, 32, 63, 64][rng.usize(..10)].min(width - 1);
    let magnitude = match rng.u8(..11) {
        0 => rng.u128(..3),
        1 => rng.u128(..70),
        2 => (1 << (width - 1)) - rng.u128(..2),
        3 => 1 << at,
        4 => (1 << at) + rng.u128(..3) - 1,
        5 => (1 << boundary) - rng.u128(..2),
        6 => rng.u128(..=all) >> at,
        7 => (rng.u128(..=all) | 1) << at,
        8 => 1 << at | 1 << rng.u32(..width) | rng.u128(..2),
        _ => rng.u128(..=all),
    };
    all & if rng.u8(..4) == 0 { magnitude.wrapping_neg() } else { magnitude }
}

impl Type {
    pub const fn float(width: u32) -> Type {
        Type { element: Element::Float(width), length: None }
    }

    pub const fn int(width: u32) -> Type {
        Type { element: Element::Int(width), length: None }
    }

    pub fn lanes(self) -> u32 {
        self.length.unwrap_or(1)
    }

    /// Of one lane.
    pub fn width(self) -> u32 {
        self.element.width()
    }

    pub fn bits(self) -> u32 {
        self.width() * self.lanes()
    }

    pub fn is_float(self) -> bool {
        self.element.is_float()
    }

    pub fn scalar(self) -> Type {
        Type { length: None, ..self }
    }

    pub fn with(self, element: Element) -> Type {
        Type { element, ..self }
    }

    pub fn with_int(self, width: u32) -> Type {
        self.with(Element::Int(width))
    }

    /// With each lane as wide as [`Element::bytes`].
    pub fn widened(self) -> Type {
        if self.is_float() { self } else { self.with_int(8 * self.element.bytes() as u32) }
    }

    pub fn in_mlir(self) -> String {
        let element = self.scalar().suffix();
        self.length.map_or(element.clone(), |length| format!("vector<{length}x{element}>"))
    }

    /// As it appears in the name of an intrinsic.
    pub fn suffix(self) -> String {
        let length = self.length.map(|length| format!("v{length}")).unwrap_or_default();
        match self.element {
            Element::Int(width) => format!("{length}i{width}"),
            Element::Float(width) => format!("{length}f{width}"),
            Element::BFloat => format!("{length}bf16"),
        }
    }
}

/// As LLVM IR spells it.
impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.length, self.element) {
            (Some(length), _) => write!(f, "<{length} x {}>", self.scalar()),
            (_, Element::Int(width)) => write!(f, "i{width}"),
            (_, Element::BFloat) => f.write_str("bfloat"),
            (_, Element::Float(16)) => f.write_str("half"),
            (_, Element::Float(32)) => f.write_str("float"),
            (_, Element::Float(_)) => f.write_str("double"),
        }
    }
}
