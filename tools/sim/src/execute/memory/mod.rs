//! Loads, stores and atomics. Each takes effect as it issues; `check::waits` makes sure that no kernel can tell.

mod address;
mod atomic;

use waveloom_gcn_isa::{Effects, Field, Inst, Operand, Slot, Unit, ValueType};

use self::address::{Addresses, Addressing};
use super::{Action, Environment, faulting, no_meaning, sign_extend};
use crate::error::{FaultKind, Faulting};
use crate::garbage;
use crate::memory::{Memories, little_endian};
use crate::wave::{Scalar, Wave, lanes_of, vector_index};

pub fn action(inst: &Inst, environment: &Environment) -> Faulting<Action> {
    let effects = inst.info().effects;
    match (inst.info().unit(), effects.contains(Effects::LOAD), effects.contains(Effects::STORE)) {
        (Unit::ScalarMemory, true, false) => scalar_load(inst),
        (Unit::ScalarMemory, ..) | (_, false, false) => no_meaning(inst),
        (_, true, true) => atomic::action(inst),
        (_, loads, _) => Ok(transfer(inst, loads, environment)),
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
        shared.memories.scalar_load(address, &mut wave.scalars[registers.clone()])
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

/// An access of less than a dword.
#[derive(Clone, Copy)]
struct Narrow {
    bytes: usize,
    signed: bool,
    /// The bits of the register that a load replaces, and where the value starts.
    field: u32,
    shift: u32,
    /// With sramecc, a load of half a register cannot be trusted to keep the other half.
    keeps_rest: bool,
}

impl Narrow {
    fn of(name: &str, environment: &Environment) -> Option<Self> {
        let (bytes, signed) = name.split('_').find_map(|word| match word {
            "byte" | "ubyte" | "b8" | "u8" => Some((1, false)),
            "sbyte" | "i8" => Some((1, true)),
            "short" | "ushort" | "b16" | "u16" => Some((2, false)),
            "sshort" | "i16" => Some((2, true)),
            _ => None,
        })?;
        let shift = if name.ends_with("_hi") { 16 } else { 0 };
        let field = if name.contains("_d16") { 0xffff << shift } else { u32::MAX };
        Some(Self { bytes, signed, field, shift, keeps_rest: !environment.sramecc })
    }

    fn load(self, wave: &mut Wave, memories: &Memories, addresses: &Addresses, part: Part) -> Faulting {
        addresses.try_each(0, |lane, place| {
            let value = little_endian(memories.read(&wave.scratch, lane, place, self.bytes)?);
            let value = if self.signed { sign_extend(value, 8 * self.bytes as u32) as u64 } else { value };
            let register = &mut wave.vectors[part.result][lane];
            let rest = if self.keeps_rest { *register } else { garbage::dword(lane) };
            *register = rest & !self.field | (value as u32) << self.shift & self.field;
            Ok(())
        })
    }

    fn store(self, wave: &mut Wave, memories: &mut Memories, addresses: &Addresses, part: Part) -> Faulting {
        addresses.try_each(0, |lane, place| {
            let value = (wave.vectors[part.data][lane] >> self.shift).to_le_bytes();
            memories
                .modify(&mut wave.scratch, lane, place, self.bytes)?
                .copy_from_slice(&value[..self.bytes]);
            Ok(())
        })
    }
}

fn load<const DWORDS: usize>(
    wave: &mut Wave,
    memories: &mut Memories,
    addresses: &Addresses,
    part: Part,
) -> Faulting {
    let (registers, memories) = (&mut wave.vectors[part.result..][..DWORDS], &*memories);
    addresses.try_each(
        part.offset,
        #[inline(always)]
        |lane, place| {
            let bytes = memories.read(&wave.scratch, lane, place, 4 * DWORDS)?;
            for (register, dword) in registers.iter_mut().zip(bytes.as_chunks().0) {
                register[lane] = u32::from_le_bytes(*dword);
            }
            Ok(())
        },
    )
}

fn store<const DWORDS: usize>(
    wave: &mut Wave,
    memories: &mut Memories,
    addresses: &Addresses,
    part: Part,
) -> Faulting {
    let registers = &wave.vectors[part.data..][..DWORDS];
    addresses.try_each(
        part.offset,
        #[inline(always)]
        |lane, place| {
            let bytes = memories.modify(&mut wave.scratch, lane, place, 4 * DWORDS)?;
            for (register, dword) in registers.iter().zip(bytes.as_chunks_mut().0) {
                *dword = register[lane].to_le_bytes();
            }
            Ok(())
        },
    )
}

/// A load or a store.
fn transfer(inst: &Inst, loads: bool, environment: &Environment) -> Action {
    let info = inst.info();
    let dwords = match info.source_index(Slot::Data0) {
        Some(data) => usize::from(inst.source_dwords(data)),
        None => usize::from(info.destinations()[0].dwords()) >> u32::from(has_two_addresses(inst)),
    };
    let (narrow, parts) = (Narrow::of(inst.op.name(), environment), parts(inst, dwords));
    let addressing = Addressing::new(inst, narrow.map_or(4 * dwords, |narrow| narrow.bytes));
    let widths = if loads {
        [load::<1>, load::<2>, load::<3>, load::<4>]
    } else {
        [store::<1>, store::<2>, store::<3>, store::<4>]
    };
    let whole = widths[dwords - 1];
    faulting(move |wave, shared| {
        let (addresses, memories) = (addressing.compute(wave)?, &mut shared.memories);
        for &part in &parts {
            match narrow {
                None => whole(wave, memories, &addresses, part)?,
                Some(narrow) if loads => narrow.load(wave, memories, &addresses, part)?,
                Some(narrow) => narrow.store(wave, memories, &addresses, part)?,
            }
            // A buffer load reads 0 outside its descriptor's range.
            for lane in lanes_of(wave.exec() & !addresses.lanes).filter(|_| loads) {
                wave.vectors[part.result..][..dwords].iter_mut().for_each(|register| register[lane] = 0);
            }
        }
        Ok(())
    })
}
