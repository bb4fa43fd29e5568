//! The ops of `memref` that give another view of the same memory, or ask about one.

use waveloom_core::rewrite::{Parts, Pattern};
use waveloom_core::{AttrData, Op, Result, Value, bail};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::{gpu, memref};

use crate::function::Lowering;
use crate::memrefs::{self, MemRef, View};
use crate::numbers::Number::{self, Known};

pub(crate) fn patterns<'a>() -> Vec<Pattern<Lowering<'a>>> {
    vec![
        Pattern::new("dim", &[memref::DIM], dim),
        Pattern::new("rank", &[memref::RANK], rank),
        Pattern::new("subview", &[memref::SUBVIEW], subview),
        Pattern::new("cast", &[memref::CAST], cast),
        Pattern::new("same-view", &[memref::ASSUME_ALIGNMENT, memref::MEMORY_SPACE_CAST], same),
        Pattern::new("reinterpret", &[memref::REINTERPRET_CAST], reinterpret),
        Pattern::new("view-bytes", &[memref::VIEW], view_bytes),
        Pattern::new("expand", &[memref::EXPAND_SHAPE], expand),
        Pattern::new("collapse", &[memref::COLLAPSE_SHAPE], collapse),
        Pattern::new("metadata", &[memref::EXTRACT_STRIDED_METADATA], metadata),
    ]
}

fn source(c: &mut Lowering<'_>, op: Op) -> View {
    View::of(c, c.source.operands(op)[0])
}

fn dim(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (old, index) = (c.source.operands(op)[0], Number::of(c, c.source.operands(op)[1]));
    if c.source.defining_op(old).is_some_and(|op| c.source.opcode(op) == gpu::DYNAMIC_SHARED_MEMORY) {
        bail!(c.loc, "the size of dynamic shared memory is not known to a kernel: pass it as an argument");
    }
    let (buffer, rank) = (c.part(old), memrefs::buffer_of(c, c.part(old)).shape.len());
    let size = match index {
        Known(at) if (0..rank as i64).contains(&at) => memrefs::size(c, buffer, at as usize).value(c),
        _ => (0..rank).fold(Known(0).value(c), |other, at| {
            let (is_it, own) =
                (index.compare(c, IntPredicate::Eq, Known(at as i64)), memrefs::size(c, buffer, at));
            let own = own.value(c);
            arith::select(c, is_it, own, other)
        }),
    };
    c.map(c.source.result(op, 0), &[size]);
    Ok(())
}

fn rank(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let rank = Known(MemRef::of_value(c, c.source.operands(op)[0])?.shape.len() as i64).value(c);
    c.map(c.source.result(op, 0), &[rank]);
    Ok(())
}

fn same(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let parts = c.all_parts(c.source.operands(op));
    c.map(c.source.result(op, 0), &parts);
    Ok(())
}

fn cast(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    source(c, op).map(c, c.source.result(op, 0))
}

/// The offsets, the sizes and the strides of a `subview` or a `reinterpret_cast`.
fn lists(c: &Lowering<'_>, op: Op) -> [Vec<Number>; 3] {
    let (context, body, op) = (c.context, c.source, memref::SubviewOp(op));
    [
        Number::mixed(c, op.static_offsets(context, body), op.offsets(body)),
        Number::mixed(c, op.static_sizes(context, body), op.sizes(body)),
        Number::mixed(c, op.static_strides(context, body), op.strides(body)),
    ]
}

fn subview(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (whole, [start, sizes, steps], result) = (source(c, op), lists(c, op), c.source.result(op, 0));
    let written = memref::SubviewOp(op).static_sizes(c.context, c.source);
    let mut wanted = MemRef::of_value(c, result)?.shape.iter().peekable();
    let mut view = View { start, sizes: Vec::new(), strides: Vec::new(), ..whole };
    for (at, &stride) in whole.strides.iter().enumerate() {
        let skipped = view.start[at].times(c, stride);
        view.offset = view.offset.plus(c, skipped);
        // The result may leave out dimensions of size 1.
        if wanted.next_if(|&&size| written[at] != 1 || size == Some(1)).is_some() {
            view.sizes.push(sizes[at]);
            view.strides.push(stride.times(c, steps[at]));
        }
    }
    view.map(c, result)
}

fn reinterpret(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (whole, [offsets, sizes, strides]) = (source(c, op), lists(c, op));
    let &[offset] = &offsets[..] else { bail!(c.loc, "'memref.reinterpret_cast' takes one offset") };
    View { sizes, strides, ..whole }.at_offset(c, offset).map(c, c.source.result(op, 0))
}

fn view_bytes(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (bytes, own, result) = (source(c, op), memref::ViewOp(op), c.source.result(op, 0));
    let (wanted, mut dynamic) = (MemRef::of_value(c, result)?, own.sizes(c.source).iter());
    if wanted.strides.is_some() || bytes.sizes.len() != 1 {
        bail!(c.loc, "'memref.view' makes a row-major memref from one of a single dimension");
    }
    let size = |known: &Option<u64>| match *known {
        Some(size) => Known(size as i64),
        None => Number::of(c, *dynamic.next().expect("the verifier has counted the sizes")),
    };
    let sizes: Vec<Number> = wanted.shape.iter().map(size).collect();
    let (start, strides) = (vec![Number::of(c, own.byte_shift(c.source))], row_major(c, &sizes, Known(1)));
    View { start, sizes, strides, ..bytes }.map(c, result)
}

/// The strides of dimensions that follow one another without gaps.
fn row_major(c: &mut Lowering<'_>, sizes: &[Number], innermost: Number) -> Vec<Number> {
    let mut strides = vec![innermost; sizes.len()];
    for at in (1..sizes.len()).rev() {
        strides[at - 1] = strides[at].times(c, sizes[at]);
    }
    strides
}

/// Cuts the dimensions of the larger rank into those that each of the other's stands for.
fn groups(c: &Lowering<'_>, op: Op, few: usize, many: usize) -> Result<Vec<std::ops::Range<usize>>> {
    let items = |data: Option<&AttrData>| match data {
        Some(AttrData::Array(items)) => items.to_vec(),
        _ => Vec::new(),
    };
    let mut end = 0;
    let range = |group| {
        let start = end;
        end += items(Some(c.context.attr_data(group))).len();
        start..end
    };
    let groups: Vec<_> =
        items(c.source.attrs(op).data(c.context, "reassociation")).into_iter().map(range).collect();
    if groups.len() != few || few > 0 && end != many || groups.iter().any(|group| group.is_empty()) {
        bail!(c.loc, "the groups of dimensions do not fit the two types");
    }
    Ok(groups)
}

fn expand(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (whole, own) = (source(c, op), memref::ExpandShapeOp(op));
    let sizes = Number::mixed(c, own.static_output_shape(c.context, c.source), own.output_shape(c.source));
    let mut strides = Vec::new();
    for (group, &stride) in groups(c, op, whole.sizes.len(), sizes.len())?.into_iter().zip(&whole.strides) {
        strides.extend(row_major(c, &sizes[group], stride));
    }
    strides.resize(sizes.len(), Known(1));
    View { sizes, strides, ..whole }.map(c, c.source.result(op, 0))
}

fn collapse(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (whole, result) = (source(c, op), c.source.result(op, 0));
    let (mut sizes, mut strides) = (Vec::new(), Vec::new());
    for group in groups(c, op, MemRef::of_value(c, result)?.shape.len(), whole.sizes.len())? {
        sizes.push(whole.sizes[group.clone()].iter().fold(Known(1), |all, &size| all.times(c, size)));
        // The stride of a dimension of size 1 may be anything, so it is the innermost other one's.
        let stride =
            group.clone().skip(1).fold(whole.strides[group.start], |outer, at| match whole.sizes[at] {
                Known(1) => outer,
                Known(_) => whole.strides[at],
                size => {
                    let is_one = size.compare(c, IntPredicate::Eq, Known(1));
                    let (outer, own) = (outer.value(c), whole.strides[at].value(c));
                    Number::Computed(arith::select(c, is_one, outer, own))
                }
            });
        strides.push(stride);
    }
    View { sizes, strides, ..whole }.map(c, result)
}

fn metadata(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (whole, mut results) = (source(c, op), c.source.results(op));
    let numbers: Parts =
        [&[whole.offset], &whole.sizes[..], &whole.strides].concat().iter().map(|it| it.value(c)).collect();
    let base: Value = results.next().expect("the first result is declared");
    if results.len() != numbers.len() {
        bail!(c.loc, "the results are the memory, the offset, and a size and a stride for each dimension");
    }
    c.map_each(results, &numbers)?;
    View { sizes: Vec::new(), strides: Vec::new(), ..whole }.at_offset(c, Known(0)).map(c, base)
}
