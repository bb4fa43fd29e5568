//! Matrix multiply-adds. They read and write every lane, whatever exec holds.

use waveloom_gcn_isa::{Chips, Field, Inst};

use super::{Action, Environment, on_wave};
use crate::error::{Faulting, unsupported};
use crate::wave::vector_index;

/// `None` if `inst` is of another family.
pub fn action(inst: &Inst, environment: &Environment) -> Option<Faulting<Action>> {
    let (shape, modifiers) = (inst.info().shape?, inst.modifiers);
    let cannot_negate = shape.is_double() && environment.chip.id != Chips::GFX942;
    if !shape.has_meaning_with(modifiers) || cannot_negate && modifiers.has(Field::Blgp) {
        return Some(unsupported("a `cbsz`, `abid` or `blgp` that the instruction's shape does not have"));
    }
    let (first_result, sources) = (vector_index(inst.destinations[0])?, inst.sources.map(vector_index));
    let constant = inst.sources[2].value(inst.info().sources()[2].ty).unwrap_or(0);
    Some(Ok(on_wave(move |wave| {
        let result = shape.multiply_add(modifiers, |operand, register, lane| {
            Some(match sources[operand] {
                Some(first) => wave.vectors[first + register][lane],
                None => (constant >> (register % shape.sum_dwords() * 32)) as u32,
            })
        });
        for (register, lanes) in (first_result..).zip(result) {
            wave.vectors[register] = lanes.map(Option::unwrap_or_default);
        }
    })))
}
