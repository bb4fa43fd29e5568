//! The time to write PTX beside llc's, and the registers that ptxas needs for each compiler's.

use super::{llc, run_tool};
use crate::process::Cost;
use crate::report::{mean_ratio, table};
use crate::subject::Subject;
use crate::{Result, corpus};
use std::collections::BTreeMap;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use waveloom::explain::ptxas;

/// The one that the corpus is built for.
const TARGET: &str = "sm_80";

/// Time `waveloom compile` beside `llc -O3` for sm_80, and compare the registers that ptxas reports
#[derive(clap::Args)]
pub struct Args {
    /// LLVM IR files for nvptx64 [default: the corpus's apps]
    files: Vec<PathBuf>,
    #[command(flatten)]
    subject: Subject,
    /// The program to compare with
    #[arg(long, value_name = "PATH", default_value = "llc-22")]
    llc: PathBuf,
    /// NVIDIA's assembler
    #[arg(long, value_name = "PATH", default_value = "ptxas")]
    ptxas: PathBuf,
    /// How often each compiler runs on each file; the best run counts
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let waveloom = args.subject.path()?;
    let files = if args.files.is_empty() { corpus::nvptx("apps")? } else { args.files.clone() };
    let directory = tempfile::tempdir()?;
    let outputs = ["ours.ptx", "llc.ptx"].map(|name| directory.path().join(name));
    let mut rows = vec![["File", "Time (ms)", "Registers"].map(String::from).to_vec()];
    let (mut times, mut registers) = (Vec::new(), Vec::new());
    for file in &files {
        let (name, file) =
            (file.file_stem().unwrap_or_default().display().to_string(), std::path::absolute(file)?);
        let mut ours = Command::new(&waveloom);
        ours.args(["compile", "--threads=1", "--target", TARGET, "-o"]).args([&outputs[0], &file]);
        let [ours, theirs] = [(ours, &outputs[0]), (llc(&args.llc, TARGET, &file, &outputs[1]), &outputs[1])]
            .map(|(mut command, output)| {
                measure(args, &mut command, output).map_err(|why| format!("{name}: {why}"))
            });
        let ((our_time, ours), (their_time, theirs)) = (ours?, theirs?);
        if !ours.keys().eq(theirs.keys()) {
            return Err(format!("{name}: the compilers wrote different kernels").into());
        }
        let [our_most, their_most] =
            [&ours, &theirs].map(|kernels| kernels.values().copied().fold(0.0, f64::max));
        rows.push(vec![
            name,
            format!("{our_time:.1} / {their_time:.1}"),
            format!("{our_most} / {their_most}"),
        ]);
        times.push([their_time, our_time]);
        registers.extend(ours.into_values().zip(theirs.into_values()).map(<[f64; 2]>::from));
    }

    writeln!(out, "Each pair is waveloom / llc. Times are the least CPU time of {} runs.\n", args.runs)?;
    writeln!(out, "{}\n", table(rows))?;
    let [their_total, our_total] = [0, 1].map(|side| times.iter().map(|pair| pair[side]).sum::<f64>());
    let speed = mean_ratio(times.into_iter()).unwrap_or(1.0);
    writeln!(
        out,
        "Speed: {speed:.1} times llc's as a geometric mean; {our_total:.0} / {their_total:.0} ms in all"
    )?;
    let count = |wanted| registers.iter().filter(|[ours, theirs]| ours.total_cmp(theirs) == wanted).count();
    writeln!(
        out,
        "Registers: {:.3} times llc's as a geometric mean; of {} kernels, fewer in {} and more in {}",
        mean_ratio(registers.iter().copied()).unwrap_or(1.0),
        registers.len(),
        count(std::cmp::Ordering::Less),
        count(std::cmp::Ordering::Greater),
    )?;
    Ok(())
}

/// A compiler's best time in milliseconds, and each kernel's registers.
fn measure(args: &Args, compiler: &mut Command, output: &Path) -> Result<(f64, BTreeMap<String, f64>)> {
    let costs = (0..args.runs.get()).map(|_| run_tool(compiler)).collect::<Result<Vec<_>>>()?;
    let best = costs.into_iter().reduce(Cost::least).expect("there was a run");
    let kernels = ptxas::assemble(&args.ptxas, TARGET, &std::fs::read(output)?, &[])?;
    let registers = kernels.into_iter().map(|it| (it.kernel, it.registers.into()));
    Ok((best.time.as_secs_f64() * 1e3, registers.collect()))
}
