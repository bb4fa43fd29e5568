//! How a memref is held.
//!
//! A buffer of the `kernel` dialect starts at its first element, and carries its sizes and strides. A memref is such a
//! buffer. If its layout has an offset it is also that offset and the memory that it counts from, which only the ops
//! that count from there read.

use waveloom_core::rewrite::{Parts, Types};
use waveloom_core::{Attr, AttrData, Block, Build, Context, Loc, Result, Type, TypeData, Value, bail};
use waveloom_dialects::cfg::Space;
use waveloom_dialects::gpu::AddressSpace;
use waveloom_dialects::kernel::{self, Buffer};

use crate::function::Lowering;
use crate::numbers::Number::{self, Computed, Known};

/// A memref type that can be converted.
#[derive(Clone, Copy)]
pub(crate) struct MemRef<'c> {
    pub shape: &'c [Option<u64>],
    /// `None` if it is row-major.
    pub strides: Option<&'c [Option<i64>]>,
    pub offset: Option<i64>,
    pub element: Type,
    pub space: Space,
}

impl<'c> MemRef<'c> {
    pub fn of(context: &'c Context, ty: Type, loc: Loc) -> Result<MemRef<'c>> {
        let refuse = |reason: &str| bail!(loc, "{} is not supported: {reason}", context.display(ty));
        let Some(&TypeData::MemRef { ref shape, element, layout, space }) = context.type_data(ty) else {
            return refuse("a kernel needs a memref of known rank");
        };
        let (strides, offset) = match layout.map(|layout| context.attr_data(layout)) {
            None => (None, Some(0)),
            Some(AttrData::Strided { strides, offset }) => (Some(&strides[..]), *offset),
            Some(_) => return refuse("a layout must be 'strided'"),
        };
        let space = match space.map(|attr| (AddressSpace::of(context, attr), context.attr_data(attr))) {
            None | Some((Some(AddressSpace::Global), _) | (_, AttrData::Number { bits: 0 | 1, .. })) => {
                Space::Global
            }
            Some((Some(AddressSpace::Workgroup), _) | (_, AttrData::Number { bits: 3, .. })) => Space::Shared,
            Some((_, AttrData::Number { bits: 4, .. })) => Space::Constant,
            Some((Some(AddressSpace::Private), _) | (_, AttrData::Number { bits: 5, .. })) => Space::Private,
            Some(_) => return refuse("its memory space is unknown"),
        };
        let memref = MemRef { shape, strides, offset, element, space };
        if shape.len() > Buffer::MAX_RANK {
            return refuse("it has too many dimensions");
        }
        Buffer::of(context, memref.buffer_type(context)).map_or_else(refuse, |_| Ok(memref))
    }

    /// The type of a value of the old body.
    pub fn of_value(c: &Lowering<'c>, old: Value) -> Result<MemRef<'c>> {
        MemRef::of(c.context, c.source.ty(old), c.loc)
    }

    pub fn has_offset(self) -> bool {
        self.offset != Some(0)
    }

    pub fn buffer_type(self, context: &Context) -> Type {
        // A row-major buffer carries its outermost size only if it has another dynamic one.
        let strides = match (self.strides, self.shape) {
            (Some(strides), _) => Some(strides.into()),
            (None, [None, inner @ ..]) if !inner.contains(&None) => {
                let stride = |at: usize| {
                    inner[at..].iter().fold(1_i64, |all, size| all.saturating_mul(size.unwrap_or(1) as i64))
                };
                Some((0..self.shape.len()).map(|at| Some(stride(at))).collect())
            }
            (None, _) => None,
        };
        let layout = strides.map(|strides| context.attr(AttrData::Strided { strides, offset: Some(0) }));
        self.with_shape(context, self.shape, layout)
    }

    /// Elements of the same kind with no end.
    fn flat_type(self, context: &Context) -> Type {
        self.with_shape(context, &[None], None)
    }

    fn with_shape(self, context: &Context, shape: &[Option<u64>], layout: Option<Attr>) -> Type {
        let space = match self.space {
            Space::Shared => Some(kernel::shared_attr(context)),
            Space::Private => Some(kernel::private_attr(context)),
            Space::Constant => Some(kernel::constant_attr(context)),
            _ => None,
        };
        context.intern_type(TypeData::MemRef { shape: shape.into(), element: self.element, layout, space })
    }

    pub fn part_types(self, context: &Context) -> Types {
        let mut types = Types::from_slice(&[self.buffer_type(context)]);
        if self.has_offset() {
            types.extend([self.flat_type(context), Type::INDEX]);
        }
        types
    }
}

/// The buffer that a value of the new body is.
pub(crate) fn buffer_of<'a>(c: &Lowering<'a>, new: Value) -> Buffer<'a> {
    Buffer::of(c.context, c.ty(new)).expect("every memref becomes a buffer")
}

/// The size of one dimension of a buffer.
pub(crate) fn size(c: &mut Lowering<'_>, buffer: Value, dimension: usize) -> Number {
    let known = buffer_of(c, buffer).shape[dimension];
    known.map_or_else(|| Computed(kernel::dim(c, buffer, dimension as u32)), |size| Known(size as i64))
}

/// A memref's value, taken apart.
pub(crate) struct View {
    /// A buffer, and the indices in it of the first element.
    pub buffer: Value,
    pub start: Vec<Number>,
    /// A buffer that starts where the memory does, and how many elements further the first lies.
    pub base: Value,
    pub offset: Number,
    pub sizes: Vec<Number>,
    pub strides: Vec<Number>,
}

impl View {
    pub fn of(c: &mut Lowering<'_>, old: Value) -> View {
        match *c.parts(old) {
            [buffer, base, offset] => View { base, offset: Computed(offset), ..View::whole(c, buffer) },
            _ => View::whole(c, c.part(old)),
        }
    }

    /// All of a buffer of the new body.
    pub fn whole(c: &mut Lowering<'_>, buffer: Value) -> View {
        let known = buffer_of(c, buffer).static_strides();
        let sizes: Vec<Number> = (0..known.len()).map(|dimension| size(c, buffer, dimension)).collect();
        let stride = |(dimension, known): (usize, Option<u64>)| {
            known.map_or_else(|| Computed(kernel::stride(c, buffer, dimension as u32)), |it| Known(it as i64))
        };
        let strides = known.into_iter().enumerate().map(stride).collect();
        View { buffer, start: vec![Known(0); sizes.len()], base: buffer, offset: Known(0), sizes, strides }
    }

    /// The same view, but starting so many elements after the start of the memory.
    pub fn at_offset(self, c: &mut Lowering<'_>, offset: Number) -> View {
        let flat = flatten(c, self.base);
        View { buffer: flat, start: vec![offset], base: flat, offset, ..self }
    }

    /// Makes it the value of an old memref. That stays in the space that it is in, whatever its type says.
    pub fn map(self, c: &mut Lowering<'_>, old: Value) -> Result<()> {
        let memref = MemRef { space: buffer_of(c, self.buffer).space, ..MemRef::of_value(c, old)? };
        if self.sizes.len() != memref.shape.len() || self.strides.len() != memref.shape.len() {
            bail!(c.loc, "the result's type does not fit the view");
        }
        let sizes = memref.shape.iter().zip(self.sizes).filter(|(known, _)| known.is_none());
        let sizes: Vec<Value> = sizes.map(|(_, size)| size.value(c)).collect();
        let strides =
            memref.strides.unwrap_or_default().iter().zip(self.strides).filter(|(known, _)| known.is_none());
        let strides: Vec<Value> = strides.map(|(_, stride)| stride.value(c)).collect();
        let (start, ty) = (Number::values(c, &self.start), memref.buffer_type(c.context));
        let mut parts = Parts::from_slice(&[kernel::view(c, self.buffer, &start, &sizes, &strides, ty)]);
        if memref.has_offset() {
            parts.extend([flatten(c, self.base), self.offset.value(c)]);
        }
        c.map(old, &parts);
        Ok(())
    }
}

/// The memory from a buffer's first element on.
fn flatten(c: &mut Lowering<'_>, buffer: Value) -> Value {
    let Buffer { shape, element, space, .. } = buffer_of(c, buffer);
    let ty = MemRef { shape, strides: None, offset: Some(0), element, space }.flat_type(c.context);
    if ty == c.ty(buffer) {
        return buffer;
    }
    let start = vec![Known(0).value(c); shape.len()];
    kernel::view(c, buffer, &start, &[], &[], ty)
}

/// A launch passes the start of the memory, and then each `?` of the type: the sizes, the strides and the offset.
pub(crate) fn kernel_argument(c: &mut Lowering<'_>, old: Value, entry: Block) -> Result<()> {
    let memref = MemRef::of_value(c, old)?;
    let (ty, loc) = (memref.buffer_type(c.context), c.source.value_loc(old));
    let buffer = c.body_mut().add_arg_at(entry, ty, loc);
    if !memref.has_offset() {
        c.map(old, &[buffer]);
        return Ok(());
    }
    let offset =
        memref.offset.map_or_else(|| Computed(c.body_mut().add_arg_at(entry, Type::INDEX, loc)), Known);
    View::whole(c, buffer).at_offset(c, offset).map(c, old)
}

/// The parts of values that go where only their types say what they are, such as into a loop or a call.
pub(crate) fn passed(c: &Lowering<'_>, old: &[Value]) -> Result<Parts> {
    for &value in old.iter().filter(|&&value| c.context.is_memref(c.source.ty(value))) {
        if MemRef::of_value(c, value)?.space != buffer_of(c, c.part(value)).space {
            let ty = c.context.display(c.source.ty(value));
            bail!(
                c.loc,
                "this {ty} is in workgroup or private memory, and can only be passed on if its type says so"
            );
        }
    }
    Ok(c.all_parts(old))
}
