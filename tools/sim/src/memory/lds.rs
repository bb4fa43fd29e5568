//! A group's LDS, which detects races between its waves.
//!
//! Barriers cut time into intervals. It is a race if, in one interval, a store changes a byte that another wave
//! accesses. A store that no `s_waitcnt` guaranteed before the barrier belongs to the next interval too. A store
//! of what is already there changes nothing, so all waves may set one flag. An atomic counts as a load: it races
//! with stores, but not with other atomics, nor with loads, since an atomic load is an ordinary `ds_read`.

use super::{Access, Bytes, Space, Storage, Word, bits_of, check_within};
use crate::error::{Cause, FaultKind, Faulting};
use crate::wave::Wave;

const MAX_WAVES: usize = 16;
/// Every instruction that can reach LDS has this many bytes.
const INSTRUCTION_BYTES: u64 = 8;

/// A dword, and what happened to it in the last interval that touched it.
#[derive(Clone, Copy, Default)]
struct Cell {
    word: Word,
    /// The [`Bytes`] that each wave accessed.
    touched: u64,
    interval: u32,
    changed: Bytes,
    /// The last store that changed it.
    writer: u8,
    step: u32,
    instruction: u32,
}

/// The instruction that is accessing LDS.
#[derive(Clone, Copy, Default)]
struct Accessor {
    wave: u8,
    step: u32,
    instruction: u32,
}

#[derive(Default)]
pub struct Lds {
    length: usize,
    cells: Vec<Cell>,
    detects_races: bool,
    interval: u32,
    /// The first interval of the running group. A cell that is older is uninitialised.
    first_interval: u32,
    /// For each wave, the step up to which its stores were guaranteed at the last barrier.
    finished: [u32; MAX_WAVES],
    accessor: Accessor,
}

impl Lds {
    pub fn new(length: usize, detects_races: bool) -> Self {
        Self { length, cells: vec![Cell::default(); length.div_ceil(4)], detects_races, ..Self::default() }
    }

    /// Starts a new group, in constant time.
    pub fn restart(&mut self) {
        self.interval += 1;
        self.first_interval = self.interval;
    }

    /// `finished` is for each wave the step up to which its stores are guaranteed.
    pub fn pass_barrier(&mut self, finished: impl Iterator<Item = u64>) {
        self.interval += 1;
        self.finished.iter_mut().zip(finished).for_each(|(to, step)| *to = step as u32);
    }

    /// Says whose accesses follow.
    #[inline]
    pub fn serve(&mut self, wave: &Wave) -> &mut Self {
        let instruction = wave.pc.wrapping_sub(INSTRUCTION_BYTES) as u32;
        self.accessor = Accessor { wave: wave.index as u8, step: wave.steps as u32, instruction };
        self
    }

    #[inline(always)]
    fn cell(&mut self, address: u64) -> &mut Cell {
        let cell = &mut self.cells[address as u32 as usize / 4];
        if cell.interval != self.interval {
            let finished = self.finished[usize::from(cell.writer) % MAX_WAVES];
            if cell.interval < self.first_interval {
                (cell.word, cell.changed) = (Word::UNINITIALISED, 0);
            } else if cell.step.wrapping_sub(finished).cast_signed() <= 0 {
                cell.changed = 0;
            }
            cell.touched = u64::from(cell.changed) << (4 * cell.writer);
            cell.interval = self.interval;
        }
        cell
    }

    #[cold]
    fn race(&self, address: u64, rival: u8) -> Box<Cause> {
        let (address, cell) = (address as u32, self.cells[address as u32 as usize / 4]);
        let message =
            |what, why| format!("a race on LDS address {address:#x}: wave {rival} {what} it, {why}");
        if cell.changed == 0 || cell.writer != rival {
            return FaultKind::Race.because(message("accessed", "with no barrier since"));
        }
        FaultKind::Race
            .because(message("changed", "and has not since waited for that and passed a barrier"))
            .after(cell.instruction.into())
    }
}

impl Storage for Lds {
    #[inline(always)]
    fn admit(&mut self, address: u64, size: usize, _: Access) -> Faulting {
        check_within(Space::Lds, address as u32, size, self.length)
    }

    #[inline(always)]
    fn read(&mut self, _: usize, address: u64, bytes: Bytes) -> Faulting<Word> {
        let (shift, detects_races) = (4 * self.accessor.wave, self.detects_races);
        let cell = self.cell(address);
        // A wave that has already touched a changed byte stored that value itself.
        if cell.changed & bytes & !(cell.touched >> shift) as u8 != 0 && detects_races {
            let writer = cell.writer;
            return Err(self.race(address, writer));
        }
        cell.touched |= u64::from(bytes) << shift;
        Ok(cell.word)
    }

    #[inline(always)]
    fn write(&mut self, _: usize, address: u64, bytes: Bytes, word: Word, access: Access) -> Faulting {
        let (Accessor { wave, step, instruction }, detects_races) = (self.accessor, self.detects_races);
        let cell = self.cell(address);
        let new = cell.word.merge(word, bits_of(bytes));
        let changes = (new.bits ^ cell.word.bits) | (new.undefined ^ cell.word.undefined) != 0;
        if changes && access == Access::Store && detects_races {
            let rivals = cell.touched & (u64::from(bytes) * 0x1111_1111_1111_1111) & !(15 << (4 * wave));
            if rivals != 0 {
                return Err(self.race(address, rivals.trailing_zeros() as u8 / 4));
            }
            (cell.changed, cell.writer, cell.step, cell.instruction) =
                (cell.changed | bytes, wave, step, instruction);
        }
        cell.touched |= u64::from(bytes) << (4 * wave);
        cell.word = new;
        Ok(())
    }
}
