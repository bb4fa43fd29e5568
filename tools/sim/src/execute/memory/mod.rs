//! Loads, stores and atomics. Each takes effect as it issues; `check::waits` makes sure that no kernel can tell.

mod address;
mod atomic;
mod plain;

use waveloom_gcn_isa::{Effects, Field, Inst, Operand, Slot, Unit, ValueType};

use self::address::{Addresses, Addressing};
use super::{Action, Environment, Shared, faulting, no_meaning};
use crate::error::{FaultKind, Faulting};
use crate::memory::{Access, Space, Storage, Word};
use crate::wave::{Scalar, Vectors, Wave, lanes_of, vector_index};

pub fn action(inst: &Inst, environment: &Environment) -> Faulting<Action> {
    let effects = inst.info().effects;
    match (inst.info().unit(), effects.contains(Effects::LOAD), effects.contains(Effects::STORE)) {
        (Unit::ScalarMemory, true, false) => scalar_load(inst),
        (Unit::ScalarMemory, ..) | (_, false, false) => no_meaning(inst),
        (_, true, true) => atomic::action(inst),
        _ => Ok(match inst.info().source_index(Slot::Data0) {
            Some(data) => plain::store(inst, data, environment),
            None => plain::load(inst, environment),
        }),
    }
}

fn scalar_load(inst: &Inst) -> Faulting<Action> {
    let Operand::Sgpr(first) = inst.destinations[0] else { return no_meaning(inst) };
    let registers = usize::from(first)..usize::from(first + inst.info().destinations()[0].dwords());
    let base = Scalar::new(inst.source(Slot::Base), ValueType::B64);
    let offset = Scalar::new(inst.source(Slot::ScalarOffset), ValueType::B32);
    let immediate = i64::from(inst.modifiers.get(Field::Offset));
    Ok(faulting(move |wave, shared| {
        let Some(offset) = offset.read(wave).checked_add_signed(immediate) else {
            return Err(FaultKind::OutOfBounds.because("the offset of a scalar load is negative"));
        };
        let address = base.read(wave).wrapping_add(offset);
        // The hardware would drop the low bits, and load something else.
        if !address.is_multiple_of(4) {
            return Err(FaultKind::Misaligned
                .because(format!("scalar load at {address:#x}, which is not dword-aligned")));
        }
        shared.global.scalar_load(address, &mut wave.scalars[registers.clone()])
    }))
}

/// One access that each lane makes. The two-address LDS instructions have two.
#[derive(Clone, Copy)]
struct Part {
    /// Added to the lane's address.
    offset: u64,
    /// The first register loaded or stored, or an atomic's result.
    result: usize,
    data: usize,
}

/// The parts of an instruction whose accesses are `dwords` wide.
fn parts(inst: &Inst, dwords: usize) -> Vec<Part> {
    let register = |operand| vector_index(operand).unwrap_or(0);
    let first =
        Part { offset: 0, result: register(inst.destinations[0]), data: register(inst.source(Slot::Data0)) };
    if !has_two_addresses(inst) {
        return vec![first];
    }
    let stride = 4 * dwords as u64 * if inst.op.name().contains("st64") { 64 } else { 1 };
    let [offset0, offset1] =
        [Field::Offset0, Field::Offset1].map(|field| inst.modifiers.get(field) as u64 * stride);
    let second =
        Part { offset: offset1, result: first.result + dwords, data: register(inst.source(Slot::Data1)) };
    vec![Part { offset: offset0, ..first }, second]
}

fn has_two_addresses(inst: &Inst) -> bool {
    inst.info().fields.contains(Field::Offset0)
}

/// What an instruction does for each lane, in whichever memory the lane's address lies.
trait Transfer: Send + Sync + 'static {
    const ACCESS: Access;

    /// Bytes that a lane accesses.
    fn size(&self) -> usize;
    fn lane(
        &self,
        memory: &mut impl Storage,
        registers: &mut Vectors,
        part: Part,
        lane: usize,
        address: u64,
    ) -> Faulting;
}

fn into_action<T: Transfer>(inst: &Inst, transfer: T) -> Action {
    let (size, dwords) = (transfer.size(), transfer.size().div_ceil(4));
    let (addressing, parts) = (Addressing::new(inst, size), parts(inst, dwords));
    let has_result = !inst.info().destinations().is_empty();
    faulting(move |wave, shared| {
        let (addresses, exec) = (addressing.compute(wave)?, wave.exec());
        for &part in &parts {
            in_each_space(&transfer, wave, shared, &addresses, part)?;
            for register in (part.result..part.result + dwords).filter(|_| has_result) {
                // A buffer load reads 0 outside its descriptor's range.
                lanes_of(exec & !addresses.lanes())
                    .for_each(|lane| wave.vectors.put(register, lane, Word::default()));
                wave.vectors.note_puts(register, exec);
            }
        }
        Ok(())
    })
}

#[inline(always)]
fn in_each_space<T: Transfer>(
    transfer: &T,
    wave: &mut Wave,
    shared: &mut Shared,
    addresses: &Addresses,
    part: Part,
) -> Faulting {
    let (of_lane, dwords) = (&addresses.of_lane, transfer.size().div_ceil(4));
    if let lanes @ 1.. = addresses.lanes_in(Space::Global) {
        each_lane(transfer, &mut shared.global, &mut wave.vectors, addresses, lanes, part)?;
        shared.traffic.global(of_lane, lanes, T::ACCESS);
    }
    if let lanes @ 1.. = addresses.lanes_in(Space::Lds) {
        each_lane(transfer, shared.lds.serve(wave), &mut wave.vectors, addresses, lanes, part)?;
        shared.traffic.lds(of_lane, lanes, dwords, T::ACCESS);
    }
    if let lanes @ 1.. = addresses.lanes_in(Space::Scratch) {
        each_lane(transfer, &mut wave.scratch, &mut wave.vectors, addresses, lanes, part)?;
        shared.traffic.scratch(of_lane, lanes, dwords);
    }
    Ok(())
}

/// Each transfer and memory gets a loop of its own, with no test of either inside.
#[inline(never)]
fn each_lane(
    transfer: &impl Transfer,
    memory: &mut impl Storage,
    registers: &mut Vectors,
    addresses: &Addresses,
    lanes: u64,
    part: Part,
) -> Faulting {
    for lane in lanes_of(lanes) {
        let address = addresses.of_lane[lane].wrapping_add(part.offset);
        transfer.lane(memory, registers, part, lane, address).map_err(|cause| cause.in_lane(lane))?;
    }
    Ok(())
}
