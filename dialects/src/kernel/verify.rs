//! What the declarations of the `kernel` dialect cannot say.

use waveloom_core::{
    Attributes, Body, Context, Diagnostic, Loc, Op, Result, Type, Unit, Value, bail, builtin,
};

use super::buffer::is_data;
use super::*;
use crate::cfg::{Ordering, Space, attrs};
use crate::scf::verify::ending;
use crate::{arith, scf};

pub(super) fn function(context: &Context, function: &Unit) -> Result<()> {
    let (loc, body) = (function.loc, &function.body);
    let (inputs, results) = function.attrs.signature(context).unwrap_or_default();
    if !results.is_empty() {
        bail!(loc, "a kernel has no results: write them to a buffer");
    }
    for (index, &ty) in inputs.iter().enumerate().filter(|&(_, &ty)| !is_data(ty)) {
        match Buffer::of(context, ty) {
            Err(reason) => bail!(loc, "argument {index} is neither a number nor a buffer: {reason}"),
            Ok(Buffer { space: Space::Private, .. }) => {
                bail!(loc, "argument {index} cannot be a private buffer")
            }
            Ok(_) => {}
        }
    }
    for index in 0..inputs.len() {
        let own = attrs::of_argument(context, &function.attrs, index);
        known_attributes(context, own, &[attrs::NO_ALIAS, attrs::READ_ONLY, attrs::ALIGN], loc)?;
    }
    let known =
        [&[attrs::GROUP_SIZE, attrs::MAX_GROUP_SIZE, attrs::FLUSH_F32][..], &attrs::REGISTER_LIMITS].concat();
    known_attributes(context, &function.attrs, &known, loc)?;
    crate::cfg::verify::function_attributes(context, function)?;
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
    let (target, indices) = accessed_element(body, op);
    let Buffer { shape, element, space } = buffer(context, body, op, target)?;
    if indices.len() != shape.len() {
        bail!(loc, "the buffer takes one index for each dimension: {}, not {}", shape.len(), indices.len());
    }
    if opcode != LOAD && space == Space::Constant {
        bail!(loc, "a constant buffer cannot be written");
    }
    if matches!(opcode, LOAD | STORE) {
        return Ok(());
    }
    let (takes_float, takes_integer) =
        match (opcode == ATOMIC_UPDATE).then(|| AtomicUpdateOp(op).update(body)) {
            Some(update) => (update.admits(Type::F32), update.admits(Type::I32)),
            None => (false, true),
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
