//! The memories that a wave reaches: global memory, its group's LDS and its lanes' scratch.

mod buffer;
mod global;
mod lds;
mod pages;
mod scratch;

pub use buffer::{Buffer, SCRATCH_BUFFER};
pub use global::{Backing, Contents, Global};
pub use lds::Lds;
pub use pages::{Pages, Writes, Written};
pub use scratch::Scratch;

use crate::error::{Cause, FaultKind, Faulting};
use crate::garbage;

/// Flat addresses with this high half are in LDS.
pub const LDS_APERTURE: u64 = 0x1000 << 48;
/// Flat addresses with this high half are in the lane's scratch.
pub const SCRATCH_APERTURE: u64 = 0x2000 << 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Lds,
    Scratch,
}

impl Space {
    #[inline]
    pub fn of_flat(address: u64) -> Space {
        match address & !0xffff_ffff {
            LDS_APERTURE => Space::Lds,
            SCRATCH_APERTURE => Space::Scratch,
            _ => Space::Global,
        }
    }
}

/// A dword, and those of its bits that uninitialised storage has decided.
#[derive(Clone, Copy, Default)]
pub struct Word {
    pub bits: u32,
    pub undefined: u32,
}

impl Word {
    pub const UNINITIALISED: Word = Word { bits: garbage::DWORD, undefined: garbage::DWORD };

    #[inline(always)]
    pub fn map(self, function: impl Fn(u32) -> u32) -> Word {
        Word { bits: function(self.bits), undefined: function(self.undefined) }
    }

    /// This word with the bits in `mask` taken from `other`.
    #[inline(always)]
    pub fn merge(self, other: Word, mask: u32) -> Word {
        Word {
            bits: self.bits & !mask | other.bits & mask,
            undefined: self.undefined & !mask | other.undefined & mask,
        }
    }
}

/// Some bytes of a dword, a bit each.
pub type Bytes = u8;
const ALL_BYTES: Bytes = 15;

#[inline(always)]
fn bits_of(bytes: Bytes) -> u32 {
    // The product has a copy of each bit at the bottom of its byte.
    ((u32::from(bytes) * 0x20_4081) & 0x0101_0101) * 0xff
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Load,
    Store,
    Atomic,
    CompareAndSwap,
}

/// A memory as one lane sees it. LDS and scratch use only the low half of an address.
pub trait Storage {
    /// Faults unless the whole access is allowed. It comes before any `read` or `write`.
    fn admit(&mut self, address: u64, size: usize, access: Access) -> Faulting;
    /// The dword that holds `address`, of which `bytes` are wanted.
    fn read(&mut self, lane: usize, address: u64, bytes: Bytes) -> Faulting<Word>;
    fn write(&mut self, lane: usize, address: u64, bytes: Bytes, word: Word, access: Access) -> Faulting;

    /// Loads `size` bytes at any alignment, zero-extended to `N` dwords.
    #[inline(always)]
    fn load<const N: usize>(&mut self, lane: usize, address: u64, size: usize) -> Faulting<[Word; N]> {
        self.admit(address, size, Access::Load)?;
        let mut words = [Word::default(); N];
        if size == 4 * N && address.is_multiple_of(4) {
            for (index, word) in words.iter_mut().enumerate() {
                *word = self.read(lane, address.wrapping_add(4 * index as u64), ALL_BYTES)?;
            }
        } else {
            self.load_bytes(lane, address, size, &mut words)?;
        }
        Ok(words)
    }

    #[inline(never)]
    fn load_bytes(&mut self, lane: usize, address: u64, size: usize, words: &mut [Word]) -> Faulting {
        for index in 0..size {
            let address = address.wrapping_add(index as u64);
            let (from, to) = (address % 4, index % 4);
            let byte = self.read(lane, address, 1 << from)?.map(|bits| bits >> (8 * from) << (8 * to));
            words[index / 4] = words[index / 4].merge(byte, bits_of(1 << to));
        }
        Ok(())
    }

    /// Stores the first `size` bytes of `words` at any alignment.
    #[inline(always)]
    fn store(&mut self, lane: usize, address: u64, size: usize, words: &[Word], access: Access) -> Faulting {
        self.admit(address, size, access)?;
        if size != 4 * words.len() || !address.is_multiple_of(4) {
            return self.store_bytes(lane, address, size, words);
        }
        for (index, &word) in words.iter().enumerate() {
            self.write(lane, address.wrapping_add(4 * index as u64), ALL_BYTES, word, access)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn store_bytes(&mut self, lane: usize, address: u64, size: usize, words: &[Word]) -> Faulting {
        for index in 0..size {
            let address = address.wrapping_add(index as u64);
            let (from, to) = (index % 4, address % 4);
            let byte = words[index / 4].map(|bits| bits >> (8 * from) << (8 * to));
            self.write(lane, address, 1 << to, byte, Access::Store)?;
        }
        Ok(())
    }
}

/// The value of at most eight bytes.
#[inline]
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// Checks an access to the LDS or scratch of `length` bytes.
#[inline(always)]
fn check_within(space: Space, address: u32, size: usize, length: usize) -> Faulting {
    if address as usize + size > length { Err(out_of_bounds(space, address, size, length)) } else { Ok(()) }
}

#[cold]
fn out_of_bounds(space: Space, address: u32, size: usize, length: usize) -> Box<Cause> {
    let (name, owner) = if space == Space::Lds { ("LDS", "group") } else { ("scratch", "lane") };
    FaultKind::OutOfBounds.because(format!(
        "{size}-byte access at {name} address {address:#x} is out of bounds: the {owner} has {length} bytes"
    ))
}
