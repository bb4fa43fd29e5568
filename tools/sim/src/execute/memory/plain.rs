//! The loads and stores that each lane makes.

use waveloom_gcn_isa::Inst;

use crate::error::Faulting;
use crate::execute::{Action, Environment, sign_extend};
use crate::memory::{Access, Storage, Word};
use crate::wave::Vectors;

use super::{Part, Transfer, has_two_addresses, into_action};

struct Load<const DWORDS: usize>;

impl<const DWORDS: usize> Transfer for Load<DWORDS> {
    const ACCESS: Access = Access::Load;

    fn size(&self) -> usize {
        4 * DWORDS
    }

    #[inline(always)]
    fn lane(
        &self,
        memory: &mut impl Storage,
        registers: &mut Vectors,
        part: Part,
        lane: usize,
        address: u64,
    ) -> Faulting {
        for (index, word) in memory.load::<DWORDS>(lane, address, 4 * DWORDS)?.into_iter().enumerate() {
            registers.put(part.result + index, lane, word);
        }
        Ok(())
    }
}

struct Store<const DWORDS: usize>;

impl<const DWORDS: usize> Transfer for Store<DWORDS> {
    const ACCESS: Access = Access::Store;

    fn size(&self) -> usize {
        4 * DWORDS
    }

    #[inline(always)]
    fn lane(
        &self,
        memory: &mut impl Storage,
        registers: &mut Vectors,
        part: Part,
        lane: usize,
        address: u64,
    ) -> Faulting {
        let words: [_; DWORDS] = std::array::from_fn(|index| registers.word(part.data + index, lane));
        memory.store(lane, address, 4 * DWORDS, &words, Access::Store)
    }
}

/// A load or a store of less than a dword.
#[derive(Clone, Copy)]
struct Narrow<const LOADS: bool> {
    bytes: usize,
    signed: bool,
    /// The bits of the register that a load replaces, and where the value starts.
    field: u32,
    shift: u32,
    /// With sramecc, a load of half a register cannot be trusted to keep the other half.
    keeps_rest: bool,
}

impl<const LOADS: bool> Narrow<LOADS> {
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
}

impl<const LOADS: bool> Transfer for Narrow<LOADS> {
    const ACCESS: Access = if LOADS { Access::Load } else { Access::Store };

    fn size(&self) -> usize {
        self.bytes
    }

    #[inline(always)]
    fn lane(
        &self,
        memory: &mut impl Storage,
        registers: &mut Vectors,
        part: Part,
        lane: usize,
        address: u64,
    ) -> Faulting {
        if !LOADS {
            let word = registers.word(part.data, lane).map(|bits| bits >> self.shift);
            return memory.store(lane, address, self.bytes, &[word], Access::Store);
        }
        let [word] = memory.load(lane, address, self.bytes)?;
        let extend = |bits: u32| {
            if self.signed { sign_extend(bits.into(), 8 * self.bytes as u32) as u32 } else { bits }
        };
        let rest = if self.keeps_rest { registers.word(part.result, lane) } else { Word::UNINITIALISED };
        registers.put(part.result, lane, rest.merge(word.map(|bits| extend(bits) << self.shift), self.field));
        Ok(())
    }
}

pub fn load(inst: &Inst, environment: &Environment) -> Action {
    let dwords = inst.info().destinations()[0].dwords() >> u32::from(has_two_addresses(inst));
    match (Narrow::<true>::of(inst.op.name(), environment), dwords) {
        (Some(narrow), _) => into_action(inst, narrow),
        (_, 1) => into_action(inst, Load::<1>),
        (_, 2) => into_action(inst, Load::<2>),
        (_, 3) => into_action(inst, Load::<3>),
        _ => into_action(inst, Load::<4>),
    }
}

pub fn store(inst: &Inst, data: usize, environment: &Environment) -> Action {
    match (Narrow::<false>::of(inst.op.name(), environment), inst.source_dwords(data)) {
        (Some(narrow), _) => into_action(inst, narrow),
        (_, 1) => into_action(inst, Store::<1>),
        (_, 2) => into_action(inst, Store::<2>),
        (_, 3) => into_action(inst, Store::<3>),
        _ => into_action(inst, Store::<4>),
    }
}
