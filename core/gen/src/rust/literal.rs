//! Tables as constant expressions.

use waveloom_core::Type;
use waveloom_core::dialect::*;
use waveloom_core::meaning::{Primitive, Term};
use waveloom_core::rewrite::Legality;
use waveloom_core::rewrite::declared::{Target, TypeMapping, TypeSet};
use waveloom_core::rewrite::table::*;

/// The names that literals use.
pub(super) const PRELUDE: &str = "#[allow(unused_imports)]
    use {loom::Type, loom::dialect::*, loom::meaning::*, loom::rewrite::{Legality, declared::*, table::*}, std::borrow::Cow};";

pub(super) trait Literal {
    fn literal(&self) -> String;
}

/// Types whose `Debug` form is a Rust expression, after a prefix.
macro_rules! debug_literals {
    ($($ty:ty => $prefix:literal),*) => {$(
        impl Literal for $ty {
            fn literal(&self) -> String {
                format!("{}{self:?}", $prefix)
            }
        }
    )*};
}

macro_rules! struct_literals {
    ($($ty:ident { $($field:ident),* })*) => {$(
        impl Literal for $ty {
            fn literal(&self) -> String {
                let fields = [$(format!("{}: {}", stringify!($field), self.$field.literal())),*];
                format!("{} {{ {} }}", stringify!($ty), fields.join(", "))
            }
        }
    )*};
}

/// Enums whose `Debug` form serves, but for the listed one-field variants.
macro_rules! enum_literals {
    ($($ty:ident { $($variant:ident),* })*) => {$(
        impl Literal for $ty {
            fn literal(&self) -> String {
                match self {
                    $($ty::$variant(inner) => format!("{}::{}({})", stringify!($ty), stringify!($variant), inner.literal()),)*
                    other => format!("{}::{other:?}", stringify!($ty)),
                }
            }
        }
    )*};
}

debug_literals!(bool => "", u8 => "", Arity => "Arity::", AttrClass => "AttrClass::", FieldKind => "FieldKind::",
    Primitive => "Primitive::", (u64, u32) => "", RuleDef => "", Setting => "", CheckInput => "", Subject => "Subject::");

struct_literals! {
    OpDef { name, doc, traits, operands, results, type_variables, fields, attrs, successors, regions, syntax, meaning, checks }
    RuleTable { roots, decisions, cases, rules, captures, terms, steps, operands, types, settings, text, origins, queries, hooks }
    ValueDef { name, ty, arity }
    FieldDef { name, kind, shift, width, has_default }
    AttrDef { name, class, optional }
    EnumDef { name, owner, mnemonic, cases, is_flags, all }
    TypeDef { name, doc, fields, parameters, meaning, checks }
    Check { condition, inputs, message }
    Target { dynamic, verdicts, fixed, others }
    TypeMapping { from, to }
}

enum_literals! {
    TypeConstraint { Exactly, Class, Named }
    Syntax { Literal }
    TypeSource { Exactly }
    TypeSet { Exactly }
    Legality { Renamed }
}

impl Literal for Term {
    fn literal(&self) -> String {
        match self {
            Term::Type(ty) => format!("Term::Type({})", ty.literal()),
            Term::Call(primitive, arguments) => format!("Term::Call({}, {arguments})", primitive.literal()),
            other => format!("Term::{other:?}"),
        }
    }
}

impl Literal for Text {
    fn literal(&self) -> String {
        format!("Cow::Borrowed({self:?})")
    }
}

impl<T: Literal + Clone> Literal for Table<T> {
    fn literal(&self) -> String {
        format!("Cow::Borrowed({})", slice(self))
    }
}

pub fn slice<T: Literal>(items: &[T]) -> String {
    format!("&[{}]", items.iter().map(T::literal).collect::<Vec<_>>().join(",\n"))
}

impl Literal for Type {
    fn literal(&self) -> String {
        format!("Type::from_bits({:#x})", self.to_bits())
    }
}

impl Literal for Traits {
    fn literal(&self) -> String {
        format!("Traits::from_bits_retain({:#x})", self.bits())
    }
}

impl Literal for TypeClass {
    fn literal(&self) -> String {
        format!("TypeClass::from_bits_retain({:#x})", self.bits())
    }
}

impl Literal for Opcode {
    fn literal(&self) -> String {
        format!("Opcode::new({:?}, {})", self.dialect(), self.index())
    }
}

impl Literal for Option<(Opcode, u32)> {
    fn literal(&self) -> String {
        self.map_or("None".into(), |(opcode, decision)| format!("Some(({}, {decision}))", opcode.literal()))
    }
}

impl Literal for (Opcode, Legality) {
    fn literal(&self) -> String {
        format!("({}, {})", self.0.literal(), self.1.literal())
    }
}

impl Literal for Decision {
    fn literal(&self) -> String {
        format!("Decision::{self:?}").replace("subject: ", "subject: Subject::")
    }
}

impl Literal for Capture {
    fn literal(&self) -> String {
        match self {
            Capture::Field(path, bits, kind) => {
                format!("Capture::Field({path:?}, {bits:?}, {})", kind.literal())
            }
            other => format!("Capture::{other:?}"),
        }
    }
}

impl Literal for Step {
    fn literal(&self) -> String {
        match self {
            Step::Constant(term, ty) => format!("Step::Constant({term:?}, {})", ty.literal()),
            Step::Float(bits, ty) => format!("Step::Float({bits}, {})", ty.literal()),
            Step::Op { opcode, operands, types, settings } => format!(
                "Step::Op {{ opcode: {}, operands: {operands:?}, types: {types:?}, settings: {settings:?} }}",
                opcode.literal()
            ),
            other => format!("Step::{other:?}"),
        }
    }
}
