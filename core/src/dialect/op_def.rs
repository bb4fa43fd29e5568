//! One op's declaration, as a table. The parser, printer, verifier, folder and interpreter all read it.

use std::ops::Range;

use bitflags::bitflags;

use super::{Check, FieldDef, Table, Text};
use crate::meaning::Term;
use crate::{Context, Type};

#[derive(Clone, Debug)]
pub struct OpDef {
    /// Without the dialect.
    pub name: Text,
    pub doc: Text,
    pub traits: Traits,
    /// At most one of the results is optional or variadic. For the operands see [`Segments`](super::Segments).
    pub operands: Table<ValueDef>,
    pub results: Table<ValueDef>,
    /// What each type variable may stand for: a class, or a dialect's type.
    pub type_variables: Table<TypeConstraint>,
    /// The properties packed in the op.
    pub fields: Table<FieldDef>,
    /// The properties kept among its attributes.
    pub attrs: Table<AttrDef>,
    /// Names. With `Traits::VARIADIC_SUCCESSORS` the last one repeats.
    pub successors: Table<Text>,
    /// Names. With `Traits::VARIADIC_REGIONS` the last one repeats.
    pub regions: Table<Text>,
    /// The custom form. If empty, the op has the default one or a syntax written in Rust.
    pub syntax: Table<Syntax>,
    /// The value of each result in turn, lane by lane, in prefix order. Empty if a term cannot say it.
    pub meaning: Table<Term>,
    pub checks: Table<Check>,
}

bitflags! {
    /// A declaration names these in lower case.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u32 {
        /// Has no effect but its results: it can be removed if they are unused, and shared with an equal op.
        const PURE = 1 << 0;
        /// Pure, but undefined for some operands, so it may not run where it did not before.
        const MAY_TRAP = 1 << 1;
        const READS_MEMORY = 1 << 2;
        const WRITES_MEMORY = 1 << 3;
        /// Depends on which other work-items run it too, so it stays under the same control flow.
        const CONVERGENT = 1 << 4;
        /// Its first two operands can be exchanged.
        const COMMUTATIVE = 1 << 5;
        /// On vectors it works lane by lane; a scalar operand serves every lane.
        const ELEMENTWISE = 1 << 6;
        /// Its result is its one field, of kind `Constant`.
        const CONSTANT = 1 << 7;
        const TERMINATOR = 1 << 8;
        /// Is a [`Unit`](crate::Unit).
        const ISOLATED = 1 << 9;
        const SYMBOL = 1 << 10;
        const SYMBOL_TABLE = 1 << 11;
        /// Has a `function_type`, and MLIR's syntax for functions.
        const FUNCTION = 1 << 12;
        /// Its blocks need no terminator.
        const NO_TERMINATOR = 1 << 13;
        /// The order of ops within each of its blocks means nothing, but for the terminator.
        const GRAPH_REGION = 1 << 14;
        const VARIADIC_SUCCESSORS = 1 << 15;
        /// Its results may differ between the work-items of a wave even if its operands do not.
        const DIVERGENT = 1 << 16;
        /// Its results are the same throughout a wave, whatever its operands.
        const UNIFORM = 1 << 17;
        /// No dialect declares it, so it may do anything.
        const UNREGISTERED = 1 << 18;
        /// Has the effects of the ops in its regions, and none of its own.
        const RECURSIVE_EFFECTS = 1 << 19;
        /// Gives new memory: it can be removed if that is unused, but not shared or moved out of a loop.
        const ALLOCATES = 1 << 20;
        const VARIADIC_REGIONS = 1 << 21;
        /// Several of its operands are optional or variadic.
        const SEGMENTED = 1 << 22;
        /// The ops of its own dialect that stand directly in it are printed without the dialect's name.
        const DEFAULT_DIALECT = 1 << 23;
        /// A function whose entry block may take more than its arguments.
        const EXTRA_ARGUMENTS = 1 << 24;
        /// The generic form leaves out its sets of flags if they are empty.
        const OPTIONAL_FLAGS = 1 << 25;
    }
}

#[derive(Clone, Debug)]
pub struct ValueDef {
    pub name: Text,
    pub ty: TypeConstraint,
    pub arity: Arity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    One,
    Optional,
    Variadic,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeConstraint {
    Exactly(Type),
    Class(TypeClass),
    /// A dialect's type with any parameters, such as `cfg.ptr`.
    Named(Text),
    /// All uses of a variable have one type.
    Variable(u8),
    /// `i1`, in the shape of a variable.
    BoolOf(u8),
    /// The element of a variable that is a vector or a memref.
    ElementOf(u8),
}

bitflags! {
    /// A declaration names these in lower case, joined by `|`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct TypeClass: u8 {
        const INT = 1 << 0;
        const INDEX = 1 << 1;
        const FLOAT = 1 << 2;
        /// Vectors of one fixed dimension, of the scalars named beside it; alone, of anything.
        const VECTOR = 1 << 3;
        const MEMREF = 1 << 4;
        const ANY = 1 << 5;
        /// As `VECTOR`, for vectors of any shape and for tensors. Beside it `FLOAT` takes in the rare floats.
        const SHAPED = 1 << 6;
        /// A vector of any shape and any element.
        const ANY_VECTOR = 1 << 7;
    }
}

impl TypeClass {
    #[inline]
    pub fn admits(self, context: &Context, ty: Type) -> bool {
        let scalar = |ty: Type| {
            ty.is_int() && self.contains(Self::INT)
                || ty == Type::INDEX && self.contains(Self::INDEX)
                || self.contains(Self::FLOAT)
                    && (ty.is_float() || self.contains(Self::SHAPED) && ty.is_any_float())
        };
        if scalar(ty) || self.contains(Self::ANY) {
            return true;
        }
        if self.contains(Self::SHAPED) && (context.is_any_vector(ty) || context.is_tensor(ty)) {
            return !self.intersects(Self::INT | Self::INDEX | Self::FLOAT)
                || scalar(context.element_type(ty));
        }
        if ty.is_vector() && self.contains(Self::VECTOR) {
            return self == Self::VECTOR || scalar(ty.element());
        }
        self.contains(Self::MEMREF) && context.is_memref(ty)
            || self.contains(Self::ANY_VECTOR) && context.is_any_vector(ty)
    }
}

#[derive(Clone, Debug)]
pub struct AttrDef {
    pub name: Text,
    pub class: AttrClass,
    pub optional: bool,
}

/// What an attribute must be. A declaration writes `attr<string>`, or `attr` for any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttrClass {
    Any,
    Unit,
    Int,
    /// An `i32`, which a `syntax` writes without its type.
    I32,
    /// The same of `index`.
    Index,
    /// A dense array of integers.
    Ints,
    /// A dense array of `i32`, which a `syntax` writes as `[1, 2]`.
    I32s,
    /// The same of `i64`.
    I64s,
    String,
    Type,
    Array,
}

/// One element of an op's custom form. Numbers index the lists of its [`OpDef`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// A keyword or a punctuation mark. "" and " " read nothing: the next token is printed with no space, or with one.
    Literal(Text),
    Operand(u8),
    Field(u8),
    Attr(u8),
    Successor(u8),
    Region(u8),
    OperandType(u8),
    ResultType(u8),
    /// Nothing: this `bool` field is set if the optional group that holds it is there.
    Flag(u8),
    /// Nothing: this optional result, whose type can be inferred, is there if the group is.
    Result(u8),
    /// `(types of all operands) -> types of all results`.
    Signature,
    /// `%a, 4, %b`: the operands of one entry, each in the place that a dense array marks as dynamic, and that
    /// array's other numbers.
    Mixed(u8, u8),
    /// `{name = value, ..}`, with the attributes and the fields that the form has nowhere else.
    Dictionary,
    /// The next so many elements are there only if the first operand, result type, field or attribute among them
    /// is present and not at its default.
    Optional(u8),
}

impl OpDef {
    /// An op with nothing but a name.
    pub const fn named(name: &'static str) -> OpDef {
        OpDef {
            name: Text::Borrowed(name),
            doc: Text::Borrowed(""),
            traits: Traits::empty(),
            operands: Table::Borrowed(&[]),
            results: Table::Borrowed(&[]),
            type_variables: Table::Borrowed(&[]),
            fields: Table::Borrowed(&[]),
            attrs: Table::Borrowed(&[]),
            successors: Table::Borrowed(&[]),
            regions: Table::Borrowed(&[]),
            syntax: Table::Borrowed(&[]),
            meaning: Table::Borrowed(&[]),
            checks: Table::Borrowed(&[]),
        }
    }
}

impl ValueDef {
    /// Whether `count` values can fill these declarations.
    #[inline]
    pub fn fits(defs: &[ValueDef], count: usize) -> bool {
        match defs.iter().find(|def| def.arity != Arity::One).map(|def| def.arity) {
            None => count == defs.len(),
            Some(Arity::Optional) => count == defs.len() || count + 1 == defs.len(),
            Some(_) => count + 1 >= defs.len(),
        }
    }

    /// Which of `count` values belong to declaration `index`, given that they fit.
    #[inline]
    pub fn range(defs: &[ValueDef], count: usize, index: usize) -> Range<usize> {
        let start = |index: usize| match defs[..index].iter().all(|def| def.arity == Arity::One) {
            true => index,
            false => count - (defs.len() - index),
        };
        start(index)..start(index + 1)
    }
}
