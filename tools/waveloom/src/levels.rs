//! The levels at which a compilation can stop and resume.

use waveloom_core::pass::Pipeline;
use waveloom_core::{Context, Result, Unit, bail};
use waveloom_dialects::{cfg, dag, kernel, machine};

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
