//! The lit driver: finds test files, runs their `RUN` lines and reports what happened.

mod command;
mod condition;
mod script;
mod shell;
mod substitution;
mod suite;
mod test;

pub use suite::discover;
pub use test::{Outcome, Runner, Test};

use crate::Error;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use regex::Regex;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

#[derive(pest_derive::Parser)]
#[grammar = "driver/script.pest"]
struct Grammar;

/// Run the RUN lines of test files
#[derive(Clone, Debug, clap::Parser)]
#[command(name = "lit")]
pub struct Args {
    /// Test files, and directories to search for them
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
    /// Run only the tests whose names match
    #[arg(long, value_name = "REGEX")]
    pub filter: Option<Regex>,
    /// Leave out the tests whose names match
    #[arg(long, value_name = "REGEX")]
    pub filter_out: Option<Regex>,
    /// How many tests run at once [default: one for each core]
    #[arg(short = 'j', long, visible_alias = "workers", value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// The time that each test may take [default: the suite's limit]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: Option<u32>,
    /// Make a skipped test a failure, as WAVELOOM_NO_SKIP=1 does
    #[arg(long)]
    pub no_skip: bool,
    /// Name the tests that pass, too
    #[arg(short, long)]
    pub verbose: bool,
}

/// Whether the environment asks that a test which would be skipped fail instead.
pub fn skips_are_forbidden() -> bool {
    std::env::var_os("WAVELOOM_NO_SKIP").is_some_and(|value| !value.is_empty() && value != "0")
}

/// Runs the command. In `RUN` lines, `waveloom` is the running program.
pub fn run(args: &Args) -> ExitCode {
    match run_tests(args) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

/// Returns whether no test failed.
fn run_tests(args: &Args) -> Result<bool, Error> {
    let mut tests = discover(&args.paths)?;
    tests.retain(|test| {
        let matches = |regex: &Regex| regex.is_match(test.name());
        args.filter.as_ref().is_none_or(matches) && !args.filter_out.as_ref().is_some_and(matches)
    });
    if tests.is_empty() {
        return Err(Error::new("no test was found"));
    }
    let mut runner = Runner::new(std::env::current_exe().map_err(Error::new)?);
    runner.no_skip |= args.no_skip;
    runner.time_limit = args.timeout.map(|seconds| Duration::from_secs(seconds.into()));

    let threads = args.threads.map_or(0, |threads| threads.get().min(tests.len()));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(Error::new)?;
    let outcomes: Vec<Outcome> = pool.install(|| tests.par_iter().map(|test| runner.run(test)).collect());
    print_outcomes(&tests, &outcomes, args.verbose)
        .map_err(|error| Error::new(format!("cannot print: {error}")))
}

/// Prints in the order of the tests, whatever order they ran in. Returns whether none failed.
fn print_outcomes(tests: &[Test], outcomes: &[Outcome], verbose: bool) -> std::io::Result<bool> {
    let mut out = std::io::stdout().lock();
    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    for (test, outcome) in tests.iter().zip(outcomes) {
        let name = test.name();
        match outcome {
            Outcome::Passed | Outcome::FailedAsExpected => {
                passed += 1;
                if verbose {
                    writeln!(out, "{}: {name}", if *outcome == Outcome::Passed { "PASS" } else { "XFAIL" })?;
                }
            }
            Outcome::Skipped(reason) => {
                skipped += 1;
                writeln!(out, "SKIP: {name} ({reason})")?;
            }
            Outcome::Failed(log) => {
                failed += 1;
                writeln!(out, "FAIL: {name}\n{}\n", log.trim_end())?;
            }
        }
    }
    writeln!(out, "{passed} passed, {failed} failed, {skipped} skipped")?;
    Ok(failed == 0)
}
