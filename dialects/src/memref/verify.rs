//! What the declarations of the `memref` dialect cannot say.

use waveloom_core::verify::Surroundings;
use waveloom_core::{AttrData, Body, Context, Op, Result, Shape, Value, bail};

use super::*;

fn shape(context: &Context, body: &Body, op: Op, buffer: Value) -> Result<Shape> {
    match context.shape(body.ty(buffer)) {
        Some(shape) => Ok(shape),
        None => bail!(body.loc(op), "'{}' needs a type of known rank", context.op_name(body.opcode(op))),
    }
}

/// Checks how many sizes an op takes for the buffer that it gives.
pub(crate) fn sizes(context: &Context, body: &Body, op: Op, given: usize) -> Result<()> {
    let wanted = shape(context, body, op, body.result(op, 0))?.iter().filter(|size| size.is_none()).count();
    if given != wanted {
        bail!(body.loc(op), "the memref takes one size for each dynamic dimension: {wanted}, not {given}");
    }
    Ok(())
}

/// Checks how many indices an op takes for a buffer.
pub(crate) fn indices(context: &Context, body: &Body, op: Op, buffer: Value, given: usize) -> Result<()> {
    let wanted = shape(context, body, op, buffer)?.len();
    if given != wanted {
        bail!(body.loc(op), "the memref takes one index for each dimension: {wanted}, not {given}");
    }
    Ok(())
}

pub(super) fn access(context: &Context, body: &Body, op: Op) -> Result<()> {
    let operands = &body.operands(op)[usize::from(body.opcode(op) != LOAD)..];
    indices(context, body, op, operands[0], operands.len() - 1)
}

/// An op with two types for the same elements. Their layouts are taken on trust.
pub(super) fn view(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (opcode, source) = (body.opcode(op), body.operands(op)[0]);
    let result = if opcode == COPY { body.operands(op)[1] } else { body.result(op, 0) };
    let (from, to, lists) = (body.ty(source), body.ty(result), SubviewOp(op));
    let lengths = [
        lists.static_offsets(context, body),
        lists.static_sizes(context, body),
        lists.static_strides(context, body),
    ]
    .map(<[u64]>::len);
    let rank = |buffer| shape(context, body, op, buffer).map(|shape| shape.len());
    let reason = match opcode {
        _ if context.element_type(from) != context.element_type(to) => "the elements differ",
        CAST | MEMORY_SPACE_CAST | COPY => match context.shape(from).zip(context.shape(to)) {
            Some((a, b))
                if a.len() != b.len() || a.iter().zip(&b).any(|(a, b)| a.and(*b).is_some() && a != b) =>
            {
                "the shapes differ"
            }
            _ => return Ok(()),
        },
        SUBVIEW if lengths != [rank(source)?; 3] || rank(result)? > rank(source)? => {
            "it needs an offset, a size and a stride for each dimension"
        }
        REINTERPRET_CAST if lengths != [1, rank(result)?, rank(result)?] => {
            "it needs one offset, and a size and a stride for each dimension"
        }
        EXPAND_SHAPE if !is_grouping(context, body, op, rank(source)?, rank(result)?) => {
            "the groups do not fit"
        }
        COLLAPSE_SHAPE if !is_grouping(context, body, op, rank(result)?, rank(source)?) => {
            "the groups do not fit"
        }
        _ => return Ok(()),
    };
    let (name, from, to) = (context.op_name(opcode), context.display(from), context.display(to));
    bail!(body.loc(op), "'{name}' cannot turn '{from}' into '{to}': {reason}")
}

/// Whether the op's reassociation shares the dimensions out among so many groups, in order.
fn is_grouping(context: &Context, body: &Body, op: Op, groups: usize, dimensions: usize) -> bool {
    let items = |attr| match context.attr_data(attr) {
        AttrData::Array(items) => &items[..],
        _ => &[],
    };
    let number = |&attr| match *context.attr_data(attr) {
        AttrData::Number { bits, .. } => bits,
        _ => u128::MAX,
    };
    let all = CollapseShapeOp(op).reassociation(context, body).map_or(&[][..], items);
    all.len() == groups
        && (groups == 0 || all.iter().flat_map(|&group| items(group)).map(number).eq(0..dimensions as u128))
}

pub(super) fn global(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (loc, ty) = (body.loc(op), body.attrs(op).ty(context, "type").unwrap_or_default());
    if !context.is_memref(ty) || context.element_count(ty).is_none() {
        bail!(loc, "a global is a memref of static shape");
    }
    let fits = |own| {
        context.shape(own) == context.shape(ty) && context.element_type(own) == context.element_type(ty)
    };
    match GlobalOp(op).initial_value(context, body).map(|value| context.attr_data(value)) {
        None | Some(AttrData::Unit) => Ok(()),
        Some(data) if data.ty().is_some_and(fits) => Ok(()),
        Some(_) => {
            bail!(loc, "the initial value must have the shape and the elements of '{}'", context.display(ty))
        }
    }
}

pub(super) fn get_global(&Surroundings { context, unit, symbols }: &Surroundings<'_>, op: Op) -> Result<()> {
    let (body, name) = (&unit.body, GetGlobalOp(op).name(&unit.body));
    let ty = body.ty(body.result(op, 0));
    if symbols.get(name).is_some_and(|it| it.opcode != GLOBAL || it.attrs.ty(context, "type") != Some(ty)) {
        bail!(
            body.loc(op),
            "'@{}' is not a 'memref.global' of type '{}'",
            context.text(name),
            context.display(ty)
        );
    }
    Ok(())
}
