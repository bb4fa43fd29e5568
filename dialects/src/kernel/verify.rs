//! What the declarations of the `kernel` dialect cannot say.

use waveloom_core::verify::Surroundings;
use waveloom_core::{
    AttrData, Attributes, Body, Context, Diagnostic, Loc, Op, Result, Type, Unit, Value, bail, builtin,
};

use super::buffer::is_data;
use super::*;
use crate::cfg::{GlobalProps, Ordering, Space, attrs};
use crate::scf::verify::ending;
use crate::{arith, scf};

pub(super) fn function(context: &Context, function: &Unit) -> Result<()> {
    let (loc, body) = (function.loc, &function.body);
    let (inputs, results) = function.attrs.signature(context).unwrap_or_default();
    let is_device = function.attrs.has(context, DEVICE);
    if function.attrs.data(context, DEVICE).is_some_and(|data| *data != AttrData::Unit) {
        bail!(loc, "'{DEVICE}' takes no value");
    }
    if !is_device && !results.is_empty() {
        bail!(loc, "a kernel has no results: write them to a buffer, or mark it '{DEVICE}'");
    }
    if !results.iter().all(|&ty| is_data(ty)) {
        bail!(loc, "the results of a device function are numbers and vectors");
    }
    for (index, &ty) in inputs.iter().enumerate().filter(|&(_, &ty)| !is_data(ty)) {
        match Buffer::of(context, ty) {
            Err(reason) => bail!(loc, "argument {index} is neither a number nor a buffer: {reason}"),
            Ok(Buffer { space: Space::Private, .. }) if !is_device => {
                bail!(loc, "argument {index} cannot be a private buffer")
            }
            Ok(_) => {}
        }
    }
    for index in 0..inputs.len() {
        let own = attrs::of_argument(context, &function.attrs, index);
        known_attributes(context, own, &[attrs::NO_ALIAS, attrs::READ_ONLY, attrs::ALIGN], loc)?;
    }
    let bounds = [attrs::GROUP_SIZE, attrs::MAX_GROUP_SIZE, attrs::FLUSH_F32, attrs::GRID_SIZE];
    let known =
        if is_device { vec![DEVICE] } else { [&bounds[..], &attrs::REGISTER_LIMITS, &[DEVICE]].concat() };
    known_attributes(context, &function.attrs, &known, loc)?;
    crate::cfg::verify::function_attributes(context, function)?;
    let is_end =
        |op| matches!(body.opcode(op), RETURN | cfg::BR | cfg::COND_BR | cfg::SWITCH | cfg::UNREACHABLE);
    let blocks = body.blocks(Body::ROOT);
    if !blocks.is_empty() && blocks.iter().all(|&block| body.last_op(block).is_some_and(is_end)) {
        return Ok(());
    }
    ending(context, body, Body::ROOT, RETURN, loc).map(drop)
}

/// A misspelt attribute would silently do nothing. Those of other dialects are theirs to check.
fn known_attributes(context: &Context, given: &Attributes, known: &[&str], loc: Loc) -> Result<()> {
    let structural =
        [builtin::SYMBOL_NAME, builtin::SYMBOL_VISIBILITY, builtin::FUNCTION_TYPE, attrs::ARG_ATTRS];
    for name in given.iter().map(|(name, _)| context.text(name)) {
        let is_ours = name.split_once('.').is_none_or(|(dialect, _)| matches!(dialect, "cfg" | "kernel"));
        if is_ours && !known.contains(&name) && !structural.contains(&name) {
            bail!(loc, "unknown attribute '{name}': expected one of {}", known.join(", "));
        }
    }
    Ok(())
}

pub(super) fn function_end(around: &Surroundings<'_>, op: Op) -> Result<()> {
    // With no values it serves any function, and a region that wants another terminator says so itself.
    let is_plain = around.unit.opcode != FUNC || around.unit.body.parent_of(op).is_some();
    match is_plain && around.unit.body.operands(op).is_empty() {
        true => Ok(()),
        false => func::verify_return(around, op, Some(FUNC)),
    }
}

pub(super) fn call(&Surroundings { context, unit, symbols }: &Surroundings<'_>, op: Op) -> Result<()> {
    let (body, name) = (&unit.body, CallOp(op).callee(&unit.body));
    let callee =
        symbols.get(name).filter(|callee| callee.opcode == FUNC && callee.attrs.has(context, DEVICE));
    match callee.and_then(|callee| callee.attrs.ty(context, builtin::FUNCTION_TYPE)) {
        Some(ty) => func::fits_callee(context, body, op, body.operands(op), ty),
        None => {
            bail!(body.loc(op), "'@{}' is not a 'kernel.func' that is marked '{DEVICE}'", context.text(name))
        }
    }
}

pub(super) fn variable(around: &Surroundings<'_>, op: Op) -> Result<()> {
    let (body, loc) = (&around.unit.body, around.unit.body.loc(op));
    let global = crate::cfg::verify::variable(around, op, VariableOp(op).global(body))?;
    let GlobalProps { space, size, align, .. } = GlobalProps::from_bits(global.props);
    let buffer = buffer(around.context, body, op, body.result(op, 0))?;
    if buffer.space != space || buffer.carried_sizes() + buffer.carried_strides() > 0 {
        bail!(loc, "the buffer must be in the variable's space, and carry no size or stride");
    }
    if buffer.size().is_some_and(|needed| needed > size.into()) || buffer.element_size() > align {
        bail!(loc, "the buffer does not fit the variable's {size} bytes, aligned to {align}");
    }
    Ok(())
}

pub(super) fn view(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (view, loc) = (ViewOp(op), body.loc(op));
    let (source, result) =
        (indexed_buffer(context, body, op)?, buffer(context, body, op, body.result(op, 0))?);
    if source.space != result.space {
        bail!(loc, "a view is in the space of its buffer");
    }
    let (sizes, strides) = (result.carried_sizes(), result.carried_strides());
    if (view.sizes(body).len(), view.strides(body).len()) != (sizes, strides) {
        bail!(loc, "a view takes what its type carries: {sizes} of its sizes and {strides} of its strides");
    }
    Ok(())
}

pub(super) fn measure(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (sizes, dimension) =
        (buffer(context, body, op, body.operands(op)[0])?.sizes(), DimOp(op).dimension(body));
    match sizes.get(dimension as usize) {
        None => bail!(body.loc(op), "the buffer has no dimension {dimension}"),
        Some(Measure::Unknown) if body.opcode(op) == DIM => {
            bail!(
                body.loc(op),
                "this buffer is an address alone: with a 'strided' layout it would carry its size"
            )
        }
        _ => Ok(()),
    }
}

pub(super) fn pack(_: &Context, body: &Body, op: Op) -> Result<()> {
    let (given, lanes) = (body.operands(op).len(), body.ty(body.result(op, 0)).lanes() as usize);
    if given != 1 && given != lanes {
        bail!(body.loc(op), "the vector takes {lanes} elements, or one for all, not {given}");
    }
    Ok(())
}

pub(super) fn reduction(_: &Context, body: &Body, op: Op) -> Result<()> {
    let (ty, takes_floats) = (body.ty(body.result(op, 0)), combination(body, op).0.takes_floats());
    if !is_data(ty) || ty.is_float() != takes_floats {
        let wanted = if takes_floats { "floats" } else { "integers of up to 128 bits" };
        bail!(body.loc(op), "this joins {wanted}");
    }
    Ok(())
}

pub(super) fn alloc(context: &Context, body: &Body, op: Op) -> Result<()> {
    let buffer = buffer(context, body, op, body.result(op, 0))?;
    if !matches!(buffer.space, Space::Shared | Space::Private) {
        bail!(body.loc(op), "only #kernel.shared and #kernel.private buffers can be allocated");
    }
    if buffer.size().is_none_or(|size| size == 0 || size > u32::MAX.into()) {
        bail!(body.loc(op), "an allocated buffer needs a static size, from 1 byte to under 4 GiB");
    }
    Ok(())
}

pub(super) fn access(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (loc, opcode) = (body.loc(op), body.opcode(op));
    let buffer @ Buffer { element, space, .. } = indexed_buffer(context, body, op)?;
    if !matches!(opcode, LOAD | LOAD_VECTOR) && space == Space::Constant {
        bail!(loc, "a constant buffer cannot be written");
    }
    if let Some((vector, _)) = accessed_vector(body, op) {
        if body.ty(vector).element() != element || element.width() != 8 * buffer.element_size() {
            bail!(loc, "the vector must be of the buffer's elements, and those of 8, 16, 32, 64 or 128 bits");
        }
        if buffer.static_strides().last() != Some(&Some(1)) {
            bail!(loc, "a vector needs a buffer whose last dimension has a stride of 1");
        }
    }
    if !matches!(opcode, ATOMIC_UPDATE | COMPARE_EXCHANGE) {
        return Ok(());
    }
    let (takes_float, takes_integer) =
        match (opcode == ATOMIC_UPDATE).then(|| AtomicUpdateOp(op).update(body)) {
            Some(update) => (update.admits(Type::F32), update.admits(Type::I32)),
            None => (true, true),
        };
    if space == Space::Private {
        bail!(loc, "an atomic op needs a global or a shared buffer");
    }
    if element.is_vector() || !matches!(element.width(), 32 | 64) {
        bail!(loc, "an atomic op needs scalar elements of 32 or 64 bits");
    }
    match element.is_float() {
        true if !takes_float => bail!(loc, "this atomic op needs a buffer of integers"),
        false if !takes_integer => bail!(loc, "this atomic op needs a buffer of floats"),
        _ => Ok(()),
    }
}

pub(super) fn fence(_: &Context, body: &Body, op: Op) -> Result<()> {
    if matches!(FenceOp(op).ordering(body), Ordering::None | Ordering::Relaxed) {
        bail!(body.loc(op), "a fence is acquire, release, acq_rel or seq_cst");
    }
    Ok(())
}

pub(super) fn for_loop(context: &Context, body: &Body, op: Op) -> Result<()> {
    scf::verify::for_loop(context, body, op)?;
    for (name, least) in [(TRIP_COUNT, 0), (UNROLL, 1)] {
        let (own, range) = (body.attrs(op), least..=i32::MAX as u64);
        if own.has(context, name) && own.int(context, name).is_none_or(|number| !range.contains(&number)) {
            bail!(body.loc(op), "'{name}' must be an integer from {least} to {}", range.end());
        }
    }
    match arith::as_scalar(body, ForOp(op).step(body)) {
        Some(step) if step.signed() <= 0 => bail!(body.loc(op), "the step of a loop must be positive"),
        _ => Ok(()),
    }
}

/// A terminator of a region. The op that has the region checks the rest.
pub(super) fn region_end(_: &Context, body: &Body, op: Op) -> Result<()> {
    match body.parent_of(op).map(|parent| body.opcode(parent)) {
        Some(FOR | WHILE | IF) => Ok(()),
        _ => bail!(body.loc(op), "this can only end a region of 'kernel.for', 'kernel.while' or 'kernel.if'"),
    }
}

fn buffer<'c>(context: &'c Context, body: &Body, op: Op, value: Value) -> Result<Buffer<'c>> {
    Buffer::of(context, body.ty(value)).map_err(|reason| Diagnostic::error(body.loc(op), reason))
}

/// The buffer of an op that takes an index for each of its dimensions.
fn indexed_buffer<'c>(context: &'c Context, body: &Body, op: Op) -> Result<Buffer<'c>> {
    let (target, indices) = accessed_element(body, op);
    let buffer = buffer(context, body, op, target)?;
    let (wanted, given) = (buffer.shape.len(), indices.len());
    if given != wanted {
        bail!(body.loc(op), "the buffer takes one index for each dimension: {wanted}, not {given}");
    }
    Ok(buffer)
}
