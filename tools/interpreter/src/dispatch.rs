//! Running a launch: one group after another, with the waves of a group taking turns.

use std::collections::HashMap;

use waveloom_core::diagnostic::BranchCounts;
use waveloom_core::{Context, Diagnostic, Loc, Result, Traits, Unit, bail};
use waveloom_dialects::cfg::attrs;
use waveloom_dialects::{dag, kernel};
use waveloom_launch::{Bindings, Launch, Stats};

use crate::arguments::Arguments;
use crate::decoder::{Linkage, decode};
use crate::memory::Objects;
use crate::symbols::Symbols;
use crate::wave::{Group, State, Wave};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The lanes in a wave, from 1 to 64.
    pub wave_size: u32,
    /// The most ops that the work-items of one group may run between them.
    pub step_limit: u64,
    /// Lets arithmetic that would give poison give a value instead, for programs that rely on that.
    pub ignore_poison: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { wave_size: 64, step_limit: 100_000_000, ignore_poison: false }
    }
}

/// Runs a launch on a module that verifies, and leaves its results in `bindings`.
///
/// The statistics count ops once for each wave that runs them, and each takes one cycle.
pub fn run(
    context: &Context,
    module: &Unit,
    launch: &Launch,
    bindings: &mut Bindings,
    options: &Options,
) -> Result<Stats> {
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
    dispatch(context, module, launch, &mut launch.bind(), options, Some(&mut counts))?;
    Ok(counts)
}

fn dispatch(
    context: &Context,
    module: &Unit,
    launch: &Launch,
    bindings: &mut Bindings,
    options: &Options,
    mut counts: Option<&mut HashMap<Loc, BranchCounts>>,
) -> Result<Stats> {
    if !(1..=64).contains(&options.wave_size) {
        bail!(Loc::UNKNOWN, "a wave has 1 to 64 lanes, not {}", options.wave_size);
    }
    let (mut symbols, kernel) = (Symbols::of(context, module)?, kernel_for(context, module, launch)?);
    symbols.function(context.name(&launch.kernel));

    let mut shared = Objects::shared();
    let arguments = Arguments::bind(context, kernel, launch, bindings, &mut shared)?;
    let mut linkage =
        Linkage { symbols, arguments: &arguments, global: &mut bindings.memory, shared: &mut shared };
    let functions = decode(context, &mut linkage)?;
    let private_size = kernel.attrs.int(context, attrs::PRIVATE_SIZE).unwrap_or(0);

    let mut total = Stats::default();
    for id in launch.groups() {
        let (shared, stats) = (linkage.shared.clone(), Stats::default());
        let mut group = Group {
            functions: &functions,
            launch,
            options,
            id,
            global: linkage.global,
            shared,
            stats,
            counts: counts.as_deref_mut(),
            steps: 0,
        };
        let firsts = (0..launch.group_size()).step_by(options.wave_size as usize);
        let waves = firsts.map(|first| Wave::new(&group, first, private_size, &arguments.parameters));
        let waves = waves.collect::<Result<_, _>>().map_err(|full| Diagnostic::error(kernel.loc, full))?;
        take_turns(&mut group, waves)?;
        total += group.stats;
    }
    Ok(Stats { cycles: total.instructions, ..total })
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
    matches!(function.opcode, kernel::FUNC | dag::FUNC) && !function.attrs.has(context, kernel::DEVICE)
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

/// Runs the waves to their ends. A barrier opens once every wave that has not ended waits at one.
fn take_turns<'g>(group: &mut Group<'g>, mut waves: Vec<Wave<'g>>) -> Result<()> {
    while !waves.is_empty() {
        for wave in &mut waves {
            wave.take_turn(group)?;
        }
        waves.retain(|wave| wave.state != State::Ended);
        if waves.iter().all(|wave| wave.state == State::AtBarrier) {
            waves.iter_mut().for_each(|wave| wave.state = State::Running);
        }
    }
    Ok(())
}
