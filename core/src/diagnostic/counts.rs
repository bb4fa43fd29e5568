//! What a profile says of a branch. It rides on the branch's location, which every pass carries along already.
//!
//! So a copy of a branch has the counts of the original, and only their ratios mean anything. A pass that gives a
//! branch's location to a different test should give it other counts or none; forgetting costs time, never a result.

use super::{Loc, LocKind};
use crate::Context;

/// The waves that came to a branch with two ways, by how many of their active lanes found its condition true.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BranchCounts {
    pub all: u64,
    pub none: u64,
    pub parted: u64,
}

impl BranchCounts {
    /// From the waves that came, and those that had lanes going each way.
    pub fn of_ways(waves: u64, ways: [u64; 2]) -> BranchCounts {
        let [first, second] = ways.map(|way| way.min(waves));
        let parted = (first + second).saturating_sub(waves);
        BranchCounts { all: first - parted, none: waves - first, parted }
    }

    pub fn waves(self) -> u64 {
        self.all + self.none + self.parted
    }

    /// The waves with lanes that went one way: 0 where the condition holds, and 1 where it does not.
    pub fn went(self, way: usize) -> u64 {
        self.parted + [self.all, self.none][way]
    }

    /// Some of the waves, as a part of all.
    pub fn share(self, waves: u64) -> f32 {
        waves as f32 / self.waves().max(1) as f32
    }

    /// For the test at the top of a loop: how many iterations a wave ran, on average, each time that it came there.
    pub fn trips(self) -> u64 {
        (self.went(0) + self.none / 2) / self.none.max(1)
    }

    /// The same test as two: one before the loop, and one at its bottom.
    pub fn rotated(self) -> [BranchCounts; 2] {
        let (iterations, entered) = (self.went(0), self.went(0).min(self.none));
        [
            BranchCounts::of_ways(self.none, [entered, self.none - entered]),
            BranchCounts::of_ways(iterations, [iterations - entered, entered + self.parted]),
        ]
    }
}

impl Context {
    /// A new location, unlike any other, for the same place with these counts.
    pub fn with_counts(&self, loc: Loc, counts: BranchCounts) -> Loc {
        Loc(self.counted.push((self.without_counts(loc), counts)) as u32 | Loc::COUNTED_BITS)
    }

    #[inline]
    pub fn without_counts(&self, loc: Loc) -> Loc {
        match loc.kind() {
            LocKind::Counted(index) => self.counted[index as usize].0,
            _ => loc,
        }
    }

    /// `None` also for a branch that no wave came to.
    #[inline]
    pub fn counts(&self, loc: Loc) -> Option<BranchCounts> {
        let LocKind::Counted(index) = loc.kind() else { return None };
        Some(self.counted[index as usize].1).filter(|counts| counts.waves() > 0)
    }

    /// Whether any location has counts.
    #[inline]
    pub fn has_counts(&self) -> bool {
        !self.counted.is_empty()
    }
}
