//! The ops that compute on vectors.

use waveloom_core::rewrite::{Parts, Pattern, Types, require};
use waveloom_core::{Attr, AttrData, Build, Node, Op, Result, Traits, Type, Value, bail};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::kernel::{self, Combine};
use waveloom_dialects::vector::{self, CombiningKind};
use waveloom_dialects::{cfg, math};

use crate::elements::{Shape, elements, map_elements, pack, place, positions, shape_of, tabulate, unpack};
use crate::function::Lowering;
use crate::numbers::Number::{self, Known};
use crate::numbers::all_hold;

pub(crate) fn patterns<'a>() -> Vec<Pattern<Lowering<'a>>> {
    vec![
        Pattern::new("spread-constant", &[arith::CONSTANT], constant).when(|c, op| {
            require(!c.context.is_memref(c.source.ty(c.source.result(op, 0))), "it is a memref")
        }),
        Pattern::new("broadcast", &[vector::BROADCAST], broadcast),
        Pattern::new("reshape", &[vector::SHAPE_CAST, vector::FROM_ELEMENTS], reshape),
        Pattern::new("to-elements", &[vector::TO_ELEMENTS], to_elements),
        Pattern::new("extract", &[vector::EXTRACT], extract),
        Pattern::new("insert", &[vector::INSERT], insert),
        Pattern::new("extract-slice", &[vector::EXTRACT_STRIDED_SLICE], extract_slice),
        Pattern::new("insert-slice", &[vector::INSERT_STRIDED_SLICE], insert_slice),
        Pattern::new("shuffle-rows", &[vector::SHUFFLE], shuffle),
        Pattern::new("transpose", &[vector::TRANSPOSE], transpose),
        Pattern::new("bitcast", &[vector::BITCAST], bitcast),
        Pattern::new("step", &[vector::STEP], step),
        Pattern::new("mask", &[vector::CREATE_MASK, vector::CONSTANT_MASK], mask),
        Pattern::new("reduce", &[vector::REDUCTION, vector::MULTI_REDUCTION], reduce),
    ]
}

/// The shape and the elements of one of an op's operands.
fn operand(c: &mut Lowering<'_>, op: Op, index: usize) -> Result<(Shape, Vec<Value>)> {
    let old = c.source.operands(op)[index];
    Ok((shape_of(c, old)?, elements(c, old)))
}

/// Arithmetic on spread vectors is done on each element. `vector.fma` is `math.fma`.
pub(crate) fn elementwise(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (source, opcode) = (c.source, c.source.opcode(op));
    if !c.context.traits(opcode).contains(Traits::ELEMENTWISE) {
        bail!(c.loc, "'{}' on these types is not supported", c.context.op_name(opcode));
    }
    let converted =
        source.results(op).map(|result| c.convert_types([result])).collect::<Result<Vec<Types>>>()?;
    let (types, mut results): (Types, Vec<Parts>) =
        converted.iter().map(|types| (types[0], Parts::new())).unzip();
    for at in 0..converted[0].len() {
        // The condition of a select may be one for all.
        let operands: Parts =
            source.operands(op).iter().map(|&it| c.parts(it)[at % c.parts(it).len()]).collect();
        let opcode = if opcode == vector::FMA { math::FMA } else { opcode };
        let new = c.emit(Node { opcode, operands: &operands, types: &types, props: source.props(op) });
        results.iter_mut().zip(c.body().results(new)).for_each(|(parts, part)| parts.push(part));
    }
    source.results(op).zip(results).for_each(|(old, parts)| c.map(old, &parts));
    Ok(())
}

fn constant(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let result = c.source.result(op, 0);
    let types = c.convert_types([result])?;
    let Some(bits) = c.context.dense_bits(Attr::from_u32(c.source.props(op) as u32)) else {
        bail!(c.loc, "a constant vector must be a dense list of its elements");
    };
    let values: Parts = bits.iter().map(|&bits| arith::constant_lanes(c, types[0], &[bits])).collect();
    c.map(result, &values.iter().copied().cycle().take(types.len()).collect::<Parts>());
    Ok(())
}

fn broadcast(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (shape, source) = operand(c, op, 0)?;
    tabulate(c, op, |_, position| {
        let inner =
            position[position.len() - shape.len()..].iter().zip(&shape).map(|(index, size)| index % size);
        source[place(&shape, inner)]
    })
}

fn reshape(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    shape_of(c, c.source.result(op, 0))?;
    let all: Vec<Value> = c.source.operands(op).iter().flat_map(|&operand| elements(c, operand)).collect();
    map_elements(c, c.source.result(op, 0), &all);
    Ok(())
}

fn to_elements(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (_, source) = operand(c, op, 0)?;
    c.map_each(c.source.results(op), &source)
}

/// The rows of a vector that a position may mean, each with the condition under which it does, if that is not known.
fn rows_at(c: &mut Lowering<'_>, shape: &[usize], position: &[Number]) -> Vec<(usize, Option<Value>)> {
    let mut rows = Vec::new();
    for (row, indices) in positions(&shape[..position.len()]).enumerate() {
        let pairs = || position.iter().zip(&indices).map(|(&wanted, &index)| (wanted, Known(index as i64)));
        if pairs().all(|(wanted, index)| wanted == index || !matches!(wanted, Known(_))) {
            let open = pairs().filter(|(wanted, index)| wanted != index);
            let tests: Parts =
                open.map(|(wanted, index)| wanted.compare(c, IntPredicate::Eq, index)).collect();
            rows.push((row, all_hold(c, tests)));
        }
    }
    rows
}

fn overwrite(c: &mut Lowering<'_>, condition: Option<Value>, new: &[Value], old: &mut [Value]) {
    for (old, &new) in old.iter_mut().zip(new) {
        *old = condition.map_or(new, |condition| arith::select(c, condition, new, *old));
    }
}

/// A position outside the vector gives poison, which the first row is as good as.
fn extract(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (own, result) = (vector::ExtractOp(op), c.source.result(op, 0));
    let position = Number::mixed(c, own.static_position(c.context, c.source), own.dynamic_position(c.source));
    if let (true, &[index]) = (c.source.ty(own.source(c.source)).is_vector(), &position[..]) {
        let index = index.value(c);
        let element = kernel::extract(c, c.part(own.source(c.source)), index);
        map_elements(c, result, &[element]);
        return Ok(());
    }
    let (shape, source) = operand(c, op, 0)?;
    let length: usize = shape[position.len()..].iter().product();
    let mut row = source[..length].to_vec();
    for (at, condition) in rows_at(c, &shape, &position) {
        overwrite(c, condition, &source[at * length..], &mut row);
    }
    map_elements(c, result, &row);
    Ok(())
}

fn insert(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (own, result) = (vector::InsertOp(op), c.source.result(op, 0));
    let position = Number::mixed(c, own.static_position(c.context, c.source), own.dynamic_position(c.source));
    let (_, row) = operand(c, op, 0)?;
    if let (true, &[index]) = (c.source.ty(result).is_vector(), &position[..]) {
        let index = index.value(c);
        let vector = kernel::insert(c, row[0], c.part(own.dest(c.source)), index);
        c.map(result, &[vector]);
        return Ok(());
    }
    let (shape, mut all) = operand(c, op, 1)?;
    for (at, condition) in rows_at(c, &shape, &position) {
        overwrite(c, condition, &row, &mut all[at * row.len()..]);
    }
    map_elements(c, result, &all);
    Ok(())
}

/// Where in a vector each element of a slice lies. The slice has the vector's last dimensions.
fn slice_places(c: &Lowering<'_>, op: Op, whole: &[usize], slice: &[usize]) -> Result<Vec<usize>> {
    let numbers = |name| -> Vec<u128> {
        let Some(AttrData::Array(items)) = c.source.attrs(op).data(c.context, name) else {
            return Vec::new();
        };
        let bits = |&item| {
            if let &AttrData::Number { bits, .. } = c.context.attr_data(item) { bits } else { u128::MAX }
        };
        items.iter().map(bits).collect()
    };
    let (mut offsets, missing) = (numbers("offsets"), whole.len().saturating_sub(slice.len()));
    offsets.resize(whole.len(), 0);
    let sizes: Shape = std::iter::repeat_n(1, missing).chain(slice.iter().copied()).collect();
    let fits = |at: usize| offsets[at].saturating_add(sizes[at] as u128) <= whole[at] as u128;
    if sizes.len() != whole.len()
        || !(0..whole.len()).all(fits)
        || numbers("strides").iter().any(|&it| it != 1)
    {
        bail!(c.loc, "a slice lies within its vector, and has strides of 1");
    }
    let moved =
        |position: Shape| place(whole, position.iter().zip(&offsets).map(|(index, &by)| index + by as usize));
    Ok(positions(&sizes).map(moved).collect())
}

fn extract_slice(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let ((whole, source), result) = (operand(c, op, 0)?, c.source.result(op, 0));
    let slice: Vec<Value> =
        slice_places(c, op, &whole, &shape_of(c, result)?)?.into_iter().map(|at| source[at]).collect();
    map_elements(c, result, &slice);
    Ok(())
}

fn insert_slice(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let ((sizes, slice), (whole, mut all)) = (operand(c, op, 0)?, operand(c, op, 1)?);
    slice_places(c, op, &whole, &sizes)?.into_iter().zip(slice).for_each(|(at, element)| all[at] = element);
    map_elements(c, c.source.result(op, 0), &all);
    Ok(())
}

fn shuffle(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let ((shape, first), (_, second)) = (operand(c, op, 0)?, operand(c, op, 1)?);
    let (both, mask) = ([first, second].concat(), vector::ShuffleOp(op).mask(c.context, c.source));
    let row = shape.get(1..).unwrap_or_default();
    let rows: Vec<&[Value]> = both.chunks(row.iter().product()).collect();
    tabulate(c, op, |c, position| match rows.get(mask[position[0]] as usize) {
        Some(elements) => elements[place(row, position[1..].iter().copied())],
        None => cfg::poison(c, c.ty(both[0])),
    })
}

fn transpose(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let ((shape, source), order) =
        (operand(c, op, 0)?, vector::TransposeOp(op).permutation(c.context, c.source));
    tabulate(c, op, |_, position| {
        let mut before = shape.clone();
        order.iter().zip(position).for_each(|(&dimension, &index)| before[dimension as usize] = index);
        source[place(&shape, before)]
    })
}

fn bitcast(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let ((_, source), result) = (operand(c, op, 0)?, c.source.result(op, 0));
    let count: usize = shape_of(c, result)?.iter().product();
    let (whole, ty) = (pack(c, &source), c.context.element_type(c.source.ty(result)).vector(count as u32));
    let cast = cfg::bitcast(c, whole, ty);
    let elements = unpack(c, cast);
    map_elements(c, result, &elements);
    Ok(())
}

fn step(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let ty = c.context.element_type(c.source.ty(c.source.result(op, 0)));
    tabulate(c, op, |c, position| arith::int(c, ty, position.last().map_or(0, |&index| index as i64)))
}

fn mask(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let limits = match c.source.attrs(op).ints(c.context, "mask_dim_sizes") {
        Some(known) => Number::mixed(c, known, &[]),
        None => Number::all(c, c.source.operands(op)),
    };
    tabulate(c, op, |c, position| {
        // A mask of no dimensions has one limit.
        let indices = position.iter().map(|&index| Known(index as i64)).chain([Known(0)]);
        let tests: Parts =
            indices.zip(&limits).map(|(index, &limit)| index.compare(c, IntPredicate::Slt, limit)).collect();
        all_hold(c, tests).unwrap_or_else(|| arith::int(c, Type::I1, 1))
    })
}

/// How the elements of an old value are joined.
pub(crate) fn combination(c: &Lowering<'_>, kind: CombiningKind, old: Value) -> Result<Combine> {
    let is_float = c.context.element_type(c.source.ty(old)).is_float();
    let combine = match kind {
        CombiningKind::Add if is_float => Combine::Fadd,
        CombiningKind::Mul if is_float => Combine::Fmul,
        CombiningKind::Add => Combine::Add,
        CombiningKind::Mul => Combine::Mul,
        CombiningKind::Minui => Combine::Umin,
        CombiningKind::Minsi => Combine::Smin,
        CombiningKind::Minnumf => Combine::Fmin,
        CombiningKind::Maxui => Combine::Umax,
        CombiningKind::Maxsi => Combine::Smax,
        CombiningKind::Maxnumf => Combine::Fmax,
        CombiningKind::And => Combine::And,
        CombiningKind::Or => Combine::Or,
        CombiningKind::Xor => Combine::Xor,
        CombiningKind::Minimumf => Combine::Fminimum,
        CombiningKind::Maximumf => Combine::Fmaximum,
    };
    if combine.takes_floats() != is_float {
        bail!(c.loc, "this reduction needs {}", if is_float { "integers" } else { "floats" });
    }
    Ok(combine)
}

/// The elements are joined in order, after any accumulator.
fn reduce(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (source, (shape, all)) = (c.source, operand(c, op, 0)?);
    let (kind, reduced) = match source.opcode(op) {
        vector::REDUCTION => (vector::ReductionOp(op).kind(source), &[0][..]),
        _ => (
            vector::MultiReductionOp(op).kind(source),
            vector::MultiReductionOp(op).reduction_dims(c.context, source),
        ),
    };
    let combine = combination(c, kind, source.operands(op)[0])?;
    let kept = |sizes: &[usize]| -> Shape {
        sizes
            .iter()
            .zip(0..)
            .filter(|(_, dimension)| !reduced.contains(dimension))
            .map(|(&size, _)| size)
            .collect()
    };
    let mut totals: Vec<Option<Value>> = match source.operands(op).get(1) {
        Some(&accumulator) => elements(c, accumulator).into_iter().map(Some).collect(),
        None => vec![None],
    };
    for (position, element) in positions(&shape).zip(all) {
        let total = &mut totals[place(&kept(&shape), kept(&position))];
        *total = Some(total.map_or(element, |total| combine.join(c, total, element)));
    }
    map_elements(c, source.result(op, 0), &totals.into_iter().flatten().collect::<Vec<_>>());
    Ok(())
}
