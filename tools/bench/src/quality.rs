//! The registers, waves, scratch, size and simulated cycles of our code beside llc's, kernel by kernel.

use crate::baseline::Baseline;
use crate::objects::{self, Llvm, read_module};
use crate::report::{mean_ratio, table};
use crate::resources::{self, Resources};
use crate::subject::Subject;
use crate::{Result, corpus};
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
    /// LLVM IR files [default: the corpus's apps]
    files: Vec<PathBuf>,
    #[command(flatten)]
    subject: Subject,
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

/// In every pair, ours comes first and llc's second.
struct Kernel {
    name: String,
    resources: [Resources; 2],
    /// Simulated cycles and executed instructions, if llc's build runs to its end.
    run: Option<[[u64; 2]; 2]>,
}

impl Kernel {
    fn pair<T: Into<u64>>(&self, field: fn(Resources) -> T) -> [u64; 2] {
        self.resources.map(|resources| field(resources).into())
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

/// A heading, and the figure under it.
type Column = (&'static str, fn(&Kernel) -> [u64; 2]);

/// A heading, and the kernels that are counted under it.
type Count = (&'static str, fn(&Kernel) -> bool);

const COLUMNS: [Column; 7] = [
    ("VGPRs", |kernel| kernel.pair(|it| it.vgprs)),
    ("SGPRs", |kernel| kernel.pair(|it| it.sgprs)),
    ("Waves", |kernel| kernel.pair(|it| it.waves)),
    ("Scratch, B", |kernel| kernel.pair(|it| it.scratch_bytes)),
    ("Code, B", |kernel| kernel.pair(|it| it.code_bytes)),
    ("Instructions run", Kernel::instructions),
    ("Simulated cycles", Kernel::cycles),
];

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let waveloom = args.subject.path()?;
    let cache = args.cache.clone().map_or_else(|| corpus::directory("llc"), Ok)?;
    let files = corpus::given_or_apps(&args.files)?;
    let measure = |file: &PathBuf| {
        measure(file, &waveloom, &cache, args).map_err(|error| format!("FAILED {}: {error}", file.display()))
    };
    let (measured, failed): (Vec<_>, Vec<_>) =
        files.par_iter().with_max_len(1).map(measure).partition(std::result::Result::is_ok);
    let kernels: Vec<Kernel> = measured.into_iter().flatten().flatten().collect();

    let is_listed =
        |it: &&Kernel| args.kernels || it.slowdown() > SLOW || it.loses_wave() || it.needs_more_scratch();
    writeln!(out, "Each pair is waveloom / llc.\n\n{}\n", listing(kernels.iter().filter(is_listed)))?;
    print_summary(&kernels, out)?;
    for failure in failed.iter().filter_map(|it| it.as_ref().err()) {
        writeln!(out, "{failure}")?;
    }
    if failed.is_empty() { Ok(()) } else { Err("some kernels were not built, or do not run".into()) }
}

fn measure(file: &Path, waveloom: &Path, cache: &Path, args: &Args) -> Result<Vec<Kernel>> {
    let (module, stem) = (read_module(file)?, file.file_stem().unwrap_or_default().to_string_lossy());
    let baseline = Baseline::of(&args.llvm, &stem, &module, cache)?;
    let options = [&["--target".into(), args.llvm.target.clone()], &args.options[..]].concat();
    let object = objects::compile(waveloom, &module, &options)?;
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

fn listing<'a>(kernels: impl Iterator<Item = &'a Kernel>) -> String {
    let header = ["Kernel"].into_iter().chain(COLUMNS.map(|(heading, _)| heading)).chain(["Ratio"]);
    let rows = kernels.map(|kernel| {
        let pairs =
            COLUMNS.map(|(_, figure)| figure(kernel)).map(|[ours, theirs]| format!("{ours} / {theirs}"));
        [kernel.name.clone()].into_iter().chain(pairs).chain([format!("{:.2}", kernel.slowdown())]).collect()
    });
    table([header.map(String::from).collect()].into_iter().chain(rows).collect())
}

fn print_summary(kernels: &[Kernel], out: &mut dyn Write) -> Result<()> {
    let heavy = kernels.iter().filter(|kernel| kernel.resources[1].vgprs > HEAVY).collect();
    let groups: [(String, Vec<&Kernel>); 2] =
        [("All".into(), kernels.iter().collect()), (format!("llc takes over {HEAVY} VGPRs"), heavy)];
    let counts: [Count; 3] = [
        ("Gain a wave", Kernel::gains_wave),
        ("Lose a wave", Kernel::loses_wave),
        ("More scratch", Kernel::needs_more_scratch),
    ];
    let headings = COLUMNS.map(|(heading, _)| heading).into_iter().chain(counts.map(|(heading, _)| heading));
    let mut rows = vec![["Kernels", "Count"].into_iter().chain(headings).map(String::from).collect()];
    for (name, group) in groups {
        let means = COLUMNS.map(|(_, figure)| {
            let mean = mean_ratio(group.iter().map(|kernel| figure(kernel).map(|it| it as f64)));
            mean.map_or("none".into(), |mean| format!("{mean:.3}"))
        });
        let counts = counts.map(|(_, holds)| group.iter().filter(|kernel| holds(kernel)).count().to_string());
        rows.push([name, group.len().to_string()].into_iter().chain(means).chain(counts).collect());
    }
    writeln!(out, "Geometric means, as multiples of llc's:\n\n{}\n", table(rows))?;
    let ran = kernels.iter().filter(|kernel| kernel.run.is_some()).count();
    let slow = kernels.iter().filter(|kernel| kernel.slowdown() > SLOW).count();
    let worst = kernels.iter().map(Kernel::slowdown).fold(0.0, f64::max);
    Ok(writeln!(
        out,
        "{ran} kernels ran; {slow} took over {SLOW} times llc's cycles, and the worst {worst:.2}"
    )?)
}
