//! The time, the memory and the results of `waveloom opt` beside mlir-opt's, on generated MLIR.

use crate::Result;
use crate::harness::case::{self, Case};
use crate::harness::inputs;
use crate::harness::options::{Generator, MlirOpt, Runs, Waveloom, with};
use crate::harness::process::{self, Failure};
use crate::harness::report::{figure, pair, table};
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

pub const SHAPES: [&str; 4] = ["many-functions", "one-huge-block", "foldable", "nested-loops"];
/// Each name, with its flags.
pub const WORK: [(&str, &[&str]); 4] = [
    ("round trip", &[]),
    ("canonicalize", &["--canonicalize"]),
    ("cse", &["--cse"]),
    ("convert-scf-to-cf", &["--convert-scf-to-cf"]),
];
const TINY: &str = "func.func @f(%a: i32) -> i32 {\n  %b = arith.addi %a, %a : i32\n  return %b : i32\n}\n";
/// How many times as often the tiny file is run.
const TINY_RUNS: u32 = 7;

/// Time `waveloom opt` beside mlir-opt on the generated workloads, one thread each
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    waveloom: Waveloom,
    #[command(flatten)]
    mlir_opt: MlirOpt,
    #[command(flatten)]
    generator: Generator,
    /// About how many ops each workload has
    #[arg(long, value_name = "N", value_delimiter = ',', default_value = "100000,1000000")]
    sizes: Vec<usize>,
    #[command(flatten)]
    runs: Runs,
    /// The address space that either program may take
    #[arg(long, value_name = "MIB", default_value = "4096")]
    memory_limit: u32,
}

/// Both programs, reading one file.
pub struct Bench<'a> {
    waveloom: &'a Waveloom,
    mlir_opt: &'a MlirOpt,
    directory: TempDir,
}

impl<'a> Bench<'a> {
    pub fn new(waveloom: &'a Waveloom, mlir_opt: &'a MlirOpt) -> Result<Self> {
        Ok(Bench { waveloom, mlir_opt, directory: tempfile::tempdir()? })
    }

    pub fn input(&self) -> PathBuf {
        self.directory.path().join("in.mlir")
    }

    fn output(&self, side: usize) -> PathBuf {
        self.directory.path().join(format!("out{side}.mlir"))
    }

    pub fn commands(&self, flags: &[&str]) -> [Command; 2] {
        let mut commands = [self.waveloom.command("opt"), Command::new(&self.mlir_opt.path)];
        for (side, command) in commands.iter_mut().enumerate() {
            command.args(flags).arg("--mlir-disable-threading").arg(self.input());
            command.arg("-o").arg(self.output(side));
        }
        commands
    }

    pub fn tiny(&self, runs: u32) -> Result<Case> {
        std::fs::write(self.input(), TINY)?;
        let costs = process::in_turn(runs.saturating_mul(TINY_RUNS), &self.commands(&["--canonicalize"]))?;
        Ok(Case { name: "tiny, canonicalize".into(), costs })
    }

    /// Both print one op to a line, and any other line starts with a brace or a label.
    fn ops_left(&self, side: usize) -> Result<usize> {
        let starts_op = |first: char| first == '%' || first.is_ascii_alphabetic();
        Ok(inputs::read(&self.output(side))?
            .lines()
            .filter(|it| it.trim_start().starts_with(starts_op))
            .count())
    }

    fn row(&self, case: &Case) -> Result<Vec<String>> {
        Ok(case.row([pair([self.ops_left(0)?, self.ops_left(1)?])]))
    }
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let (bench, runs) = (Bench::new(&args.waveloom, &args.mlir_opt)?, args.runs.count);
    let (mut rows, mut failures) = (Vec::new(), Vec::new());
    for (&size, shape) in args.sizes.iter().flat_map(|size| SHAPES.map(|shape| (size, shape))) {
        args.generator.write(shape, size, &bench.input())?;
        for (work, flags) in WORK {
            let name = format!("{shape} {size}, {work}");
            let commands = bench.commands(flags).map(|command| within(args.memory_limit, &command));
            rows.push(match process::in_turn(runs, &commands) {
                Ok(costs) => bench.row(&Case { name, costs })?,
                // If we get through alone, it was mlir-opt that failed.
                Err(error) => {
                    let Failure { status, message, .. } = *error.downcast()?;
                    let alone = process::least_of(runs, || Ok([process::measure(&commands[0])?]));
                    let [cost] = alone.map_err(|error| format!("waveloom failed on {name}: {error}"))?;
                    failures.push(format!("mlir-opt failed on {name}: {status}: {message}"));
                    let [time, peak, ops] =
                        [cost.milliseconds(), cost.mebibytes(), bench.ops_left(0)? as f64]
                            .map(|ours| pair([&figure(ours), "-"]));
                    vec![name, time, "-".into(), peak, "-".into(), ops]
                }
            });
        }
    }
    rows.push(bench.row(&bench.tiny(runs)?)?);

    writeln!(
        out,
        "{}\n{}",
        case::caption("mlir-opt", runs),
        table(case::header("Work", &["Ops left"]), rows)
    )?;
    Ok(failures.iter().try_for_each(|failure| writeln!(out, "{failure}"))?)
}

/// A shell is the portable way to set a limit, and `exec` leaves it next to no part in what is measured.
fn within(mebibytes: u32, command: &Command) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("ulimit -v {} && exec \"$@\"", u64::from(mebibytes) << 10), "sh"]);
    with(shell, [command.get_program()].into_iter().chain(command.get_args()))
}
