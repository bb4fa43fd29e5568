//! The simulator's speed with all checks on, on llc's code for real kernels.

use crate::Result;
use crate::harness::inputs::{name_of, read_module};
use crate::harness::objects::Llvm;
use crate::harness::options::{Files, Target};
use crate::harness::report::{mean_ratio, table};
use cpu_time::ProcessTime;
use std::io::Write;
use std::num::NonZeroUsize;
use std::time::Instant;
use waveloom_diff::Inputs;
use waveloom_sim::{CodeObject, Options};

/// Keeps the memory of a launch of very short groups in bounds.
const MAX_GROUPS: u64 = 4096;

/// Measure the simulator's speed, on one core and on all
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    llvm: Llvm,
    /// Each kernel's grid is widened to about this many wave instructions
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
    instructions: u64,
    /// Add a row for each kernel
    #[arg(long)]
    kernels: bool,
}

struct Measurement {
    instructions: f64,
    /// Seconds of CPU time on one thread, and of real time on all.
    seconds: [f64; 2],
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let files = args.files.or_apps()?;
    let (mut measured, mut left_out) = (Vec::new(), 0);
    for file in &files {
        let object = args.llvm.compile(&args.target.name, &read_module(file)?)?;
        for kernel in waveloom_diff::kernels([&object; 2]) {
            let inputs = waveloom_diff::compare([&object; 2], kernel, Default::default()).inputs;
            match inputs.and_then(|inputs| measure(&object, inputs, args.instructions)) {
                Some(measurement) => measured.push((format!("{} {kernel}", name_of(file)), measurement?)),
                None => left_out += 1,
            }
        }
    }

    let row = |name: &str, speed: &dyn Fn(usize) -> f64| {
        vec![name.to_owned(), format!("{:.1}", speed(0) / 1e6), format!("{:.1}", speed(1) / 1e6)]
    };
    let pairs = |side: usize| measured.iter().map(move |(_, it)| [it.instructions, it.seconds[side]]);
    let mut rows = Vec::new();
    for (name, it) in measured.iter().filter(|_| args.kernels) {
        rows.push(row(name, &|side| it.instructions / it.seconds[side]));
    }
    rows.push(row("All kernels together", &|side| {
        pairs(side).map(|pair| pair[0]).sum::<f64>() / pairs(side).map(|pair| pair[1]).sum::<f64>()
    }));
    rows.push(row("Geometric mean", &|side| mean_ratio(pairs(side)).unwrap_or(0.0)));
    rows.push(row("Slowest kernel", &|side| {
        pairs(side).map(|[count, seconds]| count / seconds).fold(f64::NAN, f64::min)
    }));
    writeln!(
        out,
        "{}\n\n{} kernels; {left_out} more do not run on generated inputs",
        table(["Millions of wave instructions a second", "One core", "All cores"], rows),
        measured.len()
    )?;
    Ok(())
}

/// `None` if the kernel faults on the wider grid. An error if threads change its results.
fn measure(object: &CodeObject, mut inputs: Inputs, instructions: u64) -> Option<Result<Measurement>> {
    let run = |inputs: &Inputs, threads| inputs.run(object, Options { threads, ..Options::default() });
    let times = instructions.div_ceil(run(&inputs, None).ok()?.stats.instructions);
    inputs.grid[0] = (u64::from(inputs.grid[0]) * times).min(MAX_GROUPS) as u32;
    let started = ProcessTime::now();
    let one = run(&inputs, Some(NonZeroUsize::MIN)).ok()?;
    let (on_one, started) = (started.elapsed(), Instant::now());
    let all = run(&inputs, None);
    let seconds = [on_one, started.elapsed()].map(|time| time.as_secs_f64());
    Some(match all {
        Ok(all) if all.stats == one.stats && all.writes.iter().eq(one.writes.iter()) => {
            Ok(Measurement { instructions: one.stats.instructions as f64, seconds })
        }
        _ => Err(format!("the result depends on the number of threads, with {inputs}").into()),
    })
}
