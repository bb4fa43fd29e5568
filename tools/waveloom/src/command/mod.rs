//! The subcommands of `waveloom`, for that program and for others that add dialects and passes to it.

mod clang;
pub mod compile;
mod completions;
pub mod diff;
mod examples;
pub mod explain;
mod files;
mod firings;
pub mod opt;
mod progress;
pub mod prove;
pub mod reduce;
pub mod reference;
mod reports;
mod reproducer;
mod rules;
pub mod run;
mod threads;
mod tool;

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use waveloom_core::pass::Timing;
use waveloom_core::{Context, Diagnostic, Loc};

pub use tool::Tool;

/// Why a command failed, which decides its exit status.
#[derive(Debug)]
pub enum Failure {
    /// Bad input or a failed check: status 1.
    Input(Vec<Diagnostic>),
    /// Bad usage: status 2.
    Usage(String),
    /// Bad usage, with a place to point at.
    UsageAt(Diagnostic),
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Failure {
        Failure::Input(vec![error])
    }
}

/// More errors than this are only counted.
const MAX_ERRORS: usize = 20;

/// Reports how a command ended, and gives its exit status.
pub fn finish(context: &Context, outcome: Outcome) -> ExitCode {
    let (errors, status) = match outcome {
        Ok(()) if HAS_LOST_REPORT.load(Ordering::Relaxed) => return ExitCode::FAILURE,
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Input(errors)) => (errors, 1),
        Err(Failure::Usage(message)) => (vec![Diagnostic::error(Loc::UNKNOWN, message)], 2),
        Err(Failure::UsageAt(error)) => (vec![error], 2),
    };
    errors.iter().take(MAX_ERRORS).for_each(|error| report(&error.render(context)));
    if errors.len() > MAX_ERRORS {
        report(&format!("{} more errors are not shown\n", errors.len() - MAX_ERRORS));
    }
    ExitCode::from(status)
}

static HAS_LOST_REPORT: AtomicBool = AtomicBool::new(false);

/// Writes to standard error. If that fails, only the exit status is left to say so.
fn report(text: &str) {
    if std::io::stderr().write_all(text.as_bytes()).is_err() {
        HAS_LOST_REPORT.store(true, Ordering::Relaxed);
    }
}

/// An error that concerns a whole file.
fn about(path: &Path, error: impl Display) -> Diagnostic {
    Diagnostic::error(Loc::UNKNOWN, format!("{}: {error}", files::name_of(path)))
}

fn report_timings(timings: &[Timing]) {
    let total = Timing { name: "total".into(), time: timings.iter().map(|timing| timing.time).sum() };
    let whole = total.time.max(Duration::from_nanos(1));
    let rows = timings.iter().chain([&total]).map(|Timing { name, time }| {
        format!("{:10.3} ms {:5.1}%  {name}\n", 1e3 * time.as_secs_f64(), 1e2 * time.div_duration_f64(whole))
    });
    report(&rows.collect::<String>());
}
