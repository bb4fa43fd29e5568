//! Packed ops, which are an ordinary op done for each of two elements, and the mixed-precision multiply-adds.

use waveloom_gcn_isa::{Field, Inst, Op, ValueType};

use super::float::fma;
use super::lanes::lanes;
use super::operands::{Destination, Source};
use super::precision::{Float, Half};
use super::{Computation, Operation, meaning};
use crate::error::unsupported;
use crate::execute::{Action, Environment, faulting};

/// `None` if `inst` is of another family.
pub fn action(inst: &Inst, name: &str, environment: &Environment) -> Option<Action> {
    if name.starts_with("fma_mix") {
        return Some(mixed(inst, environment));
    }
    let (name, modifiers) = (name.strip_prefix("pk_")?, inst.modifiers);
    let source = |index: usize, high: bool, negation: Field| {
        let mut source = Source::plain(inst.sources[index], inst.info().sources()[index].ty).element(high);
        source.neg = modifiers.bit(negation, index);
        source
    };
    let element = |which: usize, selection: Field, negation: Field| {
        let sources = match inst.op {
            // Each element comes from its own source, and `op_sel` chooses for both.
            Op::VPkMovB32 => vec![source(which, modifiers.bit(Field::OpSel, which), negation)],
            _ => (0..inst.info().sources().len())
                .map(|index| source(index, modifiers.bit(selection, index), negation))
                .collect(),
        };
        Some(Computation::new(inst, meaning(name, inst, environment)?, sources))
    };
    let (low, high) = (element(0, Field::OpSel, Field::Neg)?, element(1, Field::OpSelHi, Field::NegHi)?);
    let (destination, is_wide) = (Destination::new(inst)?, inst.info().destinations()[0].dwords() == 2);
    Some(faulting(move |wave, shared| {
        if wave.indexing {
            return unsupported("packed ops with indexed registers");
        }
        let alu = &mut *shared.alu;
        high.run(wave, alu, &[0; 4]);
        alu.result.dwords[1] = alu.result.dwords[0];
        let lanes = low.run(wave, alu, &[0; 4]);
        if !is_wide {
            let [lows, highs, ..] = &mut alu.result.dwords;
            lows.iter_mut().zip(highs).for_each(|(low, high)| *low |= *high << 16);
        }
        destination.write(wave, 0, &mut alu.result, lanes);
        Ok(())
    }))
}

/// An f32 multiply-add in which `op_sel_hi` marks the sources that are f16, and `op_sel` picks their half.
fn mixed(inst: &Inst, environment: &Environment) -> Action {
    let modifiers = inst.modifiers;
    let source = |index: usize| {
        let mut source = if modifiers.bit(Field::OpSelHi, index) {
            let mut half = Source::plain(inst.sources[index], ValueType::F16)
                .element(modifiers.bit(Field::OpSel, index));
            half.widens = true;
            half
        } else {
            Source::plain(inst.sources[index], ValueType::F32)
        };
        (source.abs, source.neg) = (modifiers.bit(Field::Abs, index), modifiers.bit(Field::Neg, index));
        source
    };
    let meaning = match inst.op {
        Op::VFmaMixF32 => lanes(fma::<f32>),
        _ => lanes(|a: f32, b: f32, c: f32| Half::round(fma(a, b, c).wide())),
    };
    let computation = Computation::new(inst, meaning, (0..3).map(source).collect());
    Operation::new(inst, computation, Destination::new(inst), environment).into_action()
}
