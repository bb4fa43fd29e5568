//! Buffers become pointers, and indices become offsets.

use waveloom_core::rewrite::Parts;
use waveloom_core::{Build, Diagnostic, Op, Result, Type, Value};
use waveloom_dialects::arith::{self, Overflow};
use waveloom_dialects::cfg::{self, Access, Ordering, Scope, Space};
use waveloom_dialects::kernel::{self, Buffer, Measure};

use super::{Lowering, promising};

fn buffer<'a>(c: &Lowering<'a>, value: Value) -> Result<Buffer<'a>> {
    Buffer::of(c.context, c.source.ty(value)).map_err(|reason| Diagnostic::error(c.loc, reason))
}

fn measured(c: &mut Lowering, target: Value, measure: Measure) -> Value {
    match measure {
        Measure::Static(number) => arith::int(c, Type::I64, number as i64),
        Measure::Part(part) => c.parts(target)[part],
        Measure::Unknown => {
            unreachable!("no address needs the outermost size, and the verifier keeps 'dim' from it")
        }
    }
}

/// An index as a value, unless it is all constant, and a constant to add to that.
fn split_constant(c: &Lowering, index: Value) -> (Option<Value>, i64) {
    let (source, constant) =
        (c.source, |value| arith::as_scalar(c.source, value).map(|it| it.signed() as i64));
    let sum = source
        .defining_op(index)
        .filter(|&op| source.opcode(op) == arith::ADDI)
        .map(|op| source.operands(op));
    match (constant(index), sum.and_then(|terms| Some((terms[0], constant(terms[1])?)))) {
        (Some(whole), _) => (None, whole),
        (_, Some((rest, added))) => (Some(rest), added),
        _ => (Some(index), 0),
    }
}

/// The address of the element that an op names, and the buffer that holds it.
///
/// The constants in the indices are added last, so that neighbouring accesses differ only in their offsets.
fn element<'a>(c: &mut Lowering<'a>, op: Op) -> Result<(Value, Buffer<'a>)> {
    let (target, indices) = kernel::accessed_element(c.source, op);
    let (mut address, buffer) = (c.part(target), buffer(c, target)?);
    let (sizes, strides) = (buffer.sizes(), buffer.strides());
    // Each index lies within its dimension, so nothing wraps. What is left of one may be negative, as may a dynamic stride.
    let mut promises =
        if buffer.carried_strides() > 0 { Overflow::NSW } else { Overflow::NSW | Overflow::NUW };
    let (mut position, mut offset) = (None, 0_i64);
    for (dimension, (&index, stride)) in indices.iter().zip(buffer.static_strides()).enumerate() {
        let (rest, constant) = if stride.is_some() { split_constant(c, index) } else { (Some(index), 0) };
        offset = offset.wrapping_add(constant.wrapping_mul(stride.unwrap_or(0) as i64));
        if rest.is_some() && constant != 0 {
            promises = Overflow::default();
        }
        let mut term = rest.map(|rest| c.part(rest));
        let (scaled, factor) = match &strides {
            Some(strides) => (&mut term, strides[dimension]),
            None => (&mut position, sizes[dimension]),
        };
        if let Some(value) = scaled.as_mut().filter(|_| factor != Measure::Static(1)) {
            let factor = measured(c, target, factor);
            *value = promising(c, arith::MULI, [*value, factor], promises);
        }
        position = position
            .into_iter()
            .chain(term)
            .reduce(|sum, term| promising(c, arith::ADDI, [sum, term], promises));
    }
    let offset = (offset != 0).then(|| arith::int(c, Type::I64, offset));
    for elements in position.into_iter().chain(offset) {
        address = cfg::ptr_add(c, address, elements, buffer.element_size());
    }
    Ok((address, buffer))
}

fn plain_access(c: &Lowering, op: Op, buffer: Buffer) -> Access {
    let promised = kernel::accessed_vector(c.source, op).map_or(1, |(_, align)| align);
    Access::aligned(buffer.element_size().max(promised))
}

pub(super) fn load(c: &mut Lowering, op: Op) -> Result<()> {
    let ((address, buffer), result) = (element(c, op)?, c.source.result(op, 0));
    let access = Access { invariant: buffer.space == Space::Constant, ..plain_access(c, op, buffer) };
    let value = cfg::load(c, address, c.source.ty(result), access);
    c.map(result, &[value]);
    Ok(())
}

pub(super) fn store(c: &mut Lowering, op: Op) -> Result<()> {
    let ((address, buffer), value) = (element(c, op)?, c.part(c.source.operands(op)[0]));
    cfg::store(c, value, address, plain_access(c, op, buffer));
    Ok(())
}

pub(super) fn view(c: &mut Lowering, op: Op) -> Result<()> {
    let (source, view) = (c.source, kernel::ViewOp(op));
    let mut parts = Parts::from_slice(&[element(c, op)?.0]);
    parts.extend(view.sizes(source).iter().chain(view.strides(source)).map(|&value| c.part(value)));
    c.map(source.result(op, 0), &parts);
    Ok(())
}

pub(super) fn size_or_stride(c: &mut Lowering, op: Op) -> Result<()> {
    let (target, dimension) = (c.source.operands(op)[0], kernel::DimOp(op).dimension(c.source) as usize);
    let buffer = buffer(c, target)?;
    let value = match buffer.strides() {
        _ if c.source.opcode(op) == kernel::DIM => measured(c, target, buffer.sizes()[dimension]),
        Some(strides) => measured(c, target, strides[dimension]),
        None => buffer.sizes()[dimension + 1..].iter().fold(arith::int(c, Type::I64, 1), |product, &size| {
            let size = measured(c, target, size);
            arith::muli(c, product, size)
        }),
    };
    c.map(c.source.result(op, 0), &[value]);
    Ok(())
}

pub(super) fn select(c: &mut Lowering, op: Op) -> Result<()> {
    let [condition, first, second] = [0, 1, 2].map(|at| c.all_parts(&c.source.operands(op)[at..=at]));
    let parts: Parts =
        first.into_iter().zip(second).map(|(a, b)| arith::select(c, condition[0], a, b)).collect();
    c.map(c.source.result(op, 0), &parts);
    Ok(())
}

pub(super) fn variable(c: &mut Lowering, op: Op) -> Result<()> {
    let result = c.source.result(op, 0);
    let address = cfg::address_of(c, buffer(c, result)?.space.ptr(), kernel::VariableOp(op).global(c.source));
    c.map(result, &[address]);
    Ok(())
}

pub(super) fn atomic(c: &mut Lowering, op: Op) -> Result<()> {
    let (source, (address, buffer)) = (c.source, element(c, op)?);
    let scope = if buffer.space == Space::Shared { Scope::Group } else { Scope::Device };
    let access = Access { ordering: Ordering::Relaxed, scope, ..Access::aligned(buffer.element_size()) };
    let values = c.all_parts(source.operands(op));
    let old = match source.opcode(op) {
        kernel::COMPARE_EXCHANGE if buffer.element.is_float() => {
            let [expected, value] =
                [0, 1].map(|at| arith::bitcast(c, values[at], Type::int(buffer.element.width())));
            let old = cfg::compare_exchange(c, address, expected, value, access);
            arith::bitcast(c, old, c.ty(values[0]))
        }
        kernel::COMPARE_EXCHANGE => cfg::compare_exchange(c, address, values[0], values[1], access),
        _ => {
            let update = kernel::AtomicUpdateOp(op).update(source);
            cfg::atomic_update(c, address, values[0], Access { update, ..access })
        }
    };
    c.map(source.result(op, 0), &[old]);
    Ok(())
}

pub(super) fn alloc(c: &mut Lowering, op: Op) -> Result<()> {
    /// Lets neighbouring elements be accessed together.
    const LEAST_ALIGNMENT: u32 = 16;
    let result = c.source.result(op, 0);
    let buffer = buffer(c, result)?;
    let size =
        buffer.size().and_then(|size| u32::try_from(size).ok()).expect("the verifier has seen the size");
    let align = buffer.element_size().max(LEAST_ALIGNMENT.min(1 << size.trailing_zeros()));
    let stated = c.source.attrs(op).int(c.context, cfg::attrs::ALIGN).and_then(|it| u32::try_from(it).ok());
    let align = align.max(stated.filter(|it| it.is_power_of_two()).unwrap_or(1));
    let address = cfg::alloca(c, buffer.space.ptr(), size, align);
    c.map(result, &[address]);
    Ok(())
}

pub(super) fn fence(c: &mut Lowering, op: Op) -> Result<()> {
    let kernel::FenceProps { ordering, scope } = kernel::FenceOp(op).props(c.source);
    cfg::fence(c, ordering, scope);
    Ok(())
}

pub(super) fn barrier(c: &mut Lowering, _: Op) -> Result<()> {
    cfg::fence(c, Ordering::Release, Scope::Group);
    cfg::barrier(c);
    cfg::fence(c, Ordering::Acquire, Scope::Group);
    Ok(())
}
