//! The scalar file, with vcc. It spills to the lanes of vector registers above the vector allocation.

use std::cell::OnceCell;

use waveloom_core::{Body, Build, Builder, Context, Op, Result, Type, Unit, Value, bail};
use waveloom_dialects::gcn::{self, isa};
use waveloom_dialects::machine::{self, Class, File, Registers};
use waveloom_gcn_isa::{Chip, Modifiers, RegisterFile};
use waveloom_regalloc::{Constraints, RegisterSet, SpillAccess, Target};

use super::budget::{registers_in_use, scalars_for_waves};
use super::{Budget, constraints};
use crate::scratch;

struct ScalarFile {
    chip: &'static Chip,
    /// The registers below this one hold the scratch descriptor.
    first: u32,
    count: u32,
    /// The vector register that holds slot 0. It takes a walk to find, so that waits for the first spill.
    first_vector: OnceCell<u32>,
}

pub fn allocate(context: &Context, function: &mut Unit, budget: Budget, check: bool) -> Result<()> {
    let first =
        if scratch::uses_buffer(context, budget.chip, function) { scratch::DESCRIPTOR_SIZE } else { 0 };
    let file = ScalarFile {
        chip: budget.chip,
        first,
        count: budget.scalars_at(budget.most_waves),
        first_vector: OnceCell::new(),
    };
    let outcome = waveloom_regalloc::allocate(context, function, &file, check)?;
    let Some(first_vector) = file.first_vector.get() else { return Ok(()) };
    let needed = first_vector + outcome.slots.div_ceil(budget.chip.wave_size);
    if needed > budget.vectors {
        bail!(
            function.loc,
            "with its scalar spills, this kernel needs {needed} vector registers of {}",
            budget.vectors
        );
    }
    function.attrs.set_int(context, machine::attrs::SCALAR_SPILLS, outcome.spilled.into());
    Ok(())
}

impl ScalarFile {
    fn with_vcc(&self, count: u32) -> RegisterSet {
        (self.first..count).chain(gcn::VCC_NUMBER..gcn::VCC_NUMBER + gcn::MASK_SIZE).collect()
    }

    /// The vector register and the lane of a slot.
    fn lane(&self, builder: &mut Builder<'_>, slot: u32) -> [Value; 2] {
        let first =
            *self.first_vector.get_or_init(|| registers_in_use(builder.body, File::Vector, self.chip.vgprs));
        // A function that overflows the file is refused afterwards.
        let at = (first + slot / self.chip.wave_size).min(2 * self.chip.vgprs);
        let register = machine::reg(builder, Registers { class: Class::Vector, size: 1, at: Some(at) }.ty());
        [register, machine::imm(builder, (slot % self.chip.wave_size).into())]
    }

    fn slot_of(&self, body: &Body, register: Value, lane: Value) -> Option<u32> {
        let register = Registers::of(body.ty(register))?.at?.checked_sub(*self.first_vector.get()?)?;
        Some(register * self.chip.wave_size + constraints::bits_of(body, lane)? as u32)
    }
}

impl Target for ScalarFile {
    fn file(&self) -> File {
        File::Scalar
    }

    fn budget(&self) -> RegisterSet {
        self.with_vcc(self.count)
    }

    /// Scalar registers are free until they cost a wave.
    fn allowance(&self, peak_pressure: u32) -> RegisterSet {
        let least = self.first + peak_pressure.saturating_sub(gcn::MASK_SIZE);
        let counts = (1..=self.chip.waves_per_simd).rev().map(|waves| scalars_for_waves(self.chip, waves));
        self.with_vcc(counts.filter(|&count| count >= least).min().unwrap_or(self.count).min(self.count))
    }

    fn alignment(&self, size: u32) -> u32 {
        self.chip.tuple_alignment(RegisterFile::Scalar, size as u8).into()
    }

    fn constraints(&self, body: &Body, op: Op) -> Constraints {
        constraints::of(body, op)
    }

    fn constant(&self, body: &Body, op: Op) -> Option<u64> {
        constraints::moved_constant(body, op, [isa::Op::SMovB32, isa::Op::SMovB64])
    }

    fn store(&self, builder: &mut Builder<'_>, value: Value, slot: u32) {
        let [register, lane] = self.lane(builder, slot);
        let ty = builder.ty(register);
        gcn::build(builder, isa::Op::VWritelaneB32, &[ty], &[value, lane, register], Modifiers::NONE);
    }

    fn load(&self, builder: &mut Builder<'_>, ty: Type, slot: u32) -> Value {
        let sources = self.lane(builder, slot);
        let read = gcn::build(builder, isa::Op::VReadlaneB32, &[ty], &sources, Modifiers::NONE);
        builder.body().result(read, 0)
    }

    fn spill_access(&self, body: &Body, op: Op) -> Option<SpillAccess> {
        Some(match (gcn::row(body.opcode(op))?, body.operands(op)) {
            (isa::Op::VWritelaneB32, &[value, lane, _]) => {
                SpillAccess::Store { value, slot: self.slot_of(body, body.result(op, 0), lane)? }
            }
            (isa::Op::VReadlaneB32, &[register, lane]) => {
                SpillAccess::Load { result: body.result(op, 0), slot: self.slot_of(body, register, lane)? }
            }
            _ => return None,
        })
    }
}
