//! The architectural state of a wave.

use std::ops::{Deref, DerefMut, Range};

use waveloom_gcn_isa::{Operand, ValueType};

use crate::garbage;
use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE, Scratch, Word};

pub const LANES: usize = 64;
/// One vector register.
pub type Lanes = [u32; LANES];

/// Scalar registers by hardware number: s0 to s101, then the special ones.
pub const SCALARS: usize = 128;
pub const FLAT_SCRATCH: usize = 102;
pub const VCC: usize = 106;
pub const M0: usize = 124;
/// No register has this number, so it stands for SCC where registers are listed.
pub const SCC: usize = 125;
pub const EXEC: usize = 126;
/// Where the AGPRs start in [`Wave::vectors`].
pub const FIRST_AGPR: usize = 256;

pub struct Wave {
    /// Its place in its group.
    pub index: usize,
    /// The address of the next instruction, within the code object.
    pub pc: u64,
    pub scalars: [u32; SCALARS],
    pub scc: bool,
    pub undefined: UndefinedScalars,
    pub vectors: Vectors,
    pub mode: Mode,
    /// Whether `s_set_gpr_idx_on` is in force.
    pub indexing: bool,
    pub scratch: Scratch,
    /// Where that scratch lies in global memory, for the chips on which the kernel must work this out.
    pub scratch_address: u64,
    /// Simulated cycles since the wave started.
    pub cycles: u64,
    /// Counts instructions, and goes on counting when the next group reuses the wave.
    pub steps: u64,
}

/// Which bits of the scalar registers uninitialised storage has decided.
pub struct UndefinedScalars {
    /// A bit for each register that has such bits, with SCC as register [`SCC`].
    pub registers: u128,
    /// Only meaningful for those registers.
    pub bits: [u32; SCALARS],
}

/// The vector registers. It dereferences to their values, and also knows their undefined bits.
pub struct Vectors {
    values: Vec<Lanes>,
    /// For each register, the lanes that have undefined bits.
    pub undefined_lanes: Vec<u64>,
    /// Only meaningful in those lanes.
    pub undefined_bits: Vec<Lanes>,
}

impl Deref for Vectors {
    type Target = [Lanes];

    #[inline(always)]
    fn deref(&self) -> &[Lanes] {
        &self.values
    }
}

impl DerefMut for Vectors {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Lanes] {
        &mut self.values
    }
}

impl Vectors {
    pub fn new(count: usize) -> Self {
        Self {
            values: vec![[0; LANES]; count],
            undefined_lanes: vec![0; count],
            undefined_bits: vec![[0; LANES]; count],
        }
    }

    pub fn make_uninitialised(&mut self, registers: Range<usize>) {
        self.values[registers.clone()].as_flattened_mut().fill(garbage::DWORD);
        self.undefined_bits[registers.clone()].as_flattened_mut().fill(garbage::DWORD);
        self.undefined_lanes[registers].fill(u64::MAX);
    }

    #[inline(always)]
    pub fn word(&self, register: usize, lane: usize) -> Word {
        let is_defined = self.undefined_lanes[register] >> lane & 1 == 0;
        Word {
            bits: self.values[register][lane],
            undefined: if is_defined { 0 } else { self.undefined_bits[register][lane] },
        }
    }

    /// [`Self::note_puts`] must follow.
    #[inline(always)]
    pub fn put(&mut self, register: usize, lane: usize, word: Word) {
        self.values[register][lane] = word.bits;
        self.undefined_bits[register][lane] = word.undefined;
    }

    /// Brings `undefined_lanes` up to date for lanes whose `undefined_bits` were just set.
    #[inline]
    pub fn note_puts(&mut self, register: usize, lanes: u64) {
        let undefined =
            compress(&self.undefined_bits[register].map(|bits| if bits == 0 { 0 } else { u32::MAX }));
        self.undefined_lanes[register] = self.undefined_lanes[register] & !lanes | undefined & lanes;
    }
}

/// The MODE register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mode(pub u32);

impl Mode {
    pub const ROUNDING: u32 = 0xf;
    pub const DENORMALS: u32 = 0xf0;

    pub fn flushes_inputs(self, single: bool) -> bool {
        self.0 & (if single { 0x10 } else { 0x40 }) == 0
    }

    pub fn flushes_results(self, single: bool) -> bool {
        self.0 & (if single { 0x20 } else { 0x80 }) == 0
    }

    /// Whether `clamp` turns a NaN into 0.
    pub fn dx10_clamp(self) -> bool {
        self.0 & 0x100 != 0
    }

    pub fn ieee(self) -> bool {
        self.0 & 0x200 != 0
    }
}

impl Wave {
    /// Storage that is yet to be initialised.
    pub fn new(index: usize, vectors: usize, scratch_bytes: usize, scratch_address: u64) -> Self {
        Self {
            index,
            pc: 0,
            scalars: [0; SCALARS],
            scc: false,
            undefined: UndefinedScalars { registers: 0, bits: [0; SCALARS] },
            vectors: Vectors::new(vectors),
            mode: Mode(0),
            indexing: false,
            scratch: Scratch::new(scratch_bytes),
            scratch_address,
            cycles: 0,
            steps: 0,
        }
    }

    #[inline]
    pub fn pair(&self, first: usize) -> u64 {
        u64::from(self.scalars[first + 1]) << 32 | u64::from(self.scalars[first])
    }

    #[inline]
    pub fn set_pair(&mut self, first: usize, value: u64) {
        self.scalars[first] = value as u32;
        self.scalars[first + 1] = (value >> 32) as u32;
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.pair(EXEC)
    }
}

/// The place in [`Wave::vectors`] of a VGPR or an AGPR.
pub fn vector_index(operand: Operand) -> Option<usize> {
    match operand {
        Operand::Vgpr(number) => Some(number.into()),
        Operand::Agpr(number) => Some(FIRST_AGPR + usize::from(number)),
        _ => None,
    }
}

/// The lanes whose bit is set, in order.
#[inline]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// Each lane's bit within its half of a mask. Loops over this table vectorise, and loops that shift do not.
const LANE_BITS: [u32; 32] = {
    let (mut bits, mut lane) = ([0; 32], 0);
    while lane < 32 {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// Copies the lanes of `source` whose bit is set.
#[inline]
pub fn blend(target: &mut Lanes, source: &Lanes, mask: u64) {
    if mask == u64::MAX {
        *target = *source;
        return;
    }
    for ((target, source), chosen) in target.iter_mut().zip(source).zip(expand(mask)) {
        *target ^= (*target ^ source) & chosen;
    }
}

/// All ones in each lane whose bit is set, and zero in the others.
#[inline]
pub fn expand(mask: u64) -> Lanes {
    let mut lanes = [0; LANES];
    for (lanes, half) in lanes.chunks_exact_mut(32).zip([mask as u32, (mask >> 32) as u32]) {
        for (lane, bit) in lanes.iter_mut().zip(&LANE_BITS) {
            *lane = if half & bit != 0 { u32::MAX } else { 0 };
        }
    }
    lanes
}

/// The inverse of [`expand`].
#[inline]
pub fn compress(lanes: &Lanes) -> u64 {
    let half = |lanes: &[u32]| lanes.iter().zip(&LANE_BITS).fold(0, |half, (lane, bit)| half | lane & bit);
    u64::from(half(&lanes[32..])) << 32 | u64::from(half(&lanes[..32]))
}

/// An operand that has one value for the whole wave.
#[derive(Clone, Copy)]
pub enum Scalar {
    Constant(u64),
    Dword(usize),
    Pair(usize),
    Scc,
    /// 1 if this pair of registers is zero: `vccz` and `execz`.
    IsZero(usize),
}

impl Scalar {
    /// An absent operand reads as zero.
    pub fn new(operand: Operand, ty: ValueType) -> Self {
        let wide = ty.dwords() > 1;
        let constant = |value: u64| Self::Constant(if wide { value } else { value & 0xffff_ffff });
        match operand {
            Operand::SCC => Self::Scc,
            Operand::VCCZ => Self::IsZero(VCC),
            Operand::EXECZ => Self::IsZero(EXEC),
            Operand::SHARED_BASE => constant(LDS_APERTURE),
            Operand::SHARED_LIMIT => constant(LDS_APERTURE | 0xffff_ffff),
            Operand::PRIVATE_BASE => constant(SCRATCH_APERTURE),
            Operand::PRIVATE_LIMIT => constant(SCRATCH_APERTURE | 0xffff_ffff),
            Operand::Sgpr(first) if wide => Self::Pair(first.into()),
            Operand::Sgpr(first) => Self::Dword(first.into()),
            _ => Self::Constant(operand.value(ty).unwrap_or(0)),
        }
    }

    #[inline]
    pub fn read(self, wave: &Wave) -> u64 {
        match self {
            Self::Constant(value) => value,
            Self::Dword(register) => wave.scalars[register].into(),
            Self::Pair(first) => wave.pair(first),
            Self::Scc => wave.scc.into(),
            Self::IsZero(first) => (wave.pair(first) == 0).into(),
        }
    }

    /// Does nothing unless the operand is a register.
    #[inline]
    pub fn write(self, wave: &mut Wave, value: u64) {
        match self {
            Self::Dword(register) => wave.scalars[register] = value as u32,
            Self::Pair(first) => wave.set_pair(first, value),
            _ => {}
        }
    }
}
