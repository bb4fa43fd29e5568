//! What a dialect conversion says about itself: a legality target, a type converter, and patterns.

use smallvec::SmallVec;

use super::{Converter, Pattern, Rules};
use crate::meaning::Scalar;
use crate::{Block, Body, Build, Context, Node, Op, Opcode, Result, Type, Unit, Value};

/// The values that one value became.
pub type Parts = SmallVec<[Value; 4]>;
pub type Types = SmallVec<[Type; 4]>;

/// What the driver does with an op. A partial conversion answers `Unknown` for the ops that it does not care about,
/// and a full one never does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Legality {
    /// Copied with its own types. Where a neighbour's were converted, the values are materialised.
    Legal,
    /// Copied with converted operands and results.
    Retyped,
    /// A rule or a pattern must take it.
    Illegal,
    /// A rule or a pattern may take it. Otherwise it is retyped if its declaration admits any type wherever one
    /// changes, as a call's or a loop's does, and is legal if not.
    Unknown,
    /// A rule or a pattern may take it. Otherwise it is retyped, and becomes this op with the same parts.
    Renamed(Opcode),
}

/// The state and the policy of one conversion. Functions that take a [`Converter`] find the state in its `state`.
///
/// `'a` is the lifetime of the old body, from which the state may borrow.
pub trait Conversion<'a>: Sized {
    fn legality(converter: &Converter<'a, Self>, op: Op) -> Legality;

    fn rules() -> Option<Rules<'static, Converter<'a, Self>>> {
        None
    }

    fn patterns() -> Vec<Pattern<Converter<'a, Self>>> {
        Vec::new()
    }

    /// Instead of [`Self::rules`], where the state chooses them.
    #[inline]
    fn chosen_rules(&self) -> Option<Rules<'static, Converter<'a, Self>>> {
        Self::rules()
    }

    /// Instead of [`Self::patterns`], where the state chooses them.
    fn chosen_patterns(&self, _context: &'a Context) -> Vec<Pattern<Converter<'a, Self>>> {
        Self::patterns()
    }

    /// For [`lower`](super::lower): what becomes of a function or a module itself. A legal one keeps its signature.
    fn unit_legality(&self, _opcode: Opcode) -> Legality {
        Legality::Retyped
    }

    /// The types that one becomes: any number of them.
    fn map_type(&self, _context: &Context, ty: Type) -> Result<Types> {
        Ok(Types::from_elem(ty, 1))
    }

    /// Instead of [`Self::map_type`], where the types of a result or a block argument depend on which value it is.
    fn convert_type(converter: &Converter<'a, Self>, value: Value) -> Result<Types> {
        converter.state.map_type(converter.context, converter.source.ty(value))
    }

    /// Turns values into others of these types.
    fn materialize(converter: &mut Converter<'a, Self>, values: &[Value], types: &[Type]) -> Parts {
        converter.cast(values, types)
    }

    /// Converts the signature of the unit, at the start of its new entry block: maps each of the old arguments.
    fn convert_signature(converter: &mut Converter<'a, Self>, entry: Block) -> Result<()> {
        converter.convert_arguments(entry, converter.block(entry))
    }

    /// Called at the start of each block, before its ops and before [`Self::convert_signature`].
    fn enter_block(_converter: &mut Converter<'a, Self>, _source: Block) {}

    /// Builds an op for a rule or a pattern. A conversion may adjust it on the way.
    #[inline]
    fn build_op(converter: &mut Converter<'a, Self>, node: Node<'_>) -> Op {
        converter.emit(node)
    }

    /// Builds a value for a rule or a pattern. A conversion may fold, legalise or share it on the way.
    #[inline]
    fn build_value(converter: &mut Converter<'a, Self>, node: Node<'_>) -> Value {
        let op = Self::build_op(converter, node);
        converter.body().result(op, 0)
    }

    /// Whether rules may build this op. Those that would are passed over.
    #[inline]
    fn can_build(_converter: &Converter<'a, Self>, _opcode: Opcode) -> bool {
        true
    }

    /// What a rule builds with where it names an old value. One that became several has its old type again.
    #[inline]
    fn rule_operand(converter: &mut Converter<'a, Self>, value: Value) -> Value {
        match *converter.parts(value) {
            [part] => part,
            _ => converter.original(value),
        }
    }

    /// The type of a rule's constant that stands beside values of this one.
    #[inline]
    fn constant_type(_converter: &Converter<'a, Self>, ty: Type) -> Type {
        ty
    }

    /// Builds a constant for a rule.
    fn build_constant(converter: &mut Converter<'a, Self>, value: Scalar) -> Value {
        super::greedy::build_constant(converter, value)
    }
}

/// Builds the conversion of a unit's body in one sweep, and gives the state back. Unreachable blocks are dropped, and
/// what rules and patterns build is final. The caller puts the body in place, with the unit's new opcode and attributes.
pub fn convert<'a, C: Conversion<'a>>(context: &'a Context, unit: &'a Unit, state: C) -> Result<(Body, C)> {
    let mut converter = Converter::new(context, unit, state);
    converter.convert_region_as(Body::ROOT, Body::ROOT, &C::convert_signature)?;
    converter.remove_unused_glue();
    Ok((converter.target, converter.state))
}
