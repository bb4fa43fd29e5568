//! The memories that a wave reaches: global memory, its group's LDS and its lanes' scratch.

use std::collections::BTreeMap;
use std::ops::Range;

use waveloom_launch::{Access, Memory, MemoryError};

use crate::error::{Cause, FaultKind, Faulting};
use crate::garbage;
use crate::object::Image;
use crate::wave::LANES;

/// Flat addresses with this high half are in LDS.
pub const LDS_APERTURE: u64 = 0x1000 << 48;
/// Flat addresses with this high half are in the lane's scratch.
pub const SCRATCH_APERTURE: u64 = 0x2000 << 48;

/// The descriptor of a buffer: four SGPRs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Buffer {
    pub base: u64,
    /// The stride and the swizzle bits.
    pub layout: u16,
    pub bytes: u32,
    pub flags: u32,
}

/// What the runtime gives a kernel that reaches scratch with buffer instructions: swizzled, so that lanes are
/// interleaved dword by dword. It starts just below a 4 GiB boundary, so that adding a wave's offset carries.
pub const SCRATCH_BUFFER: Buffer =
    Buffer { base: 0x7f00_ffff_fc00, layout: 0x8000, bytes: u32::MAX, flags: 0x00e0_0000 };

impl Buffer {
    pub fn from_pairs(low: u64, high: u64) -> Self {
        Self {
            base: low << 16 >> 16,
            layout: (low >> 48) as u16,
            bytes: high as u32,
            flags: (high >> 32) as u32,
        }
    }

    pub fn dwords(self) -> [u32; 4] {
        [self.base as u32, (self.base >> 32) as u32 | u32::from(self.layout) << 16, self.bytes, self.flags]
    }

    /// Whether it is a plain run of bytes.
    pub fn is_raw(self) -> bool {
        const ADD_THREAD_ID: u32 = 1 << 23;
        self.layout == 0 && self.flags & ADD_THREAD_ID == 0
    }
}

const CODE_OBJECT: &str = "the code object";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Lds,
    Scratch,
}

impl Space {
    /// The space of a flat address, and the address within it.
    #[inline]
    pub fn of_flat(address: u64) -> (Space, u64) {
        match address & !0xffff_ffff {
            LDS_APERTURE => (Space::Lds, address - LDS_APERTURE),
            SCRATCH_APERTURE => (Space::Scratch, address - SCRATCH_APERTURE),
            _ => (Space::Global, address),
        }
    }
}

/// What the waves of a group share.
pub struct Memories<'a> {
    global: &'a mut Memory,
    pub lds: Vec<u8>,
    /// Where the code object is loaded.
    pub load_address: u64,
    image: &'a Image,
    /// For each segment of global memory, a bit for each dword that the scalar cache may have a stale copy of.
    written: Vec<Vec<u64>>,
    /// The dwords that compare-and-swaps have touched, as the scalar cache may still hold them.
    stale: BTreeMap<u64, u32>,
}

impl<'a> Memories<'a> {
    /// Loads the image into global memory.
    pub fn new(global: &'a mut Memory, image: &'a Image, lds_bytes: usize) -> Result<Self, MemoryError> {
        let load_address = global.map(CODE_OBJECT, image.bytes.clone(), Access::ReadWrite);
        for &place in &image.relocations {
            let word = global.modify(load_address + place as u64, 8)?;
            let address = load_address.wrapping_add(little_endian(word));
            word.copy_from_slice(&address.to_le_bytes());
        }
        Ok(Self {
            global,
            lds: vec![0; lds_bytes],
            load_address,
            image,
            written: Vec::new(),
            stale: BTreeMap::new(),
        })
    }

    /// The bytes that one lane loads. `scratch` is the wave's.
    #[inline(always)]
    pub fn read<'b>(
        &'b self,
        scratch: &'b [u8],
        lane: usize,
        (space, address): (Space, u64),
        size: usize,
    ) -> Faulting<&'b [u8]> {
        match space {
            Space::Global => Ok(self.global.read(address, size)?),
            Space::Lds => Ok(&self.lds[within(space, address, size, self.lds.len(), 0)?]),
            Space::Scratch => Ok(&scratch[within(space, address, size, scratch.len() / LANES, lane)?]),
        }
    }

    /// The bytes that one lane stores to.
    #[inline(always)]
    pub fn modify<'b>(
        &'b mut self,
        scratch: &'b mut [u8],
        lane: usize,
        (space, address): (Space, u64),
        size: usize,
    ) -> Faulting<&'b mut [u8]> {
        let (length, bytes, index) = match space {
            Space::Global => return self.modify_global(address, size),
            Space::Lds => (self.lds.len(), &mut self.lds[..], 0),
            Space::Scratch => (scratch.len() / LANES, scratch, lane),
        };
        Ok(&mut bytes[within(space, address, size, length, index)?])
    }

    /// As [`Self::modify`], for a compare-and-swap. Its loop may start from any guess, and LLVM takes that from
    /// a scalar load. So a scalar load of these bytes is no fault, and gets what they held before.
    pub fn modify_by_comparing<'b>(
        &'b mut self,
        scratch: &'b mut [u8],
        lane: usize,
        place: (Space, u64),
        size: usize,
    ) -> Faulting<&'b mut [u8]> {
        let (Space::Global, address) = place else { return self.modify(scratch, lane, place, size) };
        self.check_writable(address, size)?;
        let bytes = self.global.modify(address, size)?;
        for (address, dword) in (address..).step_by(4).zip(bytes.as_chunks().0) {
            self.stale.entry(address).or_insert(u32::from_le_bytes(*dword));
        }
        Ok(bytes)
    }

    /// The code object is one segment of global memory, of which only parts are writable.
    #[inline]
    fn check_writable(&self, address: u64, size: usize) -> Faulting {
        let offset = address.wrapping_sub(self.load_address) as usize;
        let holds = |range: &Range<usize>| range.start <= offset && offset + size <= range.end;
        if offset < self.image.bytes.len() && !self.image.writable.iter().any(holds) {
            return Err(MemoryError::ReadOnly { address, size, segment: CODE_OBJECT.to_owned() }.into());
        }
        Ok(())
    }

    #[inline(always)]
    fn modify_global(&mut self, address: u64, size: usize) -> Faulting<&mut [u8]> {
        self.check_writable(address, size)?;
        let place = self.global.locate(address);
        let bytes = self.global.modify(address, size)?;
        if let Some((segment, offset)) = place {
            if self.written.len() <= segment {
                self.written.resize(segment + 1, Vec::new());
            }
            let (written, last) = (&mut self.written[segment], (offset + size - 1) / 4);
            if written.len() <= last / 64 {
                written.resize(last / 64 + 1, 0);
            }
            for dword in offset / 4..last + 1 {
                written[dword / 64] |= 1 << (dword % 64);
            }
        }
        Ok(bytes)
    }

    /// Loads through the scalar cache, which does not see vector stores.
    ///
    /// Compilers widen a scalar load to the aligned block around what they need, which cannot cross into
    /// another page. So such a load may run past the end of a buffer, and reads garbage there.
    pub fn scalar_load(&self, address: u64, dwords: &mut [u32]) -> Faulting {
        let size = dwords.len() * 4;
        let (segment, offset) = self.global.locate(address).unwrap_or_default();
        let rest = self.global.segment_bytes(address).get(offset..).unwrap_or_default();
        let is_widened = address.is_multiple_of(size as u64) && (1..size).contains(&rest.len());
        let bytes = if is_widened { rest } else { self.global.read(address, size)? };
        let written = self.written.get(segment).map_or(&[][..], Vec::as_slice);
        for (index, value) in dwords.iter_mut().enumerate() {
            let (dword, address) = (offset / 4 + index, address + 4 * index as u64);
            if written.get(dword / 64).is_some_and(|bits| bits >> (dword % 64) & 1 != 0) {
                let message = format!("scalar load of {address:#x}, which was written during this dispatch");
                return Err(FaultKind::StaleScalarLoad.because(message));
            }
            let rest = bytes.get(4 * index..).unwrap_or_default();
            *value = match rest.first_chunk() {
                Some(&whole) => self.stale.get(&address).copied().unwrap_or(u32::from_le_bytes(whole)),
                None => garbage::dword(index) << (8 * rest.len()) | little_endian(rest) as u32,
            };
        }
        Ok(())
    }

    pub fn invalidate_scalar_cache(&mut self) {
        self.written.clear();
        self.stale.clear();
    }
}

/// The value of at most eight bytes.
#[inline]
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// The place of an access within the `index`th of several areas of `length` bytes.
#[inline]
fn within(space: Space, address: u64, size: usize, length: usize, index: usize) -> Faulting<Range<usize>> {
    if address.saturating_add(size as u64) > length as u64 {
        return Err(out_of_bounds(space, address, size, length));
    }
    let start = index * length + address as usize;
    Ok(start..start + size)
}

#[cold]
fn out_of_bounds(space: Space, address: u64, size: usize, length: usize) -> Box<Cause> {
    let (name, owner) = if space == Space::Lds { ("LDS", "group") } else { ("scratch", "lane") };
    FaultKind::OutOfBounds.because(format!(
        "{size}-byte access at {name} address {address:#x} is out of bounds: the {owner} has {length} bytes"
    ))
}
