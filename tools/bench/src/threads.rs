//! What a second thread gains on a module of many kernels.

use crate::Result;
use crate::harness::goals::{self, Goal};
use crate::harness::options::{Generator, Runs, Waveloom, with};
use crate::harness::process::{self, Cost};
use crate::harness::report::{figure, ratio, table};
use std::io::Write;

pub const KERNELS: usize = 2000;

/// Time two threads beside one on a module of many kernels; fails unless both write the same bytes
#[derive(clap::Args)]
#[command(mut_arg("runs", |runs| runs.default_value("10")))]
pub struct Args {
    #[command(flatten)]
    waveloom: Waveloom,
    #[command(flatten)]
    generator: Generator,
    #[command(flatten)]
    runs: Runs,
    /// How many kernels the module has
    #[arg(long, value_name = "N", default_value_t = KERNELS)]
    kernels: usize,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let costs = measure(&args.waveloom, &args.generator, args.kernels, args.runs.count)?;
    let rows = costs.iter().zip([1.0, 2.0]).map(|(cost, threads)| {
        [threads, cost.real_milliseconds(), cost.milliseconds(), cost.mebibytes()].map(figure).into()
    });
    writeln!(out, "The least of {} runs.\n", args.runs.count)?;
    writeln!(out, "{}\n", table(["Threads", "Real time, ms", "CPU time, ms", "Memory, MiB"], rows))?;
    Ok(writeln!(out, "{}", goals::list(&[goal(costs, args.kernels)]))?)
}

/// The costs on one thread and on two.
pub fn measure(waveloom: &Waveloom, generator: &Generator, kernels: usize, runs: u32) -> Result<[Cost; 2]> {
    let directory = tempfile::tempdir()?;
    let [input, one, two] = ["in.ll", "one.hsaco", "two.hsaco"].map(|name| directory.path().join(name));
    generator.write("many-kernels", kernels, &input)?;
    let commands = [(&one, "--threads=1"), (&two, "--threads=2")]
        .map(|(output, threads)| with(waveloom.compile(&input, output), [threads]));
    // A race need not show in every run.
    process::least_of(runs, || {
        let costs = process::in_turn(1, &commands)?;
        match std::fs::read(&one)? == std::fs::read(&two)? {
            true => Ok(costs),
            false => Err("two threads wrote other bytes than one".into()),
        }
    })
}

pub fn goal(costs: [Cost; 2], kernels: usize) -> Goal {
    let what = format!("Two threads over one in real time, on {kernels} kernels, with the same bytes");
    Goal::at_least(1.7, ratio(costs.map(Cost::real_milliseconds)), what)
}
