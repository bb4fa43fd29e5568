//! Global memory as a run of groups sees it: its own copies of pages, over what earlier groups wrote, over the
//! memory that the launch started with.

use std::error::Error;

use rustc_hash::FxHashMap;
use waveloom_launch::Memory;

use super::pages::{PAGE_BYTES, PAGE_DWORDS, Page, make_room};
use super::{ALL_BYTES, Access, Bytes, Pages, Storage, Word, Writes, bits_of, little_endian};
use crate::error::{Cause, FaultKind, Faulting};
use crate::garbage;
use crate::object::Image;

const CODE_OBJECT: &str = "the code object";
/// The most that a run of groups may touch of memory that exists everywhere.
const MAX_GENERATED_BYTES: u64 = 64 << 20;

/// The dword at each aligned address.
pub type Contents<'a> = &'a (dyn Fn(u64) -> u32 + Sync);

/// Global memory before the dispatch.
pub struct Backing<'a> {
    memory: &'a Memory,
    image: &'a Image,
    /// Where the code object is loaded.
    pub load_address: u64,
    elsewhere: Option<Contents<'a>>,
}

impl<'a> Backing<'a> {
    /// Loads the image into `memory`, and relocates it.
    pub fn new(
        memory: &'a mut Memory,
        image: &'a Image,
        elsewhere: Option<Contents<'a>>,
    ) -> Result<Self, Box<dyn Error>> {
        let load_address = memory.map(CODE_OBJECT, image.copy()?, waveloom_launch::Access::ReadWrite);
        for &place in &image.relocations {
            let word = memory.modify(load_address + place as u64, 8)?;
            let address = load_address.wrapping_add(little_endian(word));
            word.copy_from_slice(&address.to_le_bytes());
        }
        Ok(Self { memory, image, load_address, elsewhere })
    }

    /// What generates the memory at `address`, if no segment is near.
    fn generator(&self, address: u64) -> Option<Contents<'a>> {
        self.elsewhere.filter(|_| self.memory.locate(address).is_none())
    }

    /// Segments start on a page boundary.
    fn page(&self, number: u64) -> Page {
        let (start, mut dwords) = (number * PAGE_BYTES, [0; PAGE_DWORDS]);
        let (readable, is_writable) = if let Some(contents) = self.generator(start) {
            dwords = std::array::from_fn(|index| contents(start + 4 * index as u64));
            (PAGE_BYTES, true)
        } else {
            let (_, offset) = self.memory.locate(start).unwrap_or_default();
            let rest = self.memory.segment_bytes(start).get(offset..).unwrap_or_default();
            let bytes = &rest[..rest.len().min(PAGE_BYTES as usize)];
            let (whole, part) = bytes.as_chunks();
            dwords.iter_mut().zip(whole).for_each(|(dword, bytes)| *dword = u32::from_le_bytes(*bytes));
            dwords[whole.len()..].fill(garbage::DWORD);
            if !part.is_empty() {
                dwords[whole.len()] = garbage::DWORD << (8 * part.len()) | little_endian(part) as u32;
            }
            (bytes.len() as u64, self.is_writable(start))
        };
        let writable = if is_writable { readable } else { 0 };
        Page {
            number,
            dwords,
            undefined: None,
            written: [0; PAGE_DWORDS],
            stale: 0,
            own_reads: 0,
            own_writes: 0,
            readable,
            writable,
        }
    }

    /// The code object is one segment of global memory, of which only some pages are writable.
    fn is_writable(&self, page_start: u64) -> bool {
        let offset = page_start.wrapping_sub(self.load_address) as usize;
        if offset < self.image.bytes.len() {
            return self
                .image
                .writable
                .iter()
                .any(|range| range.start < offset + PAGE_BYTES as usize && offset < range.end);
        }
        self.memory.is_writable(page_start)
    }

    #[cold]
    fn refusal(&self, address: u64, size: usize) -> Box<Cause> {
        self.memory.refusal(address, size).into()
    }
}

pub struct Global<'a> {
    pub backing: &'a Backing<'a>,
    earlier: &'a Writes,
    pages: Vec<Page>,
    places: FxHashMap<u64, usize>,
    /// The number and the place of the last page used.
    last: (u64, usize),
    /// Whether the running group has invalidated the scalar cache.
    pub scalar_cache_is_fresh: bool,
}

impl<'a> Global<'a> {
    pub fn new(backing: &'a Backing<'a>, earlier: &'a Writes) -> Self {
        Self {
            backing,
            earlier,
            pages: Vec::new(),
            places: FxHashMap::default(),
            last: (u64::MAX, 0),
            scalar_cache_is_fresh: false,
        }
    }

    pub fn into_pages(self) -> Pages {
        Pages(self.pages)
    }

    /// The page that holds `address`, and the index of its dword there.
    #[inline(always)]
    fn locate(&mut self, address: u64) -> Faulting<(&mut Page, usize)> {
        if self.last.0 != address / PAGE_BYTES {
            self.turn_to(address / PAGE_BYTES)?;
        }
        Ok((&mut self.pages[self.last.1], address as usize / 4 % PAGE_DWORDS))
    }

    #[inline(never)]
    fn turn_to(&mut self, number: u64) -> Faulting {
        let place = *self.places.entry(number).or_insert(self.pages.len());
        if place == self.pages.len() {
            if self.backing.elsewhere.is_some() && place as u64 * PAGE_BYTES >= MAX_GENERATED_BYTES {
                return Err(FaultKind::OutOfBounds.because(format!(
                    "more than {MAX_GENERATED_BYTES} bytes of generated memory are in use"
                )));
            }
            make_room(place, |more| self.pages.try_reserve(more).and(self.places.try_reserve(more)).is_ok())?;
            self.pages.push(match self.earlier.pages.get(&number) {
                Some(page) => Page { own_reads: 0, own_writes: 0, ..Page::clone(page) },
                None => self.backing.page(number),
            });
        }
        self.last = (number, place);
        Ok(())
    }

    #[inline(always)]
    fn allows(&mut self, address: u64, size: u64, access: Access) -> Faulting<bool> {
        let (page, _) = self.locate(address)?;
        Ok(address % PAGE_BYTES + size <= if access == Access::Load { page.readable } else { page.writable })
    }

    #[cold]
    fn admit_across_pages(&mut self, address: u64, size: usize, access: Access) -> Faulting {
        let last = address.wrapping_add(size as u64 - 1);
        if self.allows(address, 1, access)? && self.allows(last, 1, access)? {
            return Ok(());
        }
        Err(self.backing.refusal(address, size))
    }

    /// Loads through the scalar cache, which does not see vector stores.
    ///
    /// Compilers widen a scalar load to the aligned block around what they need, which cannot cross into
    /// another page. So such a load may run past the end of a buffer, and reads garbage there.
    ///
    /// A compare-and-swap loop may start from any guess, and LLVM takes that from a scalar load. So a load of
    /// what only compare-and-swaps have written is no fault, and gets the old contents.
    pub fn scalar_load(&mut self, address: u64, dwords: &mut [u32]) -> Faulting {
        let (size, is_fresh, backing) = (4 * dwords.len(), self.scalar_cache_is_fresh, self.backing);
        if !(address.is_multiple_of(size as u64) && self.allows(address, 1, Access::Load)?) {
            self.admit(address, size, Access::Load)?;
        }
        for (offset, value) in (0..).step_by(4).zip(dwords) {
            let address = address.wrapping_add(offset);
            let (page, index) = self.locate(address)?;
            page.own_reads |= 1 << index;
            *value = match (is_fresh || page.written[index] == 0, page.stale >> index & 1 != 0) {
                (true, _) => page.dwords[index],
                (false, false) => backing.page(page.number).dwords[index],
                (false, true) => {
                    let message =
                        format!("scalar load of {address:#x}, which was written during this dispatch");
                    return Err(FaultKind::StaleScalarLoad.because(message));
                }
            };
        }
        Ok(())
    }
}

impl Storage for Global<'_> {
    #[inline(always)]
    fn admit(&mut self, address: u64, size: usize, access: Access) -> Faulting {
        if self.allows(address, size as u64, access)? {
            Ok(())
        } else {
            self.admit_across_pages(address, size, access)
        }
    }

    #[inline(always)]
    fn read(&mut self, _: usize, address: u64, _: Bytes) -> Faulting<Word> {
        let (page, index) = self.locate(address)?;
        page.own_reads |= 1 << index;
        Ok(page.get(index))
    }

    #[inline(always)]
    fn write(&mut self, _: usize, address: u64, bytes: Bytes, word: Word, access: Access) -> Faulting {
        let (page, index) = self.locate(address)?;
        // Whole dwords are added to the dispatch's writes, so a store of part of one depends on the rest.
        page.own_reads |= u64::from(bytes != ALL_BYTES) << index;
        page.own_writes |= 1 << index;
        page.stale |= u64::from(access != Access::CompareAndSwap) << index;
        page.written[index] |= bytes;
        page.set(index, page.get(index).merge(word, bits_of(bytes)));
        Ok(())
    }
}
