//! Evaluating a term.

use std::iter::once;

use smallvec::SmallVec;

use super::{Primitive, Scalar, Term, float, integer};
use crate::Type;
use crate::dialect::OpDef;

/// What the leaves of a term stand for.
pub trait Environment {
    /// `None` is poison.
    fn input(&self, index: u8) -> Option<Scalar>;
    fn field(&self, index: u8) -> Scalar;
    fn result_type(&self) -> Type;

    /// Whether `f32` arithmetic takes subnormal operands and results as zero.
    fn flushes_f32(&self) -> bool {
        false
    }

    /// If not, `poison_if` and `fast` give their values whatever their conditions.
    fn has_poison(&self) -> bool {
        true
    }
}

/// Why a term has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Poison,
    /// Undefined behaviour, and its cause.
    Undefined(&'static str),
}

pub(super) type Outcome = Result<Scalar, Failure>;

pub(super) const MALFORMED: Failure = Failure::Undefined("a term that does not fit its values");

/// One lane of an op.
pub struct Lane<'a> {
    pub definition: &'a OpDef,
    pub props: u64,
    /// The type of the lane, not of the vector.
    pub result: Type,
    pub inputs: &'a [Option<Scalar>],
    pub flushes_f32: bool,
    pub has_poison: bool,
}

impl Environment for Lane<'_> {
    #[inline]
    fn input(&self, index: u8) -> Option<Scalar> {
        *self.inputs.get(usize::from(index))?
    }

    #[inline]
    fn field(&self, index: u8) -> Scalar {
        let field = self.definition.fields.get(usize::from(index));
        Scalar::literal(field.and_then(|field| field.number(self.props)).unwrap_or(-1))
    }

    #[inline]
    fn result_type(&self) -> Type {
        self.result
    }

    #[inline]
    fn flushes_f32(&self) -> bool {
        self.flushes_f32
    }

    #[inline]
    fn has_poison(&self) -> bool {
        self.has_poison
    }
}

impl Lane<'_> {
    /// The op's meaning, in the result's type.
    #[inline]
    pub fn value(&self) -> Result<Scalar, Failure> {
        evaluate(&self.definition.meaning, self).map(|value| Scalar::new(self.result, value.bits))
    }

    /// The same for an op with several results. `result` is the type of this one.
    pub fn nth_value(&self, index: usize) -> Result<Scalar, Failure> {
        let mut evaluator = Evaluator { terms: &self.definition.meaning, next: 0, environment: self };
        evaluator.skip(index);
        evaluator.term().map(|value| Scalar::new(self.result, value.bits))
    }
}

/// The result of one lane of an op that has a meaning.
pub fn apply(
    definition: &OpDef,
    props: u64,
    result: Type,
    inputs: &[Option<Scalar>],
) -> Result<Scalar, Failure> {
    Lane { definition, props, result: result.element(), inputs, flushes_f32: false, has_poison: true }.value()
}

/// The value of the term at the start of the slice. What follows it is ignored.
pub fn evaluate(terms: &[Term], environment: &impl Environment) -> Result<Scalar, Failure> {
    Evaluator { terms, next: 0, environment }.term()
}

impl Primitive {
    /// Whether it needs the value of each argument, so that [`Self::of_one`] or [`Self::of_two`] can give its own.
    pub fn is_strict(self) -> bool {
        use Primitive::*;
        !matches!(self, Ite | Pick | PoisonIf | UndefinedIf | Fast | Freeze)
    }

    /// The value of a strict primitive with one argument. For a known primitive, only its own code is left once inlined.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of_one(self, x: Scalar, flushes_f32: bool) -> Result<Scalar, Failure> {
        match integer::unary(self, x) {
            Some(value) => Ok(value),
            None => float::unary(self, x, flushes_f32),
        }
    }

    /// The same, with two.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of_two(self, left: Scalar, right: Scalar, flushes_f32: bool) -> Result<Scalar, Failure> {
        match integer::binary(self, left, right) {
            Some(outcome) => outcome,
            None => float::binary(self, left, right, flushes_f32),
        }
    }

    /// The primitive's value for these arguments.
    pub fn of(self, arguments: &[Scalar]) -> Result<Scalar, Failure> {
        let count = u8::try_from(arguments.len()).map_err(|_| MALFORMED)?;
        let terms: SmallVec<[Term; 4]> =
            once(Term::Call(self, count)).chain((0..count).map(Term::Input)).collect();
        let inputs: SmallVec<[Option<Scalar>; 4]> = arguments.iter().copied().map(Some).collect();
        let definition = &OpDef::named("");
        evaluate(
            &terms,
            &Lane {
                definition,
                props: 0,
                result: Type::NONE,
                inputs: &inputs,
                flushes_f32: false,
                has_poison: true,
            },
        )
    }
}

struct Evaluator<'a, E> {
    terms: &'a [Term],
    next: usize,
    environment: &'a E,
}

impl<E: Environment> Evaluator<'_, E> {
    /// Evaluates one term and moves past it, whatever the outcome.
    #[inline]
    fn term(&mut self) -> Outcome {
        let term = *self.terms.get(self.next).ok_or(MALFORMED)?;
        self.next += 1;
        match term {
            Term::Literal(value) => Ok(Scalar::literal(value.into())),
            Term::Input(index) => self.environment.input(index).ok_or(Failure::Poison),
            Term::Field(index) => Ok(self.environment.field(index)),
            Term::Result => Ok(Scalar { ty: self.environment.result_type().element(), bits: 0 }),
            Term::Type(ty) => Ok(Scalar { ty, bits: 0 }),
            Term::Call(primitive, count) => self.call(primitive, count.into()),
        }
    }

    fn skip(&mut self, mut count: usize) {
        while count > 0
            && let Some(term) = self.terms.get(self.next)
        {
            if let Term::Call(_, arguments) = *term {
                count += usize::from(arguments);
            }
            count -= 1;
            self.next += 1;
        }
    }

    fn call(&mut self, primitive: Primitive, count: usize) -> Outcome {
        use Primitive::*;
        match (primitive, count) {
            (Ite, 3) => self.choose(2, |condition| if condition == 0 { 1 } else { 0 }),
            (Pick, 2..) => self.choose(count - 1, |index| index),
            (PoisonIf, 2..) if !self.environment.has_poison() => {
                self.skip(count - 1);
                self.term()
            }
            (PoisonIf, 2..) => self.fail_if(count - 1, Failure::Poison),
            (UndefinedIf, 2..) => {
                self.fail_if(count - 1, Failure::Undefined("operands that the op does not allow"))
            }
            (Fast, 2..) => self.fast(count - 2),
            (Freeze, 1) => match self.term() {
                Err(Failure::Poison) => Ok(Scalar::literal(0)),
                other => other,
            },
            (_, 1) => unary(primitive, self.term()?, self.environment.flushes_f32()),
            (_, 2) => {
                let (left, right) = (self.term(), self.term());
                if matches!(primitive, UDiv | SDiv | URem | SRem) {
                    integer::check_divisor(right)?;
                }
                let (left, right) = both(left, right)?;
                binary(primitive, left, right, self.environment.flushes_f32())
            }
            (Fma, 3) => {
                let ((a, b), c) = both(both(self.term(), self.term()), self.term())?;
                Ok(float::fused_multiply_add([a, b, c], self.environment.flushes_f32()))
            }
            _ => {
                self.skip(count);
                Err(MALFORMED)
            }
        }
    }

    /// Evaluates a selector, then the one of `choices` terms that it leads to.
    fn choose(&mut self, choices: usize, index: impl Fn(u128) -> u128) -> Outcome {
        let index = self.term().map(|selector| index(selector.bits));
        let Some(index) = index.ok().filter(|&index| index < choices as u128) else {
            self.skip(choices);
            return Err(index.err().unwrap_or(MALFORMED));
        };
        self.skip(index as usize);
        let value = self.term();
        self.skip(choices - 1 - index as usize);
        value
    }

    fn fail_if(&mut self, conditions: usize, failure: Failure) -> Outcome {
        for left in (0..conditions).rev() {
            match self.term() {
                Ok(Scalar { bits: 0, .. }) => {
                    self.skip(left);
                    return self.term();
                }
                Ok(_) => {}
                Err(own) => {
                    self.skip(left + 1);
                    return Err(if own == Failure::Poison { failure } else { own });
                }
            }
        }
        self.skip(1);
        Err(failure)
    }

    fn fast(&mut self, operands: usize) -> Outcome {
        const NO_NAN: u128 = 1 << 1;
        const NO_INFINITY: u128 = 1 << 2;
        let (flags, value) = match both(self.term(), self.term()) {
            Ok((flags, value))
                if flags.bits & (NO_NAN | NO_INFINITY) != 0 && self.environment.has_poison() =>
            {
                (flags.bits, value)
            }
            other => {
                self.skip(operands);
                return other.map(|(_, value)| value);
            }
        };
        let check = |value: Scalar| {
            let number = float::exact(value);
            let broken =
                flags & NO_NAN != 0 && number.is_nan() || flags & NO_INFINITY != 0 && number.is_infinite();
            if broken { Err(Failure::Poison) } else { Ok(value) }
        };
        (0..operands).fold(check(value), |value, _| Ok(both(value, self.term().and_then(check))?.0))
    }
}

// The evaluators of all environments share these two.

#[inline(never)]
fn unary(primitive: Primitive, x: Scalar, flushes_f32: bool) -> Outcome {
    primitive.of_one(x, flushes_f32)
}

#[inline(never)]
fn binary(primitive: Primitive, left: Scalar, right: Scalar, flushes_f32: bool) -> Outcome {
    primitive.of_two(left, right, flushes_f32)
}

/// Undefined behaviour outweighs poison.
#[inline]
fn both<A, B>(first: Result<A, Failure>, second: Result<B, Failure>) -> Result<(A, B), Failure> {
    match (first, second) {
        (Ok(first), Ok(second)) => Ok((first, second)),
        (Err(Failure::Poison) | Ok(_), Err(failure)) | (Err(failure), _) => Err(failure),
    }
}
