//! The execution of single instructions, for a caller that has no code object and steps the waves itself.
//!
//! The interpreter runs machine IR so, and what an instruction computes is thus stated once. Undefined bits are
//! followed as in a dispatch. Waits, hazards, the allocation and races are not checked, since they concern finished code.

use waveloom_gcn_isa::{Chip, Inst};
use waveloom_launch::{Memory, NoMemory};

use crate::check::{Allocation, UndefinedFacts};
use crate::error::Cause;
pub use crate::execute::Flow;
use crate::execute::{self, Action, Environment, Shared};
use crate::memory::{Backing, Global, Lds, SCRATCH_BUFFER, Writes};
pub use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE, Word};
use crate::object::Image;
use crate::wave::{self, FLAT_SCRATCH, Mode, blend, lanes_of};
pub use crate::wave::{EXEC, FIRST_AGPR, LANES, SCALARS, SCC};

/// The VGPRs and then the AGPRs.
pub const VECTORS: usize = 2 * FIRST_AGPR;

/// What a descriptor and a code object's header would say.
#[derive(Clone, Copy)]
pub struct Setup {
    pub chip: &'static Chip,
    pub flushes_f32: bool,
    pub sramecc: bool,
    pub lds_bytes: usize,
    pub scratch_bytes: usize,
}

/// Why an instruction cannot go on.
#[derive(Clone, Debug)]
pub struct Stop {
    pub message: String,
    pub lane: Option<usize>,
    /// Whether undefined bits decide an address, a branch or exec.
    pub is_undefined: bool,
    /// Whether it is only that the process has run out of memory.
    pub lacks_memory: bool,
}

impl From<Box<Cause>> for Stop {
    fn from(cause: Box<Cause>) -> Stop {
        Stop {
            is_undefined: cause.kind == crate::FaultKind::Undefined,
            lacks_memory: matches!(cause.kind, crate::FaultKind::NoMemory(_)),
            message: cause.message,
            lane: cause.lane,
        }
    }
}

/// An instruction that is ready to run. It must not be a branch.
pub struct Prepared {
    action: Action,
    undefined: UndefinedFacts,
}

impl Setup {
    fn mode(&self) -> Mode {
        const IEEE_WITH_SUBNORMALS: u32 = 0x3f0;
        const F32_SUBNORMALS: u32 = 0x30;
        Mode(IEEE_WITH_SUBNORMALS & !if self.flushes_f32 { F32_SUBNORMALS } else { 0 })
    }

    pub fn prepare(&self, inst: &Inst) -> Result<Prepared, Stop> {
        let allocation =
            Allocation { sgprs: FLAT_SCRATCH, all_sgprs: SCALARS, vgprs: FIRST_AGPR, agprs: FIRST_AGPR };
        let environment = Environment {
            chip: self.chip,
            allocation,
            mode: self.mode(),
            xnack: false,
            sramecc: self.sramecc,
            checks_hazards: false,
        };
        Ok(Prepared { action: execute::action(inst, &environment)?, undefined: UndefinedFacts::of(inst) })
    }

    /// Lends `work` the memories of a launch. What it writes is then put in `memory`, and listed.
    pub fn with_memories<T>(
        &self,
        memory: &mut Memory,
        work: impl FnOnce(&mut Memories) -> T,
    ) -> Result<(T, Writes), NoMemory> {
        let (image, mut writes) = (Image::default(), Writes::default());
        let backing = Backing::new(memory, &image, None).expect("there is nothing to relocate");
        let mut memories =
            Memories(Shared::new(Global::new(&backing, &writes), Lds::new(self.lds_bytes, false)));
        let result = work(&mut memories);
        let pages = memories.0.global.into_pages();
        writes.add(pages)?;
        writes.apply(memory).expect("each write was admitted");
        Ok((result, writes))
    }
}

/// Global memory, and the LDS of the running group.
pub struct Memories<'a>(Shared<'a>);

impl Memories<'_> {
    pub fn start_group(&mut self) {
        self.0.start_group();
    }
}

/// A wave with spare registers after those of the hardware: scalar ones from [`SCALARS`], and vector ones from
/// [`VECTORS`]. No instruction can name those, but they can be exchanged with the others. SCC is scalar number [`SCC`].
///
/// Its scratch memory starts where the scratch buffer does, so code works with or without the addition of the
/// wave's offset, which is 0.
pub struct Wave {
    wave: wave::Wave,
    spare_scalars: Vec<Word>,
}

impl Wave {
    /// The four registers that describe the scratch buffer.
    pub fn scratch_descriptor() -> [u32; 4] {
        SCRATCH_BUFFER.dwords()
    }

    pub const SCRATCH_BASE: u64 = SCRATCH_BUFFER.base;

    /// The bytes that a wave with so many vector registers takes for them.
    pub fn size(vectors: usize) -> usize {
        vectors * (size_of::<[Word; LANES]>() + size_of::<u64>())
    }

    /// It has so many registers of each kind in all, and must be started.
    pub fn new(setup: &Setup, index: usize, scalars: usize, vectors: usize) -> Wave {
        let wave = wave::Wave::new(index, vectors.max(VECTORS), setup.scratch_bytes, Self::SCRATCH_BASE);
        Wave { wave, spare_scalars: vec![Word::default(); scalars.saturating_sub(SCALARS)] }
    }

    /// Leaves everything uninitialised but exec and `flat_scratch`.
    pub fn start(&mut self, setup: &Setup, lanes: u64) {
        (0..SCALARS).for_each(|register| self.set_scalar(register, Word::UNINITIALISED));
        self.spare_scalars.fill(Word::UNINITIALISED);
        let wave = &mut self.wave;
        wave.vectors.make_uninitialised(0..wave.vectors.len());
        wave.scratch.restart();
        (wave.mode, wave.indexing) = (setup.mode(), false);
        self.set_pair(EXEC, lanes);
        self.set_pair(FLAT_SCRATCH, Self::SCRATCH_BASE);
    }

    pub fn execute(&mut self, instruction: &Prepared, memories: &mut Memories) -> Result<Flow, Stop> {
        Ok(instruction.undefined.execute(&instruction.action, &mut self.wave, &mut memories.0)?)
    }

    pub fn exec(&self) -> u64 {
        self.wave.exec()
    }

    pub fn scalar(&self, register: usize) -> Word {
        let wave = &self.wave;
        let is_undefined = || wave.undefined.registers >> register & 1 != 0;
        match register {
            SCALARS.. => self.spare_scalars[register - SCALARS],
            SCC => Word { bits: wave.scc.into(), undefined: is_undefined().into() },
            _ => Word {
                bits: wave.scalars[register],
                undefined: if is_undefined() { wave.undefined.bits[register] } else { 0 },
            },
        }
    }

    pub fn set_scalar(&mut self, register: usize, word: Word) {
        let wave = &mut self.wave;
        match register {
            SCALARS.. => return self.spare_scalars[register - SCALARS] = word,
            SCC => wave.scc = word.bits & 1 != 0,
            _ => wave.scalars[register] = word.bits,
        }
        wave.undefined.bits[register] = word.undefined;
        wave.undefined.registers =
            wave.undefined.registers & !(1 << register) | u128::from(word.undefined != 0) << register;
    }

    pub fn set_pair(&mut self, first: usize, bits: u64) {
        self.set_scalar(first, Word { bits: bits as u32, undefined: 0 });
        self.set_scalar(first + 1, Word { bits: (bits >> 32) as u32, undefined: 0 });
    }

    pub fn swap_scalars(&mut self, first: usize, second: usize) {
        let words = [self.scalar(first), self.scalar(second)];
        self.set_scalar(first, words[1]);
        self.set_scalar(second, words[0]);
    }

    pub fn swap_vectors(&mut self, first: usize, second: usize) {
        let vectors = &mut self.wave.vectors;
        vectors.swap(first, second);
        vectors.undefined_lanes.swap(first, second);
        vectors.undefined_bits.swap(first, second);
    }

    pub fn copy_vector(&mut self, from: usize, to: usize, lanes: u64) {
        let vectors = &mut self.wave.vectors;
        let (values, bits) = (vectors[from], vectors.undefined_bits[from]);
        blend(&mut vectors[to], &values, lanes);
        blend(&mut vectors.undefined_bits[to], &bits, lanes);
        vectors.undefined_lanes[to] =
            vectors.undefined_lanes[to] & !lanes | vectors.undefined_lanes[from] & lanes;
    }

    pub fn fill_vector(&mut self, register: usize, word: Word, lanes: u64) {
        let vectors = &mut self.wave.vectors;
        blend(&mut vectors[register], &[word.bits; LANES], lanes);
        blend(&mut vectors.undefined_bits[register], &[word.undefined; LANES], lanes);
        let undefined = if word.undefined == 0 { 0 } else { lanes };
        vectors.undefined_lanes[register] = vectors.undefined_lanes[register] & !lanes | undefined;
    }

    /// The first of these lanes in which `expected` is wholly defined, and `register` holds something else.
    pub fn differing_lane(&self, register: usize, expected: usize, lanes: u64) -> Option<usize> {
        let vectors = &self.wave.vectors;
        let is_different = |&lane: &usize| vectors[register][lane] != vectors[expected][lane];
        lanes_of(lanes & !vectors.undefined_lanes[expected]).find(is_different)
    }
}
