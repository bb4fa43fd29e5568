//! Reads sources and writes results, with the part selection of SDWA and `op_sel`, and `neg` and `abs`.

use waveloom_gcn_isa::{Encoding, Field, Inst, Op, Operand, Slot, ValueType};

use super::lanes::{Element, Value};
use super::precision::{Float, Half};
use crate::wave::{LANES, Scalar, Wave, blend, expand, vector_index};

/// Some bits of a dword.
#[derive(Clone, Copy)]
struct Part {
    shift: u32,
    width: u32,
}

impl Part {
    fn half(high: bool) -> Self {
        Self { shift: if high { 16 } else { 0 }, width: 16 }
    }

    /// `None` for the whole dword.
    fn of_selector(selector: i32) -> Option<Self> {
        match selector {
            0..4 => Some(Self { shift: 8 * selector as u32, width: 8 }),
            4 | 5 => Some(Self::half(selector == 5)),
            _ => None,
        }
    }

    fn mask(self) -> u32 {
        u32::MAX >> (32 - self.width) << self.shift
    }
}

#[derive(Clone, Copy)]
enum Place {
    Vector(usize),
    /// With how far to shift it right.
    Scalar(Scalar, u32),
    Mask(Scalar),
}

#[derive(Clone, Copy)]
pub struct Source {
    place: Place,
    dwords: usize,
    part: Option<Part>,
    sign_extends: bool,
    /// Whether it is an f16 that the op takes as an f32.
    pub widens: bool,
    /// The sign's place in the last dword.
    sign: u32,
    pub abs: bool,
    pub neg: bool,
}

impl Source {
    pub fn new(inst: &Inst, index: usize) -> Self {
        let (position, modifiers) = (inst.info().sources()[index], inst.modifiers);
        let mut source = Self::plain(inst.sources[index], position.ty);
        // Packed sources have a sign in each half, so their ops apply the modifiers themselves.
        if matches!(position.slot, Slot::Source0 | Slot::Source1 | Slot::Source2)
            && position.ty != ValueType::V2F16
        {
            source.abs = modifiers.bit(Field::Abs, index);
            source.neg = modifiers.bit(Field::Neg, index);
            source.sign_extends = modifiers.bit(Field::Sext, index);
            source.part = match inst.encoding {
                Encoding::Sdwa => Part::of_selector(modifiers.get([Field::Src0Sel, Field::Src1Sel][index])),
                _ if matches!(position.ty, ValueType::B16 | ValueType::F16)
                    && modifiers.bit(Field::OpSel, index) =>
                {
                    Some(Part::half(true))
                }
                _ => None,
            };
        }
        source
    }

    /// A source with no modifiers.
    pub fn plain(operand: Operand, ty: ValueType) -> Self {
        let place = match vector_index(operand) {
            Some(first) => Place::Vector(first),
            None if ty == ValueType::Mask => Place::Mask(Scalar::new(operand, ty)),
            None => Place::Scalar(Scalar::new(operand, ty), 0),
        };
        let sign = if matches!(ty, ValueType::F16 | ValueType::V2F16) { 1 << 15 } else { 1 << 31 };
        Self {
            place,
            dwords: ty.dwords().into(),
            part: None,
            sign_extends: false,
            widens: false,
            sign,
            abs: false,
            neg: false,
        }
    }

    /// One element of a packed source.
    pub fn element(self, high: bool) -> Self {
        match self.place {
            _ if self.dwords == 1 => Self { part: Some(Part::half(high)), ..self },
            Place::Vector(first) => {
                Self { place: Place::Vector(first + usize::from(high)), dwords: 1, ..self }
            }
            Place::Scalar(scalar, _) | Place::Mask(scalar) => {
                Self { place: Place::Scalar(scalar, if high { 32 } else { 0 }), dwords: 1, ..self }
            }
        }
    }

    /// One past its last vector register.
    pub fn vector_end(&self) -> Option<usize> {
        if let Place::Vector(first) = self.place { Some(first + self.dwords) } else { None }
    }

    #[inline]
    pub fn fetch(&self, wave: &Wave, offset: usize, value: &mut Value) {
        match self.place {
            Place::Vector(first) => {
                value.dwords[0] = wave.vectors[first + offset];
                for dword in 1..self.dwords {
                    value.dwords[dword] = wave.vectors[first + offset + dword];
                }
            }
            Place::Scalar(scalar, shift) => {
                let bits = scalar.read(wave) >> shift;
                value.dwords[0] = [bits as u32; LANES];
                if self.dwords > 1 {
                    value.dwords[1] = [(bits >> 32) as u32; LANES];
                }
            }
            Place::Mask(scalar) => value.flags = expand(scalar.read(wave)),
        }
    }

    #[inline]
    pub fn modify(&self, value: &mut Value) {
        if let Some(Part { shift, width }) = self.part {
            let (left, right) = (32 - shift - width, 32 - width);
            if self.sign_extends {
                value.dwords[0].iter_mut().for_each(|bits| *bits = ((*bits << left) as i32 >> right) as u32);
            } else {
                value.dwords[0].iter_mut().for_each(|bits| *bits = *bits << left >> right);
            }
        }
        if self.abs || self.neg {
            let [cleared, flipped] = [self.abs, self.neg].map(|applies| if applies { self.sign } else { 0 });
            value.dwords[self.dwords - 1].iter_mut().for_each(|bits| *bits = *bits & !cleared ^ flipped);
        }
        if self.widens {
            (0..LANES).for_each(|lane| (Half::get(value, lane).wide() as f32).put(value, lane));
        }
    }
}

/// What becomes of the bits around a result that fills only part of its register.
#[derive(Clone, Copy)]
enum Rest {
    Zeroed,
    SignExtended,
    Kept,
}

pub struct Destination {
    first: usize,
    dwords: usize,
    part: Option<(Part, Rest)>,
}

impl Destination {
    /// `None` if `inst` writes no vector register.
    pub fn new(inst: &Inst) -> Option<Self> {
        let (info, modifiers) = (inst.info(), inst.modifiers);
        let (first, ty) = (vector_index(inst.destinations[0])?, info.destinations()[0].ty);
        let part = match inst.op {
            _ if inst.encoding == Encoding::Sdwa => {
                let rest =
                    [Rest::Zeroed, Rest::SignExtended, Rest::Kept][modifiers.get(Field::DstUnused) as usize];
                Part::of_selector(modifiers.get(Field::DstSel)).map(|part| (part, rest))
            }
            _ if !matches!(ty, ValueType::B16 | ValueType::F16) => None,
            Op::VFmaMixhiF16 => Some((Part::half(true), Rest::Kept)),
            Op::VMacF16 | Op::VMadakF16 | Op::VMadmkF16 => Some((Part::half(false), Rest::Kept)),
            // The 16-bit ops that can choose a half keep the other, and the older ones clear it.
            _ => info
                .fields
                .contains(Field::OpSel)
                .then(|| (Part::half(modifiers.bit(Field::OpSel, 3)), Rest::Kept)),
        };
        Some(Self { first, dwords: ty.dwords().into(), part })
    }

    /// One past its last register.
    pub fn end(&self) -> usize {
        self.first + self.dwords
    }

    #[inline]
    pub fn write(&self, wave: &mut Wave, offset: usize, result: &mut Value, lanes: u64) {
        let registers = &mut wave.vectors[self.first + offset..][..self.dwords];
        if let Some((part, rest)) = self.part {
            let (mask, unused) = (part.mask(), 32 - part.width);
            for (bits, old) in result.dwords[0].iter_mut().zip(&registers[0]) {
                *bits = match rest {
                    Rest::Zeroed => *bits << part.shift & mask,
                    Rest::SignExtended => (((*bits << unused) as i32 >> unused) << part.shift) as u32,
                    Rest::Kept => *bits << part.shift & mask | old & !mask,
                };
            }
        }
        for (register, dwords) in registers.iter_mut().zip(&result.dwords) {
            blend(register, dwords, lanes);
        }
    }
}
