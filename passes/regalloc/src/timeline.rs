//! Which registers are reserved at which positions: a bit for each.

use crate::RegisterSet;
use crate::problem::Span;

/// A search looks at so many registers at once, with no branch for each.
const BATCH: usize = 8;

pub struct Timeline {
    /// The words of one stretch of 64 positions are together, since a search tries one register after another.
    words: Vec<u64>,
    width: usize,
}

impl Timeline {
    pub fn new(positions: usize, registers: RegisterSet) -> Timeline {
        let width = (registers.end() as usize).next_multiple_of(BATCH);
        Timeline { words: vec![0; positions.div_ceil(64) * width], width }
    }

    #[inline]
    pub fn reserve(&mut self, register: u32, segments: &[Span]) {
        for &segment in segments {
            find_in_rows(segment, |row, bits| {
                self.words[row * self.width + register as usize] |= bits;
                None::<()>
            });
        }
    }

    /// The first position of the segment at which the register is reserved.
    #[inline]
    pub fn first_reserved(&self, register: u32, segment: Span) -> Option<u32> {
        if register as usize >= self.width {
            return None;
        }
        find_in_rows(segment, |row, bits| {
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
    pub fn lowest_free(&self, allowed: &RegisterSet, segments: &[Span]) -> Option<u32> {
        self.lowest_at_start(*segments.first()?, |it| allowed.contains(it) && self.is_free(it, segments))
    }

    /// The lowest register that `suits`, among those that are free as the segment starts: only they are worth a closer look.
    #[inline]
    pub fn lowest_at_start(&self, segment: Span, suits: impl Fn(u32) -> bool) -> Option<u32> {
        let (row, bits) = find_in_rows(segment, |row, bits| Some((row, bits)))?;
        let words = &self.words[row * self.width..][..self.width];
        for (batch, first) in words.as_chunks::<BATCH>().0.iter().zip((0..).step_by(BATCH)) {
            let mut free = batch.iter().rev().fold(0, |free, word| 2 * free + u32::from(word & bits == 0));
            while free != 0 {
                let register = first + free.trailing_zeros();
                if suits(register) {
                    return Some(register);
                }
                free &= free - 1;
            }
        }
        None
    }
}

/// Visits the rows that a segment touches, each with its bits, until something is found.
#[inline(always)]
fn find_in_rows<T>(Span { start, end }: Span, mut visit: impl FnMut(usize, u64) -> Option<T>) -> Option<T> {
    let (last, mut bits) = ((end - 1) as usize / 64, u64::MAX << (start % 64));
    for row in start as usize / 64..last {
        if let found @ Some(_) = visit(row, std::mem::replace(&mut bits, u64::MAX)) {
            return found;
        }
    }
    visit(last, bits & u64::MAX >> (end.wrapping_neg() % 64))
}
