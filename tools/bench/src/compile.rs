//! Compile time beside llc's, with the quality of the code that each compiler made in that time.

use crate::process::{self, Cost};
use crate::report::{mean_ratio, table};
use crate::resources::{self, ObjectResources, Resources};
use crate::subject::Subject;
use crate::{Result, corpus};
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Time `waveloom compile` beside `llc -O3` for gfx942, and compare their code
#[derive(clap::Args)]
pub struct Args {
    /// LLVM IR files [default: the corpus's apps]
    files: Vec<PathBuf>,
    #[command(flatten)]
    subject: Subject,
    /// The program to compare with
    #[arg(long, value_name = "PATH", default_value = "llc-22")]
    llc: PathBuf,
    /// How often each compiler runs on each file; the best run counts
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,
    /// Add a row for each kernel
    #[arg(long)]
    kernels: bool,
}

/// A file that both compilers took. In every pair, ours comes first and llc's second.
struct Comparison {
    name: String,
    costs: [Cost; 2],
    objects: [ObjectResources; 2],
}

enum Outcome {
    Compared(Comparison),
    /// We reported an error.
    Refused(String),
    /// Anything else went wrong, which makes the benchmark fail.
    Failed(String),
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let waveloom = args.subject.path()?;
    let files = corpus::given_or_apps(&args.files)?;
    let (mut compared, mut refused, mut failed) = (Vec::new(), Vec::new(), Vec::new());
    for file in &files {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        match compare(&name, &std::path::absolute(file)?, &waveloom, args)? {
            Outcome::Compared(comparison) => compared.push(comparison),
            Outcome::Refused(why) => refused.push(format!("refused {name}: {why}")),
            Outcome::Failed(why) => failed.push(format!("FAILED {name}: {why}")),
        }
    }

    if !compared.is_empty() {
        writeln!(out, "Each pair is waveloom / llc. Times are the least CPU time of {} runs.\n", args.runs)?;
        writeln!(out, "{}\n", table(rows(&compared, args.kernels)))?;
    }
    for line in refused.iter().chain(&failed) {
        writeln!(out, "{line}")?;
    }
    writeln!(out, "{} compiled, {} refused, {} failed", compared.len(), refused.len(), failed.len())?;
    if !compared.is_empty() {
        print_summary(&compared, out)?;
    }
    if failed.is_empty() { Ok(()) } else { Err("some files were neither compiled nor refused".into()) }
}

fn compare(name: &str, file: &Path, waveloom: &Path, args: &Args) -> Result<Outcome> {
    std::fs::metadata(file).map_err(|error| format!("cannot read `{}`: {error}", file.display()))?;
    let directory = tempfile::tempdir()?;
    let outputs = ["waveloom.hsaco", "llc.o"].map(|name| directory.path().join(name));
    let mut commands = [Command::new(waveloom), Command::new(&args.llc)];
    commands[0].arg("compile").arg(file).arg("-o").arg(&outputs[0]).args(["--threads", "1"]);
    commands[1].args(["-O3", "-mcpu=gfx942", "-filetype=obj"]).arg(file).arg("-o").arg(&outputs[1]);

    // The compilers take turns, so that a change in the machine's load falls on both.
    let mut runs = [Vec::new(), Vec::new()];
    for side in (0..args.runs.get()).flat_map(|_| [0, 1]) {
        match process::measure(&mut commands[side])? {
            Ok(cost) => runs[side].push(cost),
            Err(failure) if side == 0 && failure.status.code() == Some(1) => {
                return Ok(Outcome::Refused(failure.message));
            }
            Err(failure) => {
                let program = commands[side].get_program().display();
                return Ok(Outcome::Failed(format!(
                    "`{program}` ended with {}: {}",
                    failure.status, failure.message
                )));
            }
        }
    }
    let costs = runs.map(|costs| costs.into_iter().reduce(Cost::least).expect("there is at least one run"));
    Ok(match outputs.map(|path| resources::read(&path)) {
        [Err(error), _] => Outcome::Failed(format!("cannot read our object: {error}")),
        [_, Err(error)] => Outcome::Failed(format!("cannot read llc's object: {error}")),
        [Ok(ours), Ok(theirs)] if ours.kernels.keys().eq(theirs.kernels.keys()) => {
            Outcome::Compared(Comparison { name: name.into(), costs, objects: [ours, theirs] })
        }
        _ => Outcome::Failed("the two objects hold different kernels".into()),
    })
}

impl Comparison {
    fn milliseconds(&self) -> [f64; 2] {
        self.costs.map(|cost| cost.time.as_secs_f64() * 1e3)
    }

    fn mebibytes(&self) -> [f64; 2] {
        self.costs.map(|cost| cost.peak_bytes as f64 / f64::from(1 << 20))
    }

    fn whole(&self) -> [Resources; 2] {
        self.objects.each_ref().map(|object| object.whole)
    }

    fn kernels(&self) -> impl Iterator<Item = (&str, [Resources; 2])> {
        let [ours, theirs] = &self.objects;
        ours.kernels.iter().map(|(name, &resources)| (name.as_str(), [resources, theirs.kernels[name]]))
    }
}

fn rows(compared: &[Comparison], with_kernels: bool) -> Vec<Vec<String>> {
    let header =
        ["File", "Time, ms", "Speed-up", "Memory, MiB", "VGPRs", "SGPRs", "Waves", "Scratch, B", "Code, B"];
    let row = |start: [String; 4], pair: [Resources; 2]| {
        let [ours, theirs] = pair.map(|it| {
            [it.vgprs.into(), it.sgprs.into(), it.waves.into(), it.scratch_bytes.into(), it.code_bytes]
        });
        start
            .into_iter()
            .chain(ours.iter().zip(theirs).map(|(ours, theirs)| format!("{ours} / {theirs}")))
            .collect()
    };
    let mut rows = vec![header.map(String::from).to_vec()];
    for file in compared {
        let ([ours, theirs], [our_peak, their_peak]) = (file.milliseconds(), file.mebibytes());
        let (times, peaks) = (format!("{ours:.2} / {theirs:.2}"), format!("{our_peak:.1} / {their_peak:.1}"));
        rows.push(row([file.name.clone(), times, format!("{:.1}", theirs / ours), peaks], file.whole()));
        for (name, pair) in file.kernels().filter(|_| with_kernels) {
            rows.push(row([format!("  {name}"), String::new(), String::new(), String::new()], pair));
        }
    }
    rows
}

fn print_summary(compared: &[Comparison], out: &mut dyn Write) -> Result<()> {
    let kernels: Vec<[Resources; 2]> =
        compared.iter().flat_map(Comparison::kernels).map(|(_, pair)| pair).collect();
    let [ours, theirs] =
        [0, 1].map(|side| compared.iter().map(|file| file.milliseconds()[side]).sum::<f64>() / 1e3);
    writeln!(out, "Total CPU time: {ours:.3} s / {theirs:.3} s")?;
    let [ours, theirs] =
        [0, 1].map(|side| compared.iter().map(|file| file.mebibytes()[side]).fold(0.0, f64::max));
    writeln!(out, "Peak memory: {ours:.1} MiB / {theirs:.1} MiB")?;
    let [ours, theirs] =
        [0, 1].map(|side| kernels.iter().filter(|pair| pair[side].scratch_bytes > 0).count());
    writeln!(out, "Kernels that use scratch: {ours} / {theirs} of {}", kernels.len())?;

    let by_file = |pair: fn(&Comparison) -> [f64; 2]| mean_ratio(compared.iter().map(pair));
    let by_kernel = |field: fn(Resources) -> f64| mean_ratio(kernels.iter().map(|pair| pair.map(field)));
    let means = [
        ("speed, by file", by_file(Comparison::milliseconds).map(f64::recip)),
        ("peak memory, by file", by_file(Comparison::mebibytes)),
        ("code size, by file", by_file(|file| file.whole().map(|it| it.code_bytes as f64))),
        ("VGPRs, by kernel", by_kernel(|it| it.vgprs.into())),
        ("SGPRs, by kernel", by_kernel(|it| it.sgprs.into())),
        ("waves, by kernel", by_kernel(|it| it.waves.into())),
    ];
    writeln!(out, "\nGeometric means, as multiples of llc's:")?;
    for (name, mean) in means {
        writeln!(out, "  {name:<22}{:>7}", mean.map_or("none".into(), |mean| format!("{mean:.2}")))?;
    }
    Ok(())
}
