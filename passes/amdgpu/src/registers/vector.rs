//! The vector file. It spills to scratch memory, after the function's private variables.

use smallvec::SmallVec;
use waveloom_core::{Body, Build, Builder, Context, Op, Result, Type, Unit, Value, bail};
use waveloom_dialects::cfg::attrs::PRIVATE_SIZE;
use waveloom_dialects::gcn::{self, isa};
use waveloom_dialects::machine::{self, Class, File};
use waveloom_gcn_isa::{Chip, Field, Format, Modifiers, RegisterFile};
use waveloom_regalloc::{Constraints, RegisterSet, SpillAccess, Target};

use super::{Budget, constraints};
use crate::scratch;

const SLOT_BYTES: u32 = 4;
/// How far above the peak pressure the count may go to save moves, unless that costs a wave.
const SLACK: u32 = 2;

struct VectorFile {
    chip: &'static Chip,
    /// Accumulators are aligned and spilled as vectors are.
    file: File,
    budget: RegisterSet,
    /// The address of slot 0.
    spill_area: u32,
}

pub fn allocate(context: &Context, function: &mut Unit, budget: Budget, check: bool) -> Result<()> {
    let count = budget.vectors_for_values(&function.body);
    allocate_file(context, function, budget.chip, File::Vector, count, check)
}

/// Whether the vector values need no spills.
pub fn fits(context: &Context, body: &mut Body, budget: Budget) -> Result<bool> {
    let count = budget.vectors_for_values(body);
    let file =
        VectorFile { chip: budget.chip, file: File::Vector, budget: (0..count).collect(), spill_area: 0 };
    Ok(waveloom_regalloc::peak_pressure(context, body, &file)? + SLACK <= count)
}

/// Allocates the first `count` registers of the vector or the accumulation file.
pub fn allocate_file(
    context: &Context,
    function: &mut Unit,
    chip: &'static Chip,
    file: File,
    count: u32,
    check: bool,
) -> Result<()> {
    let private_size = function.attrs.int(context, PRIVATE_SIZE).unwrap_or(0);
    let spill_area = private_size.min(chip.scratch_bytes.into()).next_multiple_of(SLOT_BYTES.into()) as u32;
    let file = VectorFile { chip, file, budget: (0..count).collect(), spill_area };
    let outcome = waveloom_regalloc::allocate(context, function, &file, check)?;
    if outcome.slots == 0 {
        return Ok(());
    }
    let size = spill_area + outcome.slots * SLOT_BYTES;
    if size > chip.scratch_bytes {
        bail!(
            function.loc,
            "with its spills, this kernel needs more than {} bytes of scratch",
            chip.scratch_bytes
        );
    }
    function.attrs.set_int(context, PRIVATE_SIZE, size.into());
    let earlier = function.attrs.int(context, machine::attrs::VECTOR_SPILLS).unwrap_or(0);
    function.attrs.set_int(
        context,
        machine::attrs::VECTOR_SPILLS,
        earlier.saturating_add(outcome.spilled.into()),
    );
    Ok(())
}

impl VectorFile {
    /// A buffer's scalar offset counts the bytes of the whole wave.
    fn base_scale(&self) -> u32 {
        if self.chip.architected_scratch { 1 } else { self.chip.wave_size }
    }

    /// Builds a store of `data` to a slot, or with none a load. Its scalar base or offset is its last source.
    fn access(&self, builder: &mut Builder<'_>, results: &[Type], data: Option<Value>, slot: u32) -> Op {
        let address = self.spill_area + slot * SLOT_BYTES;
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
                let row = if data.is_some() { isa::Op::ScratchStoreDword } else { isa::Op::ScratchLoadDword };
                (row, [Some(off), data, None, Some(if offset == address { off } else { base })])
            }
            false => {
                let row = if data.is_some() { isa::Op::BufferStoreDword } else { isa::Op::BufferLoadDword };
                (row, [data, Some(off), Some(machine::reg(builder, scratch::DESCRIPTOR)), Some(base)])
            }
        };
        let sources: SmallVec<[Value; 4]> = sources.into_iter().flatten().collect();
        gcn::build(builder, row, results, &sources, Modifiers::NONE.with(Field::Offset, offset as i32))
    }

    fn slot_of(&self, body: &Body, op: Op) -> Option<u32> {
        let base = body.defining_op(*body.operands(op).last()?)?;
        let base = constraints::moved_constant(body, base, [isa::Op::SMovB32; 2]).unwrap_or(0) as u32
            / self.base_scale();
        let address = base.checked_add_signed(Modifiers(body.props(op)).get(Field::Offset))?;
        Some(address.checked_sub(self.spill_area)? / SLOT_BYTES)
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
        (0..same_occupancy.min(peak_pressure + SLACK).min(self.budget.len())).collect()
    }

    fn alignment(&self, size: u32) -> u32 {
        self.chip.tuple_alignment(RegisterFile::Vector, size as u8).into()
    }

    fn constraints(&self, body: &Body, op: Op) -> Constraints {
        constraints::of(body, op)
    }

    fn constant(&self, body: &Body, op: Op) -> Option<u64> {
        let moves = match self.file {
            File::Accumulation => [isa::Op::VAccvgprWriteB32; 2],
            _ => [isa::Op::VMovB32, isa::Op::VMovB64],
        };
        constraints::moved_constant(body, op, moves)
    }

    fn store(&self, builder: &mut Builder<'_>, value: Value, slot: u32) {
        self.access(builder, &[], Some(value), slot);
    }

    fn load(&self, builder: &mut Builder<'_>, ty: Type, slot: u32) -> Value {
        let load = self.access(builder, &[ty], None, slot);
        builder.body().result(load, 0)
    }

    fn spill_access(&self, body: &Body, op: Op) -> Option<SpillAccess> {
        Some(match gcn::row(body.opcode(op))? {
            row @ (isa::Op::ScratchStoreDword | isa::Op::BufferStoreDword) => {
                let value = body.operands(op)[row.info().source_index(isa::Slot::Data0)?];
                SpillAccess::Store { value, slot: self.slot_of(body, op)? }
            }
            isa::Op::ScratchLoadDword | isa::Op::BufferLoadDword => {
                SpillAccess::Load { result: body.result(op, 0), slot: self.slot_of(body, op)? }
            }
            _ => return None,
        })
    }
}
