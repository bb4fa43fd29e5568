//! Wait states: pairs of instructions that need some distance between them, which the hardware does not stall for.
//!
//! The first of a pair stamps an [`Event`] on a register with the time, counted in wait states. The second
//! has a [`Need`]: that stamp must be old enough.

use waveloom_gcn_isa::{
    Chip, Chips, Effects, Encoding, Field, Format, HazardClass, Inst, Op, Operand, Slot, Unit,
};

use super::matrix::InFlight;
use super::registers::Cell;
use crate::error::{Cause, FaultKind, Faulting};
use crate::execute::Environment;

#[derive(Clone, Copy)]
enum Event {
    VectorWrite,
    TranscendentalWrite,
    /// A result that was moved within the register.
    PartialWrite,
    DotWrite,
    /// The data of a store of more than 64 bits, which is read late.
    WideStoreRead,
    ScalarWrite,
    /// Belongs to no register, so it is stamped on m0.
    SetRegister,
}

use Event::*;

const EVENTS: usize = SetRegister as usize + 1;
/// More wait states than any rule asks for.
const LONG_AGO: u64 = 32;
const LONGEST_NEED: u64 = 5;

impl Event {
    fn on(self, cell: Cell) -> u16 {
        cell.0 * EVENTS as u16 + self as u16
    }

    fn describe(self, cell: Cell) -> String {
        match self {
            VectorWrite => format!("a VALU write of {cell}"),
            TranscendentalWrite => format!("a transcendental write of {cell}"),
            PartialWrite => format!("a write of {cell} that selects part of it"),
            DotWrite => format!("a dot product's write of {cell}"),
            WideStoreRead => format!("a wide store of {cell}"),
            ScalarWrite => format!("a SALU write of {cell}"),
            SetRegister => "s_setreg".to_owned(),
        }
    }
}

#[derive(Clone, Copy)]
struct Need {
    event: Event,
    cell: Cell,
    wait_states: u8,
    /// The rule does not hold if the first instruction has this op.
    unless: Option<Op>,
}

pub struct Facts {
    op: Op,
    needs: Box<[Need]>,
    stamps: Box<[u16]>,
    /// Whether it needs distance from an everyday event, and whether it stamps any other kind.
    needs_everyday: bool,
    stamps_rare: bool,
    wait_states: u64,
    is_matrix: bool,
    /// For the rules of matrix instructions, which are seldom needed.
    whole: Box<(Inst, &'static Chip)>,
}

/// Whether a stamp is a plain write of a vector register. Few rules concern those, and few instructions make any
/// other, so most of the time there is nothing to look up.
fn is_everyday(stamp: u16) -> bool {
    stamp % EVENTS as u16 == VectorWrite as u16 && !Cell(stamp / EVENTS as u16).is_scalar()
}

/// The wait states that an instruction provides.
pub fn wait_states(inst: &Inst) -> u64 {
    if inst.op == Op::SNop { (inst.modifiers.get(Field::Imm16) & 15) as u64 + 1 } else { 1 }
}

impl Facts {
    pub fn of(inst: &Inst, chip: &'static Chip) -> Self {
        let (needs, stamps) = (needs(inst, chip), stamps(inst));
        debug_assert!(needs.iter().all(|need| u64::from(need.wait_states) <= LONGEST_NEED));
        Self {
            op: inst.op,
            needs_everyday: needs.iter().any(|need| is_everyday(need.event.on(need.cell))),
            stamps_rare: !stamps.iter().copied().all(is_everyday),
            needs: needs.into(),
            stamps: stamps.into(),
            wait_states: wait_states(inst),
            is_matrix: inst.info().shape.is_some(),
            whole: Box::new((*inst, chip)),
        }
    }
}

/// The rules, by their second instruction. Wait states are given for gfx906, gfx90a and gfx942.
fn needs(inst: &Inst, chip: &Chip) -> Vec<Need> {
    let info = inst.info();
    let mut needs = Vec::new();
    let column = match chip.id {
        Chips::GFX906 => 0,
        Chips::GFX90A => 1,
        _ => 2,
    };
    let mut need = |event, cell, by_chip: [u8; 3], unless| {
        if let wait_states @ 1.. = by_chip[column] {
            needs.push(Need { event, cell, wait_states, unless });
        }
    };
    let (is_dpp, is_lane_access) = (inst.encoding == Encoding::Dpp, info.hazard == HazardClass::LaneAccess);
    for (index, source) in info.sources().iter().enumerate() {
        for cell in Cell::of_source(inst, index) {
            match (info.unit(), cell.is_scalar(), source.slot) {
                (Unit::VectorMemory, true, _) => need(VectorWrite, cell, [5; 3], None),
                (Unit::VectorMemory | Unit::Lds, false, _) => need(DotWrite, cell, [0, 3, 3], None),
                (Unit::Vector, true, Slot::Source1) if is_lane_access => {
                    need(VectorWrite, cell, [4; 3], None)
                }
                (Unit::Vector, true, Slot::Vcc) => need(VectorWrite, cell, [4; 3], None),
                (Unit::Vector, true, _) => need(VectorWrite, cell, [0, 0, 2], None),
                (Unit::Vector, false, slot) => {
                    if is_dpp || info.shape.is_some() {
                        need(VectorWrite, cell, [2; 3], None);
                    } else if is_lane_access && slot == Slot::Source0 {
                        need(VectorWrite, cell, [0, 0, 1], None);
                    }
                    if info.hazard != HazardClass::Transcendental {
                        need(TranscendentalWrite, cell, [0, 0, 1], None);
                    }
                    need(PartialWrite, cell, [0, 0, 1], None);
                    need(
                        DotWrite,
                        cell,
                        [0, 3, 3],
                        matches!(slot, Slot::Source2 | Slot::Tied(_)).then_some(inst.op),
                    );
                }
                _ => {}
            }
        }
        match (info.unit(), inst.sources[index]) {
            (Unit::Vector, Operand::VCCZ) => {
                Cell::VCC.into_iter().for_each(|cell| need(VectorWrite, cell, [5; 3], None))
            }
            (Unit::Vector, Operand::EXECZ) => {
                Cell::EXEC.into_iter().for_each(|cell| need(VectorWrite, cell, [5; 3], None))
            }
            _ => {}
        }
    }
    if info.unit() == Unit::Vector {
        for cell in Cell::written_by(inst).filter(|cell| !cell.is_scalar()) {
            need(WideStoreRead, cell, [1, 1, 2], None);
            need(PartialWrite, cell, [0, 0, 1], None);
            if is_dpp && may_keep_old_value(inst) {
                need(VectorWrite, cell, [2; 3], None);
            }
        }
    }
    for cell in Cell::EXEC {
        if is_dpp || info.unit() == Unit::VectorMemory {
            need(VectorWrite, cell, [5; 3], None);
        } else if info.shape.is_some() {
            need(VectorWrite, cell, [4; 3], None);
        } else if is_lane_access {
            need(VectorWrite, cell, [0, 0, 4], None);
        }
    }
    match info.hazard {
        HazardClass::EarlyM0 => need(ScalarWrite, Cell::M0, [1; 3], None),
        HazardClass::SetRegister | HazardClass::GetRegister => need(SetRegister, Cell::M0, [2; 3], None),
        _ => {}
    }
    needs
}

/// On gfx90a a 64-bit shift goes wrong if its amount is in the last register of the last allocated block.
pub fn check_shift_amount(inst: &Inst, environment: &Environment) -> Faulting {
    match (environment.chip.id, inst.op, inst.sources[0]) {
        (Chips::GFX90A, Op::VLshlrevB64 | Op::VLshrrevB64 | Op::VAshrrevI64, Operand::Vgpr(amount))
            if amount % 8 == 7 && usize::from(amount) + 1 == environment.allocation.vgprs =>
        {
            Err(FaultKind::Hazard.because(format!(
                "gfx90a cannot take a 64-bit shift's amount from v{amount}, the last allocated VGPR"
            )))
        }
        _ => Ok(()),
    }
}

fn may_keep_old_value(inst: &Inst) -> bool {
    let modifiers = inst.modifiers;
    !modifiers.has(Field::BoundCtrl) || modifiers.get(Field::RowMask) & modifiers.get(Field::BankMask) != 15
}

/// The rules, by their first instruction.
fn stamps(inst: &Inst) -> Vec<u16> {
    let info = inst.info();
    let mut stamps = Vec::new();
    for cell in Cell::written_by(inst) {
        let is_vector = info.unit() == Unit::Vector && info.shape.is_none();
        let events = [
            (VectorWrite, is_vector),
            (TranscendentalWrite, info.hazard == HazardClass::Transcendental),
            (PartialWrite, is_vector && moves_its_result(inst)),
            (DotWrite, info.hazard == HazardClass::Dot),
            (ScalarWrite, info.unit() == Unit::Scalar && cell == Cell::M0),
        ];
        stamps.extend(events.into_iter().filter(|&(_, happens)| happens).map(|(event, _)| event.on(cell)));
    }
    if info.unit() == Unit::VectorMemory
        && info.effects.contains(Effects::STORE)
        && !matches!(inst.source(Slot::ScalarOffset), Operand::Sgpr(_))
        && let Some(data) = info.source_index(Slot::Data0).filter(|&data| inst.source_dwords(data) > 2)
    {
        stamps.extend(Cell::of_source(inst, data).map(|cell| WideStoreRead.on(cell)));
    }
    if info.hazard == HazardClass::SetRegister {
        stamps.push(SetRegister.on(Cell::M0));
    }
    stamps
}

fn moves_its_result(inst: &Inst) -> bool {
    const DWORD: i32 = 6;
    match inst.info().format {
        Format::Vopc => false,
        _ if inst.encoding == Encoding::Sdwa => inst.modifiers.get(Field::DstSel) != DWORD,
        // AMD's manual speaks only of moved results, but LLVM pads after any packed op with this bit.
        Format::Vop3p => inst.modifiers.bit(Field::OpSelHi, 0),
        _ => inst.modifiers.bit(Field::OpSel, 3),
    }
}

#[derive(Clone, Copy)]
struct Stamp {
    /// The time just after the instruction.
    time: u64,
    address: u32,
    op: Op,
}

pub struct History {
    time: u64,
    /// From this time on, only everyday stamps can be too young.
    quiet_from: u64,
    stamps: Vec<Stamp>,
    matrices: InFlight,
}

impl History {
    pub fn new() -> Self {
        Self {
            time: LONG_AGO,
            quiet_from: 0,
            stamps: vec![Stamp { time: 0, address: 0, op: Op::SNop }; Cell::COUNT * EVENTS],
            matrices: InFlight::default(),
        }
    }

    pub fn restart(&mut self) {
        self.time += LONG_AGO;
    }

    #[inline]
    pub fn step(&mut self, facts: &Facts, address: u64) -> Faulting {
        if facts.needs_everyday || self.time < self.quiet_from {
            facts.needs.iter().try_for_each(|need| self.check(need))?;
        }
        if facts.is_matrix || !self.matrices.is_empty() {
            self.step_near_matrix(&facts.whole.0, facts.whole.1, address)?;
        }
        self.time += facts.wait_states;
        if facts.stamps_rare {
            self.quiet_from = self.time + LONGEST_NEED;
        }
        for &index in &facts.stamps {
            self.stamps[usize::from(index)] =
                Stamp { time: self.time, address: address as u32, op: facts.op };
        }
        Ok(())
    }

    #[inline]
    fn check(&self, need: &Need) -> Faulting {
        let stamp = self.stamps[usize::from(need.event.on(need.cell))];
        if self.time - stamp.time < need.wait_states.into() && need.unless != Some(stamp.op) {
            return Err(too_close(need, self.time - stamp.time).after(stamp.address.into()));
        }
        Ok(())
    }

    #[inline(never)]
    fn step_near_matrix(&mut self, inst: &Inst, chip: &Chip, address: u64) -> Faulting {
        // An f64 matrix instruction hides the VALU write before it from gfx90a's own interlock.
        if chip.id == Chips::GFX90A
            && matches!(inst.info().unit(), Unit::Lds | Unit::VectorMemory)
            && self.matrices.ends_with_double(self.time)
        {
            for cell in inst.read_registers().flat_map(Cell::of) {
                self.check(&Need { event: VectorWrite, cell, wait_states: 2, unless: None })?;
            }
        }
        self.matrices.step(chip, inst, self.time, address)
    }
}

#[cold]
fn too_close(need: &Need, found: u64) -> Box<Cause> {
    let (needed, event) = (need.wait_states, need.event.describe(need.cell));
    FaultKind::Hazard
        .because(format!("too few wait states after {event}: this needs {needed}, and has {found}"))
}
