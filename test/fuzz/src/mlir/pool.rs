//! The values that a statement may use. Those that nothing has used when their scope ends go into a digest.

use super::Generator;
use super::writer::Value;
use crate::dice::Dice;
use crate::types::{I32, Type};

#[derive(Clone)]
pub struct Entry {
    value: Value,
    is_used: bool,
}

impl Generator {
    pub(super) fn offer(&mut self, value: Value) {
        self.pool.push(Entry { value, is_used: false });
    }

    /// Mostly the latest value, in this type.
    pub(super) fn variable(&mut self, ty: Type) -> Value {
        if self.pool.is_empty() || self.one_in(6) {
            self.load();
        }
        let suitable: Vec<_> = (0..self.pool.len()).filter(|&at| self.pool[at].value.ty == ty).collect();
        let at = self.rng.choice(suitable).filter(|_| self.one_in(3)).unwrap_or(self.pool.len() - 1);
        // What uses it may mask a wrong value.
        self.pool[at].is_used |= !self.one_in(4);
        self.convert(&self.pool[at].value.clone(), ty)
    }

    pub(super) fn operand(&mut self, ty: Type) -> Value {
        match self.rng.u8(..4) {
            0 => self.out.constant(ty, || ty.element.calm_value(&mut self.rng)),
            1 | 2 => {
                self.load();
                self.variable(ty)
            }
            _ => self.variable(ty),
        }
    }

    /// Some value of a type that depends on this one.
    pub(super) fn convert(&mut self, value: &Value, ty: Type) -> Value {
        if value.ty == ty {
            return value.clone();
        }
        if let Some(length) = ty.length.filter(|_| value.ty.length != ty.length) {
            let digest = self.digest(value);
            let lane = |lane: u32| {
                let number = self.out.with_number("arith.muli", &digest, 2 * i64::from(lane) + 1);
                self.convert(&number, ty.scalar())
            };
            let lanes: Vec<_> = (0..length).map(lane).collect();
            return self.out.pack(&lanes);
        }
        let extension = self.word("extui extsi");
        let bits = if value.ty.length == ty.length { self.bits(value) } else { self.digest(value) };
        if !ty.is_float() {
            return self.out.resize(extension, &bits, ty);
        }
        let small = self.out.resize(extension, &bits, ty.with_int(8));
        self.out.cast("sitofp", &small, ty)
    }

    fn bits(&mut self, value: &Value) -> Value {
        if !value.ty.is_float() {
            return value.clone();
        }
        // The low bits of a whole number are all 0.
        let (settled, ty) = (self.out.settle(value), value.ty.with_int(value.ty.width()));
        let bits = self.out.cast("bitcast", &settled, ty);
        let high = self.out.with_number("arith.shrui", &bits, i64::from(ty.width()) - 12);
        self.out.op("arith.xori", &[&bits, &high])
    }

    /// An `i32` that depends on every bit.
    fn digest(&mut self, value: &Value) -> Value {
        let (bits, mut words) = (self.bits(value), Vec::new());
        for lane in 0..bits.ty.lanes() {
            let index = bits.ty.length.map(|_| self.out.index(lane.into()));
            let scalar = index.map_or(bits.clone(), |index| self.out.extract(&bits, &index));
            words.push(self.out.resize("extui", &scalar, I32));
            for shift in (32..scalar.ty.width()).step_by(32) {
                let high = self.out.with_number("arith.shrui", &scalar, shift.into());
                words.push(self.out.cast("trunci", &high, I32));
            }
        }
        self.mix(words).expect("a value has bits")
    }

    fn mix(&mut self, words: Vec<Value>) -> Option<Value> {
        words.into_iter().reduce(|sum, word| {
            let scaled = self.out.with_number("arith.muli", &sum, 31);
            self.out.op("arith.addi", &[&scaled, &word])
        })
    }

    /// Ends the scope that began at this position in the pool, and gives the digest of what was left over.
    pub(super) fn leftovers(&mut self, start: usize) -> Option<Value> {
        let unused = self.pool.split_off(start).into_iter().filter(|entry| !entry.is_used);
        let words = unused.map(|entry| self.digest(&entry.value)).collect();
        self.mix(words)
    }

    /// The same for a scope that must have a result.
    pub(super) fn result_of_scope(&mut self, start: usize, ty: Type) -> Value {
        let last = self.variable(ty);
        let Some(digest) = self.leftovers(start) else { return last };
        let rest = self.convert(&digest, ty);
        self.out.op(if ty.is_float() { "arith.addf" } else { "arith.addi" }, &[&last, &rest])
    }

    /// The same for one that has none.
    pub(super) fn store_leftovers(&mut self, start: usize) {
        if let Some(digest) = self.leftovers(start) {
            self.store(&digest);
        }
    }

    /// Values that live to the end of their scope.
    pub(super) fn pressure(&mut self) {
        for _ in 0..self.rng.u32(1..if self.depth == 0 { 16 } else { 4 }) {
            self.load();
        }
    }
}
