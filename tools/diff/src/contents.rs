//! Generated data: a function of a seed and a position, so memory need not be laid out before it is touched.

use std::fmt;

use fastrand::Rng;

use crate::signature::{Element, Kind, Parameter};

/// Sizes, counts and flags that take real kernels into their loops and soon out again.
const SMALL: [u32; 16] = [0, 1, 1, 2, 3, 4, 5, 8, 16, 19, 32, 64, 100, 128, 256, 1024];

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Contents {
    /// Ordinary numbers, whether they are read as f16, f32 or f64. As indices they are large, but memory
    /// exists there too.
    Floats {
        signed: bool,
    },
    /// Integers of this many bytes, in `least..least + spread`.
    Integers {
        bytes: usize,
        least: u32,
        spread: u32,
    },
    /// 32-bit integers that rise by `step`, as offsets and permutations do.
    Rising {
        step: u32,
    },
    Noise,
}

impl Contents {
    /// The likeliest choice: `size` for each integer argument, and for data what its type says.
    pub fn plain(parameter: Parameter, size: u32, unknown_is_float: bool) -> Self {
        let is_value = parameter.kind != Kind::Buffer;
        match parameter.element {
            Element::Float(_) => Self::Floats { signed: !is_value },
            Element::Unknown if unknown_is_float && !is_value => Self::Floats { signed: true },
            _ if is_value => Self::Integers { bytes: integer_bytes(parameter), least: size, spread: 1 },
            _ => Self::Integers { bytes: integer_bytes(parameter), least: 1, spread: size.min(8) },
        }
    }

    pub fn random(parameter: Parameter, random: &mut Rng) -> Self {
        let (bytes, small) = (integer_bytes(parameter), SMALL[random.usize(..SMALL.len())]);
        let is_value = parameter.kind != Kind::Buffer;
        match (parameter.element, random.u8(..10)) {
            (Element::Float(_), 0) => Self::Integers { bytes: 4, least: 0, spread: 1 },
            (Element::Float(_), _) | (Element::Unknown, 0..3) => Self::Floats { signed: random.bool() },
            (_, 3 | 4) => Self::Integers { bytes, least: small, spread: 1 },
            _ if is_value => {
                Self::Integers { bytes, least: small, spread: 1 + u32::from(random.bool()) * small }
            }
            (_, 5) => Self::Rising { step: [1, 1, 2, 7, 64][random.usize(..5)] },
            (_, 6) => Self::Noise,
            _ => Self::Integers { bytes, least: random.u32(..2), spread: small.max(2) },
        }
    }

    /// The `index`th dword of the data that `seed` picks.
    pub fn dword(self, seed: u64, index: u64) -> u32 {
        let noise = Rng::with_seed(seed ^ index.wrapping_mul(0x9e37_79b9_7f4a_7c15)).u64(..);
        match self {
            Self::Floats { signed } => {
                // From 1/8 to 2 as an f32. The low half is under 2 as an f16.
                let magnitude = 0x3e00_0000 | noise as u32 & 0x01ff_3fff;
                if signed && noise >> 62 == 0 { magnitude | 0x8000_8000 } else { magnitude }
            }
            Self::Integers { bytes: 8, .. } if index % 2 == 1 => 0,
            Self::Integers { bytes, least, spread } => {
                let bits = 8 * bytes.min(4) as u32;
                let element = |place| {
                    (least + (noise >> (2 * place)) as u16 as u32 % spread) << (32 - bits) >> (32 - bits)
                        << place
                };
                (0..32).step_by(bits as usize).map(element).sum()
            }
            Self::Rising { step } => (index as u32).wrapping_mul(step),
            Self::Noise => noise as u32,
        }
    }
}

fn integer_bytes(parameter: Parameter) -> usize {
    match (parameter.element, parameter.kind) {
        (Element::Integer(bytes), _) | (_, Kind::Value { bytes: bytes @ (1 | 2 | 8) }) => bytes,
        _ => 4,
    }
}

impl fmt::Display for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Floats { signed: true } => f.write_str("floats"),
            Self::Floats { signed: false } => f.write_str("positive floats"),
            Self::Integers { least, spread: 1, .. } => write!(f, "{least}"),
            Self::Integers { least, spread, .. } => write!(f, "{least} to {}", least + spread - 1),
            Self::Rising { step } => write!(f, "0, {step}, ..."),
            Self::Noise => f.write_str("random bits"),
        }
    }
}
