//! Reductions and scans. Floats are joined in the order that compiled code has, so both give the same bits.

use waveloom_core::meaning::{Lane, Scalar};
use waveloom_core::{Op, Result, Type};
use waveloom_dialects::cfg::{self, Space};
use waveloom_dialects::kernel;

use super::wave::{wave_count, wave_id};
use crate::registers::little_endian;
use crate::{Decoder, Fault, Slot, Step};

/// `None` is poison.
type Bits = Option<u128>;

fn joiner<'c>(d: &Decoder<'_, 'c>, op: Op, ty: Type) -> impl Fn(Bits, Bits) -> Bits + Copy + use<'c> {
    let definition = d.context.op_def(kernel::combination(d.body, op).0.opcode());
    let flushes_f32 = d.unit.attrs.has(d.context, cfg::attrs::FLUSH_F32);
    move |first, second| {
        let inputs = &[first, second].map(|bits| Some(Scalar { ty, bits: bits? }));
        let lane = Lane { definition, props: 0, result: ty, inputs, flushes_f32, has_poison: true };
        lane.value().ok().map(|value| value.bits)
    }
}

/// The inclusive scan of the active lanes, in their order.
fn scan(step: &Step, value: Slot, join: impl Fn(Bits, Bits) -> Bits) -> Vec<Bits> {
    let mut values: Vec<Bits> = step.active.map(|lane| step.registers.get(value, lane)).collect();
    for distance in (0..u64::BITS.ilog2()).map(|power| 1 << power) {
        for rank in (distance..values.len()).rev() {
            values[rank] = join(values[rank - distance], values[rank]);
        }
    }
    values
}

pub(super) fn over_vector(d: &mut Decoder, op: Op) -> Result<()> {
    let (vector, result) = (d.operand(op, 0), d.result(op, 0));
    let join = joiner(d, op, result.ty());
    d.compute(result, move |step, lane| {
        vector.elements().map(|element| step.registers.get(element, lane)).reduce(join)?
    });
    Ok(())
}

pub(super) fn over_wave(d: &mut Decoder, op: Op) -> Result<()> {
    let (value, result) = (d.operand(op, 0), d.result(op, 0));
    let (join, (combine, is_exclusive)) = (joiner(d, op, value.ty()), kernel::combination(d.body, op));
    let (is_reduction, identity) =
        (d.body.opcode(op) == kernel::WAVE_REDUCE, combine.identity(value.ty()).bits);
    d.per_wave(move |step| {
        let scan = scan(step, value, join);
        for (rank, lane) in step.active.enumerate() {
            let last =
                if is_reduction { Some(scan.len() - 1) } else { rank.checked_sub(is_exclusive.into()) };
            step.registers.set(result, lane, last.map_or(Some(identity), |last| scan[last]));
        }
        Ok(())
    });
    Ok(())
}

/// Each wave leaves its total in shared memory, and reads those of the others between two barriers.
pub(super) fn over_group(d: &mut Decoder, op: Op) -> Result<()> {
    const TOTAL_SIZE: usize = size_of::<u128>();
    let (value, result, totals) = (d.operand(op, 0), d.result(op, 0), d.temporary(Type::I32));
    let (join, (combine, is_exclusive)) = (joiner(d, op, value.ty()), kernel::combination(d.body, op));
    let (is_reduction, identity) =
        (d.body.opcode(op) == kernel::GROUP_REDUCE, combine.identity(value.ty()).bits);
    let most_waves = u64::from(cfg::attrs::max_group_size(d.context, &d.unit.attrs));
    let place = move |step: &Step, wave: u32| {
        step.registers.bits(totals, step.active.first()) as u64 + u64::from(wave) * TOTAL_SIZE as u64
    };
    let fault = |message| Fault { lane: 0, message };

    d.allocate(totals, Space::Shared, most_waves * TOTAL_SIZE as u64, TOTAL_SIZE as u64)?;
    d.per_wave(move |step| {
        let (total, address) = (scan(step, value, join).pop().flatten(), place(step, wave_id(step)));
        let bytes = step.memory.modify(0, Space::Shared, address, TOTAL_SIZE).map_err(fault)?;
        bytes.copy_from_slice(&total.unwrap_or(step.registers.garbage).to_le_bytes());
        Ok(())
    });
    d.barrier();
    d.per_wave(move |step| {
        let mut earlier: Option<Bits> = None;
        for wave in 0..if is_reduction { wave_count(step) } else { wave_id(step) } {
            let address = place(step, wave);
            let bytes = step.memory.read(0, Space::Shared, address, TOTAL_SIZE).map_err(fault)?;
            let total = Some(Scalar::new(value.ty(), little_endian(bytes)).bits);
            earlier = Some(earlier.map_or(total, |earlier| join(earlier, total)));
        }
        let scan = scan(step, value, join);
        for (rank, lane) in step.active.enumerate() {
            let own = rank.checked_sub(is_exclusive.into()).filter(|_| !is_reduction).map(|last| scan[last]);
            step.registers.set(
                result,
                lane,
                earlier.into_iter().chain(own).reduce(join).unwrap_or(Some(identity)),
            );
        }
        Ok(())
    });
    d.barrier();
    Ok(())
}
