//! Which registers are reserved at which positions: a bit for each.

use crate::RegisterSet;
use crate::problem::Span;

pub struct Timeline {
    /// The words of one stretch of 64 positions are together, since a search tries one register after another.
    words: Vec<u64>,
    width: usize,
}

impl Timeline {
    pub fn new(positions: usize, registers: RegisterSet) -> Timeline {
        let width = registers.iter().last().map_or(0, |last| last as usize + 1);
        Timeline { words: vec![0; positions.div_ceil(64) * width], width }
    }

    #[inline]
    pub fn reserve(&mut self, register: u32, segments: &[Span]) {
        for &segment in segments {
            stretches(segment)
                .for_each(|(row, bits)| self.words[row * self.width + register as usize] |= bits);
        }
    }

    /// The first position of the segment at which the register is reserved.
    #[inline]
    pub fn first_reserved(&self, register: u32, segment: Span) -> Option<u32> {
        if register as usize >= self.width {
            return None;
        }
        stretches(segment).find_map(|(row, bits)| {
            let reserved = self.words[row * self.width + register as usize] & bits;
            (reserved != 0).then(|| row as u32 * 64 + reserved.trailing_zeros())
        })
    }

    #[inline]
    pub fn is_free(&self, register: u32, segments: &[Span]) -> bool {
        segments.iter().all(|&segment| self.first_reserved(register, segment).is_none())
    }

    /// `None` if there are no segments.
    #[inline]
    pub fn lowest_free(&self, allowed: RegisterSet, segments: &[Span]) -> Option<u32> {
        self.free_at_start(*segments.first()?).find(|&it| allowed.contains(it) && self.is_free(it, segments))
    }

    /// The registers that are free as the segment starts, from the lowest up: those that are worth a closer look.
    #[inline]
    pub fn free_at_start(&self, segment: Span) -> impl Iterator<Item = u32> + '_ {
        let (row, bits) = stretches(segment).next().expect("a segment is never empty");
        let words = &self.words[row * self.width..][..self.width];
        (0..).zip(words).filter_map(move |(register, word)| (word & bits == 0).then_some(register))
    }
}

/// The rows that a segment touches, each with its bits.
#[inline]
fn stretches(Span { start, end }: Span) -> impl Iterator<Item = (usize, u64)> {
    let (first, last) = (start / 64, (end - 1) / 64);
    (first..last + 1).map(move |row| {
        let low = if row == first { u64::MAX << (start % 64) } else { u64::MAX };
        let high = if row == last { u64::MAX >> (63 - (end - 1) % 64) } else { u64::MAX };
        (row as usize, low & high)
    })
}
