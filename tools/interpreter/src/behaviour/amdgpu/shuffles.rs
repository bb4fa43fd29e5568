//! The ops that move words between lanes.

use waveloom_core::{Op, Result, bail};
use waveloom_dialects::amdgpu::{DppOp, DppProps, SwizzleOp};
use waveloom_dialects::gcn::isa::{dpp_source, swizzle_sources};

use crate::Decoder;

pub(super) fn scatter(d: &mut Decoder, op: Op) -> Result<()> {
    let (address, value, result) = (d.operand(op, 0), d.operand(op, 1), d.result(op, 0));
    d.compute(result, move |step, lane| {
        step.active.into_iter().try_fold(Some(0), |received, sender| {
            let target = step.registers.get(address, sender)? / 4 % u128::from(step.options.wave_size);
            Some(if target == lane as u128 { step.registers.get(value, sender) } else { received })
        })?
    });
    Ok(())
}

pub(super) fn swizzle(d: &mut Decoder, op: Op) -> Result<()> {
    let Some(sources) = swizzle_sources(SwizzleOp(op).pattern(d.body) as usize) else {
        bail!(d.body.loc(op), "the interpreter does not know the rotate and FFT modes of a swizzle");
    };
    let (value, result) = (d.operand(op, 0), d.result(op, 0));
    d.compute(result, move |step, lane| match sources[lane].into() {
        source if step.active.contains(source) => step.registers.get(value, source),
        _ => Some(0),
    });
    Ok(())
}

pub(super) fn dpp(d: &mut Decoder, op: Op) -> Result<()> {
    let DppProps { control, rows, banks, zero_fills } = DppOp(op).props(d.body);
    let (old, value, result) = (d.operand(op, 0), d.operand(op, 1), d.result(op, 0));
    d.compute(result, move |step, lane| {
        let is_written = rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1 != 0;
        match dpp_source(control as usize, lane).filter(|&source| step.active.contains(source)) {
            Some(source) if is_written => step.registers.get(value, source),
            None if is_written && zero_fills => Some(0),
            _ => step.registers.get(old, lane),
        }
    });
    Ok(())
}
