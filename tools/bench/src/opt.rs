//! The time, the memory and the results of `waveloom opt` beside mlir-opt's, on generated MLIR.

use crate::Result;
use crate::process::{self, Cost};
use crate::report::table;
use crate::subject::Subject;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;

const SHAPES: [&str; 4] = ["many-functions", "one-huge-block", "foldable", "nested-loops"];
/// Each name, with its flags.
const WORK: [(&str, &[&str]); 4] = [
    ("round trip", &[]),
    ("canonicalize", &["--canonicalize"]),
    ("cse", &["--cse"]),
    ("convert-scf-to-cf", &["--convert-scf-to-cf"]),
];
const TINY: &str = "func.func @f(%a: i32) -> i32 {\n  %b = arith.addi %a, %a : i32\n  return %b : i32\n}\n";
const TINY_RUNS: usize = 20;

/// Time `waveloom opt` beside mlir-opt on the generated workloads, one thread each
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// The program to compare with
    #[arg(long, value_name = "PATH", default_value = "mlir-opt-22")]
    mlir_opt: PathBuf,
    /// The program that prints a workload
    #[arg(long, value_name = "PATH", default_value = "test/workloads/generate")]
    generator: PathBuf,
    /// About how many ops each workload has
    #[arg(long, value_name = "N", value_delimiter = ',', default_value = "100000,1000000")]
    sizes: Vec<usize>,
    /// How often each program runs on each; the best run counts
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,
    /// The address space that either program may take
    #[arg(long, value_name = "MIB", default_value = "4096")]
    memory_limit: u64,
}

/// What one program did with one input.
struct Outcome {
    cost: Cost,
    ops: usize,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let (waveloom, directory) = (args.subject.path()?, tempfile::tempdir()?);
    let [input, output] = ["in.mlir", "out.mlir"].map(|name| directory.path().join(name));
    let both = |flags: &[&str], runs: usize| -> Result<_> {
        let measure = |program: &Path, first: &[&str]| {
            // A shell is the portable way to set a limit, and `exec` leaves it no part in what is measured.
            let mut command = Command::new("sh");
            command.args(["-c", &format!("ulimit -v {} && exec \"$@\"", args.memory_limit << 10), "sh"]);
            command.arg(program).args(first).args(flags).arg("--mlir-disable-threading");
            measure(command.arg(&input).arg("-o").arg(&output), runs, &output)
        };
        let ours = measure(&waveloom, &["opt"])?.map_err(|why| format!("waveloom failed: {why}"))?;
        Ok((ours, measure(&args.mlir_opt, &[])?))
    };

    let header = ["Workload", "Work", "Time (ms)", "Speed", "Memory (MiB)", "Share", "Ops left"];
    let (mut rows, mut failures) = (vec![header.map(String::from).to_vec()], Vec::new());
    for (size, shape) in args.sizes.iter().flat_map(|size| SHAPES.map(|shape| (size, shape))) {
        generate(&args.generator, shape, *size, &input)?;
        for (name, flags) in WORK {
            let (ours, theirs) = both(flags, args.runs.get())?;
            rows.push(
                [vec![format!("{shape} {size}"), name.into()], figures(&ours, theirs.as_ref().ok())].concat(),
            );
            failures
                .extend(theirs.err().map(|why| format!("mlir-opt failed on {shape} {size}, {name}: {why}")));
        }
    }
    std::fs::write(&input, TINY)?;
    let (ours, theirs) = both(&["--canonicalize"], TINY_RUNS)?;
    rows.push([vec!["tiny".into(), "canonicalize".into()], figures(&ours, Some(&theirs?))].concat());

    writeln!(out, "Each pair is waveloom / mlir-opt. Times are the least CPU time of {} runs.\n", args.runs)?;
    writeln!(out, "{}", table(rows))?;
    Ok(failures.iter().try_for_each(|failure| writeln!(out, "{failure}"))?)
}

fn generate(generator: &Path, shape: &str, size: usize, path: &Path) -> Result<()> {
    let status =
        Command::new(generator).args([shape, &size.to_string()]).stdout(File::create(path)?).status();
    match status.map_err(|error| format!("cannot run `{}`: {error}", generator.display()))? {
        status if status.success() => Ok(()),
        status => Err(format!("`{}` failed: {status}", generator.display()).into()),
    }
}

/// The inner error is how the first run that failed ended.
fn measure(
    command: &mut Command,
    runs: usize,
    output: &Path,
) -> Result<std::result::Result<Outcome, String>> {
    let mut costs = Vec::new();
    for _ in 0..runs {
        match process::measure(command)? {
            Ok(cost) => costs.push(cost),
            Err(failure) => return Ok(Err(format!("{}: {}", failure.status, failure.message))),
        }
    }
    // Both print one op to a line, and any other line starts with a brace or a label.
    let mut ops = 0;
    for line in BufReader::new(File::open(output)?).lines() {
        if line?.trim_start().starts_with(|first: char| first == '%' || first.is_ascii_alphabetic()) {
            ops += 1;
        }
    }
    Ok(Ok(Outcome { cost: costs.into_iter().reduce(Cost::least).expect("there was a run"), ops }))
}

fn figures(ours: &Outcome, theirs: Option<&Outcome>) -> Vec<String> {
    let numbers =
        |it: &Outcome| [1e3 * it.cost.time.as_secs_f64(), it.cost.peak_bytes as f64 / f64::from(1 << 20)];
    let ([time, memory], ops) = (numbers(ours), ours.ops);
    let Some(([their_time, their_memory], their_ops)) = theirs.map(|it| (numbers(it), it.ops)) else {
        return vec![
            format!("{time:.1} / -"),
            "-".into(),
            format!("{memory:.0} / -"),
            "-".into(),
            format!("{ops} / -"),
        ];
    };
    vec![
        format!("{time:.1} / {their_time:.1}"),
        format!("{:.1}", their_time / time),
        format!("{memory:.0} / {their_memory:.0}"),
        format!("{:.2}", memory / their_memory),
        format!("{ops} / {their_ops}"),
    ]
}
