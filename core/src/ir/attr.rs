//! Attributes: interned constant data, and the named lists of them that ops carry.

use std::ops::Range;

use num_bigint::BigInt;
use smallvec::SmallVec;

use crate::dialect::DialectTag;
use crate::{AffineMap, Attr, Context, IntegerSet, Name, Type, TypeData};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttrData {
    Unit,
    /// An integer, index or float, as its bits, zero-extended. `true` and `false` are of type `i1`.
    Number {
        ty: Type,
        bits: u128,
    },
    /// An integer of more than 128 bits that is negative or needs them.
    WideInteger {
        ty: Type,
        value: BigInt,
    },
    /// Any bytes: MLIR's strings need not be UTF-8.
    String(Box<[u8]>),
    Type(Type),
    /// `@root::@nested`, outermost first.
    Symbol(Box<[Name]>),
    Array(Box<[Attr]>),
    Dictionary(Attributes),
    /// `array<i32: 1, 2>`, with the bits of each element.
    DenseArray {
        element: Type,
        bits: Box<[u64]>,
    },
    /// `dense<..>` of a vector or tensor type: the bits of each element, or a single entry if all are equal.
    /// [`Context::dense`] and [`Context::dense_bits`] make and read both this form and the next.
    Dense {
        ty: Type,
        bits: Box<[u128]>,
    },
    /// `dense<..>` of complex numbers or integers of over 128 bits, or of over 100 elements unless the type
    /// [is a plain vector](Type::is_vector). Each number takes whole bytes, the least significant first.
    DenseBytes {
        ty: Type,
        bytes: Box<[u8]>,
    },
    DenseStrings {
        ty: Type,
        strings: Box<[Box<[u8]>]>,
    },
    /// `dense<..>` of an unregistered type, whose shape and elements are not known: the text up to the type.
    DenseText {
        ty: Type,
        text: Box<str>,
    },
    /// `dense_resource<name>`, whose data stands at the end of the file.
    DenseResource {
        ty: Type,
        name: Name,
    },
    /// `sparse<..>`: dense data of the indices at which it is not zero, and of the values there.
    Sparse {
        ty: Type,
        indices: Attr,
        values: Attr,
    },
    AffineMap(AffineMap),
    IntegerSet(IntegerSet),
    /// The layout of a memref, in elements. `None` is dynamic.
    Strided {
        strides: Box<[Option<i64>]>,
        offset: Option<i64>,
    },
    /// `distinct[id]<value>`, which equals no attribute with another number.
    Distinct {
        id: u64,
        value: Attr,
    },
    /// A string or an opaque attribute with `: type` after it.
    Typed {
        ty: Type,
        value: Attr,
    },
    Location(LocationData),
    /// An attribute that a dialect declares.
    Dialect {
        dialect: DialectTag,
        kind: u8,
        parameters: Box<[Attr]>,
    },
    Opaque(Opaque),
}

impl AttrData {
    /// The type of an attribute that is a value of one.
    pub fn ty(&self) -> Option<Type> {
        use AttrData::*;
        match *self {
            Number { ty, .. } | WideInteger { ty, .. } | Typed { ty, .. } | Sparse { ty, .. } => Some(ty),
            Dense { ty, .. } | DenseBytes { ty, .. } | DenseStrings { ty, .. } | DenseResource { ty, .. } => {
                Some(ty)
            }
            DenseText { ty, .. } => Some(ty),
            _ => None,
        }
    }
}

/// A type or an attribute that no dialect declares.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Opaque {
    /// What follows its `!` or `#`.
    pub text: Box<str>,
    /// Where the text names an alias, and what that stands for.
    pub aliases: Box<[(Range<usize>, Attr)]>,
}

/// A location written out as `loc(..)`. Its children are location attributes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LocationData {
    Unknown,
    File {
        file: Name,
        line: u32,
        column: u32,
    },
    /// From one line and column to another.
    Range {
        file: Name,
        start: (u32, u32),
        end: (u32, u32),
    },
    Named {
        name: Name,
        child: Option<Attr>,
    },
    CallSite {
        callee: Attr,
        caller: Attr,
    },
    Fused {
        metadata: Option<Attr>,
        parts: Box<[Attr]>,
    },
}

/// Named attributes, in the alphabetical order of their names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes(SmallVec<[Entry; 1]>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Entry {
    name: Name,
    /// Of the name. Most names differ in that, and a search need not look those up.
    length: u32,
    attr: Attr,
}

impl Attributes {
    /// From entries in any order. Fails with the place among them of one whose name came before.
    pub fn from_entries(context: &Context, entries: Vec<(Name, Attr)>) -> Result<Attributes, usize> {
        let mut order: Vec<usize> = (0..entries.len()).collect();
        order.sort_by_cached_key(|&at| context.text(entries[at].0));
        match order
            .windows(2)
            .filter(|pair| entries[pair[0]].0 == entries[pair[1]].0)
            .map(|pair| pair[1])
            .min()
        {
            Some(repeated) => Err(repeated),
            None => {
                let entry = |(name, attr)| Entry { name, length: context.text(name).len() as u32, attr };
                Ok(Attributes(order.into_iter().map(|at| entry(entries[at])).collect()))
            }
        }
    }

    pub const EMPTY: &Attributes = &Attributes(SmallVec::new_const());

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Name, Attr)> + '_ {
        self.0.iter().map(|entry| (entry.name, entry.attr))
    }

    fn position(&self, context: &Context, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|entry| context.text(entry.name).cmp(name))
    }

    pub fn get(&self, context: &Context, name: &str) -> Option<Attr> {
        if self.0.len() <= 16 {
            let is_it = |it: &&Entry| it.length == name.len() as u32 && context.text(it.name) == name;
            return self.0.iter().find(is_it).map(|entry| entry.attr);
        }
        self.position(context, name).ok().map(|at| self.0[at].attr)
    }

    /// Sets an attribute, and returns the one that it replaces.
    pub fn insert(&mut self, context: &Context, name: &str, attr: Attr) -> Option<Attr> {
        match self.position(context, name) {
            Ok(at) => Some(std::mem::replace(&mut self.0[at].attr, attr)),
            Err(at) => {
                self.0.insert(at, Entry { name: context.name(name), length: name.len() as u32, attr });
                None
            }
        }
    }

    pub fn remove(&mut self, context: &Context, name: &str) -> Option<Attr> {
        self.position(context, name).ok().map(|at| self.0.remove(at).attr)
    }

    pub fn has(&self, context: &Context, name: &str) -> bool {
        self.get(context, name).is_some()
    }

    pub fn data<'c>(&self, context: &'c Context, name: &str) -> Option<&'c AttrData> {
        self.get(context, name).map(|attr| context.attr_data(attr))
    }

    pub fn int(&self, context: &Context, name: &str) -> Option<u64> {
        match self.data(context, name)? {
            &AttrData::Number { ty, bits } if !ty.is_any_float() => bits.try_into().ok(),
            _ => None,
        }
    }

    pub fn ints<'c>(&self, context: &'c Context, name: &str) -> Option<&'c [u64]> {
        match self.data(context, name)? {
            AttrData::DenseArray { element, bits } if element.is_int() => Some(bits),
            _ => None,
        }
    }

    pub fn bytes<'c>(&self, context: &'c Context, name: &str) -> Option<&'c [u8]> {
        match self.data(context, name)? {
            AttrData::String(bytes) => Some(bytes),
            _ => None,
        }
    }

    pub fn string<'c>(&self, context: &'c Context, name: &str) -> Option<&'c str> {
        str::from_utf8(self.bytes(context, name)?).ok()
    }

    pub fn ty(&self, context: &Context, name: &str) -> Option<Type> {
        match self.data(context, name)? {
            &AttrData::Type(ty) => Some(ty),
            _ => None,
        }
    }

    /// The inputs and results of the `function_type` attribute.
    pub fn signature<'c>(&self, context: &'c Context) -> Option<(&'c [Type], &'c [Type])> {
        match context.type_data(self.ty(context, crate::builtin::FUNCTION_TYPE)?)? {
            TypeData::Function { inputs, results } => Some((inputs, results)),
            _ => None,
        }
    }

    pub fn set(&mut self, context: &Context, name: &str, data: AttrData) {
        self.insert(context, name, context.attr(data));
    }

    /// Sets an `i64` attribute.
    pub fn set_int(&mut self, context: &Context, name: &str, value: u64) {
        self.set(context, name, AttrData::Number { ty: Type::I64, bits: value.into() });
    }

    /// Sets an `array<i32>` attribute.
    pub fn set_ints(&mut self, context: &Context, name: &str, values: impl IntoIterator<Item = u32>) {
        let bits = values.into_iter().map(u64::from).collect();
        self.set(context, name, AttrData::DenseArray { element: Type::I32, bits });
    }

    pub fn set_string(&mut self, context: &Context, name: &str, value: impl AsRef<[u8]>) {
        self.set(context, name, AttrData::String(value.as_ref().into()));
    }
}
