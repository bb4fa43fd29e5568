//! The descriptor that a buffer instruction finds in four SGPRs.

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Buffer {
    pub base: u64,
    /// The stride and the swizzle bits.
    pub layout: u16,
    pub bytes: u32,
    pub flags: u32,
}

/// What the runtime gives a kernel that reaches scratch with buffer instructions: swizzled, so that lanes are
/// interleaved dword by dword. It starts just below a 4 GiB boundary, so that adding a wave's offset carries.
pub const SCRATCH_BUFFER: Buffer =
    Buffer { base: 0x7f00_ffff_fc00, layout: 0x8000, bytes: u32::MAX, flags: 0x00e0_0000 };

impl Buffer {
    pub fn from_pairs(low: u64, high: u64) -> Self {
        Self {
            base: low << 16 >> 16,
            layout: (low >> 48) as u16,
            bytes: high as u32,
            flags: (high >> 32) as u32,
        }
    }

    pub fn dwords(self) -> [u32; 4] {
        [self.base as u32, (self.base >> 32) as u32 | u32::from(self.layout) << 16, self.bytes, self.flags]
    }

    /// Whether it is a plain run of bytes.
    pub fn is_raw(self) -> bool {
        const ADD_THREAD_ID: u32 = 1 << 23;
        self.layout == 0 && self.flags & ADD_THREAD_ID == 0
    }
}
