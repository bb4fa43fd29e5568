//! The registers, waves, scratch, size and simulated cycles of our code beside llc's, kernel by kernel.

use crate::Result;
use crate::harness::baseline::Baseline;
use crate::harness::goals::{self, Goal};
use crate::harness::inputs;
use crate::harness::objects::{self, Llvm};
use crate::harness::options::{CHIP, Files, Target, Waveloom};
use crate::harness::report::{mean_ratio, pair, table};
use crate::harness::resources::{self, Resources};
use rayon::prelude::*;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Above this many VGPRs a kernel of gfx942 has fewer waves than the most.
const HEAVY: u32 = 64;
/// A kernel whose cycles are more than this multiple of llc's is listed.
const SLOW: f64 = 1.25;

/// Compare registers, waves, scratch, size and simulated cycles with `llc -O3`
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    waveloom: Waveloom,
    #[command(flatten)]
    llvm: Llvm,
    /// Where llc's results are kept; empty it when llc or the simulator changes [default: beside the corpus]
    #[arg(long, value_name = "DIRECTORY")]
    cache: Option<PathBuf>,
    /// List every kernel, not only those that are slow, lose a wave or need more scratch
    #[arg(long)]
    kernels: bool,
    /// Further options of `waveloom compile`
    #[arg(last = true)]
    options: Vec<String>,
}

pub struct Bench<'a> {
    pub waveloom: &'a Waveloom,
    pub options: &'a [String],
    pub llvm: &'a Llvm,
    pub target: &'a str,
    pub cache: &'a Path,
}

pub struct Kernel {
    name: String,
    resources: [Resources; 2],
    /// Simulated cycles and executed instructions, if llc's build runs to its end.
    run: Option<[[u64; 2]; 2]>,
}

impl Kernel {
    /// Under the [`headings`].
    fn figures(&self) -> impl Iterator<Item = [u64; 2]> {
        let resources = resources::COLUMNS.map(|(_, figure)| self.resources.map(figure));
        resources.into_iter().chain([self.instructions(), self.cycles()])
    }

    fn is_heavy(&self) -> bool {
        self.resources[1].vgprs > HEAVY
    }

    fn cycles(&self) -> [u64; 2] {
        self.run.map_or([0; 2], |[cycles, _]| cycles)
    }

    fn instructions(&self) -> [u64; 2] {
        self.run.map_or([0; 2], |[_, instructions]| instructions)
    }

    fn slowdown(&self) -> f64 {
        let [ours, theirs] = self.cycles();
        ours as f64 / theirs.max(1) as f64
    }

    fn gains_wave(&self) -> bool {
        self.resources[0].waves > self.resources[1].waves
    }

    fn loses_wave(&self) -> bool {
        self.resources[0].waves < self.resources[1].waves
    }

    fn needs_more_scratch(&self) -> bool {
        self.resources[0].scratch_bytes > self.resources[1].scratch_bytes
    }
}

/// A heading, and the kernels that are counted under it.
type Count = (&'static str, fn(&Kernel) -> bool);

fn headings() -> impl Iterator<Item = &'static str> {
    resources::COLUMNS.map(|(heading, _)| heading).into_iter().chain(["Instructions run", "Simulated cycles"])
}

pub fn default_cache() -> Result<PathBuf> {
    inputs::in_cache("llc")
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let cache = &args.cache.clone().map_or_else(default_cache, Ok)?;
    let Args { waveloom, options, llvm, .. } = args;
    let bench = Bench { waveloom, options, llvm, target: &args.target.name, cache };
    let (kernels, failures) = bench.measure(&args.files.or_apps()?);

    let is_listed =
        |it: &&Kernel| args.kernels || it.slowdown() > SLOW || it.loses_wave() || it.needs_more_scratch();
    writeln!(out, "Each pair is waveloom / llc.\n\n{}\n", listing(kernels.iter().filter(is_listed)))?;
    print_summary(&kernels, out)?;
    if bench.target == CHIP && !kernels.is_empty() {
        writeln!(out, "\n{}", goals::list(&goals(&kernels)))?;
    }
    failures.iter().try_for_each(|failure| writeln!(out, "FAILED {failure}"))?;
    if failures.is_empty() { Ok(()) } else { Err("some kernels were not built, or do not run".into()) }
}

impl Bench<'_> {
    /// The kernels, and what went wrong with other files.
    pub fn measure(&self, files: &[PathBuf]) -> (Vec<Kernel>, Vec<String>) {
        let measure =
            |file: &PathBuf| self.kernels(file).map_err(|error| format!("{}: {error}", file.display()));
        let outcomes: Vec<_> = files.par_iter().with_max_len(1).map(measure).collect();
        let failures = outcomes.iter().filter_map(|it| it.as_ref().err().cloned()).collect();
        (outcomes.into_iter().flatten().flatten().collect(), failures)
    }

    fn kernels(&self, file: &Path) -> Result<Vec<Kernel>> {
        let (module, stem) = (inputs::read_module(file)?, inputs::name_of(file));
        let baseline = Baseline::of(self.llvm, self.target, &stem, &module, self.cache)?;
        let options = [&["--target".into(), self.target.into()], self.options].concat();
        let object = objects::compile(self.waveloom, &module, &options)?;
        let (ours, theirs) = (resources::of(&object)?.kernels, resources::of(&baseline.object)?.kernels);
        let kernel = |(name, theirs): (String, Resources)| -> Result<Kernel> {
            let ours = *ours.get(&name).ok_or_else(|| format!("`{name}` is missing"))?;
            let run = baseline.runs.get(&name).map(|run| -> Result<_> {
                let stats = run.inputs.stats(&object).map_err(|error| format!("{name}: {error}"))?;
                Ok([[stats.cycles, run.cycles], [stats.instructions, run.instructions]])
            });
            Ok(Kernel { name: format!("{stem} {name}"), resources: [ours, theirs], run: run.transpose()? })
        };
        theirs.into_iter().map(kernel).collect()
    }
}

/// These are set for the corpus's apps on gfx942.
pub fn goals(kernels: &[Kernel]) -> Vec<Goal> {
    let heavy = || kernels.iter().filter(|kernel| kernel.is_heavy());
    let vgprs = |kernel: &Kernel| kernel.resources.map(|it| it.vgprs.into());
    let mean = |figure: &dyn Fn(&Kernel) -> [u64; 2]| mean(kernels.iter().map(figure));
    let count = |holds: fn(&Kernel) -> bool| kernels.iter().filter(|kernel| holds(kernel)).count() as f64;
    let gainers = count(|it| it.is_heavy() && it.gains_wave());
    let worst = kernels.iter().map(Kernel::slowdown).fold(0.0, f64::max);
    let goals = [
        mean(&vgprs).map(|it| Goal::at_most(1.0, it, "VGPRs over llc's")),
        self::mean(heavy().map(vgprs)).map(|it| Goal::at_most(0.75, it, "VGPRs on heavy kernels")),
        Some(Goal::at_least(heavy().count().div_ceil(2) as f64, gainers, "Heavy kernels that gain a wave")),
        Some(Goal::at_most(3.0, count(Kernel::loses_wave), "Kernels that lose a wave")),
        Some(Goal::at_most(0.0, count(Kernel::needs_more_scratch), "Kernels that need more scratch")),
        mean(&Kernel::cycles).map(|it| Goal::at_most(0.95, it, "Simulated cycles over llc's")),
        Some(Goal::at_most(SLOW, worst, "Simulated cycles on the worst kernel")),
        mean(&|it| it.resources.map(|it| it.code_bytes))
            .map(|it| Goal::at_most(1.05, it, "Code size over llc's")),
    ];
    goals.into_iter().flatten().collect()
}

fn mean(pairs: impl Iterator<Item = [u64; 2]>) -> Option<f64> {
    mean_ratio(pairs.map(|pair| pair.map(|it| it as f64)))
}

fn listing<'a>(kernels: impl Iterator<Item = &'a Kernel>) -> String {
    let rows = kernels.map(|kernel| {
        let slowdown = format!("{:.2}", kernel.slowdown());
        [kernel.name.clone()].into_iter().chain(kernel.figures().map(pair)).chain([slowdown]).collect()
    });
    table(["Kernel"].into_iter().chain(headings()).chain(["Ratio"]), rows)
}

fn print_summary(kernels: &[Kernel], out: &mut dyn Write) -> Result<()> {
    let heavy = kernels.iter().filter(|kernel| kernel.is_heavy()).collect();
    let groups: [(String, Vec<&Kernel>); 2] =
        [("All".into(), kernels.iter().collect()), (format!("llc takes over {HEAVY} VGPRs"), heavy)];
    let counts: [Count; 3] = [
        ("Gain a wave", Kernel::gains_wave),
        ("Lose a wave", Kernel::loses_wave),
        ("More scratch", Kernel::needs_more_scratch),
    ];
    let rows = groups.map(|(name, group)| {
        let means = (0..headings().count()).map(|column| {
            let mean = mean(group.iter().filter_map(|kernel| kernel.figures().nth(column)));
            mean.map_or("none".into(), |mean| format!("{mean:.3}"))
        });
        let counts = counts.map(|(_, holds)| group.iter().filter(|kernel| holds(kernel)).count().to_string());
        [name, group.len().to_string()].into_iter().chain(means).chain(counts).collect()
    });
    let header = ["Kernels", "Count"].into_iter().chain(headings()).chain(counts.map(|(heading, _)| heading));
    writeln!(out, "Geometric means, as multiples of llc's:\n\n{}\n", table(header, rows))?;
    let ran = kernels.iter().filter(|kernel| kernel.run.is_some()).count();
    let slow = kernels.iter().filter(|kernel| kernel.slowdown() > SLOW).count();
    let worst = kernels.iter().map(Kernel::slowdown).fold(0.0, f64::max);
    Ok(writeln!(
        out,
        "{ran} kernels ran; {slow} took over {SLOW} times llc's cycles, and the worst {worst:.2}"
    )?)
}
