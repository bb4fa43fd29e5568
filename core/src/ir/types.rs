//! Types. The common ones live wholly in a 64-bit word, so they can be constants and need no look-up.

use std::fmt;

use super::rare_float::RareFloat;
use crate::dialect::DialectTag;
use crate::{Attr, Opaque};

/// From the low bit up: 16 bits of vector lanes (0 for a scalar), a 24-bit payload, an 8-bit kind and a dialect tag.
///
/// Equal words are equal types. What does not fit is interned as [`TypeData`], and the payload is its index.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Type(u64);

/// The element of a [`Type`], unpacked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    None,
    Int {
        width: u32,
        signedness: Signedness,
    },
    Index,
    Float(FloatFormat),
    RareFloat(RareFloat),
    /// A dialect's type whose parameters are bit fields of `payload`.
    Dialect {
        dialect: DialectTag,
        kind: u8,
        payload: u32,
    },
    /// See [`Context::type_data`](crate::Context::type_data).
    Interned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatFormat {
    F16,
    BF16,
    F32,
    F64,
}

/// The structure of an interned type. A dimension of `None` is dynamic.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeData {
    Function {
        inputs: Box<[Type]>,
        results: Box<[Type]>,
    },
    MemRef {
        shape: Box<[Option<u64>]>,
        element: Type,
        /// Strides or an affine map; `None` for the identity.
        layout: Option<Attr>,
        space: Option<Attr>,
    },
    UnrankedMemRef {
        element: Type,
        space: Option<Attr>,
    },
    Tensor {
        shape: Box<[Option<u64>]>,
        element: Type,
        encoding: Option<Attr>,
    },
    UnrankedTensor {
        element: Type,
    },
    /// A vector that does not fit in a [`Type`]. [`Context::vector_type`](crate::Context::vector_type) makes either.
    Vector {
        shape: Box<[Option<u64>]>,
        scalable: Box<[bool]>,
        element: Type,
    },
    Complex(Type),
    Tuple(Box<[Type]>),
    /// A dialect's type whose parameters are attributes.
    Dialect {
        dialect: DialectTag,
        kind: u8,
        parameters: Box<[Attr]>,
    },
    Opaque(Opaque),
}

const LANES_MASK: u64 = 0xffff;
const PAYLOAD_SHIFT: u32 = 16;
const KIND_SHIFT: u32 = 40;
const TAG_SHIFT: u32 = 48;

const SIGNLESS: u8 = 1;
const SIGNED: u8 = 2;
const UNSIGNED: u8 = 3;
const INDEX: u8 = 4;
const FLOAT: u8 = 5;
const INTERNED: u8 = 6;
const RARE_FLOAT: u8 = 7;

impl FloatFormat {
    pub const ALL: [FloatFormat; 4] = [Self::F16, Self::BF16, Self::F32, Self::F64];

    pub const fn width(self) -> u32 {
        FloatFormat::width_of(self as u32)
    }

    /// The first two formats have 16 bits, and each after them twice as many as the one before.
    #[inline]
    const fn width_of(number: u32) -> u32 {
        16 << number.saturating_sub(1)
    }

    pub const fn name(self) -> &'static str {
        ["f16", "bf16", "f32", "f64"][self as usize]
    }
}

impl Type {
    pub const NONE: Type = Type(0);
    pub const I1: Type = Type::int(1);
    pub const I8: Type = Type::int(8);
    pub const I16: Type = Type::int(16);
    pub const I32: Type = Type::int(32);
    pub const I64: Type = Type::int(64);
    pub const I128: Type = Type::int(128);
    pub const INDEX: Type = Type::dialect(DialectTag::BUILTIN, INDEX, 0);
    pub const F16: Type = Type::float(FloatFormat::F16);
    pub const BF16: Type = Type::float(FloatFormat::BF16);
    pub const F32: Type = Type::float(FloatFormat::F32);
    pub const F64: Type = Type::float(FloatFormat::F64);

    pub const PAYLOAD_BITS: u32 = KIND_SHIFT - PAYLOAD_SHIFT;
    pub const MAX_INT_WIDTH: u32 = (1 << Self::PAYLOAD_BITS) - 1;
    pub const MAX_LANES: u32 = LANES_MASK as u32;
    /// The width that folding and execution give to `index`.
    pub const INDEX_WIDTH: u32 = 64;

    /// A dialect's type with its parameters packed in `payload`.
    #[inline]
    pub const fn dialect(dialect: DialectTag, kind: u8, payload: u32) -> Type {
        assert!(payload >> Self::PAYLOAD_BITS == 0);
        Type(
            (dialect.0 as u64) << TAG_SHIFT | (kind as u64) << KIND_SHIFT | (payload as u64) << PAYLOAD_SHIFT,
        )
    }

    /// A signless integer.
    #[inline]
    pub const fn int(width: u32) -> Type {
        Type::int_with(width, Signedness::Signless)
    }

    #[inline]
    pub const fn int_with(width: u32, signedness: Signedness) -> Type {
        Type::dialect(DialectTag::BUILTIN, [SIGNLESS, SIGNED, UNSIGNED][signedness as usize], width)
    }

    pub const fn float(format: FloatFormat) -> Type {
        Type::dialect(DialectTag::BUILTIN, FLOAT, format as u32)
    }

    pub(crate) const fn interned(index: u32) -> Type {
        Type::dialect(DialectTag::BUILTIN, INTERNED, index)
    }

    /// A one-dimensional vector of this type's element, with 1 to [`Self::MAX_LANES`] lanes.
    #[inline]
    pub const fn vector(self, lanes: u32) -> Type {
        assert!(lanes >= 1 && lanes <= Self::MAX_LANES);
        Type(self.element().0 | lanes as u64)
    }

    /// This type's shape, scalar or vector, with another element.
    #[inline]
    pub const fn with_element(self, element: Type) -> Type {
        Type(element.element().0 | self.0 & LANES_MASK)
    }

    /// A vector's element; any other type itself.
    #[inline]
    pub const fn element(self) -> Type {
        Type(self.0 & !LANES_MASK)
    }

    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 & LANES_MASK != 0
    }

    /// A vector's length; 1 for any other type.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.is_vector() { (self.0 & LANES_MASK) as u32 } else { 1 }
    }

    #[inline]
    pub const fn payload(self) -> u32 {
        (self.0 >> PAYLOAD_SHIFT) as u32 & ((1 << Self::PAYLOAD_BITS) - 1)
    }

    /// Whether this is a scalar of the given kind, whatever its parameters.
    #[inline]
    pub const fn is_kind(self, dialect: DialectTag, kind: u8) -> bool {
        !self.is_vector() && self.0 >> KIND_SHIFT == Type::dialect(dialect, kind, 0).0 >> KIND_SHIFT
    }

    /// The kind of a scalar that is of one of a dialect's first `count` kinds.
    #[inline]
    pub const fn kind_among(self, dialect: DialectTag, count: u8) -> Option<u8> {
        let kind = (self.0 >> KIND_SHIFT).wrapping_sub(Type::dialect(dialect, 0, 0).0 >> KIND_SHIFT);
        if kind < count as u64 && !self.is_vector() { Some(kind as u8) } else { None }
    }

    /// What the element is.
    #[inline]
    pub const fn kind(self) -> TypeKind {
        let (dialect, kind) = (DialectTag((self.0 >> TAG_SHIFT) as u16), (self.0 >> KIND_SHIFT) as u8);
        let payload = self.payload();
        if dialect.0 != DialectTag::BUILTIN.0 {
            return TypeKind::Dialect { dialect, kind, payload };
        }
        match kind {
            SIGNLESS => TypeKind::Int { width: payload, signedness: Signedness::Signless },
            SIGNED => TypeKind::Int { width: payload, signedness: Signedness::Signed },
            UNSIGNED => TypeKind::Int { width: payload, signedness: Signedness::Unsigned },
            INDEX => TypeKind::Index,
            FLOAT => TypeKind::Float(FloatFormat::ALL[payload as usize]),
            RARE_FLOAT => TypeKind::RareFloat(RareFloat::numbered(payload)),
            INTERNED => TypeKind::Interned,
            _ => TypeKind::None,
        }
    }

    /// Whether this is a signless scalar integer.
    #[inline]
    pub const fn is_int(self) -> bool {
        self.is_kind(DialectTag::BUILTIN, SIGNLESS)
    }

    /// Whether this is a scalar float that can be computed with.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.is_kind(DialectTag::BUILTIN, FLOAT)
    }

    /// Whether this is a scalar float, rare ones included.
    #[inline]
    pub const fn is_any_float(self) -> bool {
        self.is_float() || self.is_kind(DialectTag::BUILTIN, RARE_FLOAT)
    }

    /// Whether this is a scalar integer of any signedness, an index or any float.
    pub const fn is_number(self) -> bool {
        !self.is_vector() && matches!(self.kind(), TypeKind::Int { .. } | TypeKind::Index)
            || self.is_any_float()
    }

    /// As [`Self::width`], but it knows the rare floats too.
    #[inline]
    pub const fn number_width(self) -> u32 {
        match self.kind() {
            TypeKind::RareFloat(format) => format.width(),
            _ => self.width(),
        }
    }

    /// The bits in one element that is an integer, an index or a float that can be computed with; otherwise 0.
    #[inline]
    pub const fn width(self) -> u32 {
        // With its tag, the kind of a dialect's type is none of these.
        let kind = self.0 >> KIND_SHIFT;
        if kind >= SIGNLESS as u64 && kind <= UNSIGNED as u64 {
            self.payload()
        } else if kind == FLOAT as u64 {
            FloatFormat::width_of(self.payload())
        } else {
            (kind == INDEX as u64) as u32 * Self::INDEX_WIDTH
        }
    }

    /// The scalar type that a keyword such as `i32`, `f16` or `index` names.
    pub fn from_keyword(keyword: &str) -> Option<Type> {
        let int = |digits: &str, signedness| {
            let width =
                digits.parse().ok().filter(|&w| w <= Self::MAX_INT_WIDTH && !digits.starts_with('+'))?;
            Some(Type::int_with(width, signedness))
        };
        match keyword.as_bytes() {
            b"index" => Some(Type::INDEX),
            b"none" => Some(Type::NONE),
            [b'i', ..] => int(&keyword[1..], Signedness::Signless),
            [b's', b'i', ..] => int(&keyword[2..], Signedness::Signed),
            [b'u', b'i', ..] => int(&keyword[2..], Signedness::Unsigned),
            _ if let Some(format) = FloatFormat::ALL.into_iter().find(|format| format.name() == keyword) => {
                Some(Type::float(format))
            }
            _ => RareFloat::named(keyword)
                .map(|format| Type::dialect(DialectTag::BUILTIN, RARE_FLOAT, format.number())),
        }
    }

    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// The inverse of [`Self::to_bits`], for generated tables.
    pub const fn from_bits(bits: u64) -> Type {
        Type(bits)
    }

    #[inline]
    pub(crate) fn interned_index(self) -> Option<u32> {
        self.is_kind(DialectTag::BUILTIN, INTERNED).then(|| self.payload())
    }

    pub(crate) fn dialect_kind(self) -> Option<(DialectTag, u8)> {
        match self.kind() {
            TypeKind::Dialect { dialect, kind, .. } if !self.is_vector() => Some((dialect, kind)),
            _ => None,
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_vector() {
            write!(f, "{} x ", self.lanes())?;
        }
        self.kind().fmt(f)
    }
}
