//! The IR's data structures.
//!
//! A [`Unit`] is an op that is isolated from above, such as a module or a function. It owns a [`Body`]: plain
//! vectors of ops, values, blocks, edges and regions, addressed by 32-bit handles that mean nothing in another body.

mod affine;
mod attr;
mod body;
mod builder;
mod edit;
mod list;
mod rare_float;
mod shaped;
mod symbols;
mod types;
mod unit;

pub use affine::{AffineExpr, AffineMap, AffineTerm, IntegerSet};
pub use attr::{AttrData, Attributes, LocationData, Opaque};
pub use body::{Body, Definition};
pub use builder::{Build, Builder, Cursor, Node};
pub use rare_float::RareFloat;
pub use shaped::Shape;
pub(crate) use shaped::{DenseLayout, MAX_LISTED_ELEMENTS, little_endian};
pub use symbols::{Symbol, SymbolTable};
pub use types::{FloatFormat, Signedness, Type, TypeData, TypeKind};
pub use unit::Unit;

pub use crate::dialect::{OpView, Opcode, Props, Traits};

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        cranelift_entity::entity_impl!($name, $prefix);
    )*};
}

handles! {
    Op = "op";
    /// An op's result or a block's argument.
    Value = "value";
    /// One operand slot: of an op, or among the arguments that one of its edges passes.
    Use = "use";
    Block = "block";
    /// One successor of a terminator, with the arguments passed to it.
    Edge = "edge";
    Region = "region";
    /// An interned attribute. Equal handles are equal attributes.
    Attr = "attr";
    /// An interned string: a symbol, or the name of an attribute.
    Name = "name";
}

impl Name {
    /// The handle's number, for packing into properties.
    pub const fn number(self) -> u32 {
        self.0
    }

    pub const fn numbered(number: u32) -> Name {
        Name(number)
    }
}
