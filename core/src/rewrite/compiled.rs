//! A rule table compiled to Rust, and what that Rust calls. The interpreter of tables calls the same functions.

use super::RuleHost;
use super::constant_of;
pub use super::replacer::{float, number};
use super::table::{Bits, Path};
use crate::dialect::{FieldDef, FieldKind};
use crate::meaning::Scalar;
use crate::{Body, Context, Node, Opcode, Type, Value};

/// The two halves of [`Rules`](super::Rules), as `waveloom-gen` writes them for one table.
pub struct Compiled<H> {
    pub find: fn(&H, &Node<'_>) -> Option<usize>,
    pub replace: fn(&mut H, &Node<'_>, usize) -> Value,
}

/// What a pattern sees of a value that may be a constant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Constant {
    No,
    Float,
    /// Sign-extended.
    Integer(u64),
}

impl Constant {
    pub fn of(context: &Context, body: &Body, value: Value) -> Constant {
        match constant_of(context, body, value) {
            None => Constant::No,
            Some(constant) if constant.ty.is_float() => Constant::Float,
            Some(Scalar { ty, bits }) => {
                let spare = u64::BITS - ty.width();
                Constant::Integer((((bits as u64) << spare) as i64 >> spare) as u64)
            }
        }
    }

    /// The key of [`Subject::IsConstant`](super::table::Subject::IsConstant).
    #[inline]
    pub fn any(self) -> Option<u64> {
        (self != Constant::No).then_some(1)
    }

    #[inline]
    pub fn integer(self) -> Option<u64> {
        if let Constant::Integer(bits) = self { Some(bits) } else { None }
    }
}

/// The number of the opcode that defines a value.
#[inline]
pub fn opcode(body: &Body, value: Value) -> Option<u64> {
    Some(body.opcode(body.defining_op(value)?).number().into())
}

/// The properties of the op that defines a value.
#[inline]
pub fn props(body: &Body, value: Value) -> Option<u64> {
    Some(body.props(body.defining_op(value)?))
}

/// An operand of the op that defines a value.
pub fn operand(body: &Body, value: Value, index: usize) -> Option<Value> {
    body.operands(body.defining_op(value)?).get(index).copied()
}

/// The value at a place below a node.
#[inline(always)]
pub(super) fn value_at(body: &Body, node: &Node<'_>, Path(mut digits): Path) -> Option<Value> {
    let mut operands = node.operands;
    loop {
        let value = *operands.get((digits & 15).wrapping_sub(1) as usize)?;
        digits >>= 4;
        if digits == 0 {
            return Some(value);
        }
        operands = body.operands(body.defining_op(value)?);
    }
}

/// The value at a place in a pattern that has matched.
pub fn matched(body: &Body, node: &Node<'_>, path: Path) -> Value {
    value_at(body, node, path).expect("the pattern has matched")
}

/// The type of a node's first result.
#[inline]
pub fn result_type(node: &Node<'_>) -> Type {
    node.types.first().copied().unwrap_or(Type::NONE)
}

/// What a value's name stands for in a term: a zero of its type.
#[inline]
pub fn zero(context: &Context, ty: Type) -> Scalar {
    Scalar { ty: context.element_type(ty), bits: 0 }
}

/// What a field's name stands for in a term.
#[inline]
pub fn field(props: u64, Bits { shift, width }: Bits, kind: FieldKind) -> Option<Scalar> {
    FieldDef { name: "".into(), kind, shift, width, has_default: false }.number(props).map(Scalar::literal)
}

/// A term that is poison may be any value.
#[inline]
pub fn or_zero(term: Option<Scalar>) -> Scalar {
    term.unwrap_or(Scalar::literal(0))
}

/// Builds an op with one result. It stays apart, so that the host's code is not repeated in every rule.
#[inline(never)]
pub fn value<H: RuleHost>(host: &mut H, opcode: Opcode, operands: &[Value], ty: Type, props: u64) -> Value {
    host.value(Node { opcode, operands, types: &[ty], props })
}
