//! The back ends, and the passes that follow whichever one a module names.

use waveloom_amdgpu::TargetId;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::{Loc, Result, Unit};
use waveloom_dialects::cfg::{self, Vendor};
use waveloom_dialects::gcn::isa::Chip;

pub(crate) const PASSES: &[PassDef] = &[
    PassDef {
        name: "expand-to-loops",
        summary: "Writes float remainders, and the atomic updates that the target lacks, as loops",
        anchor: Some(cfg::FUNC),
        options: &[],
        create: |_| by_vendor(waveloom_amdgpu::expand_to_loops, waveloom_nvptx::expand_to_loops),
    },
    PassDef {
        name: "convert-cfg-to-dag",
        summary: "Builds a combined and legal DAG for each block of a kernel",
        anchor: Some(cfg::FUNC),
        options: &[],
        create: |_| by_vendor(waveloom_amdgpu::convert_to_dag, waveloom_nvptx::convert_to_dag),
    },
];

type Run = fn(&mut Unit, &mut PassContext<'_>) -> Result<Preserved>;

fn by_vendor(amd: Run, nvidia: Run) -> Box<dyn waveloom_core::pass::Pass> {
    Box::new(move |unit: &mut Unit, pass: &mut PassContext<'_>| {
        match Vendor::of(pass.context, pass.parent_attrs) {
            Vendor::Amd => amd(unit, pass),
            Vendor::Nvidia => nvidia(unit, pass),
        }
    })
}

/// The chips that are supported.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    Chip::ALL.into_iter().map(|chip| chip.name).chain(waveloom_nvptx::TARGETS)
}

/// The usual spelling of a target that is supported.
pub(crate) fn canonical_name(name: &str, loc: Loc) -> Result<String> {
    Ok(match Vendor::of_target(name) {
        Vendor::Amd => TargetId::parse(name, loc)?.to_string(),
        Vendor::Nvidia => waveloom_nvptx::target_named(name, loc)?.to_owned(),
    })
}
