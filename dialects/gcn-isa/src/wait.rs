//! The immediate of `s_waitcnt`.

/// How many operations of each kind may still be outstanding when the wave goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    /// Vector memory.
    pub vm: u8,
    /// Exports.
    pub exp: u8,
    /// LDS, scalar memory and messages.
    pub lgkm: u8,
}

impl Wait {
    /// Each counter's largest value, which waits for nothing.
    pub const NONE: Wait = Wait { vm: 63, exp: 7, lgkm: 15 };

    pub const fn from_immediate(bits: u16) -> Wait {
        Wait {
            vm: (bits & 15 | bits >> 14 << 4) as u8,
            exp: (bits >> 4 & 7) as u8,
            lgkm: (bits >> 8 & 15) as u8,
        }
    }

    pub const fn immediate(self) -> u16 {
        let vm = self.vm as u16;
        vm & 15 | vm >> 4 << 14 | (self.exp as u16) << 4 | (self.lgkm as u16) << 8
    }

    /// The wait that satisfies both.
    #[must_use]
    pub fn and(self, other: Wait) -> Wait {
        Wait { vm: self.vm.min(other.vm), exp: self.exp.min(other.exp), lgkm: self.lgkm.min(other.lgkm) }
    }
}
