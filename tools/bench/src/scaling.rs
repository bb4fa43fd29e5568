//! How compile time and memory grow when a workload of LLVM IR becomes ten times as large.

use crate::Result;
use crate::harness::case::Case;
use crate::harness::goals::{self, Goal};
use crate::harness::options::{CHIP, Generator, Llc, Runs, Waveloom, with};
use crate::harness::process::{self, Cost};
use crate::harness::report::{figure, most, ratio, table};
use std::io::Write;

/// Each with the size at which llc 22 takes about a third of a second.
pub const SHAPES: [Workload; 7] = [
    Workload { shape: "straight-line", size: 7000 },
    Workload { shape: "diamond-chain", size: 550 },
    Workload { shape: "loop-nest", size: 90 },
    Workload { shape: "high-pressure", size: 185 },
    Workload { shape: "big-switch", size: 450 },
    Workload { shape: "irreducible", size: 300 },
    Workload { shape: "many-kernels", size: 170 },
];
const FACTOR: usize = 10;
const MOST_GROWTH: f64 = 13.0;

/// Measure how time and memory grow on each LLVM IR workload at ten times the size
#[derive(clap::Args)]
#[command(mut_arg("runs", |runs| runs.default_value("5")))]
pub struct Args {
    /// [default: every shape, at the size where llc takes about a third of a second]
    #[arg(value_name = "SHAPE[=SIZE]", value_parser = Workload::parse)]
    workloads: Vec<Workload>,
    #[command(flatten)]
    waveloom: Waveloom,
    #[command(flatten)]
    llc: Llc,
    #[command(flatten)]
    generator: Generator,
    #[command(flatten)]
    runs: Runs,
    /// The sizes at which llc runs; at the larger it can take minutes
    #[arg(long, value_name = "SIZES", default_value = "smaller")]
    llc_at: LlcAt,
    /// Further options of `waveloom compile`
    #[arg(last = true)]
    options: Vec<String>,
}

/// The value is how many sizes that is.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum LlcAt {
    Neither = 0,
    Smaller = 1,
    Both = 2,
}

#[derive(Clone, Copy)]
pub struct Workload {
    shape: &'static str,
    size: usize,
}

impl Workload {
    fn parse(text: &str) -> std::result::Result<Workload, String> {
        let (name, size) = text.split_once('=').map_or((text, None), |(name, size)| (name, Some(size)));
        let Some(known) = SHAPES.into_iter().find(|it| it.shape == name) else {
            return Err(format!("the shapes are {}", SHAPES.map(|it| it.shape).join(", ")));
        };
        let size = size.map(str::parse::<std::num::NonZeroU32>).transpose().map_err(|it| it.to_string())?;
        Ok(Workload { size: size.map_or(known.size, |size| size.get() as usize), ..known })
    }
}

pub struct Bench<'a> {
    pub waveloom: &'a Waveloom,
    pub options: &'a [String],
    pub llc: &'a Llc,
    pub llc_at: LlcAt,
    pub generator: &'a Generator,
    pub runs: u32,
}

/// The costs at the smaller size and at the larger, as far as each compiler ran.
pub struct Growth {
    name: String,
    ours: [Cost; 2],
    llc: Vec<Cost>,
}

impl Growth {
    /// At the smaller size.
    pub fn beside_llc(&self) -> Option<Case> {
        Some(Case { name: self.name.clone(), costs: [self.ours[0], *self.llc.first()?] })
    }
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let Args { waveloom, options, llc, generator, .. } = args;
    let bench = Bench { waveloom, options, llc, llc_at: args.llc_at, generator, runs: args.runs.count };
    let measured = bench.measure(if args.workloads.is_empty() { &SHAPES } else { &args.workloads })?;
    let row = |it: &Growth| {
        let cells = [
            cell(&it.ours, Cost::milliseconds),
            figure(growth(it.ours, Cost::milliseconds)),
            cell(&it.ours, Cost::mebibytes),
            figure(growth(it.ours, Cost::mebibytes)),
            cell(&it.llc, Cost::milliseconds),
            it.llc[..].try_into().map_or("-".into(), |costs| figure(growth(costs, Cost::milliseconds))),
        ];
        [it.name.clone()].into_iter().chain(cells).collect()
    };
    let header = ["Workload", "Time, ms", "Growth", "Memory, MiB", "Growth", "llc's time, ms", "Growth"];
    writeln!(
        out,
        "Each pair is at the size / at {FACTOR} times it. Times are the least CPU time of {} runs.\n",
        bench.runs
    )?;
    Ok(writeln!(out, "{}\n\n{}", table(header, measured.iter().map(row)), goals::list(&goals(&measured)))?)
}

fn cell(costs: &[Cost], measure: fn(Cost) -> f64) -> String {
    [0, 1].map(|size| costs.get(size).map_or("-".into(), |&cost| figure(measure(cost)))).join(" / ")
}

fn growth(costs: [Cost; 2], measure: fn(Cost) -> f64) -> f64 {
    ratio(costs.map(measure)).recip()
}

pub fn goals(measured: &[Growth]) -> Vec<Goal> {
    let goal = |what: &str, measure| {
        let worst = most(measured, |it| growth(it.ours, measure))?;
        let what = format!("{what} at {FACTOR} times the size, on the worst shape, {}", worst.name);
        Some(Goal::at_most(MOST_GROWTH, growth(worst.ours, measure), what))
    };
    goal("Time", Cost::milliseconds).into_iter().chain(goal("Memory", Cost::mebibytes)).collect()
}

impl Bench<'_> {
    pub fn measure(&self, workloads: &[Workload]) -> Result<Vec<Growth>> {
        let directory = tempfile::tempdir()?;
        let [smaller, larger, output] =
            ["smaller.ll", "larger.ll", "out"].map(|it| directory.path().join(it));
        let inputs = [&smaller, &larger];
        let ours = inputs.map(|input| with(self.waveloom.compile_alone(CHIP, input, &output), self.options));
        let llc = inputs.map(|input| self.llc.compile(CHIP, input, &output));
        let round = || ours.iter().chain(&llc[..self.llc_at as usize]).map(process::measure).collect();
        let measure = |&Workload { shape, size }: &Workload| {
            self.generator.write(shape, size, &smaller)?;
            self.generator.write(shape, size * FACTOR, &larger)?;
            let name = format!("{shape} {size}");
            let costs: Vec<_> = process::least_of(self.runs, round).map_err(|it| format!("{name}: {it}"))?;
            Ok(Growth { name, ours: [costs[0], costs[1]], llc: costs[2..].into() })
        };
        workloads.iter().map(measure).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::process::tests::cost;

    #[test]
    fn the_worst_shape_decides_each_goal() {
        let growth =
            |name: &str, larger| Growth { name: name.into(), ours: [cost(10, 10), larger], llc: vec![] };
        let list = goals::list(&goals(&[growth("slow", cost(140, 20)), growth("fat", cost(90, 50))]));
        let checks = "CHECK: Time {{.*}} slow | 14 | at most 13 | MISSED\nCHECK: Memory {{.*}} fat | 5 | at most 13 | met";
        waveloom_lit::filecheck::check(checks, &list, &Default::default()).unwrap();
    }
}
