//! Clauses: runs of adjacent scalar, or of adjacent vector, memory instructions. A page fault replays one whole.

use waveloom_core::bitflags::bitflags;
use waveloom_gcn_isa::{Effects, Inst, Register, Unit};

use super::paths::Past;
use super::scoreboard::FILES;

bitflags! {
    /// The instructions in a clause.
    #[derive(Clone, Copy, Default)]
    struct Holds: u8 {
        const SCALAR = 1;
        const VECTOR = 2;
        const LOAD = 4;
        const ONE_THAT_OVERWRITES_ITS_SOURCE = 8;
    }
}

#[derive(Clone, Copy)]
enum Access {
    Read,
    Write,
}

/// Room for a register file, and for a tuple that runs past its end.
const WORDS_PER_FILE: usize = 256 / 32 + 1;

/// The clause that the next instruction may join.
#[derive(Default)]
pub struct Clause {
    holds: Holds,
    /// A bit for each [`Access`] to each register. They mean nothing while the clause holds nothing.
    accesses: Vec<u32>,
}

/// What a clause holds if this instruction can join it. Nothing for one that ends any clause.
#[inline]
fn kind_of(inst: &Inst) -> Holds {
    match inst.info().unit() {
        Unit::ScalarMemory => Holds::SCALAR,
        Unit::VectorMemory => Holds::VECTOR,
        _ => Holds::empty(),
    }
}

/// The word at which the bits for some registers start, and those bits in it and the next.
fn bits_of(access: Access, register: Register) -> (usize, [u32; 2]) {
    let file = access as usize * FILES + register.file as usize;
    let bits = ((1_u64 << register.dwords) - 1) << (register.first % 32);
    (file * WORDS_PER_FILE + usize::from(register.first / 32), [bits as u32, (bits >> 32) as u32])
}

impl Clause {
    /// Whether something must stand between the clause and an instruction that would join it.
    ///
    /// A replay runs the whole clause again, so in one of two or more no member may overwrite what any reads, and
    /// no store may follow a load.
    #[inline]
    pub fn must_break(&self, inst: &Inst) -> bool {
        self.holds.intersects(kind_of(inst)) && self.conflicts(inst)
    }

    #[inline(never)]
    fn conflicts(&self, inst: &Inst) -> bool {
        let is_source = |written| inst.read_registers().any(|read| read.overlaps(written));
        self.holds.contains(Holds::ONE_THAT_OVERWRITES_ITS_SOURCE)
            || inst.info().effects.contains(Effects::STORE) && self.holds.contains(Holds::LOAD)
            || inst.written_registers().any(|written| self.has(Access::Read, written) || is_source(written))
            || inst.read_registers().any(|read| self.has(Access::Write, read))
    }

    /// Adds an instruction to the clause, or starts another. It must be padded if [`Self::must_break`] says so.
    #[inline]
    pub fn extend(&mut self, inst: &Inst, is_padded: bool) {
        match kind_of(inst) {
            kind if kind.is_empty() => self.clear(),
            kind => self.add(inst, kind, is_padded),
        }
    }

    #[inline(never)]
    fn add(&mut self, inst: &Inst, kind: Holds, is_padded: bool) {
        if is_padded || !self.holds.contains(kind) {
            self.start();
        }
        self.holds |= kind;
        inst.read_registers().for_each(|read| self.note(Access::Read, read));
        for written in inst.written_registers() {
            self.note(Access::Write, written);
            self.holds |= Holds::LOAD;
            // Had another member read it, the clause would have been broken.
            if self.has(Access::Read, written) {
                self.holds |= Holds::ONE_THAT_OVERWRITES_ITS_SOURCE;
            }
        }
    }

    fn start(&mut self) {
        self.holds = Holds::empty();
        self.accesses.clear();
        self.accesses.resize(2 * FILES * WORDS_PER_FILE, 0);
    }

    fn has(&self, access: Access, register: Register) -> bool {
        let (word, [low, high]) = bits_of(access, register);
        self.accesses[word] & low | self.accesses[word + 1] & high != 0
    }

    fn note(&mut self, access: Access, register: Register) {
        let (word, [low, high]) = bits_of(access, register);
        self.accesses[word] |= low;
        self.accesses[word + 1] |= high;
    }

    #[inline(never)]
    fn merge(&mut self, other: &Clause) -> bool {
        if self.holds.is_empty() {
            self.start();
        }
        let mut is_news = !self.holds.contains(other.holds);
        self.holds |= other.holds;
        for (own, other) in self.accesses.iter_mut().zip(&other.accesses) {
            is_news |= other & !*own != 0;
            *own |= other;
        }
        is_news
    }
}

impl Past for Clause {
    #[inline]
    fn clear(&mut self) {
        self.holds = Holds::empty();
    }

    #[inline]
    fn join(&mut self, other: &Clause) -> bool {
        !other.holds.is_empty() && self.merge(other)
    }
}
