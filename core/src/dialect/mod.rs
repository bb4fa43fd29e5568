//! What a dialect tells the framework: tables that `waveloom-gen` makes from declarations, and Rust interfaces.

mod check;
mod op_def;
mod props;
mod queries;
mod segments;

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::sync::Arc;

pub use check::{Check, CheckInput};
pub use op_def::{Arity, AttrClass, AttrDef, OpDef, Syntax, Traits, TypeClass, TypeConstraint, ValueDef};
pub use props::{EnumDef, FieldDef, FieldKind, Props, Spelling};
pub use queries::TypeVariables;
pub use segments::{Segments, Sizes};

use crate::{Body, Context, Op, Result, Type, Unit};

/// Static when generated at build time, owned when loaded at run time.
pub type Table<T> = Cow<'static, [T]>;
pub type Text = Cow<'static, str>;

/// A hash of a dialect's name. It needs no registry, so opcodes and types can be constants in a `match`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DialectTag(pub u16);

impl DialectTag {
    pub const BUILTIN: DialectTag = DialectTag(0);
    pub const UNREGISTERED: DialectTag = DialectTag(u16::MAX);

    /// FNV-1a, reduced to the values between the two reserved tags.
    pub const fn of(name: &str) -> DialectTag {
        let (mut hash, mut at) = (0x811c_9dc5_u32, 0);
        while at < name.len() {
            hash = (hash ^ name.as_bytes()[at] as u32).wrapping_mul(0x0100_0193);
            at += 1;
        }
        DialectTag(1 + (hash % (u16::MAX as u32 - 1)) as u16)
    }
}

/// Which op this is: a dialect's tag and an index into its ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Opcode(u32);

impl Opcode {
    #[inline]
    pub const fn new(dialect: DialectTag, index: u16) -> Opcode {
        Opcode((dialect.0 as u32) << 16 | index as u32)
    }

    /// Stands for all the ops of a dialect when an interface is attached.
    pub const fn every(dialect: DialectTag) -> Opcode {
        Opcode::new(dialect, u16::MAX)
    }

    #[inline]
    pub const fn dialect(self) -> DialectTag {
        DialectTag((self.0 >> 16) as u16)
    }

    #[inline]
    pub const fn number(self) -> u32 {
        self.0
    }

    /// The inverse of [`Self::number`].
    pub const fn numbered(number: u32) -> Opcode {
        Opcode(number)
    }

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as u16 as usize
    }
}

/// A typed view of an op. One is generated for each declaration, with an accessor for each of its parts.
pub trait OpView: Copy {
    const OPCODE: Opcode;

    /// The caller knows that the op has this opcode.
    fn of(op: Op) -> Self;

    fn cast(body: &Body, op: Op) -> Option<Self> {
        (body.opcode(op) == Self::OPCODE).then(|| Self::of(op))
    }
}

/// An interface: checks what an op's declaration cannot say. It runs after the declared checks have passed.
pub struct Verify(pub fn(&Context, &Body, Op) -> Result<()>);

/// As [`Verify`], for an isolated op. It runs after the ops inside have been verified.
pub struct VerifyUnit(pub fn(&Context, &Unit) -> Result<()>);

/// A type or an attribute that a dialect declares, written `!dialect.name<a, b>` or `#dialect.name<a, b>`.
#[derive(Clone, Debug)]
pub struct TypeDef {
    pub name: Text,
    pub doc: Text,
    /// Parameters that are bit fields of a [`Type`](crate::Type)'s payload.
    pub fields: Table<FieldDef>,
    /// Or parameters that are attributes, which makes it interned.
    pub parameters: Table<AttrDef>,
    /// The scalar type that its values have in the terms of a `means`, and so when they run; or `Type::NONE`.
    pub meaning: Type,
    /// Of a type. Their terms read its parameters as fields.
    pub checks: Table<Check>,
}

/// Behaviour written in Rust, under the op that it is for and its own type.
pub(crate) type Interface = ((Opcode, TypeId), Arc<dyn Any + Send + Sync>);

#[derive(Clone)]
pub struct Dialect {
    pub name: Text,
    pub tag: DialectTag,
    pub doc: Text,
    pub ops: Table<OpDef>,
    pub types: Table<TypeDef>,
    pub attrs: Table<TypeDef>,
    /// What [`FieldKind::Enum`] refers to.
    pub enums: Table<EnumDef>,
    /// Whether it declares only a part of MLIR's dialect of this name. Text may hold the rest as if unregistered.
    pub is_partial: bool,
    /// Those of `ops`, side by side, once the dialect is registered. Passes ask for little else.
    pub(crate) traits: Table<Traits>,
    pub(crate) interfaces: Vec<Interface>,
}

impl Dialect {
    pub fn new(name: impl Into<Text>, ops: impl Into<Table<OpDef>>) -> Dialect {
        let name = name.into();
        Dialect {
            tag: DialectTag::of(&name),
            name,
            doc: Text::default(),
            ops: ops.into(),
            types: Table::default(),
            attrs: Table::default(),
            enums: Table::default(),
            is_partial: false,
            traits: Table::default(),
            interfaces: Vec::new(),
        }
    }

    /// Gives the traits of each of the static ops again, so that registering need not page their declarations in.
    pub fn with_traits(self, traits: &'static [Traits]) -> Dialect {
        Dialect { traits: traits.into(), ..self }
    }

    pub(crate) fn gather_traits(&mut self) {
        if matches!(self.ops, Cow::Owned(_)) || self.traits.len() != self.ops.len() {
            self.traits = self.ops.iter().map(|op| op.traits).collect();
        }
        debug_assert!(self.ops.iter().map(|op| &op.traits).eq(&*self.traits));
    }

    /// Attaches behaviour written in Rust to an op, such as a verifier or a custom syntax. Its type is its key.
    pub fn with_interface<T: Any + Send + Sync>(mut self, opcode: Opcode, interface: T) -> Dialect {
        self.interfaces.push(((opcode, TypeId::of::<T>()), Arc::new(interface)));
        self
    }

    /// Attaches one [`Verify`] to several ops.
    pub fn with_verifier(
        mut self,
        opcodes: &[Opcode],
        check: fn(&Context, &Body, Op) -> Result<()>,
    ) -> Dialect {
        let verify: Arc<dyn Any + Send + Sync> = Arc::new(Verify(check));
        self.interfaces
            .extend(opcodes.iter().map(|&opcode| ((opcode, TypeId::of::<Verify>()), verify.clone())));
        self
    }

    /// A copy without the interfaces.
    pub fn tables(&self) -> Dialect {
        Dialect { interfaces: Vec::new(), ..self.clone() }
    }

    /// The op of this name, without the dialect's.
    pub fn opcode_named(&self, name: &str) -> Option<Opcode> {
        self.ops.iter().position(|op| op.name == name).map(|index| Opcode::new(self.tag, index as u16))
    }

    pub fn opcodes(&self) -> impl Iterator<Item = Opcode> + '_ {
        (0..self.ops.len()).map(|index| Opcode::new(self.tag, index as u16))
    }
}
