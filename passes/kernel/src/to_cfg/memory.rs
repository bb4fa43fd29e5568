//! Buffers become pointers, and indices become offsets.

use waveloom_core::{Diagnostic, Op, Result, Type, Value};
use waveloom_dialects::arith::{self, Overflow};
use waveloom_dialects::cfg::{self, Access, Ordering, Scope, Space};
use waveloom_dialects::kernel::{self, Buffer};

use super::{Lowering, promising};

fn buffer<'a>(c: &Lowering<'a>, value: Value) -> Result<Buffer<'a>> {
    Buffer::of(c.context, c.source.ty(value)).map_err(|reason| Diagnostic::error(c.loc, reason))
}

/// The address of the element that an op accesses, and the buffer that holds it.
fn element<'a>(c: &mut Lowering<'a>, op: Op) -> Result<(Value, Buffer<'a>)> {
    let (target, indices) = kernel::accessed_element(c.source, op);
    let (base, buffer) = (c.part(target), buffer(c, target)?);
    let Some((&outermost, inner)) = indices.split_first() else { return Ok((base, buffer)) };
    // Each index lies within its dimension, so nothing wraps.
    let (mut position, exact) = (c.part(outermost), Overflow::NSW | Overflow::NUW);
    for (&index, &extent) in inner.iter().zip(buffer.shape[1..].iter().flatten()) {
        let (index, extent) = (c.part(index), arith::int(c, Type::I64, extent as i64));
        let row = promising(c, arith::MULI, [position, extent], exact);
        position = promising(c, arith::ADDI, [row, index], exact);
    }
    Ok((cfg::ptr_add(c, base, position, buffer.element_size()), buffer))
}

pub(super) fn load(c: &mut Lowering, op: Op) -> Result<()> {
    let (address, buffer) = element(c, op)?;
    let access =
        Access { invariant: buffer.space == Space::Constant, ..Access::aligned(buffer.element_size()) };
    let value = cfg::load(c, address, buffer.element, access);
    c.map(c.source.result(op, 0), &[value]);
    Ok(())
}

pub(super) fn store(c: &mut Lowering, op: Op) -> Result<()> {
    let ((address, buffer), value) = (element(c, op)?, c.part(kernel::StoreOp(op).value(c.source)));
    cfg::store(c, value, address, Access::aligned(buffer.element_size()));
    Ok(())
}

pub(super) fn atomic(c: &mut Lowering, op: Op) -> Result<()> {
    let (source, (address, buffer)) = (c.source, element(c, op)?);
    let scope = if buffer.space == Space::Shared { Scope::Group } else { Scope::Device };
    let access = Access { ordering: Ordering::Relaxed, scope, ..Access::aligned(buffer.element_size()) };
    let values = c.all_parts(source.operands(op));
    let old = match source.opcode(op) {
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
