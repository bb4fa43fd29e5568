//! Matrix multiply-adds.

use waveloom_core::{Op, Result, Value, bail};
use waveloom_dialects::amdgpu::Matrix;
use waveloom_dialects::gcn::isa::MATRIX_LANES;

use crate::{Decoder, Fault, Slot, Step};

pub(super) fn multiply_add(d: &mut Decoder, op: Op) -> Result<()> {
    let (body, matrix) = (d.body, Matrix::from_bits(d.body.props(op)));
    let (shape, modifiers) = (matrix.shape(), matrix.modifiers());
    if !shape.has_meaning_with(modifiers) {
        bail!(body.loc(op), "this 'cbsz' and 'abid' have no meaning for {matrix}");
    }
    let (operands, results) =
        (d.slots(body.operands(op)), d.slots(&body.results(op).collect::<Vec<Value>>()));
    d.per_wave(move |step| {
        if step.options.wave_size as usize != MATRIX_LANES {
            let message = format!("a matrix product needs waves of {MATRIX_LANES} lanes");
            return Err(Fault { lane: step.active.first(), message });
        }
        let mut words = vec![Vec::new(); MATRIX_LANES];
        step.active.for_each(|lane| words[lane] = words_of(step, &operands, lane));
        let sums = shape.multiply_add(modifiers, |operand, register, lane| {
            *words[lane].get(operand * shape.input_dwords() + register)?
        });
        for lane in step.active {
            let mut rest = &sums[..];
            for &result in &results {
                let own;
                (own, rest) = rest.split_at(result.size() / 4);
                let bytes: Vec<u8> =
                    own.iter().flat_map(|word| word[lane].unwrap_or(0).to_le_bytes()).collect();
                step.registers.set_bytes(result, lane, &bytes);
                for (element, mut words) in spans(result) {
                    step.registers.set_poison(element, lane, words.any(|word| own[word][lane].is_none()));
                }
            }
        }
        Ok(())
    });
    Ok(())
}

/// Each element of a value, with the words that its bits lie in.
fn spans(slot: Slot) -> impl Iterator<Item = (Slot, std::ops::Range<usize>)> {
    let width = slot.width() as usize;
    slot.elements()
        .enumerate()
        .map(move |(index, it)| (it, index * width / 32..((index + 1) * width).div_ceil(32)))
}

/// The words of some values in one lane; `None` where any bit is poison.
fn words_of(step: &Step, slots: &[Slot], lane: usize) -> Vec<Option<u32>> {
    let mut words = Vec::new();
    for &slot in slots {
        let (start, bytes) = (words.len(), step.registers.bytes(slot, lane));
        words.extend(bytes.as_chunks().0.iter().map(|&word| Some(u32::from_le_bytes(word))));
        for (_, span) in spans(slot).filter(|&(element, _)| step.registers.get(element, lane).is_none()) {
            words[start..][span].fill(None);
        }
    }
    words
}
