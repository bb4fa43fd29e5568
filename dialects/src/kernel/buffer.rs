//! How buffers and the other types of a kernel lie in memory.

use std::iter::{once, repeat_n};

use waveloom_core::{AttrData, Attributes, Context, Type, TypeData, builtin};

use super::{DEVICE, TAG};
use crate::cfg::{Space, attrs, byte_size};

/// The spaces that the dialect's attributes name, in the order of their declarations.
const SPACES: [Space; 3] = [Space::Shared, Space::Private, Space::Constant];

/// A `memref` that a kernel can use.
///
/// Its value has parts: the address of its first element, then each dynamic size, then each dynamic stride. But a
/// row-major buffer with no dynamic size other than the outermost is an address alone.
#[derive(Clone, Copy, Debug)]
pub struct Buffer<'c> {
    pub shape: &'c [Option<u64>],
    /// In elements, and not negative; `None` for a row-major buffer.
    pub layout: Option<&'c [Option<i64>]>,
    pub element: Type,
    pub space: Space,
}

/// A size or a stride of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Static(u64),
    /// This part of the buffer's value.
    Part(usize),
    /// The outermost size of a buffer that is an address alone.
    Unknown,
}

impl<'c> Buffer<'c> {
    /// The most bytes in the static dimensions.
    pub const LIMIT: u64 = 1 << 48;
    pub const MAX_RANK: usize = 256;

    /// The buffer that a type describes, or what keeps it from being one.
    pub fn of(context: &'c Context, ty: Type) -> Result<Buffer<'c>, &'static str> {
        let Some(&TypeData::MemRef { ref shape, element, layout, space }) = context.type_data(ty) else {
            return Err("a buffer is a memref of known rank");
        };
        let layout = match layout.map(|attr| context.attr_data(attr)) {
            None => None,
            Some(AttrData::Strided { strides, offset: Some(0) }) if strides.len() == shape.len() => {
                Some(&strides[..])
            }
            Some(_) => {
                return Err("a buffer's layout is 'strided', with no offset: a view says where it starts");
            }
        };
        let space = match space.map(|attr| context.attr_data(attr)) {
            None => Space::Global,
            Some(&AttrData::Dialect { dialect: TAG, kind, .. }) if usize::from(kind) < SPACES.len() => {
                SPACES[usize::from(kind)]
            }
            _ => return Err("a buffer's space is #kernel.shared, #kernel.private, #kernel.constant or none"),
        };
        if !is_data(element) {
            return Err("a buffer holds signless integers, indices, floats or vectors of them");
        }
        if layout.is_some_and(|strides| strides.iter().flatten().any(|&stride| stride < 0)) {
            return Err("a buffer's strides cannot be negative");
        }
        let buffer = Buffer { shape, layout, element, space };
        if shape.len() > Self::MAX_RANK && !buffer.is_address() {
            return Err("a buffer with strides or dynamic sizes has at most 256 dimensions");
        }
        if buffer.static_span().saturating_mul(buffer.element_size().into()) > Self::LIMIT {
            return Err("a buffer holds at most 2^48 bytes");
        }
        Ok(buffer)
    }

    /// The elements from the first to the last, if each dynamic size is 1 and each dynamic stride 0.
    fn static_span(self) -> u64 {
        let sizes = self.shape.iter().map(|size| size.unwrap_or(1).max(1));
        match self.layout {
            None => sizes.fold(1, u64::saturating_mul),
            Some(strides) => sizes
                .zip(strides)
                .map(|(size, stride)| (size - 1).saturating_mul(stride.unwrap_or(0) as u64))
                .fold(1, u64::saturating_add),
        }
    }

    /// The distance between elements, which is also their alignment. It is a power of two, so a 3-vector is padded.
    pub fn element_size(self) -> u32 {
        byte_size(self.element).next_power_of_two() as u32
    }

    /// In bytes; `None` if a size or a stride is dynamic.
    pub fn size(self) -> Option<u64> {
        let is_static = self.shape.iter().all(Option::is_some) && self.carried_strides() == 0;
        let is_empty = self.shape.contains(&Some(0));
        is_static.then(|| if is_empty { 0 } else { self.static_span() * u64::from(self.element_size()) })
    }

    fn is_address(self) -> bool {
        self.layout.is_none() && self.shape.iter().skip(1).all(Option::is_some)
    }

    /// How many sizes its value holds.
    pub fn carried_sizes(self) -> usize {
        if self.is_address() { 0 } else { self.shape.iter().filter(|size| size.is_none()).count() }
    }

    /// How many strides its value holds.
    pub fn carried_strides(self) -> usize {
        self.layout.unwrap_or_default().iter().filter(|stride| stride.is_none()).count()
    }

    pub fn sizes(self) -> Vec<Measure> {
        let mut parts = (1..=self.carried_sizes()).map(Measure::Part);
        let mut dynamic = || parts.next().unwrap_or(Measure::Unknown);
        self.shape.iter().map(|size| size.map_or_else(&mut dynamic, Measure::Static)).collect()
    }

    /// `None` for a row-major buffer, where each is the product of the sizes after it.
    pub fn strides(self) -> Option<Vec<Measure>> {
        let mut part = self.carried_sizes();
        let measure = |stride: &Option<i64>| match *stride {
            Some(stride) => Measure::Static(stride as u64),
            None => {
                part += 1;
                Measure::Part(part)
            }
        };
        Some(self.layout?.iter().map(measure).collect())
    }

    /// The stride of each dimension, where that is a constant.
    pub fn static_strides(self) -> Vec<Option<u64>> {
        if let Some(strides) = self.layout {
            return strides.iter().map(|stride| stride.map(|stride| stride as u64)).collect();
        }
        let mut strides = vec![Some(1_u64); self.shape.len()];
        for at in (1..strides.len()).rev() {
            strides[at - 1] = strides[at].zip(self.shape[at]).map(|(stride, size)| stride * size);
        }
        strides
    }
}

/// Whether a type is a number that a kernel can compute on, or a vector of them.
pub(super) fn is_data(ty: Type) -> bool {
    let element = ty.element();
    (element.is_int() || element.is_float() || element == Type::INDEX) && (1..=128).contains(&ty.width())
}

/// The types that hold a value in `cfg`: an index is an `i64`, and a buffer is a pointer with the `i64`s that it carries.
pub fn lowered_types(context: &Context, ty: Type) -> impl Iterator<Item = Type> + use<> {
    let (first, carried) = match Buffer::of(context, ty) {
        Ok(buffer) => (buffer.space.ptr(), buffer.carried_sizes() + buffer.carried_strides()),
        _ if ty.element() == Type::INDEX => (ty.with_element(Type::I64), 0),
        _ => (ty, 0),
    };
    once(first).chain(repeat_n(Type::I64, carried))
}

/// The first of [`lowered_types`].
pub fn lowered_type(context: &Context, ty: Type) -> Type {
    lowered_types(context, ty).next().expect("a value has a part")
}

/// A function's signature and attributes in the terms of `cfg`, which fix how a kernel is launched.
pub fn lowered_attributes(context: &Context, function: &Attributes) -> Attributes {
    let (inputs, results) = function.signature(context).unwrap_or_default();
    let lower = |types: &[Type]| types.iter().flat_map(|&ty| lowered_types(context, ty)).collect::<Vec<_>>();
    let argument = |(index, &ty): (usize, &Type)| {
        let mut own = attrs::of_argument(context, function, index).clone();
        if let Ok(buffer) = Buffer::of(context, ty)
            && !own.has(context, attrs::ALIGN)
        {
            own.set_int(context, attrs::ALIGN, buffer.element_size().into());
        }
        let carried = lowered_types(context, ty).skip(1).map(|_| Attributes::default());
        once(own).chain(carried).map(|attrs| context.attr(AttrData::Dictionary(attrs)))
    };
    let (mut lowered, signature) = (function.clone(), context.function_type(&lower(inputs), &lower(results)));
    lowered.set(context, builtin::FUNCTION_TYPE, AttrData::Type(signature));
    if lowered.remove(context, DEVICE).is_none() {
        lowered.set(context, attrs::KERNEL, AttrData::Unit);
    }
    if inputs.iter().any(|&ty| Buffer::of(context, ty).is_ok()) {
        let all = inputs.iter().enumerate().flat_map(argument);
        lowered.set(context, attrs::ARG_ATTRS, AttrData::Array(all.collect()));
    }
    lowered
}
