//! Compile time beside llc's, with the quality of the code that each compiler made in that time.

use crate::Result;
use crate::harness::case::{self, Case};
use crate::harness::goals::{self, Goal};
use crate::harness::inputs::{self, LARGE};
use crate::harness::options::{CHIP, Files, Llc, Runs, Waveloom};
use crate::harness::process::{self, Failure};
use crate::harness::report::{mean, mean_ratio, most, pair, table};
use crate::harness::resources::{self, ObjectResources, Resources};
use std::io::Write;
use std::path::Path;

/// Time `waveloom compile` beside `llc -O3` for gfx942, and compare their code
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    waveloom: Waveloom,
    #[command(flatten)]
    llc: Llc,
    #[command(flatten)]
    runs: Runs,
    /// Add a row for each kernel
    #[arg(long)]
    kernels: bool,
}

/// A file that both compilers took.
pub struct Comparison {
    pub case: Case,
    pub is_large: bool,
    objects: [ObjectResources; 2],
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let (mut compared, mut refused, mut failed) = (Vec::new(), Vec::new(), Vec::new());
    for file in args.files.or_apps()? {
        let name = inputs::name_of(&file);
        match compare(&args.waveloom, &args.llc, args.runs.count, &file) {
            Ok(comparison) => compared.push(comparison),
            Err(error) => match error.downcast_ref::<Failure>() {
                Some(it) if it.program == args.waveloom.path && it.status.code() == Some(1) => {
                    refused.push(format!("refused {name}: {}", it.message));
                }
                _ => failed.push(format!("FAILED {name}: {error}")),
            },
        }
    }

    if !compared.is_empty() {
        writeln!(out, "{}\n{}\n", case::caption("llc", args.runs.count), listing(&compared, args.kernels))?;
    }
    for line in refused.iter().chain(&failed) {
        writeln!(out, "{line}")?;
    }
    writeln!(out, "{} compiled, {} refused, {} failed", compared.len(), refused.len(), failed.len())?;
    if !compared.is_empty() {
        print_summary(&compared, out)?;
        writeln!(out, "\n{}", goals::list(&goals(&compared)))?;
    }
    if failed.is_empty() { Ok(()) } else { Err("some files were neither compiled nor refused".into()) }
}

pub fn compare(waveloom: &Waveloom, llc: &Llc, runs: u32, file: &Path) -> Result<Comparison> {
    let directory = tempfile::tempdir()?;
    let [ours, theirs] = ["waveloom.hsaco", "llc.o"].map(|name| directory.path().join(name));
    let commands = [waveloom.compile_alone(CHIP, file, &ours), llc.compile(CHIP, file, &theirs)];
    let case = Case { name: inputs::name_of(file), costs: process::in_turn(runs, &commands)? };
    let ours = resources::read(&ours).map_err(|error| format!("cannot read our object: {error}"))?;
    let theirs = resources::read(&theirs).map_err(|error| format!("cannot read llc's object: {error}"))?;
    if !ours.kernels.keys().eq(theirs.kernels.keys()) {
        return Err("the two objects hold different kernels".into());
    }
    Ok(Comparison { case, is_large: inputs::instructions(file)? > LARGE, objects: [ours, theirs] })
}

/// These are set for the corpus's apps.
pub fn goals(compared: &[Comparison]) -> Vec<Goal> {
    let cases = || compared.iter().map(|file| &file.case);
    let large = compared.iter().filter(|file| file.is_large).map(|file| file.case.speed());
    let on_all = format!("Speed over llc's, on {} files", compared.len());
    let on_large = format!("Speed on those above {LARGE} instructions");
    let goals = [
        mean(cases().map(Case::speed)).map(|speed| Goal::at_least(20.0, speed, on_all)),
        mean(large).map(|speed| Goal::at_least(15.0, speed, on_large)),
        most(cases(), |it| -it.speed())
            .map(|it| Goal::at_least(5.0, it.speed(), format!("Speed on the slowest, {}", it.name))),
        mean(cases().map(Case::share)).map(|share| Goal::at_most(0.25, share, "Peak memory over llc's")),
        most(cases(), |it| it.share())
            .map(|it| Goal::at_most(0.25, it.share(), format!("Peak memory on the worst, {}", it.name))),
    ];
    goals.into_iter().flatten().collect()
}

impl Comparison {
    fn whole(&self) -> [Resources; 2] {
        self.objects.each_ref().map(|object| object.whole)
    }

    fn kernels(&self) -> impl Iterator<Item = (&str, [Resources; 2])> {
        let [ours, theirs] = &self.objects;
        ours.kernels.iter().map(|(name, &resources)| (name.as_str(), [resources, theirs.kernels[name]]))
    }
}

fn listing(compared: &[Comparison], with_kernels: bool) -> String {
    let cells = |both: [Resources; 2]| resources::COLUMNS.map(|(_, figure)| pair(both.map(figure)));
    let mut rows = Vec::new();
    for file in compared {
        rows.push(file.case.row(cells(file.whole())));
        for (name, both) in file.kernels().filter(|_| with_kernels) {
            rows.push(
                [&[format!("  {name}")], &Case::HEADER.map(|_| String::new())[..], &cells(both)].concat(),
            );
        }
    }
    table(case::header("File", &resources::COLUMNS.map(|(heading, _)| heading)), rows)
}

fn print_summary(compared: &[Comparison], out: &mut dyn Write) -> Result<()> {
    let kernels: Vec<[Resources; 2]> =
        compared.iter().flat_map(Comparison::kernels).map(|(_, pair)| pair).collect();
    let cases = || compared.iter().map(|file| &file.case);
    let [ours, theirs] = [0, 1].map(|side| cases().map(|it| it.milliseconds()[side]).sum::<f64>() / 1e3);
    writeln!(out, "Total CPU time: {ours:.3} s / {theirs:.3} s")?;
    let [ours, theirs] = [0, 1].map(|side| cases().map(|it| it.mebibytes()[side]).fold(0.0, f64::max));
    writeln!(out, "Peak memory: {ours:.1} MiB / {theirs:.1} MiB")?;
    let [ours, theirs] =
        [0, 1].map(|side| kernels.iter().filter(|pair| pair[side].scratch_bytes > 0).count());
    writeln!(out, "Kernels that use scratch: {ours} / {theirs} of {}", kernels.len())?;

    let code_bytes = compared.iter().map(|file| file.whole().map(|it| it.code_bytes as f64));
    let by_kernel = |field: fn(Resources) -> f64| mean_ratio(kernels.iter().map(|pair| pair.map(field)));
    let means = [
        ("speed, by file", mean(cases().map(Case::speed))),
        ("peak memory, by file", mean(cases().map(Case::share))),
        ("code size, by file", mean_ratio(code_bytes)),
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
