//! Moving lanes and bits about.

use super::Generator;
use super::writer::Value;
use crate::dice::Dice;
use crate::types::{Element, I32, Type};

pub(super) fn is_ordinary(element: Element) -> bool {
    element.width() as usize == 8 * element.bytes()
}

impl Generator {
    pub(super) fn vector(&mut self) {
        let ty = self.type_where(|ty| ty.length.is_some());
        let vector = self.operand(ty);
        let result = match self.rng.u8(..10) {
            0 | 1 => {
                let index = self.lane_index(ty);
                self.out.value(ty.scalar(), format_args!("extractelement {vector}, {index}"))
            }
            2 | 3 if ty.lanes() > 2 || !self.for_llc() => {
                let (lane, index) = (self.operand(ty.scalar()), self.lane_index(ty));
                self.out.value(ty, format_args!("insertelement {vector}, {lane}, {index}"))
            }
            4 => {
                let (other, length) = (self.operand(ty), Some(self.vector_length()));
                let mask =
                    Value::constant(Type { length, ..I32 }, || self.rng.u128(..u128::from(2 * ty.lanes())));
                self.out.value(Type { length, ..ty }, format_args!("shufflevector {vector}, {other}, {mask}"))
            }
            5 if ty.width() > 1 || !self.for_llc() => self.reduction(&vector),
            _ if self.for_llc() && !is_ordinary(ty.element) => vector,
            6 => self.partly_poison(ty),
            _ => {
                let source = if self.one_in(3) { self.operand(ty.scalar()) } else { vector };
                let (bits, shape) = (self.out.settle(&source), self.shape_of(source.ty.bits()));
                self.out.cast("bitcast", &bits, shape.unwrap_or(source.ty))
            }
        };
        self.offer(result);
    }

    fn lane_index(&mut self, ty: Type) -> Value {
        let width = self.pick(&[8, 16, 32, 32, 64]);
        self.below(Type::int(width), ty.lanes())
    }

    /// Zeros, as the difference of two uses of one frozen value.
    fn partly_poison(&mut self, ty: Type) -> Value {
        let (lane, index) = (self.operand(ty.scalar()), self.rng.u32(..ty.lanes()));
        let vector = self.out.value(ty, format_args!("insertelement {ty} poison, {lane}, i32 {index}"));
        let shape = self.shape_of(ty.bits()).unwrap_or(ty);
        let bits = self.out.cast("bitcast", &vector, shape);
        let frozen = self.out.value(shape, format_args!("freeze {bits}"));
        let frozen = self.out.cast("bitcast", &frozen, shape.with_int(shape.width()));
        let other = self.variable(frozen.ty);
        let (sum, other_again) =
            (self.out.binary("add", &other, &frozen), self.out.binary("xor", &other, &frozen));
        let (first, second) =
            (self.out.binary("xor", &other_again, &frozen), self.out.binary("sub", &sum, &frozen));
        self.out.binary("sub", &first, &second)
    }

    fn reduction(&mut self, vector: &Value) -> Value {
        let ty = vector.ty;
        let op = self.word(match ty.is_float() {
            true => "fminimum fmaximum fmin fmax fadd fmul",
            false => "add mul and or xor smin smax umin umax",
        });
        let start = matches!(op, "fadd" | "fmul").then(|| self.operand(ty.scalar()));
        let vector = &if matches!(op, "fmin" | "fmax") { self.out.settle(vector) } else { vector.clone() };
        let arguments: Vec<_> = start.iter().chain([vector]).collect();
        self.out.overloaded(ty.scalar(), &format!("vector.reduce.{op}"), &[ty], &arguments)
    }

    /// Some type of so many bits.
    fn shape_of(&mut self, bits: u32) -> Option<Type> {
        let elements = (1..=128).map(Element::Int).chain(self.floats().iter().copied());
        let shapes =
            elements.filter(|element| bits.is_multiple_of(element.width()) && bits / element.width() <= 16);
        let shapes = shapes.filter(|element| !self.for_llc() || is_ordinary(*element));
        let element = self.rng.choice(shapes.collect::<Vec<_>>())?;
        let lanes = bits / element.width();
        Some(Type { element, length: (lanes > 1 || self.one_in(4) && !self.for_llc()).then_some(lanes) })
    }
}
