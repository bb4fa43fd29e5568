//! The values that a statement may use.

use super::Generator;
use super::writer::Value;
use crate::Feature;
use crate::dice::Dice;
use crate::types::{BOOL, Element, I32, Type};

/// How far a value may differ between work-items.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    /// Not at all within a group.
    Uniform,
    /// It may, but stems from uniform values, so that a compiler must look closely: a loop's counter, say.
    Subtle,
    Divergent,
}

#[derive(Clone)]
pub struct Entry {
    pub value: Value,
    spread: Spread,
    is_used: bool,
}

impl Generator {
    pub(super) fn any_spread(&mut self) -> Spread {
        if self.rng.u8(..8) < self.divergence {
            Spread::Divergent
        } else {
            self.pick(&[Spread::Uniform, Spread::Subtle])
        }
    }

    /// Runs a part of a statement with another spread.
    pub(super) fn with_spread<T>(&mut self, spread: Spread, part: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.spread, spread);
        let result = part(self);
        self.spread = outer;
        result
    }

    pub(super) fn offer(&mut self, value: Value) {
        // Otherwise a wrong value is often masked by what uses it.
        let is_used = self.rng.u8(..8) < self.watchfulness;
        if is_used {
            self.observe(&value);
        }
        self.pool.push(Entry { value, spread: self.spread, is_used });
    }

    /// Writes out the unused values from this position in the pool on.
    pub(super) fn observe_from(&mut self, start: usize) {
        for index in start..self.pool.len() {
            if !std::mem::replace(&mut self.pool[index].is_used, true) {
                self.observe(&self.pool[index].value.clone());
            }
        }
    }

    fn take_where(&mut self, suits: impl Fn(Type) -> bool) -> Option<Value> {
        let is_candidate = |entry: &Entry| entry.spread <= self.spread && suits(entry.value.ty);
        let candidates: Vec<_> =
            (0..self.pool.len()).rev().filter(|&at| is_candidate(&self.pool[at])).collect();
        let latest = *candidates.first()?;
        let index = if self.one_in(2) { latest } else { self.pick(&candidates) };
        self.pool[index].is_used |= !self.has(Feature::Pressure) || self.one_in(2);
        Some(self.pool[index].value.clone())
    }

    pub(super) fn constant(&mut self, ty: Type) -> Value {
        let is_calm = self.is_calm && self.one_in(2);
        let number = if is_calm { Element::calm_value } else { Element::edge_value };
        Value::constant(ty, || number(ty.element, &mut self.rng))
    }

    pub(super) fn operand(&mut self, ty: Type) -> Value {
        if self.one_in(5) { self.constant(ty) } else { self.variable(ty) }
    }

    /// An operand that is not a constant.
    pub(super) fn variable(&mut self, ty: Type) -> Value {
        let known = match self.rng.u8(..8) {
            0 => None,
            1 | 2 if !ty.is_float() => {
                let (other, extension) = (
                    self.take_where(|other| other.with(ty.element) == ty && !other.is_float()),
                    self.word("zext sext"),
                );
                other.map(|other| self.out.resize(extension, &other, ty))
            }
            _ => self.take_where(|other| other == ty),
        };
        known.unwrap_or_else(|| {
            let spread = if self.one_in(5) { Spread::Uniform } else { self.spread };
            let value = self.with_spread(spread, |this| this.input(ty));
            self.pool.push(Entry { value: value.clone(), spread, is_used: true });
            value
        })
    }

    pub(super) fn operands<const N: usize>(&mut self, ty: Type) -> [Value; N] {
        std::array::from_fn(|_| self.operand(ty))
    }

    /// An integer below a limit, which the type can hold.
    pub(super) fn below(&mut self, ty: Type, limit: u32) -> Value {
        if self.one_in(3) {
            return Value::constant(ty, || self.rng.u128(..u128::from(limit)));
        }
        let any = self.variable(ty);
        if limit.is_power_of_two() {
            return self.out.with_number("and", &any, i64::from(limit) - 1);
        }
        let masked = self.out.with_number("and", &any, i64::from(limit.next_power_of_two()) - 1);
        let fits = self.out.compare("ult", &masked, &Value::int(ty, limit.into()));
        self.out.select(&fits, &masked, &Value::int(ty, 0))
    }

    /// A boolean for each lane of a type.
    pub(super) fn condition(&mut self, shape: Type) -> Value {
        if self.one_in(3) {
            return self.variable(shape.with_int(1));
        }
        let ty = shape.with(self.any_type().element);
        let (left, right) = (self.variable(ty), self.operand(ty));
        let predicate = self.word(match ty.is_float() {
            true => "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true",
            false => "eq ne ult ule ugt uge slt sle sgt sge",
        });
        // A later branch may test it again.
        let value = self.out.compare(predicate, &left, &right);
        self.pool.push(Entry { value: value.clone(), spread: self.spread, is_used: true });
        value
    }

    /// A comparison or a select.
    pub(super) fn choice(&mut self, ty: Type) {
        let shape = self.pick(&[ty, BOOL]);
        let mut result = self.condition(shape);
        if !self.one_in(3) {
            let [if_true, if_false] = self.operands(ty);
            result = self.out.select(&result, &if_true, &if_false);
        }
        self.offer(result);
    }

    /// Values that live to the end of their scope.
    pub(super) fn pressure(&mut self) {
        let (most, any) = (if self.one_in(24) { 160 } else { 20 }, self.any_type());
        let ty = if most > 20 { self.pick(&[I32, I32, BOOL, Type::int(64)]) } else { any };
        let (mut previous, is_chain) = (self.input(ty), most > 20 || self.one_in(2));
        let factor = self.input(ty);
        for _ in 0..self.rng.u32(1..most).div_ceil(ty.lanes()) {
            // A load can be made late, or again. Each of these needs the one before.
            let value = match ty.element {
                _ if !is_chain => self.input(ty),
                Element::Int(1) => self.condition(ty),
                Element::Int(_) => {
                    let (op, number) = (self.word("xor add"), self.constant(ty));
                    let sum = self.out.binary(op, &previous, &factor);
                    self.out.binary(if op == "xor" { "add" } else { "xor" }, &sum, &number)
                }
                _ => self.out.binary("fadd", &previous, &factor),
            };
            previous = value.clone();
            self.pool.push(Entry { value, spread: self.spread, is_used: false });
        }
    }
}
