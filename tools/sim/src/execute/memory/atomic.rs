//! Atomics, on LDS and through global and flat addresses. Lanes take effect in ascending order.

use half::{bf16, f16};
use waveloom_gcn_isa::{Inst, Slot, Unit};

use super::{Part, Transfer, has_two_addresses, into_action};
use crate::error::{FaultKind, Faulting};
use crate::execute::{Action, no_meaning, sign_extend};
use crate::memory::{Access, Storage, Word};
use crate::wave::{Vectors, vector_index};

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
    let second = match (vector_index(inst.source(Slot::Data1)), vector_index(inst.sources[data])) {
        (Some(second), _) if !has_two_addresses(inst) => second,
        (_, first) => first.unwrap_or(0) + if is_cmpswap { dwords } else { 0 },
    };
    let access = if is_cmpswap { Access::CompareAndSwap } else { Access::Atomic };
    let returns = !info.destinations().is_empty();
    Ok(match dwords {
        1 => into_action(inst, Atomic::<1> { meaning, second, access, returns }),
        _ => into_action(inst, Atomic::<2> { meaning, second, access, returns }),
    })
}

struct Atomic<const DWORDS: usize> {
    meaning: fn(Inputs) -> u64,
    /// The first register of the second data operand.
    second: usize,
    access: Access,
    returns: bool,
}

impl<const DWORDS: usize> Transfer for Atomic<DWORDS> {
    const ACCESS: Access = Access::Atomic;

    fn size(&self) -> usize {
        4 * DWORDS
    }

    fn lane(
        &self,
        memory: &mut impl Storage,
        registers: &mut Vectors,
        part: Part,
        lane: usize,
        address: u64,
    ) -> Faulting {
        let size = self.size();
        if !address.is_multiple_of(size as u64) {
            let message = format!("{size}-byte atomic at {address:#x}, which is not aligned to its size");
            return Err(FaultKind::Misaligned.because(message));
        }
        let old = memory.load::<DWORDS>(lane, address, size)?;
        let [data, second] = [part.data, self.second]
            .map(|first| std::array::from_fn(|index| registers.word(first + index, lane)));
        let compute = |value: fn(Word) -> u32| {
            let [old, data, second] = [old, data, second]
                .map(|words| words.into_iter().rfold(0, |bits, word| bits << 32 | u64::from(value(word))));
            (self.meaning)(Inputs { old, data, second, bits: 8 * size as u32 })
        };
        // As in `check::undefined`, the bits that change when the undefined inputs do are undefined.
        let bits = compute(|word| word.bits);
        let undefined = bits ^ compute(|word| word.bits ^ word.undefined);
        let new = [0, 32]
            .map(|shift| Word { bits: (bits >> shift) as u32, undefined: (undefined >> shift) as u32 });
        memory.store(lane, address, size, &new[..DWORDS], self.access)?;
        for (index, word) in old.into_iter().enumerate().filter(|_| self.returns) {
            registers.put(part.result + index, lane, word);
        }
        Ok(())
    }
}
