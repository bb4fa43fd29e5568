//! Sets of registers of one file.

use std::ops::{BitAnd, BitOr, Range, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet([u64; 4]);

impl RegisterSet {
    /// Registers are numbered below this.
    pub const CAPACITY: usize = 256;
    pub const EMPTY: RegisterSet = RegisterSet([0; 4]);

    pub fn range(registers: Range<u32>) -> RegisterSet {
        let below = |end: u32| {
            RegisterSet([0, 64, 128, 192].map(|first| !u64::MAX.unbounded_shl(end.saturating_sub(first))))
        };
        below(registers.end) - below(registers.start)
    }

    #[inline]
    pub fn contains(&self, register: u32) -> bool {
        self.0.get(register as usize / 64).is_some_and(|word| word >> (register % 64) & 1 != 0)
    }

    #[inline]
    pub fn contains_all(&self, mut registers: Range<u32>) -> bool {
        registers.all(|register| self.contains(register))
    }

    #[inline]
    pub fn insert(&mut self, register: u32) {
        self.0[register as usize / 64] |= 1 << (register % 64);
    }

    #[inline]
    pub fn remove(&mut self, register: u32) {
        self.0[register as usize / 64] &= !(1 << (register % 64));
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::EMPTY
    }

    pub fn first(self) -> Option<u32> {
        self.iter().next()
    }

    /// One more than the highest, or 0.
    pub fn end(&self) -> u32 {
        self.0
            .iter()
            .rposition(|&word| word != 0)
            .map_or(0, |at| 64 * (at as u32 + 1) - self.0[at].leading_zeros())
    }

    /// From the lowest up.
    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = u32> {
        let mut index = 0;
        std::iter::from_fn(move || {
            while *self.0.get(index)? == 0 {
                index += 1;
            }
            let bit = self.0[index].trailing_zeros();
            self.0[index] &= self.0[index] - 1;
            Some(index as u32 * 64 + bit)
        })
    }
}

impl Extend<u32> for RegisterSet {
    fn extend<I: IntoIterator<Item = u32>>(&mut self, registers: I) {
        registers.into_iter().for_each(|register| self.insert(register));
    }
}

impl FromIterator<u32> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = u32>>(registers: I) -> RegisterSet {
        let mut set = RegisterSet::EMPTY;
        set.extend(registers);
        set
    }
}

impl BitOr for RegisterSet {
    type Output = RegisterSet;

    fn bitor(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }
}

impl BitAnd for RegisterSet {
    type Output = RegisterSet;

    fn bitand(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(std::array::from_fn(|index| self.0[index] & other.0[index]))
    }
}

impl Sub for RegisterSet {
    type Output = RegisterSet;

    fn sub(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(std::array::from_fn(|index| self.0[index] & !other.0[index]))
    }
}
