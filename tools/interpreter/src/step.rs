//! What an op sees while it runs.

use waveloom_core::smallvec::SmallVec;
use waveloom_launch::Launch;

use crate::{Lanes, Options, Registers, Slot, Spaces};

/// One op's turn in one wave.
pub struct Step<'a> {
    /// The lanes that run the op together. There is at least one.
    pub active: Lanes,
    pub registers: &'a mut Registers,
    pub memory: Spaces<'a>,
    pub launch: &'a Launch,
    pub group: [u32; 3],
    pub options: &'a Options,
    /// The index in the group of the work-item in lane 0.
    pub(crate) first_item: u32,
    /// The first private object of the present call.
    pub(crate) first_object: usize,
    pub(crate) stores_poison: &'a mut bool,
}

/// Why a lane cannot go on.
#[derive(Clone, Debug)]
pub struct Fault {
    pub lane: usize,
    pub message: String,
}

impl Step<'_> {
    /// A lane's place in its group.
    pub fn local_id(&self, lane: usize) -> [u32; 3] {
        self.launch.work_item(self.first_item + lane as u32)
    }

    /// The bytes that a store of a value writes.
    pub fn stored(&mut self, slot: Slot, lane: usize) -> SmallVec<[u8; 64]> {
        *self.stores_poison |= slot.elements().any(|element| self.registers.get(element, lane).is_none());
        self.registers.bytes(slot, lane)
    }

    /// The bits of a scalar that must not be poison. `role` names it in the error.
    #[inline]
    pub fn defined(&self, slot: Slot, lane: usize, role: &str) -> Result<u128, String> {
        self.registers.get(slot, lane).ok_or_else(|| format!("{role} is poison"))
    }
}
