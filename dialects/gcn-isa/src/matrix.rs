//! Matrix multiply-adds (MFMA): their shapes, where each element lies in the registers, and what they compute.
//!
//! One instruction computes `D = A * B + C` for one or more independent *blocks*, with the elements spread over all
//! the lanes of a wave. It ignores exec.

use half::{bf16, f16};

use crate::{Chip, Field, Format, Modifiers, Op};

/// The lanes that hold the matrices.
pub const MATRIX_LANES: usize = 64;

/// The type of the elements of A or B. C and D are `f64` for `F64`, `i32` for `I8`, and otherwise `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    F32,
    F64,
    F16,
    Bf16,
    I8,
    /// 4 bits of exponent with a bias of 8. It has no infinity, and the bits of -0 are the one NaN.
    Fp8,
    /// As `Fp8`, with 5 bits of exponent and a bias of 16.
    Bf8,
}

impl Element {
    pub const fn bits(self) -> usize {
        match self {
            Self::F64 => 64,
            Self::F32 => 32,
            Self::F16 | Self::Bf16 => 16,
            Self::I8 | Self::Fp8 | Self::Bf8 => 8,
        }
    }

    /// The number that some bits stand for. Every one is exact as an `f64`.
    fn value(self, bits: u64) -> f64 {
        let small_float = |fraction_bits: u32| {
            let (exponent, fraction) = ((bits & 0x7f) >> fraction_bits, bits & ((1 << fraction_bits) - 1));
            let significand = fraction | u64::from(exponent != 0) << fraction_bits;
            let scale = exponent.max(1) as i32 - (64 >> fraction_bits) - fraction_bits as i32;
            let magnitude = significand as f64 * 2_f64.powi(scale);
            match bits {
                0x80 => f64::NAN,
                0x81.. => -magnitude,
                _ => magnitude,
            }
        };
        match self {
            Self::F64 => f64::from_bits(bits),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F16 => f16::from_bits(bits as u16).into(),
            Self::Bf16 => bf16::from_bits(bits as u16).into(),
            Self::I8 => (bits as i8).into(),
            Self::Fp8 => small_float(3),
            Self::Bf8 => small_float(2),
        }
    }
}

/// In each block, A is `size` by `depth`, B is `depth` by `size`, and C and D are `size` by `size`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub size: u8,
    pub depth: u8,
    pub blocks: u8,
    /// Of A and of B.
    pub inputs: [Element; 2],
}

/// Where an element lies: in which lane, and how many elements of its operand come before it there.
#[derive(Clone, Copy)]
struct Seat {
    lane: usize,
    index: usize,
}

impl Shape {
    /// The matrix instructions of all chips, with their shapes.
    pub fn all() -> impl Iterator<Item = (Op, Shape)> {
        Op::with_format(Format::Matrix).filter_map(|op| Some((op, op.info().shape?)))
    }

    /// The instruction that a chip has for this shape.
    pub fn op(self, chip: &Chip) -> Option<Op> {
        Shape::all().find(|&(op, shape)| shape == self && chip.has(op)).map(|(op, _)| op)
    }

    pub const fn is_double(self) -> bool {
        matches!(self.inputs[0], Element::F64)
    }

    /// The elements of A, or of B, in each lane.
    const fn inputs_per_lane(self) -> usize {
        self.size as usize * self.depth as usize * self.blocks as usize / MATRIX_LANES
    }

    /// The registers of A, or of B.
    pub const fn input_dwords(self) -> usize {
        self.inputs_per_lane() * self.inputs[0].bits() / 32
    }

    /// The registers of one element of C or D.
    pub const fn sum_dwords(self) -> usize {
        if self.is_double() { 2 } else { 1 }
    }

    /// The registers of C, or of D.
    pub const fn result_dwords(self) -> usize {
        self.size as usize * self.size as usize * self.blocks as usize / MATRIX_LANES * self.sum_dwords()
    }

    /// An element of A by row, or of B by column. Lanes go through those first, then the blocks, then the depth.
    fn input_seat(self, block: usize, line: usize, k: usize) -> Seat {
        let (size, blocks, run) = (usize::from(self.size), usize::from(self.blocks), self.inputs_per_lane());
        Seat { lane: (k / run * blocks + block) * size + line, index: k % run }
    }

    /// The block, row and column of an element of C or D. A lane has one column, in runs of four rows or, for
    /// `f64`, of one.
    fn result_at(self, Seat { lane, index }: Seat) -> [usize; 3] {
        let (size, blocks) = (usize::from(self.size), usize::from(self.blocks));
        let run = if self.is_double() { 1 } else { 4 };
        let number = index / run * (MATRIX_LANES / size) + lane / size;
        let (block, run_in_block) = match self.is_double() {
            true => (number % blocks, number / blocks),
            false => (number / (size / run), number % (size / run)),
        };
        [block, run_in_block * run + index % run, lane % size]
    }

    /// Whether the manuals give a meaning to these values of `cbsz` and `abid`.
    pub fn has_meaning_with(self, modifiers: Modifiers) -> bool {
        let sharing = 1 << modifiers.get(Field::Cbsz);
        sharing <= if self.is_double() { 1 } else { self.blocks.into() }
            && modifiers.get(Field::Abid) < sharing
    }

    /// Computes D, register by register for each lane. `word(operand, register, lane)` gives the contents of A, B
    /// and C, which are operands 0, 1 and 2, or `None` where they are undefined; so then is what depends on them.
    ///
    /// Each sum is a chain of fused multiply-adds in order of depth. The modifiers must have a meaning.
    pub fn multiply_add(
        self,
        modifiers: Modifiers,
        word: impl Fn(usize, usize, usize) -> Option<u32>,
    ) -> Vec<[Option<u32>; MATRIX_LANES]> {
        let element = |operand: usize, width: usize, Seat { lane, index }: Seat| {
            let (register, shift) = (index * width / 32, index * width % 32);
            let low = u64::from(word(operand, register, lane)?);
            Some(match width {
                64 => {
                    let sign = u64::from(modifiers.bit(Field::Blgp, operand)) << 63;
                    (u64::from(word(operand, register + 1, lane)?) << 32 | low) ^ sign
                }
                _ => low >> shift & ((1 << width) - 1),
            })
        };
        let [size, depth, blocks] = [self.size, self.depth, self.blocks].map(usize::from);
        // By block, then row or column, then depth.
        let [a, b] = [0, 1].map(|operand| {
            let (ty, positions) = (self.inputs[operand], 0..blocks * size * depth);
            let read = |at: usize| {
                let seat =
                    self.source(modifiers, operand, [at / depth / size, at / depth % size, at % depth]);
                Some(ty.value(element(operand, ty.bits(), seat)?))
            };
            positions.map(read).collect::<Vec<_>>()
        });

        let (mut result, dwords) = (vec![[None; MATRIX_LANES]; self.result_dwords()], self.sum_dwords());
        for (index, registers) in result.chunks_mut(dwords).enumerate() {
            for lane in 0..MATRIX_LANES {
                let [block, row, column] = self.result_at(Seat { lane, index });
                let start = |line: usize| (block * size + line) * depth;
                let mut terms = a[start(row)..][..depth].iter().zip(&b[start(column)..]);
                let sum = element(2, 32 * dwords, Seat { lane, index })
                    .and_then(|c| terms.try_fold(c, |sum, (&a, &b)| Some(self.add_product(sum, a?, b?))));
                for (half, register) in registers.iter_mut().enumerate() {
                    register[lane] = sum.map(|bits| (bits >> (32 * half)) as u32);
                }
            }
        }
        result
    }

    /// Where an element of A or B is taken from, once `cbsz`, `abid` and `blgp` have had their say.
    fn source(self, modifiers: Modifiers, operand: usize, [block, line, k]: [usize; 3]) -> Seat {
        let get = |field| modifiers.get(field) as usize;
        if operand == 0 {
            return self.input_seat(
                block >> get(Field::Cbsz) << get(Field::Cbsz) | get(Field::Abid),
                line,
                k,
            );
        }
        let Seat { lane, index } = self.input_seat(block, line, k);
        let lane = match get(Field::Blgp) {
            _ if self.is_double() => lane,
            0 => lane,
            half @ (1 | 2) => 32 * (half - 1) + lane % 32,
            3 => (lane + 16) % MATRIX_LANES,
            quarter => 16 * (quarter - 4) + lane % 16,
        };
        Seat { lane, index }
    }

    fn add_product(self, sum: u64, a: f64, b: f64) -> u64 {
        match self.inputs[0] {
            Element::F64 => a.mul_add(b, f64::from_bits(sum)).to_bits(),
            Element::I8 => (sum as u32).wrapping_add_signed((a * b) as i32).into(),
            _ => (a as f32).mul_add(b as f32, f32::from_bits(sum as u32)).to_bits().into(),
        }
    }
}

impl Chip {
    /// The issue slots of four cycles for which an instruction of this shape keeps the matrix unit busy.
    pub fn passes(&self, shape: Shape) -> u8 {
        let passes = match (shape.size, shape.is_double()) {
            (4, false) => 2,
            (4, true) => 4,
            (size, _) => size / 2,
        };
        let is_narrow = shape.blocks == 1 && shape.inputs[0].bits() < 32;
        if is_narrow && self.fast_narrow_matrices { passes / 2 } else { passes }
    }
}
