//! The kernel descriptor: what the hardware reads to start a wave.

use waveloom_gcn_isa::Chip;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    /// Static LDS of a group.
    pub lds_bytes: u32,
    /// Scratch of a lane.
    pub scratch_bytes: u32,
    pub kernarg_bytes: u32,
    /// The entry's address less the descriptor's. A relocatable object leaves it to the linker.
    pub entry_offset: i64,
    pub rsrc1: u32,
    pub rsrc2: u32,
    pub rsrc3: u32,
    pub properties: u16,
    pub kernarg_preload: u16,
}

/// A value that a kernel may ask for in its first SGPRs. Those enabled are packed in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UserSgpr {
    ScratchBuffer,
    DispatchPacket,
    Queue,
    Kernarg,
    DispatchId,
    FlatScratchInit,
    ScratchSize,
}

fn field(word: u32, low: u32, width: u32) -> u32 {
    word >> low & ((1 << width) - 1)
}

impl Descriptor {
    pub(super) const SIZE: u64 = 64;

    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let word = |offset: usize| Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?));
        Some(Self {
            lds_bytes: word(0)?,
            scratch_bytes: word(4)?,
            kernarg_bytes: word(8)?,
            entry_offset: i64::from(word(20)?) << 32 | i64::from(word(16)?),
            rsrc3: word(44)?,
            rsrc1: word(48)?,
            rsrc2: word(52)?,
            properties: word(56)? as u16,
            kernarg_preload: (word(56)? >> 16) as u16,
        })
    }

    /// VGPRs and AGPRs allocated to each lane.
    pub fn vector_registers(&self, chip: &Chip) -> u32 {
        (field(self.rsrc1, 0, 6) + 1) * chip.vgpr_granule
    }

    /// Where the AGPRs start among the vector registers.
    pub fn accum_offset(&self, chip: &Chip) -> u32 {
        if chip.agprs == 0 { self.vector_registers(chip) } else { (field(self.rsrc3, 0, 6) + 1) * 4 }
    }

    /// SGPRs allocated to each wave, including those behind VCC, flat scratch and the xnack mask.
    pub fn scalar_registers(&self) -> u32 {
        (field(self.rsrc1, 6, 4) / 2 + 1) * 16
    }

    /// The SGPRs that count towards occupancy, which the descriptor gives in eights.
    pub fn counted_scalar_registers(&self) -> u32 {
        (field(self.rsrc1, 6, 4) + 1) * 8
    }

    /// The MODE register at entry: rounding in 3:0, denormals in 7:4, `dx10_clamp` in 8 and `ieee` in 9.
    pub fn mode(&self) -> u32 {
        field(self.rsrc1, 12, 8) | field(self.rsrc1, 21, 1) << 8 | field(self.rsrc1, 23, 1) << 9
    }

    pub fn scratch_enabled(&self) -> bool {
        field(self.rsrc2, 0, 1) != 0
    }

    /// Where the system SGPRs start.
    pub fn user_sgpr_count(&self) -> u32 {
        field(self.rsrc2, 1, 5)
    }

    /// The enabled user SGPR values, in order.
    pub fn user_sgprs(&self) -> impl Iterator<Item = UserSgpr> {
        use UserSgpr::*;
        let all = [ScratchBuffer, DispatchPacket, Queue, Kernarg, DispatchId, FlatScratchInit, ScratchSize];
        all.into_iter().filter(|&value| self.properties >> value as u16 & 1 != 0)
    }

    /// The dwords of the kernarg segment that follow the user SGPR values.
    pub fn preloaded_kernargs(&self) -> std::ops::Range<u32> {
        let first = field(self.kernarg_preload.into(), 7, 9);
        first..first + field(self.kernarg_preload.into(), 0, 7)
    }

    /// Whether the group's id in x, y and z is passed in an SGPR.
    pub fn group_ids(&self) -> [bool; 3] {
        [7, 8, 9].map(|bit| field(self.rsrc2, bit, 1) != 0)
    }

    pub fn group_info_enabled(&self) -> bool {
        field(self.rsrc2, 10, 1) != 0
    }

    /// How many dimensions of the work-item id are passed.
    pub fn work_item_dimensions(&self) -> u32 {
        field(self.rsrc2, 11, 2) + 1
    }

    /// Whether the kernel needs a stack of unknown size beyond `scratch_bytes`.
    pub fn dynamic_stack(&self) -> bool {
        field(self.properties.into(), 11, 1) != 0
    }
}
