//! `regalloc`: register allocation for GCN. docs/internals/register-allocation.md gives the design.
//!
//! Requires lane form for the accumulation file and then the vector file, and wave form for the scalar file.
//! Ensures that each value of the file has its registers in its type, within the function's budget.

mod accumulation;
mod accumulators;
mod arguments;
mod budget;
mod constraints;
mod moves;
mod scalar;
mod scalar_demand;
mod updates;
mod vector;
mod wide_loads;

pub use accumulators::is_matrix;
pub use budget::{Budget, Limits, registers_in_use};
pub use moves::LOWER_MOVES;
use waveloom_core::analysis::{Frequencies, LayoutCycles};
use waveloom_core::pass::{OptionDef, OptionKind, Options, Pass, PassContext, PassDef, Preserved};
use waveloom_core::{Context, Result, Unit, bail};
use waveloom_dialects::machine::{self, File};
use waveloom_regalloc::{Allocator, Outcome, allocators};

use crate::chip_of;

pub const REGALLOC: PassDef = PassDef {
    name: "regalloc",
    summary: "Allocate the registers of one file",
    anchor: Some(machine::FUNC),
    options: &[
        OptionDef {
            name: "file",
            summary: "The register file",
            kind: OptionKind::Choice(&["vector", "accumulation", "scalar"]),
        },
        OptionDef {
            name: allocators::OPTION,
            summary: "The algorithm",
            kind: OptionKind::Plugin(&allocators::SSA),
        },
        Limits::MAX_VGPRS,
        Limits::MAX_SGPRS,
        Limits::MIN_WAVES,
        OptionDef {
            name: "check",
            summary: "Prove that each operand still reads the same value; a debug build always does",
            kind: OptionKind::Bool(false),
        },
    ],
    create: |options| Box::new(Allocate::new(options)),
};

struct Allocate {
    file: File,
    allocator: &'static Allocator,
    limits: Limits,
    check: bool,
}

impl Allocate {
    fn new(options: &Options) -> Allocate {
        Allocate {
            file: match options.choice("file") {
                "vector" => File::Vector,
                "accumulation" => File::Accumulation,
                _ => File::Scalar,
            },
            allocator: options.plugin(allocators::OPTION),
            limits: Limits::of(options),
            check: options.bool("check") || cfg!(debug_assertions),
        }
    }
}

impl Pass for Allocate {
    fn run(&self, function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
        let context = pass.context;
        match (self.file, function.attrs.has(context, machine::attrs::UNPLACED_SUMS)) {
            (File::Accumulation, false) => return Ok(Preserved::Everything),
            (File::Vector, true) => {
                bail!(function.loc, "matrix instructions need 'regalloc{{file=accumulation}}' to run first")
            }
            _ => {}
        }
        let chip = chip_of(context, pass.parent_attrs, function.loc)?;
        let budget = Budget::new(context, function, chip, self.limits)?;
        let blocks = function.body.block_count();
        let frequencies = &pass.analysis::<Frequencies>(function);
        let cycles = (self.file == File::Accumulation).then(|| pass.analysis::<LayoutCycles>(function));
        let run = &Run { context, pass, budget, frequencies, allocator: self.allocator, check: self.check };
        match (self.file, function.attrs.has(context, machine::attrs::WAVE_FORM)) {
            (_, false) if let Some(cycles) = cycles => accumulation::allocate(run, function, &cycles.0)?,
            (File::Vector | File::Accumulation, false) => vector::allocate(run, function)?,
            (File::Scalar, true) => scalar::allocate(run, function)?,
            (file @ (File::Vector | File::Accumulation), true) => {
                bail!(function.loc, "{} registers are allocated before 'lower-exec-masks'", file.name())
            }
            (File::Scalar, false) => {
                bail!(function.loc, "scalar registers are allocated after 'lower-exec-masks'")
            }
        }
        Ok(if function.body.block_count() == blocks { Preserved::ControlFlow } else { Preserved::Nothing })
    }
}

/// What the allocation of any file of one function goes by.
#[derive(Clone, Copy)]
struct Run<'a> {
    context: &'a Context,
    pass: &'a PassContext<'a>,
    budget: Budget,
    frequencies: &'a Frequencies,
    allocator: &'static Allocator,
    check: bool,
}

impl Run<'_> {
    fn report(&self, function: &Unit, file: File, outcome: Outcome) {
        self.pass.remark(function.loc, || {
            let (Outcome { peak_pressure, moves, spilled, .. }, name) =
                (outcome, function.name(self.context));
            format!(
                "'{name}' has up to {peak_pressure} {} registers live; {moves} moved, {spilled} spilled",
                file.name()
            )
        });
    }
}
