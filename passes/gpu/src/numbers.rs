//! Index arithmetic that builds no op for what is known already.

use waveloom_core::builtin::DYNAMIC;
use waveloom_core::{Build, Node, Opcode, Type, Value};
use waveloom_dialects::arith::{self, IntPredicate};

use crate::function::Lowering;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Number {
    Known(i64),
    Computed(Value),
}

use Number::{Computed, Known};

impl Number {
    /// What an index of the old body became.
    pub fn of(c: &Lowering<'_>, old: Value) -> Number {
        let new = c.part(old);
        arith::as_scalar(c.body(), new).map_or(Computed(new), |it| Known(it.signed() as i64))
    }

    pub fn all(c: &Lowering<'_>, old: &[Value]) -> Vec<Number> {
        old.iter().map(|&value| Number::of(c, value)).collect()
    }

    /// A list that is written as `[1, %n]`.
    pub fn mixed(c: &Lowering<'_>, list: &[u64], dynamic: &[Value]) -> Vec<Number> {
        let mut dynamic = dynamic.iter();
        let number = |&bits: &u64| match bits {
            DYNAMIC if let Some(&value) = dynamic.next() => Number::of(c, value),
            known => Known(known as i64),
        };
        list.iter().map(number).collect()
    }

    pub fn value(self, c: &mut Lowering<'_>) -> Value {
        match self {
            Known(number) => arith::int(c, Type::INDEX, number),
            Computed(value) => value,
        }
    }

    pub fn values(c: &mut Lowering<'_>, numbers: &[Number]) -> Vec<Value> {
        numbers.iter().map(|number| number.value(c)).collect()
    }

    pub fn plus(self, c: &mut Lowering<'_>, other: Number) -> Number {
        match (self, other) {
            (Known(left), Known(right)) => Known(left.wrapping_add(right)),
            (Known(0), same) | (same, Known(0)) => same,
            (known @ Known(_), computed) | (computed, known) => computed.apply(c, arith::ADDI, known),
        }
    }

    pub fn times(self, c: &mut Lowering<'_>, other: Number) -> Number {
        match (self, other) {
            (Known(left), Known(right)) => Known(left.wrapping_mul(right)),
            (Known(0), _) | (_, Known(0)) => Known(0),
            (Known(1), same) | (same, Known(1)) => same,
            (known @ Known(_), computed) | (computed, known) => computed.apply(c, arith::MULI, known),
        }
    }

    /// One of `arith`'s binary ops on integers, with no promise.
    pub fn apply(self, c: &mut Lowering<'_>, opcode: Opcode, other: Number) -> Number {
        let operands = [self.value(c), other.value(c)];
        Computed(c.value(Node::new(opcode, &operands, &[Type::INDEX])))
    }

    pub fn compare(self, c: &mut Lowering<'_>, predicate: IntPredicate, other: Number) -> Value {
        let (left, right) = (self.value(c), other.value(c));
        arith::cmpi(c, left, right, predicate)
    }
}

/// Whether all of some conditions hold; `None` if there are none.
pub(crate) fn all_hold(c: &mut Lowering<'_>, conditions: impl IntoIterator<Item = Value>) -> Option<Value> {
    conditions.into_iter().reduce(|all, next| arith::andi(c, all, next))
}
