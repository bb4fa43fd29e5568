//! The default pipelines, and the levels at which a compilation can stop and resume.

use waveloom_core::pass::{Pipeline, PipelineDef};
use waveloom_core::{Context, Result, Unit, bail};
use waveloom_dialects::{cfg, dag, kernel, machine};

/// The passes that no vendor shapes. It ends inside `cfg.func(`, so that a pipeline stays one constant text.
macro_rules! shared_start {
    () => {
        "builtin.module(
    convert-gpu-to-kernel,
    inline-device-functions,
    kernel.func(
        canonicalize, cse, loop-invariant-code-motion, interchange-loops, fuse-loops, unroll-loops,
        canonicalize, cse, convert-kernel-to-cfg
    ),
    inline,
    cfg.func(
        promote-allocas, infer-address-spaces,
        when{has=unoptimized}(scalar-pipeline), when{has=accurate_math}(expand-math),
"
    };
}

/// For AMDGPU targets.
pub const DEFAULT_PIPELINE: &str = concat!(
    shared_start!(),
    "        expand-to-loops, simplify-branches, sink, meld, unroll-hot-loops, merge-cfg,
        rebase-addresses, reduce-strength, shorten-divisions, structurize, convert-cfg-to-dag
    ),
    dag.func(select-gcn, linearize),
    machine.func(
        combine-gcn, schedule,
        regalloc{file=accumulation}, regalloc{file=vector}, lower-exec-masks, regalloc{file=scalar},
        lower-moves, insert-scratch-setup,
        insert-wait-counts, insert-wait-states{fill=true}
    )
)"
);

/// For NVPTX targets, where ptxas structurizes and allocates.
pub const PTX_PIPELINE: &str = concat!(
    shared_start!(),
    "        expand-to-loops, merge-cfg{loads=false}, meld,
        simplify-branches, convert-cfg-to-dag
    ),
    dag.func(select-ptx, linearize)
)"
);

/// What an optimiser in front of us would have done. Constants that the first passes find can free more allocas.
const SCALAR_PIPELINE: &str = "cfg.func(
    canonicalize, promote-allocas, infer-address-spaces, sccp, canonicalize, cse,
    form-selects, rotate-loops, loop-invariant-code-motion, cse,
    eliminate-loads, promote-loop-memory, eliminate-stores,
    canonicalize, narrow-integers, split-addresses, loop-invariant-code-motion,
    reduce-products, canonicalize, cse
)";

pub(crate) const PIPELINES: &[PipelineDef] = &[
    PipelineDef {
        name: "amdgpu-pipeline",
        summary: "What `compile` runs for AMDGPU",
        spec: DEFAULT_PIPELINE,
    },
    PipelineDef { name: "nvptx-pipeline", summary: "What `compile` runs for NVPTX", spec: PTX_PIPELINE },
    PipelineDef {
        name: "scalar-pipeline",
        summary: "The scalar passes, which `compile` runs on unoptimised functions",
        spec: SCALAR_PIPELINE,
    },
];

/// On a module: the level at which a pipeline stopped.
const STAGE: &str = "waveloom.stage";

/// In the order that a kernel goes through them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Kernel,
    Cfg,
    Dag,
    Machine,
}

impl Level {
    const ALL: [Level; 4] = [Level::Kernel, Level::Cfg, Level::Dag, Level::Machine];

    pub fn name(self) -> &'static str {
        ["kernel", "cfg", "dag", "machine"][self as usize]
    }

    /// `None` for a unit that is not one of our functions.
    pub fn of_function(function: &Unit) -> Option<Level> {
        let opcodes = [kernel::FUNC, cfg::FUNC, dag::FUNC, machine::FUNC];
        Level::ALL.into_iter().find(|&level| opcodes[level as usize] == function.opcode)
    }

    /// How many of a pipeline's passes come before the stop at this level; `None` if it does not get there.
    pub(crate) fn stop_in(self, pipeline: &Pipeline) -> Option<usize> {
        let passes = pipeline.passes();
        let position = |name| passes.iter().position(|pass| pass.def.name == name);
        let selection = || position("select-gcn").or(position("select-ptx"));
        match self {
            Level::Kernel => position("convert-kernel-to-cfg"),
            Level::Cfg => position("convert-cfg-to-dag"),
            Level::Dag => selection(),
            Level::Machine => selection().map(|_| passes.len()),
        }
    }

    /// The stop that a module records, if any.
    pub(crate) fn recorded(context: &Context, module: &Unit) -> Result<Option<Level>> {
        let name = module.attrs.string(context, STAGE);
        let level = Level::ALL.into_iter().find(|level| Some(level.name()) == name);
        if level.is_none() && module.attrs.has(context, STAGE) {
            bail!(module.loc, "'{STAGE}' must be \"kernel\", \"cfg\", \"dag\" or \"machine\"");
        }
        Ok(level)
    }

    pub(crate) fn record(self, context: &Context, module: &mut Unit) {
        module.attrs.set_string(context, STAGE, self.name());
    }
}
