//! The lit driver: finds test files, runs their `RUN` lines and reports what happened.

mod args;
mod bless;
mod builtin;
mod command;
mod condition;
mod job;
mod junit;
mod process;
mod report;
mod runner;
mod script;
mod shell;
mod substitution;
mod suite;
mod test;

pub use args::Args;
pub use process::Group;
pub use runner::{Outcome, Runner};
pub use suite::discover;
pub use test::{Test, commands};

use crate::Error;
use report::{Finished, Report};
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

#[derive(pest_derive::Parser)]
#[grammar = "driver/script.pest"]
struct Grammar;

/// Whether the environment asks that a test which would be skipped fail instead.
pub fn skips_are_forbidden() -> bool {
    std::env::var_os("WAVELOOM_NO_SKIP").is_some_and(|value| !value.is_empty() && value != "0")
}

/// Runs the command. In `RUN` lines, `waveloom` and the name of the running program both mean that program.
pub fn run(args: &Args) -> ExitCode {
    match run_tests(args) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => error.exit_status(),
    }
}

/// Returns whether no test failed.
fn run_tests(args: &Args) -> Result<bool, Error> {
    let tests = args.choose(discover(&args.paths)?)?;
    let mut report = Report::new(args, tests.len());
    if args.show_tests {
        report.print(&tests.iter().map(|test| format!("{}\n", test.name())).collect::<String>())?;
        return Ok(true);
    }
    let mut runner = Runner::new(std::env::current_exe().map_err(Error::new)?);
    runner.no_skip |= args.no_skip;
    runner.time_limit = args.timeout.map(|seconds| Duration::from_secs(seconds.into()));
    runner.search_path =
        args.search_path.iter().map(std::path::absolute).collect::<Result<_, _>>().map_err(Error::new)?;
    runner.parameters = args.parameters.clone();
    runner.keep_temporaries = args.keep_temporaries;
    runner.bless = args.bless;

    let threads = args.threads.or_else(|| std::thread::available_parallelism().ok());
    let threads = threads.map_or(1, NonZeroUsize::get).min(tests.len());
    run_in_parallel(&runner, &tests, threads, args.show_all, &mut report)?;
    let written =
        args.xunit_xml_output.as_deref().map_or(Ok(()), |path| junit::write(path, report.finished()));
    let passed = report.summarize()?;
    written.map(|()| passed)
}

/// Reports each test as soon as all before it are done, so that the report is the same for any number of threads.
fn run_in_parallel<'a>(
    runner: &Runner,
    tests: &'a [Test],
    threads: usize,
    keep_logs: bool,
    report: &mut Report<'a>,
) -> Result<(), Error> {
    let (next, progress) = (&AtomicUsize::new(0), &report.progress());
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for _ in 0..threads {
            let sender = sender.clone();
            let work = move || {
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(test) = tests.get(index) else { return };
                    let (started, mut log) = (Instant::now(), keep_logs.then(String::new));
                    let outcome = runner.run_and_log(test, log.as_mut());
                    progress.inc(1);
                    if sender.send((index, Finished { test, outcome, log, time: started.elapsed() })).is_err()
                    {
                        return;
                    }
                }
            };
            std::thread::Builder::new().spawn_scoped(scope, work).map_err(Error::new)?;
        }
        drop(sender);
        let mut waiting = BTreeMap::new();
        for (index, finished) in receiver {
            waiting.insert(index, finished);
            while let Some(finished) = waiting.remove(&report.finished().len()) {
                report.add(finished)?;
                if report.has_enough_failures() {
                    return Ok(());
                }
            }
        }
        Ok(())
    })
}
