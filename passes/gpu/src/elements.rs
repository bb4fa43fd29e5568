//! How a vector is held.
//!
//! A vector of one dimension stays one value. Any other is spread: each element is a value, row by row. So an op that
//! only moves elements about becomes nothing at all.

use smallvec::SmallVec;
use waveloom_core::{Build, Context, Loc, Node, Op, Result, Type, Value, bail};
use waveloom_dialects::kernel::{self};

use crate::function::Lowering;
use crate::numbers::Number::Known;

/// The most elements in a vector that is taken apart.
const MAX_ELEMENTS: u64 = 1 << 14;

/// A size or an index for each dimension.
pub(crate) type Shape = SmallVec<[usize; 4]>;

pub(crate) fn is_spread(context: &Context, ty: Type) -> bool {
    context.is_any_vector(ty) && !ty.is_vector()
}

/// The sizes of a vector. A scalar has none.
pub(crate) fn shape(context: &Context, ty: Type, loc: Loc) -> Result<Shape> {
    let dimensions = context.vector_dimensions(ty);
    let count = dimensions.iter().fold(1, |all: u64, &(size, _)| all.saturating_mul(size));
    if count > MAX_ELEMENTS || dimensions.iter().any(|&(_, is_scalable)| is_scalable) {
        bail!(
            loc,
            "{} is not supported: a vector has a fixed size, of at most {MAX_ELEMENTS}",
            context.display(ty)
        );
    }
    Ok(dimensions.iter().map(|&(size, _)| size as usize).collect())
}

/// The shape of an old value, which must be one that can be converted.
pub(crate) fn shape_of(c: &Lowering<'_>, old: Value) -> Result<Shape> {
    c.convert_types([old])?;
    shape(c.context, c.source.ty(old), c.loc)
}

/// Each place in a shape, row by row.
pub(crate) fn positions(shape: &[usize]) -> impl Iterator<Item = Shape> {
    (0..shape.iter().product()).map(move |mut rest: usize| {
        let mut position = Shape::from_slice(shape);
        for index in position.iter_mut().rev() {
            (*index, rest) = (rest % *index, rest / *index);
        }
        position
    })
}

/// Which of [`positions`] this is.
pub(crate) fn place(shape: &[usize], position: impl IntoIterator<Item = usize>) -> usize {
    shape.iter().zip(position).fold(0, |place, (size, index)| place * size + index)
}

/// The elements of an old value, row by row. A scalar is its only one.
pub(crate) fn elements(c: &mut Lowering<'_>, old: Value) -> Vec<Value> {
    if c.source.ty(old).is_vector() { unpack(c, c.part(old)) } else { c.parts(old).to_vec() }
}

/// The elements of a new vector.
pub(crate) fn unpack(c: &mut Lowering<'_>, vector: Value) -> Vec<Value> {
    let lanes = c.ty(vector).lanes() as usize;
    if let Some(pack) = c.body().defining_op(vector).filter(|&op| c.body().opcode(op) == kernel::PACK) {
        return c.body().operands(pack).iter().copied().cycle().take(lanes).collect();
    }
    let element = |lane| {
        let lane = Known(lane).value(c);
        kernel::extract(c, vector, lane)
    };
    (0..lanes as i64).map(element).collect()
}

pub(crate) fn pack(c: &mut Lowering<'_>, elements: &[Value]) -> Value {
    c.value(Node::new(kernel::PACK, elements, &[c.ty(elements[0]).vector(elements.len() as u32)]))
}

/// The inverse of [`elements`].
pub(crate) fn map_elements(c: &mut Lowering<'_>, old: Value, elements: &[Value]) {
    if c.source.ty(old).is_vector() {
        let vector = pack(c, elements);
        c.map(old, &[vector]);
    } else {
        c.map(old, elements);
    }
}

/// Makes an op's result from the element that `element` gives for each position.
pub(crate) fn tabulate<'a>(
    c: &mut Lowering<'a>,
    op: Op,
    mut element: impl FnMut(&mut Lowering<'a>, &[usize]) -> Value,
) -> Result<()> {
    let result = c.source.result(op, 0);
    let elements: Vec<Value> =
        positions(&shape_of(c, result)?).map(|position| element(c, &position)).collect();
    map_elements(c, result, &elements);
    Ok(())
}
