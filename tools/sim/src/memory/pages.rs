//! Copies of pages of global memory. Groups work on copies, so several can run at once, and what they wrote is
//! then added to the [`Writes`] of the dispatch in their order.

use rustc_hash::FxHashMap;
use waveloom_launch::{Memory, MemoryError, NoMemory, check_room};

use super::{Bytes, Word, bits_of};
use crate::wave::lanes_of;

pub(super) const PAGE_DWORDS: usize = 64;
pub(super) const PAGE_BYTES: u64 = 4 * PAGE_DWORDS as u64;

/// So many pages fit in what [`check_room`] leaves over.
const UNCHECKED_PAGES: usize = 2048;

/// Is called before a page is added to `count` others, with what makes their containers hold so many more.
pub(super) fn make_room(count: usize, reserve: impl FnOnce(usize) -> bool) -> Result<(), NoMemory> {
    const WHAT: &str = "the simulator's copy of what the kernel accesses";
    match count % UNCHECKED_PAGES == UNCHECKED_PAGES - 1 {
        false => Ok(()),
        true if reserve(UNCHECKED_PAGES) => check_room(0, WHAT),
        true => Err(NoMemory(WHAT)),
    }
}

/// The masks have a bit for each dword.
#[derive(Clone)]
pub(super) struct Page {
    pub number: u64,
    pub dwords: [u32; PAGE_DWORDS],
    pub undefined: Option<Box<[u32; PAGE_DWORDS]>>,
    /// What the dispatch has written so far.
    pub written: [Bytes; PAGE_DWORDS],
    /// The dwords among those that a scalar load must not read.
    pub stale: u64,
    /// What the owner of this copy has read and written.
    pub own_reads: u64,
    pub own_writes: u64,
    /// How many bytes from its start may be read, and written.
    pub readable: u64,
    pub writable: u64,
}

impl Page {
    #[inline(always)]
    pub fn get(&self, index: usize) -> Word {
        Word { bits: self.dwords[index], undefined: self.undefined.as_ref().map_or(0, |masks| masks[index]) }
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, word: Word) {
        self.dwords[index] = word.bits;
        if word.undefined != 0 || self.undefined.is_some() {
            self.undefined.get_or_insert_with(|| Box::new([0; PAGE_DWORDS]))[index] = word.undefined;
        }
    }
}

/// The pages that a run of groups has touched.
#[derive(Default)]
pub struct Pages(pub(super) Vec<Page>);

/// What a dispatch wrote to global memory.
#[derive(Default)]
pub struct Writes {
    pub(super) pages: FxHashMap<u64, Box<Page>>,
    /// The dwords of each page that were written since [`Self::start_round`].
    recent: FxHashMap<u64, u64>,
}

/// A dword that a dispatch wrote to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Written {
    pub address: u64,
    /// Its final contents, including the bytes that were not written.
    pub bits: u32,
    /// The bits that were written.
    pub mask: u32,
    /// The bits that uninitialised storage has decided.
    pub undefined: u32,
}

impl Writes {
    /// Marks the state from which some runs of groups start together.
    pub(crate) fn start_round(&mut self) {
        self.recent.clear();
    }

    /// Whether a run of this round read something that an earlier one has since written.
    pub(crate) fn invalidates(&self, pages: &Pages) -> bool {
        pages
            .0
            .iter()
            .any(|page| self.recent.get(&page.number).is_some_and(|recent| recent & page.own_reads != 0))
    }

    pub(crate) fn add(&mut self, pages: Pages) -> Result<(), NoMemory> {
        for page in pages.0.into_iter().filter(|page| page.own_writes != 0) {
            make_room(self.recent.len(), |more| self.recent.try_reserve(more).is_ok())?;
            *self.recent.entry(page.number).or_default() |= page.own_writes;
            let Some(known) = self.pages.get_mut(&page.number) else {
                make_room(self.pages.len(), |more| self.pages.try_reserve(more).is_ok())?;
                self.pages.insert(page.number, Box::new(page));
                continue;
            };
            known.stale |= page.stale;
            for index in lanes_of(page.own_writes) {
                known.set(index, page.get(index));
                known.written[index] |= page.written[index];
            }
        }
        Ok(())
    }

    /// In order of address.
    pub fn iter(&self) -> impl Iterator<Item = Written> + '_ {
        let mut pages: Vec<_> = self.pages.values().collect();
        pages.sort_unstable_by_key(|page| page.number);
        pages.into_iter().flat_map(|page| {
            (0..PAGE_DWORDS).filter(|&index| page.written[index] != 0).map(|index| {
                let Word { bits, undefined } = page.get(index);
                let address = page.number * PAGE_BYTES + 4 * index as u64;
                Written { address, bits, mask: bits_of(page.written[index]), undefined }
            })
        })
    }

    /// The addresses of the bytes in which uninitialised storage has decided a bit, in order.
    pub fn undefined_bytes(&self) -> impl Iterator<Item = u64> + '_ {
        self.iter().filter(|written| written.undefined != 0).flat_map(
            |Written { address, undefined, .. }| {
                (address..)
                    .zip(undefined.to_le_bytes())
                    .filter(|&(_, bits)| bits != 0)
                    .map(|(address, _)| address)
            },
        )
    }

    /// Puts the writes into the memory that the dispatch ran on.
    pub(crate) fn apply(&self, memory: &mut Memory) -> Result<(), MemoryError> {
        self.pages.values().try_for_each(|page| {
            let bytes = page.dwords.map(u32::to_le_bytes);
            memory.write(page.number * PAGE_BYTES, &bytes.as_flattened()[..page.writable as usize])
        })
    }
}
