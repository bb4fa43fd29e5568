//! Ops that make addresses.

use waveloom_core::{Diagnostic, Op, Result, bail};
use waveloom_dialects::cfg::{self, Space};
use waveloom_dialects::{dag, kernel, ptx};

use crate::memory::aperture;
use crate::{Decoder, Step};

/// Computes each element of the result from the same element of the first operand.
fn map<'c>(
    d: &mut Decoder<'_, 'c>,
    op: Op,
    element: impl Fn(&Step, usize, usize, u128) -> Option<u128> + 'c,
) {
    let (from, result) = (d.operand(op, 0), d.result(op, 0));
    d.per_lane(move |step, lane| {
        for (index, result) in result.elements().enumerate() {
            let bits = step
                .registers
                .get(from.element(index), lane)
                .and_then(|bits| element(step, lane, index, bits));
            step.registers.set(result, lane, bits);
        }
        Ok(())
    });
}

pub(super) fn add(d: &mut Decoder, op: Op) -> Result<()> {
    let (indices, scale) = (d.operand(op, 1), u128::from(cfg::PtrAddOp(op).scale(d.body)));
    map(d, op, move |step, lane, element, base| {
        let index = step.registers.signed(indices.element(element), lane)?;
        Some(base.wrapping_add(scale.wrapping_mul(index as u128)))
    });
    Ok(())
}

pub(super) fn resize(d: &mut Decoder, op: Op) -> Result<()> {
    map(d, op, |_, _, _, bits| Some(bits));
    Ok(())
}

/// The null of flat memory, 0, is that of shared and private memory, -1.
pub(super) fn space_cast(d: &mut Decoder, op: Op) -> Result<()> {
    const NULL: u128 = u32::MAX as u128;
    let window = |value| Space::of(d.body.ty(value)).and_then(aperture);
    let (from, to) = (window(d.body.operands(op)[0]), window(d.body.result(op, 0)));
    map(d, op, move |_, _, _, address| {
        let flat = match from {
            Some(_) if address == NULL => 0,
            high => u128::from(high.unwrap_or(0)) << 32 | address,
        };
        Some(if to.is_some() && flat == 0 { NULL } else { flat })
    });
    Ok(())
}

/// An address, or a part of one, that is the same throughout the launch.
pub(super) fn fixed(d: &mut Decoder, op: Op) -> Result<()> {
    let (body, result) = (d.body, d.result(op, 0));
    let address = match body.opcode(op) {
        cfg::ADDRESS_OF => d.variable(cfg::AddressOfOp(op).global(body))?,
        kernel::VARIABLE => d.variable(kernel::VariableOp(op).global(body))?,
        dag::ADDRESS | ptx::ADDRESS => d.variable(dag::AddressOp(op).global(body))?,
        cfg::HIDDEN_ARGUMENTS => d.arguments().hidden_address,
        dag::ARGUMENTS => d.arguments().address,
        _ => match aperture(dag::ApertureOp(op).space(body)) {
            Some(high) => high.into(),
            None => bail!(body.loc(op), "only shared and private memory have an aperture"),
        },
    };
    d.compute(result, move |_, _| Some(address.into()));
    Ok(())
}

pub(super) fn frame(d: &mut Decoder, op: Op) -> Result<()> {
    let (result, is_dynamic) = (d.result(op, 0), dag::FrameOp(op).area(d.body) == dag::Area::Dynamic);
    let start = d.arguments().dynamic_shared.filter(|_| is_dynamic).unwrap_or(0);
    d.compute(result, move |_, _| Some(start.into()));
    Ok(())
}

/// Where one of the kernel's arguments lies.
pub(super) fn argument_address(d: &Decoder, op: Op, index: u32) -> Result<u64> {
    let Some(argument) = d.arguments().layout.0.get(index as usize) else {
        bail!(d.body.loc(op), "the kernel has no argument {index}");
    };
    Ok(d.arguments().address + u64::from(argument.offset))
}

pub(super) fn argument(d: &mut Decoder, op: Op) -> Result<()> {
    let (address, result) = (argument_address(d, op, dag::ArgumentOp(op).index(d.body))?, d.result(op, 0));
    d.compute(result, move |_, _| Some(address.into()));
    Ok(())
}

pub(super) fn to_flat(d: &mut Decoder, op: Op, space: Space) -> Result<()> {
    let high = u128::from(aperture(space).unwrap_or(0)) << 32;
    map(d, op, move |_, _, _, address| Some(high + address));
    Ok(())
}

pub(super) fn from_flat(d: &mut Decoder, op: Op) -> Result<()> {
    map(d, op, |_, _, _, address| Some(address & u128::from(u32::MAX)));
    Ok(())
}

pub(super) fn alloca(d: &mut Decoder, op: Op) -> Result<()> {
    let (object, result) = (cfg::AllocaOp(op).props(d.body), d.result(op, 0));
    let space = Space::of(d.body.ty(d.body.result(op, 0))).expect("the result is a pointer");
    d.allocate(result, space, object.size.into(), object.align.into())
}

pub(super) fn buffer(d: &mut Decoder, op: Op) -> Result<()> {
    let (body, result) = (d.body, d.result(op, 0));
    let buffer = kernel::Buffer::of(d.context, body.ty(body.result(op, 0)))
        .map_err(|reason| Diagnostic::error(body.loc(op), reason))?;
    d.allocate(result, buffer.space, buffer.size().unwrap_or(0), buffer.element_size().into())
}
