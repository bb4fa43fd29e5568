//! Loads, stores and atomics. Lanes take their turns from the lowest, so of two stores the higher lane's stays.

use waveloom_core::meaning::{Primitive, Scalar};
use waveloom_core::smallvec::SmallVec;
use waveloom_core::{Op, Props, Result, Type};
use waveloom_dialects::cfg::{self, Space, Update};
use waveloom_dialects::{dag, kernel, ptx};

use super::place::Place;
use crate::registers::little_endian;
use crate::{Decoder, Slot, Step};

fn read(step: &mut Step, lane: usize, place: &Place, result: Slot) -> Result<(), String> {
    let address = place.address(step, lane)?;
    step.registers.set_bytes(result, lane, step.memory.read(lane, place.space, address, result.size())?);
    Ok(())
}

fn write(step: &mut Step, lane: usize, place: &Place, bytes: &[u8]) -> Result<(), String> {
    let address = place.address(step, lane)?;
    step.memory.modify(lane, place.space, address, bytes.len())?.copy_from_slice(bytes);
    Ok(())
}

pub(super) fn load(d: &mut Decoder, op: Op) -> Result<()> {
    let ((place, _), result) = (Place::of(d, op)?, d.result(op, 0));
    d.per_lane(move |step, lane| read(step, lane, &place, result));
    Ok(())
}

pub(super) fn store(d: &mut Decoder, op: Op) -> Result<()> {
    let (place, values) = Place::of(d, op)?;
    d.per_lane_racing(move |step, lane| {
        let bytes = step.stored(values[0], lane);
        write(step, lane, &place, &bytes)
    });
    Ok(())
}

pub(super) fn load_words(d: &mut Decoder, op: Op) -> Result<()> {
    let ((place, _), access) = (Place::of(d, op)?, dag::LoadOp(op).props(d.body));
    load_parts(d, op, access, move |step, lane| place.address(step, lane));
    Ok(())
}

pub(super) fn load_parameter(d: &mut Decoder, op: Op) -> Result<()> {
    let ptx::LdParamProps { index, offset, size, signed } = ptx::LdParamOp(op).props(d.body);
    let address = super::pointer::argument_address(d, op, index)? + u64::from(offset);
    let access = dag::Access { space: Space::Constant, size, signed, ..Default::default() };
    load_parts(d, op, access, move |_, _| Ok(address));
    Ok(())
}

/// The results that are no chain, in order.
fn data_results(d: &mut Decoder, op: Op) -> Vec<Slot> {
    let body = d.body;
    body.results(op).filter(|&result| !dag::is_token(body.ty(result))).map(|result| d.slot(result)).collect()
}

/// Shares the bytes out among the results, or extends them to fill the one.
fn load_parts<'c>(
    d: &mut Decoder<'_, 'c>,
    op: Op,
    access: dag::Access,
    address: impl Fn(&Step, usize) -> Result<u64, String> + 'c,
) {
    let parts = data_results(d, op);
    d.per_lane(move |step, lane| {
        let address = address(step, lane)?;
        let bytes = step.memory.read(lane, access.space, address, access.size as usize)?;
        for (&part, bytes) in parts.iter().zip(bytes.chunks(parts[0].size())) {
            let value = Scalar { ty: Type::int(8 * bytes.len() as u32), bits: little_endian(bytes) };
            step.registers.set(
                part,
                lane,
                Some(if access.signed { value.signed() as u128 } else { value.bits }),
            );
        }
        Ok(())
    });
}

pub(super) fn store_words(d: &mut Decoder, op: Op) -> Result<()> {
    let ((place, words), size) = (Place::of(d, op)?, dag::StoreOp(op).size(d.body) as usize);
    d.per_lane_racing(move |step, lane| {
        let bytes: SmallVec<[u8; 64]> = words.iter().flat_map(|&word| step.stored(word, lane)).collect();
        write(step, lane, &place, &bytes[..size])
    });
    Ok(())
}

/// Gives what was in memory, and stores what `combine` makes of each element of that and of the op's values.
fn read_modify_write<'c>(
    d: &mut Decoder<'_, 'c>,
    op: Op,
    combine: impl Fn(Scalar, &[Scalar]) -> u128 + 'c,
) -> Result<()> {
    let ((place, values), result) = (Place::of(d, op)?, data_results(d, op)[0]);
    d.per_lane_racing(move |step, lane| {
        read(step, lane, &place, result)?;
        let old = step.registers.bytes(result, lane);
        for (index, element) in result.elements().enumerate() {
            let scalar = |slot: Slot| Scalar::new(slot.ty(), step.registers.bits(slot, lane));
            let values: SmallVec<[Scalar; 2]> =
                values.iter().map(|value| scalar(value.element(index))).collect();
            step.registers.set(element, lane, Some(combine(scalar(element), &values)));
        }
        write(step, lane, &place, &step.registers.bytes(result, lane))?;
        step.registers.set_bytes(result, lane, &old);
        Ok(())
    });
    Ok(())
}

pub(super) fn compare_exchange(d: &mut Decoder, op: Op) -> Result<()> {
    read_modify_write(d, op, |old, values| if old == values[0] { values[1].bits } else { old.bits })
}

pub(super) fn atomic_update(d: &mut Decoder, op: Op) -> Result<()> {
    let update = match d.body.opcode(op) {
        kernel::ATOMIC_UPDATE => kernel::AtomicUpdateOp(op).update(d.body),
        dag::ATOMIC_UPDATE | ptx::ATOM => dag::Access::unpack(d.body.props(op)).update,
        _ => cfg::Access::unpack(d.body.props(op)).update,
    };
    read_modify_write(d, op, move |old, values| updated(update, old, values[0]))
}

fn updated(update: Update, old: Scalar, value: Scalar) -> u128 {
    let primitive = match update {
        Update::Exchange => return value.bits,
        Update::Nand => return !(old.bits & value.bits),
        Update::IncWrap => return if old.bits >= value.bits { 0 } else { old.bits + 1 },
        Update::DecWrap => {
            return if old.bits == 0 || old.bits > value.bits { value.bits } else { old.bits - 1 };
        }
        Update::SubCond => return old.bits.checked_sub(value.bits).unwrap_or(old.bits),
        Update::SubSat => return old.bits.saturating_sub(value.bits),
        Update::Fmaximum | Update::Fminimum
            if [old, value].iter().any(|it| it.as_f64().is_some_and(f64::is_nan)) =>
        {
            Primitive::FAdd
        }
        Update::Add => Primitive::Add,
        Update::Sub => Primitive::Sub,
        Update::And => Primitive::And,
        Update::Or => Primitive::Or,
        Update::Xor => Primitive::Xor,
        Update::Smax => Primitive::SMax,
        Update::Smin => Primitive::SMin,
        Update::Umax => Primitive::UMax,
        Update::Umin => Primitive::UMin,
        Update::Fadd => Primitive::FAdd,
        Update::Fsub => Primitive::FSub,
        Update::Fmax | Update::Fmaximum => Primitive::FMax,
        Update::Fmin | Update::Fminimum => Primitive::FMin,
    };
    primitive.of(&[old, value]).expect("these primitives are total").bits
}
