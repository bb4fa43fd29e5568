//! The back end for NVIDIA's PTX. It legalises, selects and writes text; ptxas structurizes and allocates.

mod emit;
mod legalize;
mod select;

pub use emit::{emit, listing};
pub use legalize::{action, convert_to_dag, expand_to_loops};
use waveloom_core::pass::{PassDef, PassRules};
use waveloom_core::{Attributes, Context, Loc, Result, bail};
use waveloom_dialects::cfg::attrs;

pub const PASSES: &[PassDef] = &[select::SELECT_PTX];

/// The oldest first. The driver compiles PTX for any later GPU too.
pub const TARGETS: [&str; 2] = ["sm_80", "sm_90"];

/// The target of this name.
pub fn target_named(name: &str, loc: Loc) -> Result<&'static str> {
    let Some(target) = TARGETS.into_iter().find(|&known| known == name) else {
        bail!(loc, "'{name}' is not a supported NVPTX target: those are {}", TARGETS.join(", "));
    };
    Ok(target)
}

/// The target that a module's attributes name, or the oldest if they name none.
pub fn target_of(context: &Context, module: &Attributes, loc: Loc) -> Result<&'static str> {
    target_named(module.string(context, attrs::TARGET).unwrap_or(TARGETS[0]), loc)
}

/// The tables of rules, for the reference.
pub static RULES: &[PassRules] = &[PassRules { pass: "select-ptx", table: &select::RULES }];
