//! The scalar file, with vcc. It spills to the lanes of vector registers above the vector allocation.

use std::cell::OnceCell;

use waveloom_core::{Body, Build, Builder, Op, Result, Type, Unit, Value, bail};
use waveloom_dialects::gcn::{self, Inputs, isa};
use waveloom_dialects::machine::{self, Class, File, Registers};
use waveloom_gcn_isa::{Chip, Modifiers, RegisterFile};
use waveloom_regalloc::{Backing, Constraints, Job, Recipe, RegisterSet, SpillAccess, Target};

use super::arguments::Arguments;
use super::budget::{registers_in_use, scalars_for_waves};
use super::{Run, constraints, wide_loads};
use crate::scratch;

/// A budget below this cannot spare the registers of the pointer to the arguments.
const FEWEST_TO_PIN: u32 = 32;
/// How many instructions ahead of its use a reload starts: from a lane, for the wait states after it; and a load.
const LANE_LEAD: u32 = 3;
const LOAD_LEAD: u32 = 5;

struct ScalarFile {
    chip: &'static Chip,
    /// Those that hold the scratch descriptor or the pinned pointer are left out.
    budget: RegisterSet,
    arguments: Option<Arguments>,
    /// The vector register that holds slot 0. It takes a walk to find, so that waits until it is needed.
    first_vector: OnceCell<u32>,
}

pub fn allocate(run: &Run<'_>, function: &mut Unit) -> Result<()> {
    let Run { context, budget, .. } = *run;
    let chip = budget.chip;
    let first = if scratch::uses_buffer(context, chip, function) { scratch::DESCRIPTOR_SIZE } else { 0 };
    let registers_at = |waves| with_vcc(first..budget.scalars_at(waves));
    let mut file = ScalarFile {
        chip,
        budget: registers_at(budget.most_waves),
        arguments: None,
        first_vector: OnceCell::new(),
    };
    wide_loads::narrow(context, &mut function.body, file.budget.len());
    let mut job = Job::read(context, &mut function.body, &file, run.frequencies)?;
    if let peak = job.peak_pressure()
        && peak > file.budget.len()
    {
        // If the vector registers allow fewer waves anyway, more scalar ones cost nothing.
        let (body, inputs) = (&mut function.body, Inputs::of(context, &function.attrs));
        let accumulators = registers_in_use(body, File::Accumulation, chip.agprs);
        let vectors = chip.vector_registers(file.first_vector(body) + 1, accumulators);
        file.budget = registers_at(chip.waves_by_vgprs(vectors));
        if (FEWEST_TO_PIN..peak).contains(&file.budget.len()) {
            file.arguments = Arguments::pin(body, inputs);
            let pinned =
                file.arguments.iter().flat_map(|it| it.first_register..it.first_register + Arguments::SIZE);
            file.budget = file.budget - pinned.collect();
        }
        job = Job::read(context, body, &file, run.frequencies)?;
    }
    let outcome = job.allocate(run.allocator, run.check)?;
    run.report(function, File::Scalar, outcome);
    if outcome.slots == 0 {
        return Ok(());
    }
    let needed = file.first_vector(&function.body) + outcome.slots.div_ceil(chip.wave_size);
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

fn with_vcc(registers: std::ops::Range<u32>) -> RegisterSet {
    RegisterSet::range(registers) | RegisterSet::range(gcn::VCC_NUMBER..gcn::VCC_NUMBER + gcn::MASK_SIZE)
}

impl ScalarFile {
    fn first_vector(&self, body: &Body) -> u32 {
        *self.first_vector.get_or_init(|| registers_in_use(body, File::Vector, self.chip.vgprs))
    }

    /// The vector register and the lane of a slot.
    fn lane(&self, builder: &mut Builder<'_>, slot: u32) -> [Value; 2] {
        let first = self.first_vector(builder.body);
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
        self.budget
    }

    /// Scalar registers are free until they cost a wave.
    fn allowance(&self, peak_pressure: u32) -> RegisterSet {
        let within = |waves| self.budget & with_vcc(0..scalars_for_waves(self.chip, waves));
        let mut steps = (1..=self.chip.waves_per_simd).rev().map(within);
        steps.find(|registers| registers.len() >= peak_pressure).unwrap_or(self.budget)
    }

    fn alignment(&self, size: u32) -> u32 {
        self.chip.tuple_alignment(RegisterFile::Scalar, size as u8).into()
    }

    fn constraints(&self, body: &Body, op: Op) -> Constraints {
        constraints::of(body, op, File::Scalar)
    }

    /// A word is a dword of the kernel's arguments.
    fn recipe(&self, body: &Body, op: Op) -> Option<Recipe> {
        let constant = constraints::moved_constant(body, op, [isa::Op::SMovB32, isa::Op::SMovB64]);
        constant.map(Recipe::Constant).or_else(|| self.arguments?.loaded_by(body, op).map(Recipe::Words))
    }

    fn moves_at_once(&self, first: Backing, size: u32) -> bool {
        matches!(first, Backing::Word(_)) && Arguments::can_load(size)
    }

    fn reload_lead(&self, from: Backing) -> u32 {
        match from {
            Backing::Slot(_) => LANE_LEAD,
            Backing::Word(_) => LOAD_LEAD,
            Backing::Constant(_) => 0,
        }
    }

    fn remake(&self, builder: &mut Builder<'_>, ty: Type, word: u32) -> Value {
        self.arguments.expect("only pinned arguments are words").load(builder, ty, word)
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
