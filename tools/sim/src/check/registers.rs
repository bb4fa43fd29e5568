//! Checks that an instruction's registers are allocated, and numbers them for the other checks.

use std::fmt;

use waveloom_gcn_isa::{Chip, Implicit, Inst, Register, RegisterFile};

use crate::error::{FaultKind, Faulting};
use crate::object::Descriptor;
use crate::wave::{EXEC, FIRST_AGPR, FLAT_SCRATCH, M0, SCALARS, VCC};

/// How many registers of each file the descriptor gives a wave.
#[derive(Clone, Copy)]
pub struct Allocation {
    pub sgprs: usize,
    /// With those that may lie behind vcc, the xnack mask and flat scratch.
    pub all_sgprs: usize,
    pub vgprs: usize,
    pub agprs: usize,
}

impl Allocation {
    pub fn of(descriptor: &Descriptor, chip: &Chip, xnack: bool) -> Self {
        let vgprs = descriptor.accum_offset(chip);
        // From the top of the allocation down lie vcc, the xnack mask and flat scratch.
        let special = if chip.architected_scratch {
            6
        } else if xnack {
            4
        } else {
            0
        };
        Self {
            sgprs: (descriptor.scalar_registers() - special).min(chip.sgprs) as usize,
            all_sgprs: descriptor.scalar_registers() as usize,
            vgprs: vgprs as usize,
            agprs: descriptor.vector_registers(chip).saturating_sub(vgprs).min(chip.agprs) as usize,
        }
    }

    pub fn check(&self, inst: &Inst) -> Faulting {
        let is_special = |register: &Register| {
            register.file == RegisterFile::Scalar && usize::from(register.first) >= FLAT_SCRATCH
        };
        let mut registers =
            inst.written_registers().chain(inst.read_registers()).filter(|register| !is_special(register));
        registers.try_for_each(|register| self.check_range(register.file, register.end() as usize))
    }

    /// Checks registers that end just before number `end`.
    pub fn check_range(&self, file: RegisterFile, end: usize) -> Faulting {
        let (prefix, kind, allocated) = match file {
            RegisterFile::Scalar => ('s', "SGPRs", self.sgprs),
            RegisterFile::Vector => ('v', "VGPRs", self.vgprs),
            RegisterFile::Accumulation => ('a', "AGPRs", self.agprs),
        };
        if end > allocated {
            let message =
                format!("{prefix}{} is beyond the {allocated} {kind} that the descriptor allocates", end - 1);
            return Err(FaultKind::Unallocated.because(message));
        }
        Ok(())
    }
}

/// On the chips that reserve no SGPRs for them, vcc and flat scratch take the top of the allocation once used.
#[derive(Clone, Copy, Default)]
pub struct ScalarUse {
    /// How many of the top six SGPRs are used by their number, and by a special name.
    numbered: u8,
    named: u8,
}

impl ScalarUse {
    const SHARED: u8 = 6;

    pub fn of(inst: &Inst, allocation: Allocation) -> Self {
        let read = inst.read_registers().flat_map(Cell::of).chain(Cell::implicit(inst.info().reads));
        let mut used = Self::default();
        for cell in read.chain(Cell::written_by(inst)).map(Cell::index) {
            match cell & !1 {
                0..FLAT_SCRATCH => {
                    used.numbered =
                        used.numbered
                            .max((cell + 1 + usize::from(Self::SHARED)).saturating_sub(allocation.all_sgprs)
                                as u8)
                }
                FLAT_SCRATCH => used.named = Self::SHARED,
                VCC => used.named = used.named.max(2),
                _ => {}
            }
        }
        used
    }

    #[inline]
    pub fn add(&mut self, other: Self) -> Faulting {
        *self = Self { numbered: self.numbered.max(other.numbered), named: self.named.max(other.named) };
        if self.numbered + self.named > Self::SHARED {
            return Err(FaultKind::Unallocated.because(
                "the descriptor allocates too few SGPRs for vcc or flat scratch as well as the numbered ones",
            ));
        }
        Ok(())
    }
}

/// One 32-bit register of any file: the scalar ones by hardware number, then VGPRs, then AGPRs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cell(pub u16);

impl Cell {
    pub const COUNT: usize = SCALARS + 2 * FIRST_AGPR;
    pub const VCC: [Cell; 2] = [Cell(VCC as u16), Cell(VCC as u16 + 1)];
    pub const EXEC: [Cell; 2] = [Cell(EXEC as u16), Cell(EXEC as u16 + 1)];
    pub const M0: Cell = Cell(M0 as u16);

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn is_scalar(self) -> bool {
        self.index() < SCALARS
    }

    /// The cells of a register. Values such as `scc` have none.
    pub fn of(register: Register) -> impl Iterator<Item = Cell> {
        let (base, size) = match register.file {
            RegisterFile::Scalar => (0, SCALARS),
            RegisterFile::Vector => (SCALARS, FIRST_AGPR),
            RegisterFile::Accumulation => (SCALARS + FIRST_AGPR, FIRST_AGPR),
        };
        (register.first.into()..size.min(register.end() as usize))
            .map(move |number| Cell((base + number) as u16))
    }

    pub fn of_source(inst: &Inst, index: usize) -> impl Iterator<Item = Cell> {
        Register::of(inst.sources[index], inst.source_dwords(index)).into_iter().flat_map(Cell::of)
    }

    pub fn implicit(registers: Implicit) -> impl Iterator<Item = Cell> {
        let all = [
            (Implicit::VCC, &Cell::VCC[..]),
            (Implicit::EXEC, &Cell::EXEC[..]),
            (Implicit::M0, &[Cell::M0][..]),
        ];
        all.into_iter()
            .filter(move |&(which, _)| registers.contains(which))
            .flat_map(|(_, cells)| cells)
            .copied()
    }

    pub fn written_by(inst: &Inst) -> impl Iterator<Item = Cell> {
        inst.written_registers().flat_map(Cell::of).chain(Cell::implicit(inst.info().writes))
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index() {
            _ if Cell::VCC.contains(self) => f.write_str("vcc"),
            _ if Cell::EXEC.contains(self) => f.write_str("exec"),
            M0 => f.write_str("m0"),
            index if index < SCALARS => write!(f, "s{index}"),
            index if index < SCALARS + FIRST_AGPR => write!(f, "v{}", index - SCALARS),
            index => write!(f, "a{}", index - SCALARS - FIRST_AGPR),
        }
    }
}
