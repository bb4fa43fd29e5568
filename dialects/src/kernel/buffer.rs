//! How buffers and the other types of a kernel lie in memory.

use waveloom_core::{AttrData, Attributes, Context, Type, TypeData, builtin};

use super::TAG;
use crate::cfg::{Space, attrs, byte_size};

/// The spaces that the dialect's attributes name, in the order of their declarations.
const SPACES: [Space; 3] = [Space::Shared, Space::Private, Space::Constant];

/// A `memref` that a kernel can use. Its value is the address of its first element.
#[derive(Clone, Copy, Debug)]
pub struct Buffer<'c> {
    /// Only the outermost dimension can be `None`.
    pub shape: &'c [Option<u64>],
    pub element: Type,
    pub space: Space,
}

impl<'c> Buffer<'c> {
    /// The most bytes in the static dimensions.
    pub const LIMIT: u64 = 1 << 48;

    /// The buffer that a type describes, or what keeps it from being one.
    pub fn of(context: &'c Context, ty: Type) -> Result<Buffer<'c>, &'static str> {
        let Some(&TypeData::MemRef { ref shape, element, layout: None, space }) = context.type_data(ty)
        else {
            return Err("a buffer is a memref of known rank, with no layout");
        };
        let space = match space.map(|attr| context.attr_data(attr)) {
            None => Space::Global,
            Some(&AttrData::Dialect { dialect: TAG, kind, .. }) => SPACES[usize::from(kind)],
            _ => return Err("a buffer's space is #kernel.shared, #kernel.private, #kernel.constant or none"),
        };
        if !is_data(element) {
            return Err("a buffer holds signless integers, indices, floats or vectors of them");
        }
        if shape.iter().skip(1).any(Option::is_none) {
            return Err("only the outermost dimension of a buffer can be dynamic");
        }
        let buffer = Buffer { shape, element, space };
        let stride = u64::from(buffer.element_size());
        if shape.iter().flatten().fold(stride, |size, &extent| size.saturating_mul(extent.max(1)))
            > Self::LIMIT
        {
            return Err("a buffer holds at most 2^48 bytes");
        }
        Ok(buffer)
    }

    /// The distance between elements, which is also their alignment. It is a power of two, so a 3-vector is padded.
    pub fn element_size(self) -> u32 {
        byte_size(self.element).next_power_of_two() as u32
    }

    /// In bytes; `None` if the outermost dimension is dynamic.
    pub fn size(self) -> Option<u64> {
        self.shape.iter().try_fold(self.element_size().into(), |size: u64, &extent| Some(size * extent?))
    }
}

/// Whether a type is a number that a kernel can compute on, or a vector of them.
pub(super) fn is_data(ty: Type) -> bool {
    let element = ty.element();
    (element.is_int() || element.is_float() || element == Type::INDEX) && (1..=128).contains(&ty.width())
}

/// The type that holds a value in `cfg`: a buffer is a pointer, and an index is an `i64`.
pub fn lowered_type(context: &Context, ty: Type) -> Type {
    match Buffer::of(context, ty) {
        Ok(buffer) => buffer.space.ptr(),
        _ if ty.element() == Type::INDEX => ty.with_element(Type::I64),
        _ => ty,
    }
}

/// A kernel's signature and attributes in the terms of `cfg`, which fix how it is launched.
pub fn lowered_attributes(context: &Context, kernel: &Attributes) -> Attributes {
    let inputs = kernel.signature(context).map_or(&[][..], |(inputs, _)| inputs);
    let types: Vec<Type> = inputs.iter().map(|&ty| lowered_type(context, ty)).collect();
    let argument = |(index, &ty): (usize, &Type)| {
        let mut own = attrs::of_argument(context, kernel, index).clone();
        if let Ok(buffer) = Buffer::of(context, ty)
            && !own.has(context, attrs::ALIGN)
        {
            own.set_int(context, attrs::ALIGN, buffer.element_size().into());
        }
        context.attr(AttrData::Dictionary(own))
    };
    let mut lowered = kernel.clone();
    lowered.set(context, builtin::FUNCTION_TYPE, AttrData::Type(context.function_type(&types, &[])));
    lowered.set(context, attrs::KERNEL, AttrData::Unit);
    if inputs.iter().any(|&ty| Buffer::of(context, ty).is_ok()) {
        lowered.set(
            context,
            attrs::ARG_ATTRS,
            AttrData::Array(inputs.iter().enumerate().map(argument).collect()),
        );
    }
    lowered
}
