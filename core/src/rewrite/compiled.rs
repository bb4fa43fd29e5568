//! A rule table compiled to Rust, and what that Rust calls. The interpreter of tables calls the same functions.

use super::RuleHost;
use super::fold::is_scalar_constant;
pub use super::replacer::{float, number};
use super::table::{Bits, Path};
use crate::dialect::{DialectTag, FieldDef, FieldKind};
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
    /// The key of [`Subject::IsConstant`](super::table::Subject::IsConstant).
    #[inline(always)]
    pub fn any(self) -> Option<u64> {
        (self != Constant::No).then_some(1)
    }

    #[inline(always)]
    pub fn integer(self) -> Option<u64> {
        if let Constant::Integer(bits) = self { Some(bits) } else { None }
    }
}

/// All that a pattern may ask of a value and of the op that defines it. A matcher reads that once, by a call, and is
/// then little more than comparisons.
pub struct Seen<'a> {
    pub ty: Type,
    pub props: u64,
    pub operands: &'a [Value],
    opcode: Opcode,
}

impl<'a> Seen<'a> {
    /// The opcode of a block's argument. No rule can name it.
    const NO_OPCODE: Opcode = Opcode::every(DialectTag::UNREGISTERED);

    #[inline(never)]
    pub fn of(body: &'a Body, value: Value) -> Seen<'a> {
        let ty = body.ty(value);
        match body.defining_op(value) {
            Some(op) => {
                Seen { ty, props: body.props(op), operands: body.operands(op), opcode: body.opcode(op) }
            }
            None => Seen { ty, props: 0, operands: &[], opcode: Seen::NO_OPCODE },
        }
    }

    /// The key of [`Subject::Opcode`](super::table::Subject::Opcode).
    #[inline(always)]
    pub fn opcode(&self) -> Option<u64> {
        Some(self.opcode.number().into())
    }

    #[inline(always)]
    pub fn constant(&self, context: &Context) -> Constant {
        if self.operands.is_empty() { self.leaf_constant(context) } else { Constant::No }
    }

    #[inline(never)]
    fn leaf_constant(&self, context: &Context) -> Constant {
        if self.opcode == Seen::NO_OPCODE || !is_scalar_constant(context, self.opcode, self.ty) {
            return Constant::No;
        }
        let spare = u64::BITS - self.ty.width();
        let signed = ((self.props << spare) as i64 >> spare) as u64;
        if self.ty.is_float() { Constant::Float } else { Constant::Integer(signed) }
    }
}

/// The number of the opcode that defines a value.
#[inline]
pub(super) fn opcode(body: &Body, value: Value) -> Option<u64> {
    Some(body.opcode(body.defining_op(value)?).number().into())
}

/// The properties of the op that defines a value.
#[inline]
pub fn props(body: &Body, value: Value) -> Option<u64> {
    Some(body.props(body.defining_op(value)?))
}

/// A value that a pattern has found to be a constant.
#[inline(always)]
pub fn matched_constant(body: &Body, value: Value) -> Option<Scalar> {
    Some(Scalar { ty: body.ty(value), bits: props(body, value)?.into() })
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
