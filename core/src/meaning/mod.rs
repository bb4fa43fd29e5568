//! What ops mean, as terms over a few primitives. The folder, the interpreter and rule conditions share them.

mod evaluate;
mod float;
mod integer;
mod primitive;
mod scalar;

pub use evaluate::{Environment, Failure, Lane, apply, evaluate};
pub use primitive::Primitive;
pub use scalar::Scalar;

use crate::Type;

/// One node of a term. A term is a slice of these in prefix order: a call is followed by its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// An integer with no type yet: it takes that of the value beside it.
    Literal(i64),
    /// In an op's meaning, an operand; in a rule, a name that the pattern bound.
    Input(u8),
    /// The number in one of the op's fields, with no type, like a literal.
    Field(u8),
    /// A zero of the result's type, written `result`. Conversions take their target type from such a zero.
    Result,
    /// A zero of this type, written as the type's name.
    Type(Type),
    /// A primitive and the number of its arguments.
    Call(Primitive, u8),
}
