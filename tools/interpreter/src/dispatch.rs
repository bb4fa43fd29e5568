//! Running a launch: one group after another, with the waves of a group taking turns.

use std::collections::HashMap;

use waveloom_core::diagnostic::BranchCounts;
use waveloom_core::{Context, Diagnostic, Loc, Result, Traits, Unit, bail};
use waveloom_dialects::cfg::attrs;
use waveloom_dialects::{dag, kernel, machine};
use waveloom_launch::{Access, Bindings, Launch, NoMemory, Stats, check_room};

use crate::arguments::Arguments;
use crate::decoder::{Linkage, decode};
use crate::memory::Objects;
use crate::symbols::Symbols;
use crate::turns::take_turns;
use crate::wave::{CALL_MEMORY, Group, Wave, bytes_of_call};
use crate::{Choices, gcn};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The lanes in a wave, from 1 to 64.
    pub wave_size: u32,
    /// The most ops that the work-items of one group may run between them.
    pub step_limit: u64,
    /// Lets arithmetic that would give poison give a value instead, for programs that rely on that.
    pub ignore_poison: bool,
    /// Whether what `structurize` says of a function is taken at its word: the wave then follows the layout, and it is
    /// a fault if lanes part at a branch that is not marked `divergent`.
    pub trusts_marks: bool,
    pub choices: Choices,
}

impl Default for Options {
    fn default() -> Options {
        let choices = Choices::default();
        Options { wave_size: 64, step_limit: 100_000_000, ignore_poison: false, trusts_marks: true, choices }
    }
}

/// What a launch did besides changing its buffers.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Ops count once for each wave that runs them, and each takes one cycle.
    pub stats: Stats,
    /// The least step limit that would have done.
    pub steps: u64,
    /// The kernel, and the functions that it may call.
    pub functions: Vec<String>,
    /// Whether poison was stored, after which it is an ordinary value.
    pub stores_poison: bool,
    /// The addresses of the bytes of global memory that `gcn` instructions left undefined, in order.
    pub undefined: Vec<u64>,
}

/// Why a launch did not run to its end.
#[derive(Clone, Debug)]
pub enum Failure {
    /// An op has no meaning, the launch does not fit, or the interpreter has no room.
    CannotRun(Diagnostic),
    /// An undefined register, or what came of one, decides an address, a branch or exec.
    Undefined(Diagnostic),
    /// Anything else that the program must not do.
    Fault(Diagnostic),
    /// The process has run out of memory, which says nothing about the program.
    NoMemory(Diagnostic),
}

impl From<NoMemory> for Failure {
    fn from(error: NoMemory) -> Failure {
        Failure::NoMemory(Diagnostic::error(Loc::UNKNOWN, error.to_string()))
    }
}

impl From<Failure> for Diagnostic {
    fn from(failure: Failure) -> Diagnostic {
        let (Failure::CannotRun(error)
        | Failure::Undefined(error)
        | Failure::Fault(error)
        | Failure::NoMemory(error)) = failure;
        error
    }
}

/// Runs a launch on a module that verifies, and leaves its results in `bindings`.
pub fn run(
    context: &Context,
    module: &Unit,
    launch: &Launch,
    bindings: &mut Bindings,
    options: &Options,
) -> Result<Stats> {
    Ok(execute(context, module, launch, bindings, options)?.stats)
}

/// As [`run`], with more to tell.
pub fn execute(
    context: &Context,
    module: &Unit,
    launch: &Launch,
    bindings: &mut Bindings,
    options: &Options,
) -> Result<Outcome, Failure> {
    dispatch(context, module, launch, bindings, options, None)
}

/// Runs a launch on memory of its own, and tells what the waves did at the two-way branches of each location.
pub fn count_branches(
    context: &Context,
    module: &Unit,
    launch: &Launch,
    options: &Options,
) -> Result<HashMap<Loc, BranchCounts>> {
    let mut counts = HashMap::new();
    dispatch(
        context,
        module,
        launch,
        &mut launch.try_bind().map_err(Failure::from)?,
        options,
        Some(&mut counts),
    )?;
    Ok(counts)
}

fn dispatch(
    context: &Context,
    module: &Unit,
    launch: &Launch,
    bindings: &mut Bindings,
    options: &Options,
    counts: Option<&mut HashMap<Loc, BranchCounts>>,
) -> Result<Outcome, Failure> {
    let mut shared = Objects::shared(options.choices);
    let mut link = || {
        if !(1..=64).contains(&options.wave_size) {
            bail!(Loc::UNKNOWN, "a wave has 1 to 64 lanes, not {}", options.wave_size);
        }
        let (mut symbols, kernel) = (Symbols::of(context, module)?, kernel_for(context, module, launch)?);
        if counts.is_some() && gcn::is_selected(kernel) {
            bail!(kernel.loc, "branches are counted before instructions are selected");
        }
        symbols.function(context.name(&launch.kernel));
        if options.choices.values != 0 {
            // Whatever is mapped after this lies elsewhere than usual.
            bindings.memory.map("nothing", Vec::new(), Access::ReadOnly);
        }
        Ok((symbols, kernel, Arguments::bind(context, kernel, launch, bindings, &mut shared)?))
    };
    let (symbols, kernel, arguments) = link().map_err(Failure::CannotRun)?;
    let (global, shared) = (&mut bindings.memory, &mut shared);
    let mut linkage = Linkage { symbols, arguments: &arguments, global, shared, options };
    let mut outcome = match gcn::is_selected(kernel) {
        true => gcn::run(context, (module, kernel), launch, &mut linkage)?,
        false => run_groups(context, kernel, launch, &mut linkage, counts)?,
    };
    outcome.stats.cycles = outcome.stats.instructions;
    outcome.functions = linkage.symbols.functions.iter().map(|unit| unit.name(context).to_owned()).collect();
    Ok(outcome)
}

fn run_groups<'c>(
    context: &'c Context,
    kernel: &Unit,
    launch: &Launch,
    linkage: &mut Linkage<'c>,
    mut counts: Option<&mut HashMap<Loc, BranchCounts>>,
) -> Result<Outcome, Failure> {
    let functions = decode(context, linkage).map_err(Failure::CannotRun)?;
    let (options, parameters) = (linkage.options, &linkage.arguments.parameters);
    let private_size = kernel.attrs.int(context, attrs::PRIVATE_SIZE).unwrap_or(0);
    let each = bytes_of_call(&functions[0]) + private_size.min(Objects::LIMIT) as usize;
    check_room(each * launch.group_size() as usize, CALL_MEMORY)
        .map_err(|error| Failure::NoMemory(Diagnostic::error(kernel.loc, error.to_string())))?;
    let mut outcome = Outcome::default();
    for index in options.choices.turns(launch.group_count()) {
        let mut group = Group {
            functions: &functions,
            launch,
            options,
            id: launch.group(index),
            global: linkage.global,
            shared: linkage.shared.clone(),
            stats: Stats::default(),
            counts: counts.as_deref_mut(),
            steps: 0,
            stores_poison: false,
            lacks_memory: false,
        };
        let firsts = (0..launch.group_size()).step_by(options.wave_size as usize);
        let waves: Result<Vec<Wave>, _> =
            firsts.map(|first| Wave::new(&group, first, private_size, parameters)).collect();
        let mut waves = waves.map_err(|full| Failure::CannotRun(Diagnostic::error(kernel.loc, full)))?;
        take_turns(&mut waves, options.choices, |wave, ops| wave.take_turn(&mut group, ops))
            .map_err(if group.lacks_memory { Failure::NoMemory } else { Failure::Fault })?;
        outcome.stats += group.stats;
        outcome.steps = outcome.steps.max(group.steps);
        outcome.stores_poison |= group.stores_poison;
    }
    Ok(outcome)
}

/// The kernel that a launch names, if it allows the launch's groups.
pub fn kernel_for<'m>(context: &Context, module: &'m Unit, launch: &Launch) -> Result<&'m Unit> {
    let kernels = || module.children().map(|(_, unit)| unit).filter(|unit| is_kernel(context, unit));
    let Some(kernel) =
        kernels().find(|unit| unit.name(context) == launch.kernel && unit.body.entry().is_some())
    else {
        let names: Vec<&str> = kernels().map(|unit| unit.name(context)).collect();
        bail!(module.loc, "no kernel is named '{}'; the module has: {}", launch.kernel, names.join(", "));
    };
    check_group_size(context, kernel, launch).map(|()| kernel)
}

fn is_kernel(context: &Context, function: &Unit) -> bool {
    matches!(function.opcode, kernel::FUNC | dag::FUNC | machine::FUNC)
        && !function.attrs.has(context, kernel::DEVICE)
        || function.attrs.has(context, attrs::KERNEL)
            && context.traits(function.opcode).contains(Traits::FUNCTION)
}

fn check_group_size(context: &Context, kernel: &Unit, launch: &Launch) -> Result<()> {
    let (block, most) = (launch.block, attrs::max_group_size(context, &kernel.attrs));
    match kernel.attrs.ints(context, attrs::GROUP_SIZE) {
        Some(required) if required != block.map(u64::from) => {
            bail!(
                kernel.loc,
                "the kernel requires groups of {required:?}, but the launch's block is {block:?}"
            )
        }
        _ if launch.group_size() > most => {
            bail!(
                kernel.loc,
                "the kernel allows {most} work-items in a group, but the launch's block is {block:?}"
            )
        }
        _ => Ok(()),
    }
}
