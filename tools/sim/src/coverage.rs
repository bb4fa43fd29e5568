//! Which instructions ran.

use std::ops::Range;

/// A set of addresses of instructions within a code object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coverage {
    start: u64,
    /// One for each dword of the code.
    ran: Vec<bool>,
}

impl Coverage {
    pub(crate) fn new(code: Range<u64>) -> Self {
        Self { start: code.start, ran: vec![false; (code.end - code.start) as usize / 4] }
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, address: u64) {
        self.ran[(address - self.start) as usize / 4] = true;
    }

    pub fn contains(&self, address: u64) -> bool {
        self.ran.get(address.wrapping_sub(self.start) as usize / 4).is_some_and(|&ran| ran)
    }

    /// Adds what another run of the same code object covered.
    pub fn add(&mut self, other: &Self) {
        self.ran.iter_mut().zip(&other.ran).for_each(|(ran, other)| *ran |= other);
    }
}
