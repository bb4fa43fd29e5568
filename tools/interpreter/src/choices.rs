//! What the IR leaves open, and the choices that one run makes there.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use crate::Lanes;

/// Each number picks one of the behaviours that a program allows, and 0 picks the usual one. What differs between two
/// runs is therefore nothing that a pass must keep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Choices {
    /// The bits of poison, of `undef`, of memory that was never written and of the clock; where variables lie; and
    /// from 2 on, which NaN arithmetic gives.
    pub values: u32,
    /// The order of groups, of waves, and of the lanes in a store or an atomic. 1 reverses them all.
    pub order: u32,
    /// The error of each float op that need not be exact. Choices `2n - 1` and `2n` err in opposite directions.
    pub floats: u32,
}

/// Well mixed bits that depend on nothing else.
pub(crate) fn noise(seed: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    seed.hash(&mut hasher);
    let bits = hasher.finish().wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (bits ^ bits >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(32)
}

impl Choices {
    /// Each byte of what has no value in particular. All lanes get the same, so it is as uniform as a pass may assume.
    pub(crate) fn garbage_byte(self) -> u8 {
        const TELLING: [u8; 6] = [0xa5, 0x5a, 0, 0xff, 0x01, 0x80];
        TELLING.get(self.values as usize).copied().unwrap_or_else(|| noise(self.values) as u8)
    }

    pub(crate) fn garbage(self) -> u128 {
        u128::from_le_bytes([self.garbage_byte(); 16])
    }

    /// How far a variable lies past its usual place.
    pub(crate) fn displacement(self, align: u64) -> u64 {
        u64::from(self.values % 16) * align.max(1)
    }

    /// The numbers below `count`, in the order in which they take their turns.
    pub(crate) fn turns(self, count: u64) -> impl Iterator<Item = u64> {
        let start = if self.order < 2 { 0 } else { noise((self.order, count)) % count.max(1) };
        let is_reversed = self.order % 2 == 1;
        (0..count).map(move |turn| (start + if is_reversed { count - 1 - turn } else { turn }) % count)
    }

    pub(crate) fn lanes(self, active: Lanes) -> impl Iterator<Item = usize> {
        let count = u64::from(u64::BITS - active.0.leading_zeros());
        self.turns(count).map(|lane| lane as usize).filter(move |&lane| active.contains(lane))
    }

    /// The ops in a wave's turn. It ends, so that a wave that spins on another's store lets that one run.
    pub(crate) fn turn_length(self) -> usize {
        if self.order < 2 { 4096 } else { 1 << (noise(self.order) % 8) }
    }
}
