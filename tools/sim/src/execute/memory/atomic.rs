//! Atomics, on LDS and through global and flat addresses. Lanes take effect in ascending order.

use half::{bf16, f16};
use waveloom_gcn_isa::{Inst, Slot, Unit};

use super::address::Addressing;
use super::{has_two_addresses, parts};
use crate::error::{FaultKind, Faulting};
use crate::execute::{Action, faulting, no_meaning, sign_extend};
use crate::memory::{Memories, little_endian};
use crate::wave::{Wave, lanes_of, vector_index};

#[derive(Clone, Copy)]
struct Inputs {
    /// The value in memory.
    old: u64,
    data: u64,
    /// The second data operand, of a compare-and-swap or `mskor`.
    second: u64,
    bits: u32,
}

impl Inputs {
    fn signed(self, value: u64) -> i64 {
        sign_extend(value, self.bits)
    }

    fn float(self, value: u64) -> f64 {
        if self.bits == 32 { f32::from_bits(value as u32).into() } else { f64::from_bits(value) }
    }

    fn on_floats(self, combine: fn(f64, f64) -> f64) -> u64 {
        let result = combine(self.float(self.old), self.float(self.data));
        if self.bits == 32 { (result as f32).to_bits().into() } else { result.to_bits() }
    }

    fn on_halves(self, combine: fn(u16, u16) -> u16) -> u64 {
        let half =
            |shift: u32| u64::from(combine((self.old >> shift) as u16, (self.data >> shift) as u16)) << shift;
        half(0) | half(16)
    }
}

/// The value that an atomic leaves in memory.
fn meaning(name: &str) -> Option<fn(Inputs) -> u64> {
    let mut words = name
        .split('_')
        .filter(|word| !matches!(*word, "ds" | "flat" | "global" | "atomic" | "rtn" | "pk" | "x2"));
    Some(match (words.next()?, words.next().unwrap_or_default()) {
        ("add", "f16") => |x| x.on_halves(|a, b| (f16::from_bits(a) + f16::from_bits(b)).to_bits()),
        ("add", "bf16") => |x| x.on_halves(|a, b| (bf16::from_bits(a) + bf16::from_bits(b)).to_bits()),
        ("add", "f32" | "f64") => |x| x.on_floats(|a, b| a + b),
        ("min", "f32" | "f64") => |x| x.on_floats(libm::fminimum_num),
        ("max", "f32" | "f64") => |x| x.on_floats(libm::fmaximum_num),
        ("cmpst", "f32" | "f64") => |x| if x.float(x.old) == x.float(x.data) { x.second } else { x.old },
        ("add", _) => |x| x.old.wrapping_add(x.data),
        ("sub", _) => |x| x.old.wrapping_sub(x.data),
        ("rsub", _) => |x| x.data.wrapping_sub(x.old),
        ("inc", _) => |x| if x.old >= x.data { 0 } else { x.old + 1 },
        ("dec", _) => |x| if x.old == 0 || x.old > x.data { x.data } else { x.old - 1 },
        ("smin", _) | ("min", "i32" | "i64") => |x| x.signed(x.old).min(x.signed(x.data)) as u64,
        ("smax", _) | ("max", "i32" | "i64") => |x| x.signed(x.old).max(x.signed(x.data)) as u64,
        ("umin" | "min", _) => |x| x.old.min(x.data),
        ("umax" | "max", _) => |x| x.old.max(x.data),
        ("and", _) => |x| x.old & x.data,
        ("or", _) => |x| x.old | x.data,
        ("xor", _) => |x| x.old ^ x.data,
        ("mskor", _) => |x| x.old & !x.data | x.second,
        ("swap" | "wrxchg" | "wrxchg2" | "wrxchg2st64", _) => |x| x.data,
        // LDS takes the value to compare with first, and the other memories take it second.
        ("cmpst", _) => |x| if x.old == x.data { x.second } else { x.old },
        ("cmpswap", _) => |x| if x.old == x.second { x.data } else { x.old },
        _ => return None,
    })
}

pub fn action(inst: &Inst) -> Faulting<Action> {
    let (info, name) = (inst.info(), inst.op.name());
    let (Some(meaning), Some(data)) = (meaning(name), info.source_index(Slot::Data0)) else {
        return no_meaning(inst);
    };
    let is_cmpswap = info.unit() != Unit::Lds && name.contains("cmpswap");
    let dwords = usize::from(inst.source_dwords(data)) >> u32::from(is_cmpswap);
    let (parts, addressing) = (parts(inst, dwords), Addressing::new(inst, 4 * dwords));
    let second = match vector_index(inst.source(Slot::Data1)) {
        Some(second) if !has_two_addresses(inst) => second,
        _ => parts[0].data + if is_cmpswap { dwords } else { 0 },
    };
    let returns = !info.destinations().is_empty();
    Ok(faulting(move |wave, shared| {
        let addresses = addressing.compute(wave)?;
        for lane in lanes_of(addresses.lanes) {
            let read = |wave: &Wave, first: usize| {
                wave.vectors[first..][..dwords]
                    .iter()
                    .rfold(0, |value, register| value << 32 | u64::from(register[lane]))
            };
            let mut results = [0; 2];
            for (part, old) in parts.iter().zip(&mut results) {
                let (data, second) = (read(wave, part.data), read(wave, second));
                let (place @ (_, address), size) = (addresses.of(lane, part.offset), 4 * dwords);
                if !address.is_multiple_of(size as u64) {
                    let message =
                        format!("{size}-byte atomic at {address:#x}, which is not aligned to its size");
                    return Err(FaultKind::Misaligned.because(message).in_lane(lane));
                }
                let modify = if is_cmpswap { Memories::modify_by_comparing } else { Memories::modify };
                let bytes = modify(&mut shared.memories, &mut wave.scratch, lane, place, size)
                    .map_err(|cause| cause.in_lane(lane))?;
                *old = little_endian(bytes);
                let new = meaning(Inputs { old: *old, data, second, bits: 8 * size as u32 });
                bytes.copy_from_slice(&new.to_le_bytes()[..size]);
            }
            for (part, old) in parts.iter().zip(results).filter(|_| returns) {
                for (dword, register) in wave.vectors[part.result..][..dwords].iter_mut().enumerate() {
                    register[lane] = (old >> (32 * dword)) as u32;
                }
            }
        }
        Ok(())
    }))
}
