//! What the declarations of the `vector` dialect cannot say.

use waveloom_core::{AttrData, Body, Context, Op, Result, Type, bail, builtin};

use super::*;
use crate::memref;

/// The result of an op that rearranges or combines elements, against its operands.
pub(super) fn shapes(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (opcode, operands, result) = (body.opcode(op), body.operands(op), body.result_types(op));
    let (from, to) =
        (operands.first().map_or(Type::NONE, |&it| body.ty(it)), result.first().copied().unwrap_or_default());
    let (before, after) = (context.vector_dimensions(from), context.vector_dimensions(to));
    let (count, element) = (|ty| context.element_count(ty), |ty| context.element_type(ty));
    let is_mask_of = |sizes: usize| element(to) == Type::I1 && sizes == after.len().max(1);
    let (holds, rule) = match opcode {
        FROM_ELEMENTS => (count(to) == Some(operands.len() as u64), "one operand for each element"),
        TO_ELEMENTS => (count(from) == Some(result.len() as u64), "one result for each element"),
        CREATE_MASK => (is_mask_of(operands.len()), "a vector of 'i1', and a size for each dimension"),
        CONSTANT_MASK => {
            let sizes = ConstantMaskOp(op).mask_dim_sizes(context, body);
            let fit = sizes.iter().zip(&after).all(|(&size, whole)| size <= whole.0);
            (is_mask_of(sizes.len()) && fit, "a vector of 'i1', and a size within each dimension")
        }
        BITCAST => {
            let bits = |ty, last: Option<&(u64, bool)>| {
                u128::from(last.map_or(1, |last| last.0)) * u128::from(element(ty).number_width())
            };
            let outer = before.len().saturating_sub(1);
            let is_alike = before.len() == after.len() && before[..outer] == after[..outer];
            (is_alike && bits(from, before.last()) == bits(to, after.last()), "the same bits in each row")
        }
        _ if element(from) != element(to) => (false, "the same element in its operand and its result"),
        BROADCAST => {
            let fit = before
                .iter()
                .rev()
                .zip(after.iter().rev())
                .all(|(from, to)| from == to || *from == (1, false));
            (
                before.len() <= after.len() && fit,
                "each dimension of its operand to be 1 or that of the result",
            )
        }
        SHAPE_CAST => (count(from) == count(to), "as many elements in its result as in its operand"),
        REDUCTION => (before.len() <= 1, "a vector of one dimension"),
        MULTI_REDUCTION => {
            let reduced = MultiReductionOp(op).reduction_dims(context, body);
            let kept =
                (0..).zip(&before).filter(|(at, _)| !reduced.contains(at)).map(|(_, dimension)| dimension);
            (kept.eq(&after), "a result with the dimensions that it does not reduce")
        }
        TRANSPOSE => {
            let order = TransposeOp(op).permutation(context, body);
            let mut sorted = order.to_vec();
            sorted.sort_unstable();
            let holds = sorted.into_iter().eq(0..before.len() as u64)
                && order.iter().map(|&at| &before[at as usize]).eq(&after);
            (holds, "a permutation, and a result with its dimensions in that order")
        }
        _ => {
            let (mask, second) = (ShuffleOp(op).mask(context, body), body.ty(operands[1]));
            let rows = |ty| context.vector_dimensions(ty).first().map_or(1, |first| first.0);
            let fit = mask.iter().all(|&row| row as i64 == -1 || row < rows(from) + rows(second));
            let gives = |source| !mask.is_empty() && syntax::shuffled(context, source, mask.len()) == to;
            (
                fit && gives(from) && gives(second),
                "a mask that numbers rows of its operands, one for each of the result",
            )
        }
    };
    if !holds {
        bail!(body.loc(op), "'{}' needs {rule}", context.op_name(opcode));
    }
    Ok(())
}

pub(super) fn position(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (loc, first, result) = (body.loc(op), body.ty(body.operands(op)[0]), body.ty(body.result(op, 0)));
    let (whole, part) = if body.opcode(op) == EXTRACT { (first, result) } else { (result, first) };
    let (position, dimensions) =
        (ExtractOp(op).static_position(context, body), context.vector_dimensions(whole));
    let is_inside =
        |(&at, size): (&u64, &(u64, bool))| at < size.0 || at as i64 == -1 || at == builtin::DYNAMIC;
    if position.len() > dimensions.len() || !position.iter().zip(&dimensions).all(is_inside) {
        bail!(loc, "this position lies outside '{}'", context.display(whole));
    }
    let (rest, found) = (&dimensions[position.len()..], context.vector_dimensions(part));
    let fits = *rest == *found || rest.is_empty() && *found == [(1, false)];
    if !fits || context.element_type(part) != context.element_type(whole) {
        bail!(
            loc,
            "'{}' does not have a '{}' at this position",
            context.display(whole),
            context.display(part)
        );
    }
    Ok(())
}

pub(super) fn access(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (Access { base, indices, vector }, loc) = (Access::of(body, op), body.loc(op));
    memref::verify::indices(context, body, op, base, indices.len())?;
    let (stored, vector) = (context.element_type(body.ty(base)), body.ty(vector));
    if !matches!(body.opcode(op), TRANSFER_READ | TRANSFER_WRITE) {
        if stored != vector && stored != context.element_type(vector) {
            bail!(loc, "a '{}' cannot be made of '{}'", context.display(vector), context.display(stored));
        }
        return Ok(());
    }
    let rank =
        context.vector_dimensions(vector).len().saturating_sub(context.vector_dimensions(stored).len());
    match ["permutation_map", "in_bounds"].map(|name| body.attrs(op).data(context, name)) {
        [Some(AttrData::AffineMap(map)), Some(AttrData::Array(flags))]
            if map.dimensions as usize == indices.len()
                && map.results.len() == rank
                && flags.len() == rank =>
        {
            Ok(())
        }
        _ => bail!(
            loc,
            "a transfer needs a map from its indices to the vector's {rank} dimensions, and a flag for each"
        ),
    }
}
