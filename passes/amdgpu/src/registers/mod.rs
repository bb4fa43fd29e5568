//! `regalloc`: register allocation for GCN. docs/register-allocation.md gives the design.
//!
//! Requires lane form for the accumulation file and then the vector file, and wave form for the scalar file.
//! Ensures that each value of the file has its registers in its type, within the function's budget.

mod accumulation;
mod accumulators;
mod budget;
mod constraints;
mod moves;
mod scalar;
mod scalar_demand;
mod vector;

pub use budget::{Budget, Limits};
pub use moves::LOWER_MOVES;
use waveloom_core::analysis::LayoutCycles;
use waveloom_core::pass::{OptionDef, OptionKind, Options, Pass, PassContext, PassDef, Preserved};
use waveloom_core::{Result, Unit, bail};
use waveloom_dialects::machine::{self, File};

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
        Limits::MAX_VGPRS,
        Limits::MAX_SGPRS,
        Limits::MIN_WAVES,
        OptionDef {
            name: "check",
            summary: "Prove that each operand still reads the same value",
            kind: OptionKind::Bool(cfg!(debug_assertions)),
        },
    ],
    create: |options| Box::new(Allocate::new(options)),
};

struct Allocate {
    file: File,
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
            limits: Limits::of(options),
            check: options.bool("check"),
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
        match (self.file, function.attrs.has(context, machine::attrs::WAVE_FORM)) {
            (File::Vector, false) => vector::allocate(context, function, budget, self.check)?,
            (File::Scalar, true) => scalar::allocate(context, function, budget, self.check)?,
            (File::Accumulation, false) => {
                let cycles = pass.analysis::<LayoutCycles>(function);
                accumulation::allocate(context, function, &cycles.0, budget, self.check)?
            }
            (file @ (File::Vector | File::Accumulation), true) => {
                bail!(function.loc, "{} registers are allocated before 'lower-exec-masks'", file.name())
            }
            (File::Scalar, false) => {
                bail!(function.loc, "scalar registers are allocated after 'lower-exec-masks'")
            }
        }
        Ok(Preserved::Nothing)
    }
}
