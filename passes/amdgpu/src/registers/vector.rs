//! The vector file. It spills to the accumulation registers that the budget has to spare, and then to scratch memory,
//! after the function's private variables.

use std::ops::Range;

use smallvec::SmallVec;
use waveloom_core::entity::EntityRef;
use waveloom_core::{Body, Build, Builder, Op, Result, Type, Unit, Value, bail};
use waveloom_dialects::cfg::attrs::PRIVATE_SIZE;
use waveloom_dialects::gcn::{self, isa};
use waveloom_dialects::machine::{self, Class, File, Registers};
use waveloom_gcn_isa::{Chip, Field, Format, Modifiers, RegisterFile};
use waveloom_regalloc::{Backing, Constraints, Job, Outcome, Recipe, RegisterSet, SpillAccess, Target};

use super::{Run, constraints, scalar_demand, updates};
use crate::scratch;

const SLOT_BYTES: u32 = 4;
/// How far above the peak pressure the count may go to save moves, unless that costs a wave.
const SLACK: u32 = 2;
/// How many instructions ahead of its use a load from scratch starts, if a register is free.
const SCRATCH_LEAD: u32 = 48;

/// By size. A buffer interleaves the lanes dword by dword, so only the first of its instructions serves.
const SCRATCH_LOADS: [isa::Op; 4] = {
    use isa::Op::*;
    [ScratchLoadDword, ScratchLoadDwordx2, ScratchLoadDwordx3, ScratchLoadDwordx4]
};
const SCRATCH_STORES: [isa::Op; 4] = {
    use isa::Op::*;
    [ScratchStoreDword, ScratchStoreDwordx2, ScratchStoreDwordx3, ScratchStoreDwordx4]
};

#[derive(Clone)]
struct VectorFile {
    chip: &'static Chip,
    /// Accumulators are aligned and spilled as vectors are.
    file: File,
    budget: RegisterSet,
    /// The accumulation registers that serve as the first slots.
    spare: Range<u32>,
    /// The address of the slot after those.
    spill_area: u32,
}

pub fn allocate(run: &Run<'_>, function: &mut Unit) -> Result<()> {
    let (budget, chip) = (run.budget, run.budget.chip);
    let sums =
        function.attrs.int(run.context, machine::attrs::ACCUMULATORS).unwrap_or(0).min(chip.agprs.into());
    // The two files share their memory, so accumulators add room only once every vector register is taken.
    let spare = sums as u32..budget.both_files.saturating_sub(chip.vgprs).min(chip.agprs);
    let count = match run.allocator.spills_only_at_need() {
        true => budget.vectors_beside_lanes(0),
        false => budget.vectors_beside_lanes(scalar_demand::vectors_to_reserve(&function.body, 0)),
    };
    updates::put_updates_last(&mut function.body);
    let whole = VectorFile { spare, ..VectorFile::new(run, function, File::Vector, count) };
    let mut file = whole.clone();
    let mut job = Job::read(run.context, &mut function.body, &whole, run.frequencies)?;
    // With half of the file free there is room for the scalars' lanes, and no need to estimate them.
    if 2 * (job.peak_pressure() + SLACK) > count {
        file.budget = RegisterSet::range(0..count.min(budget.vectors_for_values(job.body())));
        job = job.narrowed(&file)?;
    }
    let outcome = job.allocate(run.allocator, run.check)?;
    file.record(run, function, outcome)
}

/// Allocates the first `count` accumulation registers.
pub fn allocate_accumulators(run: &Run<'_>, function: &mut Unit, count: u32) -> Result<()> {
    let file = VectorFile::new(run, function, File::Accumulation, count);
    let job = Job::read(run.context, &mut function.body, &file, run.frequencies)?;
    let outcome = job.allocate(run.allocator, run.check)?;
    file.record(run, function, outcome)
}

/// Whether the vector values need no spills.
pub fn fits(run: &Run<'_>, function: &mut Unit) -> Result<bool> {
    let count = run.budget.vectors_for_values(&function.body);
    let file = VectorFile::new(run, function, File::Vector, count);
    Ok(Job::read(run.context, &mut function.body, &file, run.frequencies)?.peak_pressure() + SLACK <= count)
}

/// The scalar that an op moves to a vector register, if that holds one value all through the function.
#[inline]
pub fn broadcast_scalar(body: &Body, op: Op) -> Option<Value> {
    let is_move = gcn::row(body.opcode(op)) == Some(isa::Op::VMovB32) && body.props(op) == 0;
    let source = *body.operands(op).first().filter(|_| is_move)?;
    (body.ty(source) == Class::Scalar.sized(1) && body.defining_block(source) == body.entry())
        .then_some(source)
}

impl VectorFile {
    fn new(run: &Run<'_>, function: &Unit, file: File, count: u32) -> VectorFile {
        let (chip, private_size) =
            (run.budget.chip, function.attrs.int(run.context, PRIVATE_SIZE).unwrap_or(0));
        let spill_area =
            private_size.min(chip.scratch_bytes.into()).next_multiple_of(SLOT_BYTES.into()) as u32;
        VectorFile { chip, file, budget: RegisterSet::range(0..count), spare: 0..0, spill_area }
    }

    fn record(&self, run: &Run<'_>, function: &mut Unit, outcome: Outcome) -> Result<()> {
        run.report(function, self.file, outcome);
        if let Some(end) = self.address(outcome.slots).filter(|&end| end > self.spill_area) {
            let most = self.chip.scratch_bytes;
            if end > most {
                bail!(function.loc, "with its spills, this kernel needs more than {most} bytes of scratch");
            }
            function.attrs.set_int(run.context, PRIVATE_SIZE, end.into());
        }
        if outcome.slots > 0 {
            let earlier = function.attrs.int(run.context, machine::attrs::VECTOR_SPILLS).unwrap_or(0);
            let spills = earlier.saturating_add(outcome.spilled.into());
            function.attrs.set_int(run.context, machine::attrs::VECTOR_SPILLS, spills);
        }
        Ok(())
    }

    /// `None` for a slot that is an accumulation register.
    fn address(&self, slot: u32) -> Option<u32> {
        Some(self.spill_area + slot.checked_sub(self.spare.len() as u32)? * SLOT_BYTES)
    }

    fn accumulator(&self, slot: u32) -> Type {
        Registers { class: Class::Accumulation, size: 1, at: Some(self.spare.start + slot) }.ty()
    }

    /// A buffer's scalar offset counts the bytes of the whole wave.
    fn base_scale(&self) -> u32 {
        if self.chip.architected_scratch { 1 } else { self.chip.wave_size }
    }

    /// Builds a store of `data` to scratch, or with none a load. Its scalar base or offset is its last source.
    fn access(&self, builder: &mut Builder<'_>, ty: Type, data: Option<Value>, address: u32) -> Op {
        let offset = address % (*Format::Scratch.offset_range().end() as u32 + 1);
        let (off, mut base) =
            (machine::off(builder), machine::imm(builder, ((address - offset) * self.base_scale()).into()));
        if offset != address {
            let moved =
                gcn::build(builder, isa::Op::SMovB32, &[Class::Scalar.sized(1)], &[base], Modifiers::NONE);
            base = builder.body().result(moved, 0);
        }
        let (row, sources) = match self.chip.architected_scratch {
            true => {
                let rows = if data.is_some() { SCRATCH_STORES } else { SCRATCH_LOADS };
                let row = rows[Registers::of(ty).map_or(0, |registers| registers.size as usize - 1)];
                (row, [Some(off), data, None, Some(if offset == address { off } else { base })])
            }
            false => {
                let row = if data.is_some() { isa::Op::BufferStoreDword } else { isa::Op::BufferLoadDword };
                (row, [data, Some(off), Some(machine::reg(builder, scratch::DESCRIPTOR)), Some(base)])
            }
        };
        let sources: SmallVec<[Value; 4]> = sources.into_iter().flatten().collect();
        let results = data.is_none().then_some(ty);
        gcn::build(
            builder,
            row,
            results.as_slice(),
            &sources,
            Modifiers::NONE.with(Field::Offset, offset as i32),
        )
    }

    fn slot_in_scratch(&self, body: &Body, op: Op) -> Option<u32> {
        let base = body.defining_op(*body.operands(op).last()?)?;
        let base = constraints::moved_constant(body, base, [isa::Op::SMovB32; 2]).unwrap_or(0) as u32
            / self.base_scale();
        let address = base.checked_add_signed(Modifiers(body.props(op)).get(Field::Offset))?;
        Some(address.checked_sub(self.spill_area)? / SLOT_BYTES + self.spare.len() as u32)
    }

    fn slot_in_accumulator(&self, body: &Body, accumulator: Value) -> Option<u32> {
        let at = Registers::of(body.ty(accumulator))?.at.filter(|at| self.spare.contains(at))?;
        Some(at - self.spare.start)
    }
}

impl Target for VectorFile {
    fn file(&self) -> File {
        self.file
    }

    fn budget(&self) -> RegisterSet {
        self.budget
    }

    fn allowance(&self, peak_pressure: u32) -> RegisterSet {
        let same_occupancy = self.chip.vgprs_for_waves(self.chip.waves_by_vgprs(peak_pressure));
        self.budget & RegisterSet::range(0..same_occupancy.min(peak_pressure + SLACK))
    }

    fn alignment(&self, size: u32) -> u32 {
        self.chip.tuple_alignment(RegisterFile::Vector, size as u8).into()
    }

    fn constraints(&self, body: &Body, op: Op) -> Constraints {
        constraints::of(body, op, self.file)
    }

    /// A word is the number of a scalar value.
    fn recipe(&self, body: &Body, op: Op) -> Option<Recipe> {
        let moves = match self.file {
            File::Accumulation => [isa::Op::VAccvgprWriteB32; 2],
            _ => [isa::Op::VMovB32, isa::Op::VMovB64],
        };
        let word = || broadcast_scalar(body, op).map(|scalar| Recipe::Words(scalar.index() as u32));
        constraints::moved_constant(body, op, moves).map(Recipe::Constant).or_else(word)
    }

    fn moves_at_once(&self, first: Backing, size: u32) -> bool {
        let is_in_scratch = matches!(first, Backing::Slot(slot) if self.address(slot).is_some());
        is_in_scratch && self.chip.architected_scratch && size as usize <= SCRATCH_LOADS.len()
    }

    fn reload_lead(&self, from: Backing) -> u32 {
        if matches!(from, Backing::Slot(slot) if self.address(slot).is_some()) { SCRATCH_LEAD } else { 0 }
    }

    fn store(&self, builder: &mut Builder<'_>, value: Value, slot: u32) {
        match self.address(slot) {
            Some(address) => self.access(builder, builder.ty(value), Some(value), address),
            None => gcn::build(
                builder,
                isa::Op::VAccvgprWriteB32,
                &[self.accumulator(slot)],
                &[value],
                Modifiers::NONE,
            ),
        };
    }

    fn load(&self, builder: &mut Builder<'_>, ty: Type, slot: u32) -> Value {
        let load = match self.address(slot) {
            Some(address) => self.access(builder, ty, None, address),
            None => {
                let source = machine::reg(builder, self.accumulator(slot));
                gcn::build(builder, isa::Op::VAccvgprReadB32, &[ty], &[source], Modifiers::NONE)
            }
        };
        builder.body().result(load, 0)
    }

    fn remake(&self, builder: &mut Builder<'_>, ty: Type, word: u32) -> Value {
        let moved =
            gcn::build(builder, isa::Op::VMovB32, &[ty], &[Value::new(word as usize)], Modifiers::NONE);
        builder.body().result(moved, 0)
    }

    fn spill_access(&self, body: &Body, op: Op) -> Option<SpillAccess> {
        let (row, operands) = (gcn::row(body.opcode(op))?, body.operands(op));
        Some(if row == isa::Op::VAccvgprWriteB32 {
            SpillAccess::Store {
                value: operands[0],
                slot: self.slot_in_accumulator(body, body.result(op, 0))?,
            }
        } else if row == isa::Op::VAccvgprReadB32 {
            SpillAccess::Load {
                result: body.result(op, 0),
                slot: self.slot_in_accumulator(body, operands[0])?,
            }
        } else if row == isa::Op::BufferStoreDword || SCRATCH_STORES.contains(&row) {
            let value = operands[row.info().source_index(isa::Slot::Data0)?];
            SpillAccess::Store { value, slot: self.slot_in_scratch(body, op)? }
        } else if row == isa::Op::BufferLoadDword || SCRATCH_LOADS.contains(&row) {
            SpillAccess::Load { result: body.result(op, 0), slot: self.slot_in_scratch(body, op)? }
        } else {
            return None;
        })
    }
}
