//! `insert-wait-states`: the spacing between instructions that the hardware needs but does not enforce.
//!
//! Requires an allocated function in wave form, whose moves are instructions, with its wait counts and its final
//! layout: every instruction counts as a wait state, branches included.
//! Ensures that every hazard of the chip is covered on every path, and that a page fault can replay any run of
//! memory instructions (xnack). It inserts `s_nop`, and with `fill` first tries to move a later instruction
//! of the block into each wait state.

use waveloom_core::pass::{OptionDef, OptionKind, PassContext, PassDef, Preserved};
use waveloom_core::{Result, Unit};
use waveloom_dialects::machine;
use waveloom_gcn_isa::{
    Encoding, Field, Format, HazardClass, Inst, Op, Operand, Register, RegisterFile, Slot, Unit as Executor,
    WaitStates,
};

use super::clauses::Clause;
use super::filling::pull_forward;
use super::insert_before;
use super::matrix::MatrixHazards;
use super::paths::Paths;
use super::scoreboard::{EXEC, Events, Kind, M0, Scoreboard, VCC, reads, writes};
use crate::TargetId;
use crate::listing::{Entry, Link, Listing};
use crate::sketch::Sketch;

pub const INSERT_WAIT_STATES: PassDef = PassDef {
    name: "insert-wait-states",
    summary: "Pad hardware hazards and memory clauses that could not be replayed",
    anchor: Some(machine::FUNC),
    options: &[OptionDef {
        name: "fill",
        summary: "Move later instructions into the wait states where that is possible",
        kind: OptionKind::Bool(false),
    }],
    create: |options| {
        let fills = options.bool("fill");
        Box::new(move |function: &mut Unit, pass: &mut PassContext<'_>| run(function, pass, fills))
    },
};

// The events that start a hazard. An age is the number of wait states since.
const VALU_WRITE: Kind = 0;
const TRANSCENDENTAL_WRITE: Kind = 1;
const PARTIAL_WRITE: Kind = 2;
const DOT_WRITE: Kind = 3;
const WIDE_STORE_DATA: Kind = 4;
const LOAD_ISSUE: Kind = 5;
const FLAGS: Kind = 6;
const M0_WRITE: Events = Events::flag(FLAGS, 0);
const REGISTER_SET: Events = Events::flag(FLAGS, 1);

// The wait states that are the same on every chip.
const SGPR_TO_VECTOR_MEMORY: u8 = 5;
const SGPR_TO_LANE_SELECT: u8 = 4;
const VCC_TO_DIV_FMAS: u8 = 4;
const EXEC_TO_DPP: u8 = 5;
const VGPR_TO_DPP: u8 = 2;
const M0_TO_EARLY_READ: u8 = 1;
const SET_TO_REGISTER_ACCESS: u8 = 2;
const LONGEST: u8 = 5;
/// The wait states that one `s_nop` can give.
const LONGEST_NOP: u8 = 8;

fn run(function: &mut Unit, pass: &mut PassContext<'_>, fills: bool) -> Result<Preserved> {
    let target = TargetId::of(pass.context, pass.parent_attrs, function.loc)?;
    let (chip, may_replay) = (&target.chip.wait_states, target.xnack != Some(false));
    let mut listing = pass.analyses.take().map_or_else(|| Listing::of(pass.context, function), Ok)?;
    let mut padding = vec![0; listing.entries.len()];
    let matrices = MatrixHazards::of(target.chip, &listing, VALU_WRITE, FLAGS + 1);
    let longest = if matrices.is_some() { MatrixHazards::LONGEST } else { LONGEST };
    let crosses_lanes = matrices.is_some() || listing.entries.iter().any(|entry| crosses_lanes(&entry.inst));
    let (mut paths, mut past, mut unseen) =
        (Paths::new(listing.labels.len()), <(Scoreboard, Clause)>::default(), 0);
    while let Some(label) = paths.enter(&mut past) {
        let (hazards, clause) = &mut past;
        // A block is reordered only at first sight, so that the visits end.
        let (block, fills) = (listing.block(label), fills && label >= unseen);
        unseen = unseen.max(label + 1);
        for index in block.clone() {
            let missing = |Entry { inst, sketch, .. }: &Entry| {
                let must_break = u8::from(clause.must_break(inst));
                // Any other instruction waits only for events about its own registers or exec, which its sketch has.
                let is_special = matrices.is_some() | (inst.info().hazard != HazardClass::Plain);
                if !hazards.may_concern(if is_special { Sketch::ALL } else { *sketch }) {
                    return must_break;
                }
                let after_matrices = matrices.as_ref().map_or(0, |it| it.missing_wait_states(hazards, inst));
                missing_wait_states(hazards, chip, inst).max(after_matrices).max(must_break)
            };
            let (rest, padding) = (&mut listing.entries[index..block.end], &mut padding[index]);
            *padding = missing(&rest[0]);
            if fills && *padding > 0 && pull_forward(&mut function.body, rest, |entry| missing(entry) == 0) {
                *padding = 0;
            }
            let (entry, inst) = (&rest[0], &rest[0].inst);
            if may_replay {
                clause.extend(inst, *padding > 0);
            }
            // Only three bits of the immediate count on every chip.
            let own = if inst.op == Op::SNop { inst.modifiers.get(Field::Imm16) as u8 % 8 + 1 } else { 1 };
            hazards.advance_and_retire(*padding + own, longest);
            match &matrices {
                Some(matrices) if inst.info().shape.is_some() => matrices.record(hazards, inst),
                _ => record_hazards(hazards, entry, crosses_lanes),
            }
            // A wave that takes this branch never sees the one after it.
            if matches!(entry.link, Link::Label(_)) {
                break;
            }
        }
        paths.leave(&past, listing.successors(&function.body, label));
    }
    for (entry, &padding) in listing.entries.iter().zip(&padding).filter(|&(_, &padding)| padding > 0) {
        for rest in (1..=padding).rev().step_by(LONGEST_NOP.into()) {
            let immediate = u16::from(rest.min(LONGEST_NOP)) - 1;
            insert_before(pass.context, &mut function.body, entry.op, Op::SNop, immediate);
        }
    }
    Ok(Preserved::ControlFlow)
}

#[inline(never)]
fn missing_wait_states(hazards: &Scoreboard, chip: &WaitStates, inst: &Inst) -> u8 {
    let info = inst.info();
    let mut missing = 0;
    let mut need = |states: u8, events: Events| missing = missing.max(hazards.shortfall(states, events));
    match (info.unit(), info.hazard) {
        (_, HazardClass::EarlyM0) => need(M0_TO_EARLY_READ, M0_WRITE),
        (_, HazardClass::SetRegister | HazardClass::GetRegister) => {
            need(SET_TO_REGISTER_ACCESS, REGISTER_SET)
        }
        (Executor::Scalar | Executor::ScalarMemory, _) => {}
        (Executor::Vector, _) => vector_hazards(chip, inst, need),
        (unit @ (Executor::Lds | Executor::VectorMemory), _) => {
            reads(inst).chain(inst.written_registers()).for_each(|register| match register.file {
                RegisterFile::Scalar if unit == Executor::Lds => {}
                RegisterFile::Scalar => need(SGPR_TO_VECTOR_MEMORY, Events::about(VALU_WRITE, register)),
                _ => need(chip.dot, Events::about(DOT_WRITE, register)),
            });
        }
    }
    missing
}

fn vector_hazards(chip: &WaitStates, inst: &Inst, mut need: impl FnMut(u8, Events)) {
    let info = inst.info();
    let (is_lane_access, is_dpp) = (info.hazard == HazardClass::LaneAccess, inst.encoding == Encoding::Dpp);
    for (&source, position) in inst.sources.iter().zip(info.sources()) {
        let Some(register) = Register::of(source, position.dwords()) else { continue };
        let after_write = match (register.file, position.slot) {
            (RegisterFile::Scalar, Slot::Vcc) => VCC_TO_DIV_FMAS,
            (RegisterFile::Scalar, Slot::Source1) if is_lane_access => SGPR_TO_LANE_SELECT,
            (RegisterFile::Scalar, _) => chip.sgpr_to_valu,
            (_, Slot::Source0) if is_lane_access => chip.vgpr_to_lane_access,
            _ if is_dpp => VGPR_TO_DPP,
            _ => 0,
        };
        need(after_write, Events::about(VALU_WRITE, register));
        if register.overlaps(VCC) {
            // LLVM has a read of either half wait for a write to the other.
            need(chip.sgpr_to_valu, Events::about(VALU_WRITE, VCC));
        }
        if register.file != RegisterFile::Scalar {
            need(chip.forwarding, Events::about(PARTIAL_WRITE, register));
            need(chip.dot, Events::about(DOT_WRITE, register));
            if info.hazard != HazardClass::Transcendental {
                need(chip.forwarding, Events::about(TRANSCENDENTAL_WRITE, register));
            }
        }
    }
    // An instruction that writes part of a register, or only some lanes with DPP, also reads the rest.
    let keeps_old_value = is_dpp || writes_part(inst);
    for register in inst.written_registers().filter(|register| register.file != RegisterFile::Scalar) {
        need(chip.wide_store, Events::about(WIDE_STORE_DATA, register));
        need(chip.forwarding, Events::about(PARTIAL_WRITE, register));
        need(chip.dot, Events::about(DOT_WRITE, register));
        if keeps_old_value && info.format != Format::Vop3p {
            need(chip.forwarding, Events::about(TRANSCENDENTAL_WRITE, register));
        }
        if is_dpp {
            need(VGPR_TO_DPP, Events::about(VALU_WRITE, register));
        }
    }
    if is_dpp {
        // LLVM keeps the same distance from a load, though its result has been waited for.
        for register in inst.read_registers().chain(inst.written_registers()) {
            need(VGPR_TO_DPP, Events::about(LOAD_ISSUE, register));
        }
        need(EXEC_TO_DPP, Events::about(VALU_WRITE, EXEC));
    } else if is_lane_access {
        need(chip.exec_to_lane_access, Events::about(VALU_WRITE, EXEC));
    }
}

/// Whether the result is moved into place after it is computed. LLVM counts ordinary packed ops among these.
#[inline]
fn writes_part(inst: &Inst) -> bool {
    const DWORD: i32 = 6;
    match inst.info().format {
        Format::Vop3p => inst.modifiers.bit(Field::OpSelHi, 0) || inst.op == Op::VFmaMixhiF16,
        Format::Vop3 => inst.modifiers.bit(Field::OpSel, 3),
        _ => inst.encoding == Encoding::Sdwa && inst.modifiers.get(Field::DstSel) != DWORD,
    }
}

/// Whether an instruction may read a vector register before an ordinary write has reached it.
fn crosses_lanes(inst: &Inst) -> bool {
    inst.encoding == Encoding::Dpp || inst.info().hazard == HazardClass::LaneAccess
}

/// Most instructions write vector registers, so that is noted only in a function where some instruction `crosses_lanes`.
#[inline]
fn record_hazards(hazards: &mut Scoreboard, Entry { inst, sketch, .. }: &Entry, crosses_lanes: bool) {
    let info = inst.info();
    if crosses_lanes && matches!(info.unit(), Executor::Lds | Executor::VectorMemory) {
        inst.written_registers().for_each(|register| hazards.record(Events::about(LOAD_ISSUE, register)));
    }
    match info.unit() {
        Executor::Vector => {
            let is_partial = writes_part(inst);
            let writes_scalar =
                !info.writes.is_empty() || inst.destinations.iter().any(|it| matches!(it, Operand::Sgpr(_)));
            if !(crosses_lanes || writes_scalar || is_partial || info.hazard != HazardClass::Plain) {
                return;
            }
            writes(inst).for_each(|register| {
                if crosses_lanes || register.file == RegisterFile::Scalar {
                    hazards.record(Events::about(VALU_WRITE, register));
                }
                match info.hazard {
                    HazardClass::Transcendental => {
                        hazards.record(Events::about(TRANSCENDENTAL_WRITE, register))
                    }
                    HazardClass::Dot => hazards.record(Events::about(DOT_WRITE, register)),
                    _ => {}
                }
                if is_partial {
                    hazards.record(Events::about(PARTIAL_WRITE, register));
                }
            });
        }
        Executor::VectorMemory => {
            let data = info.source_index(Slot::Data0);
            let data = data.and_then(|index| Register::of(inst.sources[index], inst.source_dwords(index)));
            if let Some(register) = data.filter(|register| register.dwords > 2) {
                hazards.record(Events::about(WIDE_STORE_DATA, register));
            }
        }
        Executor::Scalar if info.hazard == HazardClass::SetRegister => hazards.record(REGISTER_SET),
        Executor::Scalar
            if sketch.meets(Sketch::of(M0)) && writes(inst).any(|register| register.overlaps(M0)) =>
        {
            hazards.record(M0_WRITE)
        }
        _ => {}
    }
}
