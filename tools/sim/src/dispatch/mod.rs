//! Runs a launch: places its `arguments`, works out how its waves `start`, and runs the `grid` of `group`s.

mod arguments;
mod grid;
mod group;
mod start;

use std::num::NonZeroUsize;

use waveloom_launch::{Bindings, Launch, Stats};

use self::start::Start;
use crate::coverage::Coverage;
use crate::error::{RunError, refuse};
use crate::memory::{Backing, Contents, Writes};
use crate::object::{CodeObject, Kernel};
use crate::program::Program;
use crate::timing::{Demand, Residency};

/// The order in which waves run. A correct kernel works in any, unless its waves wait for each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// Groups go from first to last. Their waves take turns, so one that spins on another's store sees it.
    #[default]
    Turns,
    /// Each wave runs until it meets a barrier, so the order does not depend on the length of the code.
    Forward,
    /// As `Forward`, but from the last group and the last wave to the first.
    Backward,
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// The most instructions that the waves of one group may execute between them.
    pub step_limit: u64,
    /// Host threads, or one for each core. Nothing but the speed depends on it.
    pub threads: Option<NonZeroUsize>,
    pub order: Order,
    /// For kernels whose waves synchronise through LDS without barriers.
    pub allow_races: bool,
    /// For code that has its wait counts, but not yet its wait states.
    pub allow_hazards: bool,
    /// Makes memory exist, with these contents, wherever no buffer is near.
    pub elsewhere: Option<Contents<'a>>,
    /// Is told now and then how many groups are done.
    pub progress: Option<&'a (dyn Fn(u64) + Sync)>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            step_limit: 100_000_000,
            threads: None,
            order: Order::default(),
            allow_races: false,
            allow_hazards: false,
            elsewhere: None,
            progress: None,
        }
    }
}

/// A launch that ran to its end.
pub struct Report {
    pub stats: Stats,
    pub writes: Writes,
    pub coverage: Coverage,
    /// What is added to an address within the code object.
    pub load_address: u64,
    residency: Residency,
    demand: Demand,
}

impl Report {
    /// The simulated cycles of a launch with `copies` groups like each of this one's.
    pub fn cycles_of_copies(&self, copies: u64) -> u64 {
        self.residency.cycles(self.demand, copies)
    }
}

/// What stays the same for all groups.
struct Dispatch<'a> {
    launch: &'a Launch,
    options: &'a Options<'a>,
    program: Program<'a>,
    start: Start,
    backing: Backing<'a>,
    lds_bytes: usize,
}

/// Runs `launch`, whose arguments are `bindings`, and leaves the results in their memory.
pub fn run(
    object: &CodeObject,
    launch: &Launch,
    bindings: &mut Bindings,
    options: &Options,
) -> Result<Stats, RunError> {
    let report = simulate(object, launch, bindings, options)?;
    report.writes.apply(&mut bindings.memory).or_else(|error| refuse(error.to_string()))?;
    Ok(report.stats)
}

/// As [`run`], but reports what the launch wrote and leaves its buffers as they were.
pub fn simulate(
    object: &CodeObject,
    launch: &Launch,
    bindings: &mut Bindings,
    options: &Options,
) -> Result<Report, RunError> {
    let (image, chip) = object.loadable()?;
    let kernel = find_kernel(object, &launch.kernel)?;
    let arguments = arguments::place(chip, kernel, launch, bindings)?;
    let program = Program::new(object, image, chip, &kernel.descriptor, !options.allow_hazards);
    let start = Start::new(kernel, launch, &arguments, &program.environment)?;
    let backing = Backing::new(&mut bindings.memory, image, options.elsewhere)
        .or_else(|error| refuse(error.to_string()))?;
    let (load_address, lds_bytes) = (backing.load_address, arguments.lds_bytes);
    let (tally, writes) = Dispatch { launch, options, program, start, backing, lds_bytes }.run_grid()?;
    let residency = Residency::of(chip, &kernel.descriptor, lds_bytes as u32, launch.group_size());
    let group::Tally { instructions, branches, demand, coverage } = tally;
    let stats = Stats { cycles: residency.cycles(demand, 1), instructions, branches };
    Ok(Report { stats, writes, coverage, load_address, residency, demand })
}

fn find_kernel<'a>(object: &'a CodeObject, name: &str) -> Result<&'a Kernel, RunError> {
    const LISTED: usize = 8;
    object.kernel(name).map(Ok).unwrap_or_else(|| {
        let names: Vec<_> = object.kernels.iter().take(LISTED).map(|kernel| &kernel.metadata.name).collect();
        let more = if object.kernels.len() > LISTED { " and more" } else { "" };
        refuse(format!("the code object has no kernel {name:?}; it has {names:?}{more}"))
    })
}
