//! Global memory: segments at 64-bit addresses, with nothing mapped between them.
//!
//! Each segment sits in the middle of its own 1 TiB slot, so finding it is a shift, and no 32-bit index
//! reaches a neighbour. The first slot is empty, which makes null and truncated pointers fault.

use thiserror::Error;

const SLOT_BITS: u32 = 40;
/// What GPU runtimes promise for an allocation.
const BUFFER_ALIGNMENT: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    ReadOnly,
    ReadWrite,
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    segments: Vec<Segment>,
}

#[derive(Clone, Debug)]
struct Segment {
    base: u64,
    bytes: Vec<u8>,
    access: Access,
    name: String,
}

/// An access that global memory refuses.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum MemoryError {
    #[error("{size}-byte access at {address:#x}, which is in no buffer")]
    Unmapped { address: u64, size: usize },
    #[error(
        "{size}-byte access at {address:#x} is out of bounds: offset {offset} in {segment}, of {length} bytes"
    )]
    OutOfBounds { address: u64, size: usize, segment: String, offset: i64, length: usize },
    #[error("{size}-byte store at {address:#x} to {segment}, which is read-only")]
    ReadOnly { address: u64, size: usize, segment: String },
}

/// Bytes of a size that an input declares, or `None` if the process cannot have that much memory.
pub fn zeroes(size: u64) -> Option<Vec<u8>> {
    // The optimiser takes an allocation that nothing reads to succeed, and callers may only want to know that.
    std::hint::black_box(bytemuck::allocation::try_zeroed_vec(size.try_into().ok()?).ok())
}

/// The process cannot have the memory that something needs, as happens under `ulimit -v`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[error("there is not enough memory for {0}")]
pub struct NoMemory(pub &'static str);

/// Whether the process could have so many more bytes for `what`, and still have some for the small things that follow.
pub fn check_room(bytes: usize, what: &'static str) -> Result<(), NoMemory> {
    const SPARE: usize = 16 << 20;
    let mut probe = Vec::<u8>::new();
    let result = probe.try_reserve_exact(bytes.saturating_add(SPARE));
    std::hint::black_box(probe);
    result.map_err(|_| NoMemory(what))
}

/// Pages of zeroes stay untouched, so a large buffer that is only declared takes little time.
pub(crate) fn copy_of(bytes: &[u8]) -> Option<Vec<u8>> {
    static EMPTY: [u8; 4096] = [0; 4096];
    let mut copy = zeroes(bytes.len() as u64)?;
    for (to, from) in copy.chunks_mut(EMPTY.len()).zip(bytes.chunks(EMPTY.len())) {
        if *from != EMPTY[..from.len()] {
            to.copy_from_slice(from);
        }
    }
    Some(copy)
}

impl Memory {
    /// Maps `bytes` and returns their address, which is 4 GiB-aligned. Errors call the segment `name`.
    pub fn map(&mut self, name: impl Into<String>, bytes: Vec<u8>, access: Access) -> u64 {
        self.map_below_boundary(name.into(), bytes, access, 0)
    }

    /// Maps a buffer just below a 4 GiB boundary, so that address arithmetic that drops a carry faults.
    pub(crate) fn map_buffer(&mut self, name: String, bytes: Vec<u8>) -> u64 {
        self.map_below_boundary(name, bytes, Access::ReadWrite, BUFFER_ALIGNMENT)
    }

    fn map_below_boundary(&mut self, name: String, bytes: Vec<u8>, access: Access, distance: u64) -> u64 {
        let slot = self.segments.len() as u64 + 1;
        let base = (slot << SLOT_BITS) + (1 << (SLOT_BITS - 1)) - distance;
        self.segments.push(Segment { base, bytes, access, name });
        base
    }

    /// Changes the access of the segment at `address`, for data that holds addresses and so is filled in
    /// after it is mapped.
    pub fn protect(&mut self, address: u64, access: Access) {
        if let Some(segment) = self.segments.get_mut(slot(address)) {
            segment.access = access;
        }
    }

    /// The index, in order of mapping, of the segment nearest to `address`, and the offset from its start.
    #[inline]
    pub fn locate(&self, address: u64) -> Option<(usize, usize)> {
        let segment = self.segments.get(slot(address))?;
        Some((slot(address), address.wrapping_sub(segment.base) as usize))
    }

    /// All of the segment nearest to `address`.
    pub fn segment_bytes(&self, address: u64) -> &[u8] {
        self.segments.get(slot(address)).map_or(&[], |segment| &segment.bytes)
    }

    /// The same, which leaves the segment empty.
    pub(crate) fn take_segment_bytes(&mut self, address: u64) -> Vec<u8> {
        self.segments
            .get_mut(slot(address))
            .map(|segment| std::mem::take(&mut segment.bytes))
            .unwrap_or_default()
    }

    /// The `size` bytes at `address`.
    #[inline]
    pub fn read(&self, address: u64, size: usize) -> Result<&[u8], MemoryError> {
        self.locate(address)
            .and_then(|(index, offset)| self.segments[index].bytes.get(offset..)?.get(..size))
            .ok_or_else(|| self.refusal(address, size))
    }

    /// The `size` bytes at `address`, to be changed.
    #[inline]
    pub fn modify(&mut self, address: u64, size: usize) -> Result<&mut [u8], MemoryError> {
        match self.locate(address) {
            Some((index, offset))
                if self.segments[index].access == Access::ReadWrite
                    && self.segments[index].holds(offset, size) =>
            {
                Ok(&mut self.segments[index].bytes[offset..][..size])
            }
            _ => Err(self.refusal(address, size)),
        }
    }

    #[inline]
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), MemoryError> {
        self.modify(address, bytes.len()).map(|target| target.copy_from_slice(bytes))
    }

    /// Whether the segment nearest to `address` may be written.
    pub fn is_writable(&self, address: u64) -> bool {
        self.segments.get(slot(address)).is_some_and(|segment| segment.access == Access::ReadWrite)
    }

    /// Why an access is refused, given that it is.
    #[cold]
    pub fn refusal(&self, address: u64, size: usize) -> MemoryError {
        let Some((index, offset)) = self.locate(address) else {
            return MemoryError::Unmapped { address, size };
        };
        let nearest = &self.segments[index];
        let (segment, length) = (nearest.name.clone(), nearest.bytes.len());
        if nearest.holds(offset, size) {
            MemoryError::ReadOnly { address, size, segment }
        } else {
            MemoryError::OutOfBounds { address, size, segment, offset: offset as i64, length }
        }
    }
}

impl Segment {
    #[inline]
    fn holds(&self, offset: usize, size: usize) -> bool {
        offset.checked_add(size).is_some_and(|end| end <= self.bytes.len())
    }
}

#[inline]
fn slot(address: u64) -> usize {
    ((address >> SLOT_BITS) as usize).wrapping_sub(1)
}
