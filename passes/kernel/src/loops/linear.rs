//! Integers as sums of multiples of other values.

use waveloom_core::smallvec::{SmallVec, smallvec};
use waveloom_core::{Body, Value};
use waveloom_dialects::arith::{self, Overflow};

/// The most ops that one sum is traced through.
const MAX_STEPS: usize = 64;

/// Equals its value, extended by its sign to 64 bits, modulo 2^64.
#[derive(Clone, Debug, Default)]
pub struct Linear {
    /// Each value comes once, and no coefficient is 0.
    pub terms: SmallVec<[(Value, i64); 4]>,
    pub constant: i64,
}

pub fn constant(body: &Body, value: Value) -> Option<i64> {
    arith::as_scalar(body, value).map(|scalar| scalar.signed() as i64)
}

impl Linear {
    pub fn of(body: &Body, value: Value) -> Linear {
        let (mut sum, mut steps) = (Linear::default(), 0..MAX_STEPS);
        let mut pending: SmallVec<[(Value, i64); 8]> = smallvec![(value, 1)];
        while let Some((value, factor)) = pending.pop() {
            if let Some(number) = constant(body, value) {
                sum.constant = sum.constant.wrapping_add(number.wrapping_mul(factor));
            } else if let Some(parts) = steps.next().and_then(|_| parts(body, value)) {
                pending.extend(parts.into_iter().map(|(part, own)| (part, own.wrapping_mul(factor))));
            } else {
                sum.add_term(value, factor);
            }
        }
        sum
    }

    pub fn add_term(&mut self, value: Value, factor: i64) {
        match self.terms.iter_mut().find(|term| term.0 == value) {
            Some(term) => term.1 = term.1.wrapping_add(factor),
            None => self.terms.push((value, factor)),
        }
        self.terms.retain(|term| term.1 != 0);
    }

    /// `self - other`, if that is a constant.
    pub fn distance_from(&self, other: &Linear) -> Option<i64> {
        let is_parallel =
            self.terms.len() == other.terms.len() && self.terms.iter().all(|term| other.terms.contains(term));
        is_parallel.then(|| self.constant.wrapping_sub(other.constant))
    }

    /// How fast the sum changes with something, given how fast each of its terms does.
    pub fn rate(&self, rate_of: impl Fn(Value) -> Option<i64>) -> Option<i64> {
        let add =
            |sum: i64, &(value, factor): &(Value, i64)| sum.checked_add(rate_of(value)?.checked_mul(factor)?);
        self.terms.iter().try_fold(0, add)
    }
}

/// A value as multiples of its op's operands. A narrow op must promise not to wrap.
fn parts(body: &Body, value: Value) -> Option<SmallVec<[(Value, i64); 2]>> {
    let op = body.defining_op(value)?;
    let (opcode, operands, width) = (body.opcode(op), body.operands(op), body.ty(value).width());
    let is_exact = || width == 64 || arith::AddiOp(op).overflow_flags(body).contains(Overflow::NSW);
    Some(match opcode {
        arith::INDEX_CAST | arith::EXTSI if body.ty(operands[0]).width() <= width => {
            smallvec![(operands[0], 1)]
        }
        arith::ADDI if is_exact() => smallvec![(operands[0], 1), (operands[1], 1)],
        arith::SUBI if is_exact() => smallvec![(operands[0], 1), (operands[1], -1)],
        arith::MULI if is_exact() => {
            let scaled = |at: usize| Some((operands[at], constant(body, operands[1 - at])?));
            smallvec![scaled(0).or_else(|| scaled(1))?]
        }
        arith::SHLI if is_exact() => {
            let count =
                constant(body, operands[1]).filter(|count| (0..i64::from(width.min(64))).contains(count))?;
            smallvec![(operands[0], 1 << count)]
        }
        _ => return None,
    })
}
