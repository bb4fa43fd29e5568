//! Ops that move the elements of vectors.

use waveloom_core::{Op, Result, bail};
use waveloom_dialects::kernel;

use crate::{Decoder, Slot, Step};

/// The element that an index names, unless that is poison or out of range.
fn element_at(step: &Step, lane: usize, vector: Slot, index: Slot) -> Option<Slot> {
    let index = step.registers.get(index, lane).filter(|&index| index < vector.length() as u128)?;
    Some(vector.element(index as usize))
}

fn copy_or_poison(step: &mut Step, lane: usize, source: Option<Slot>, result: Slot) {
    match source {
        Some(source) => step.registers.copy((source, lane), (result, lane)),
        None => step.registers.set(result, lane, None),
    }
}

pub(super) fn extract(d: &mut Decoder, op: Op) -> Result<()> {
    let (vector, index, result) = (d.operand(op, 0), d.operand(op, 1), d.result(op, 0));
    d.per_lane(move |step, lane| {
        copy_or_poison(step, lane, element_at(step, lane, vector, index), result);
        Ok(())
    });
    Ok(())
}

pub(super) fn insert(d: &mut Decoder, op: Op) -> Result<()> {
    let order = if d.body.opcode(op) == kernel::INSERT { [1, 0, 2] } else { [0, 1, 2] };
    let ([vector, value, index], result) = (order.map(|at| d.operand(op, at)), d.result(op, 0));
    d.per_lane(move |step, lane| {
        match element_at(step, lane, result, index) {
            Some(element) => {
                step.registers.copy((vector, lane), (result, lane));
                step.registers.copy((value, lane), (element, lane));
            }
            None => step.registers.fill(result, lane, None),
        }
        Ok(())
    });
    Ok(())
}

pub(super) fn pack(d: &mut Decoder, op: Op) -> Result<()> {
    let (elements, result) = (d.slots(d.body.operands(op)), d.result(op, 0));
    d.per_lane(move |step, lane| {
        for (to, &from) in result.elements().zip(elements.iter().cycle()) {
            step.registers.copy((from, lane), (to, lane));
        }
        Ok(())
    });
    Ok(())
}

pub(super) fn shuffle(d: &mut Decoder, op: Op) -> Result<()> {
    let (first, second, result) = (d.operand(op, 0), d.operand(op, 1), d.result(op, 0));
    let all: Vec<Slot> = first.elements().chain(second.elements()).collect();
    let mask = d.body.attrs(op).ints(d.context, "mask").unwrap_or_default();
    let sources: Vec<Option<Slot>> = mask.iter().map(|&index| all.get(index as usize).copied()).collect();
    d.per_lane(move |step, lane| {
        for (element, source) in result.elements().zip(&sources) {
            copy_or_poison(step, lane, *source, element);
        }
        Ok(())
    });
    Ok(())
}

/// An element of the result is poison if any of its bits come from one that is.
pub(super) fn bitcast(d: &mut Decoder, op: Op) -> Result<()> {
    let (from, result) = (d.operand(op, 0), d.result(op, 0));
    let (from_width, width) = (from.width() as usize, result.width() as usize);
    if from.length() * from_width != result.length() * width {
        bail!(d.body.loc(op), "a bitcast must keep the total width");
    }
    d.per_lane(move |step, lane| {
        step.registers.set_bytes(result, lane, &step.registers.bytes(from, lane));
        for (index, element) in from.elements().enumerate() {
            if step.registers.get(element, lane).is_none() {
                let touched = index * from_width / width..((index + 1) * from_width).div_ceil(width);
                touched.for_each(|index| step.registers.set_poison(result.element(index), lane, true));
            }
        }
        Ok(())
    });
    Ok(())
}
