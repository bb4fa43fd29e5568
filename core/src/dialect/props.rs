//! Inline properties: small values packed as bit fields into an op's 64-bit word or a type's payload.

use super::{Table, Text};

/// A typed form of an op's inline properties.
pub trait Props: Copy {
    fn pack(self) -> u64;
    fn unpack(bits: u64) -> Self;
}

impl Props for u64 {
    #[inline]
    fn pack(self) -> u64 {
        self
    }

    #[inline]
    fn unpack(bits: u64) -> u64 {
        bits
    }
}

#[derive(Clone, Debug)]
pub struct FieldDef {
    pub name: Text,
    pub kind: FieldKind,
    pub shift: u8,
    pub width: u8,
    /// Whether text and builders may leave it out, which makes its bits 0.
    pub has_default: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    Unsigned,
    Signed,
    /// An unsigned number that may be absent: 0 for none, otherwise the number plus 1.
    Optional,
    /// A power of two, stored as its logarithm.
    PowerOfTwo,
    /// Written as a unit attribute.
    Bool,
    /// An index into the dialect's enums.
    Enum(u8),
    /// A [`Name`](crate::Name), written `@name`.
    Symbol,
    /// A constant of the op's result type: its bits if that is a scalar of at most 64 bits, otherwise an
    /// [`Attr`](crate::Attr). See [`Scalar::is_inline`](crate::meaning::Scalar::is_inline).
    Constant,
}

/// A choice among cases, numbered from 0; or a set of flags, where case `n` is bit `n`.
#[derive(Clone, Debug)]
pub struct EnumDef {
    /// As declarations name it.
    pub name: Text,
    /// The dialect that declares it, which others may borrow it from.
    pub owner: Text,
    /// Says which of MLIR's spellings the generic form has; see [`EnumDef::spelling`].
    pub mnemonic: Text,
    pub cases: Table<Text>,
    pub is_flags: bool,
    /// The word for all flags together, such as `fast`, or "".
    pub all: Text,
}

/// How a choice is written as an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling<'a> {
    /// The mnemonic is "": the case's number, as an `i64`.
    Number,
    /// It is "optional i32": the first case stands for none, and the others are numbered from 0.
    OptionalNumber,
    /// It is "name": `#dialect.name<case>`.
    Dotted(&'a str),
    /// It is "\<name>": `#dialect<name case>`.
    Bracketed(&'a str),
}

impl EnumDef {
    pub fn spelling(&self) -> Spelling<'_> {
        match &*self.mnemonic {
            "" => Spelling::Number,
            "optional i32" => Spelling::OptionalNumber,
            name => name
                .strip_prefix('<')
                .map_or(Spelling::Dotted(name), |name| Spelling::Bracketed(name.trim_end_matches('>'))),
        }
    }
}

impl FieldDef {
    #[inline]
    pub const fn mask(&self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    /// The field's bits, not sign-extended.
    #[inline]
    pub const fn get(&self, props: u64) -> u64 {
        props >> self.shift & self.mask()
    }

    #[inline]
    pub const fn set(&self, props: u64, bits: u64) -> u64 {
        props & !(self.mask() << self.shift) | (bits & self.mask()) << self.shift
    }

    /// The number that the field stands for; `None` if it is absent.
    pub fn number(&self, props: u64) -> Option<i128> {
        let bits = self.get(props);
        Some(match self.kind {
            FieldKind::Signed => i128::from((bits << (64 - self.width)) as i64 >> (64 - self.width)),
            FieldKind::Optional => bits.checked_sub(1)?.into(),
            FieldKind::PowerOfTwo => 1 << bits,
            _ => bits.into(),
        })
    }

    /// The bits that stand for a number; `None` if it does not fit.
    pub fn bits_of(&self, number: i128) -> Option<u64> {
        let bits = match self.kind {
            FieldKind::Optional => number.wrapping_add(1) as u64,
            FieldKind::PowerOfTwo => number.trailing_zeros().into(),
            _ => number as u64,
        } & self.mask();
        (self.number(bits << self.shift) == Some(number)).then_some(bits)
    }
}
