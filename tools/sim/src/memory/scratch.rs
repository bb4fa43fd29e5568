//! The private memory of a wave's lanes.

use waveloom_launch::check_room;

use super::{Access, Bytes, Space, Storage, Word, bits_of, check_within};
use crate::error::Faulting;
use crate::wave::LANES;

pub struct Scratch {
    /// Bytes of each lane.
    length: usize,
    /// A dword of each lane, up to the last that has been stored.
    rows: Vec<[Word; LANES]>,
}

impl Scratch {
    pub fn new(length: usize) -> Self {
        Self { length, rows: Vec::new() }
    }

    pub fn restart(&mut self) {
        self.rows.clear();
    }

    #[cold]
    fn grow(&mut self, rows: usize) -> Faulting {
        /// So few are not worth asking about.
        const FEW: usize = 256;
        if rows > self.rows.capacity().max(FEW) {
            let capacity = rows.next_power_of_two();
            check_room(capacity * size_of::<[Word; LANES]>(), "the work-items' private memory")?;
            self.rows.reserve_exact(capacity - self.rows.len());
        }
        self.rows.resize(rows, [Word::UNINITIALISED; LANES]);
        Ok(())
    }
}

impl Storage for Scratch {
    #[inline(always)]
    fn admit(&mut self, address: u64, size: usize, _: Access) -> Faulting {
        check_within(Space::Scratch, address as u32, size, self.length)
    }

    #[inline(always)]
    fn read(&mut self, lane: usize, address: u64, _: Bytes) -> Faulting<Word> {
        Ok(self.rows.get(address as u32 as usize / 4).map_or(Word::UNINITIALISED, |row| row[lane]))
    }

    #[inline(always)]
    fn write(&mut self, lane: usize, address: u64, bytes: Bytes, word: Word, _: Access) -> Faulting {
        let row = address as u32 as usize / 4;
        if row >= self.rows.len() {
            self.grow(row + 1)?;
        }
        self.rows[row][lane] = self.rows[row][lane].merge(word, bits_of(bytes));
        Ok(())
    }
}
