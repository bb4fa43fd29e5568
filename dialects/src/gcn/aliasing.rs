//! What selection knows about the memory that an instruction touches. It lies in the op's properties, beside the
//! modifiers, and is not encoded.

use waveloom_core::dialect::{FieldDef, FieldKind, Text};

/// The default says nothing: the access may touch whatever its address space reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Aliasing {
    /// Two accesses with different numbers here never touch the same byte, unless one number is 0.
    pub object: u32,
    /// A load of what no earlier instruction writes. A later one may.
    pub invariant: bool,
    /// A load of what no instruction writes.
    pub constant: bool,
    /// A volatile or atomic access, which stays whole and keeps its order with other such accesses.
    pub ordered: bool,
}

const fn field(name: &'static str, shift: u8, width: u8) -> FieldDef {
    let kind = if width == 1 { FieldKind::Bool } else { FieldKind::Unsigned };
    FieldDef { name: Text::Borrowed(name), kind, shift, width, has_default: true }
}

pub(super) const OBJECT: FieldDef = field("object", 24, 3);
pub(super) const INVARIANT: FieldDef = field("invariant", 27, 1);
pub(super) const CONSTANT: FieldDef = field("constant", 28, 1);
pub(super) const ORDERED: FieldDef = field("ordered", 29, 1);

impl Aliasing {
    /// Its bits in an op's properties.
    pub const MASK: u64 = 0x3f << 24;

    #[inline]
    pub const fn from_bits(props: u64) -> Aliasing {
        Aliasing {
            object: (props >> 24) as u32 & 7,
            invariant: props >> 27 & 1 != 0,
            constant: props >> 28 & 1 != 0,
            ordered: props >> 29 & 1 != 0,
        }
    }

    #[inline]
    pub const fn to_bits(self) -> u64 {
        (self.object as u64) << 24
            | (self.invariant as u64) << 27
            | (self.constant as u64) << 28
            | (self.ordered as u64) << 29
    }

    /// Whether the two accesses are sure to touch different objects.
    #[inline]
    pub const fn is_apart_from(self, other: Aliasing) -> bool {
        self.object != other.object && self.object != 0 && other.object != 0
    }
}
