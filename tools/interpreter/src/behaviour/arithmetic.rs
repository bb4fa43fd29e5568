//! Constants, and the ops whose declarations state their meaning.

use waveloom_core::meaning::{Failure, Lane, Scalar};
use waveloom_core::smallvec::SmallVec;
use waveloom_core::{Attr, AttrData, Op, Result, bail};
use waveloom_dialects::{alu, cfg, ptx};

use super::freedom::Freedom;
use crate::{Decoder, Fault, Registers, Slot};

pub(super) fn by_meaning(d: &mut Decoder, op: Op) -> Result<()> {
    (0..d.body.results(op).len()).try_for_each(|number| result_by_meaning(d, op, number))
}

fn result_by_meaning(d: &mut Decoder, op: Op, number: usize) -> Result<()> {
    let (definition, props) = (d.context.op_def(d.body.opcode(op)), d.body.props(op));
    let (operands, result) = (d.slots(d.body.operands(op)), d.result(op, number));
    let flushes_f32 = d.unit.attrs.has(d.context, cfg::attrs::FLUSH_F32);
    if operands.iter().any(|operand| operand.ty().is_vector() && operand.length() != result.length()) {
        bail!(d.body.loc(op), "the vectors of this op differ in length");
    }
    let (freedom, is_usual) = (Freedom::of(d, op, result.ty().element()), d.choices().values == 0);
    // What `freeze` makes of poison is one of the choices.
    let stand_in = (!is_usual && d.body.opcode(op) == alu::FREEZE).then(|| d.choices().garbage());
    d.per_wave(move |step| {
        let mut inputs: SmallVec<[Option<Scalar>; 4]> = SmallVec::from_elem(None, operands.len());
        for (index, result) in result.elements().enumerate() {
            // Neighbouring lanes often agree, and then share one evaluation.
            let mut known = None;
            for lane in step.active {
                for (input, operand) in inputs.iter_mut().zip(&operands) {
                    let operand = operand.element(index);
                    let value = match step.registers.get(operand, lane) {
                        Some(bits) => Some(Scalar { ty: operand.ty(), bits }),
                        None => stand_in.map(|bits| Scalar::new(operand.ty(), bits)),
                    };
                    if *input != value {
                        (*input, known) = (value, None);
                    }
                }
                let op = Lane {
                    definition,
                    props,
                    result: result.ty(),
                    inputs: &inputs,
                    flushes_f32,
                    has_poison: true,
                };
                let chosen =
                    |usual| freedom.as_ref().map_or(usual, |freedom| freedom.choose(&op, number, usual));
                match *known.get_or_insert_with(|| op.nth_value(number).map(chosen)) {
                    Ok(value) => step.registers.set(result, lane, Some(value.bits)),
                    Err(Failure::Undefined(cause)) => return Err(Fault { lane, message: cause.into() }),
                    Err(Failure::Poison) => {
                        let operands = operands.iter().map(|operand| operand.element(index));
                        let bits = match is_usual {
                            true => bits_of_poison(op, number, operands, step.registers, lane),
                            false => step.registers.garbage,
                        };
                        step.registers.set(result, lane, Some(bits));
                        step.registers.set_poison(result, lane, !step.options.ignore_poison);
                    }
                }
            }
        }
        Ok(())
    });
    Ok(())
}

/// What the op would give if nothing were poison. Real programs store the results of signed overflow, and expect them.
fn bits_of_poison(
    op: Lane,
    number: usize,
    operands: impl Iterator<Item = Slot>,
    registers: &Registers,
    lane: usize,
) -> u128 {
    let inputs: Vec<_> =
        operands.map(|slot| Some(Scalar { ty: slot.ty(), bits: registers.bits(slot, lane) })).collect();
    Lane { inputs: &inputs, has_poison: false, ..op }
        .nth_value(number)
        .map_or(registers.garbage, |value| value.bits)
}

pub(super) fn constant(d: &mut Decoder, op: Op) -> Result<()> {
    let (result, props) = (d.result(op, 0), d.body.props(op));
    let elements = match Scalar::is_inline(d.body.ty(d.body.result(op, 0))) {
        true => vec![Some(props.into())],
        false => match d.context.attr_data(Attr::from_u32(props as u32)) {
            AttrData::Number { bits, .. } => vec![Some(*bits)],
            AttrData::Dense { bits, .. } => bits.iter().copied().map(Some).collect(),
            _ => bail!(d.body.loc(op), "the interpreter's constants are numbers and vectors of them"),
        },
    };
    fill(d, result, elements);
    Ok(())
}

pub(super) fn unspecified(d: &mut Decoder, op: Op) -> Result<()> {
    let (result, garbage) = (d.result(op, 0), d.choices().garbage());
    fill(d, result, vec![matches!(d.body.opcode(op), cfg::UNDEF | ptx::UNDEF).then_some(garbage)]);
    Ok(())
}

/// A single entry serves every element.
fn fill(d: &mut Decoder, result: Slot, elements: Vec<Option<u128>>) {
    d.per_wave(move |step| {
        for (element, &bits) in result.elements().zip(elements.iter().cycle()) {
            step.active.for_each(|lane| step.registers.set(element, lane, bits));
        }
        Ok(())
    });
}
