//! What the driver prints: progress, a line for each test worth naming, and the counts.

use super::{Args, Outcome, Test};
use crate::Error;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use std::cmp::Reverse;
use std::io::Write;
use std::time::Duration;

/// How many tests `--time-tests` lists.
const SLOWEST: usize = 20;

pub struct Finished<'a> {
    pub test: &'a Test,
    pub outcome: Outcome,
    /// The commands that succeeded and their output, if that was asked for.
    pub log: Option<String>,
    pub time: Duration,
}

pub struct Report<'a> {
    args: &'a Args,
    total: usize,
    finished: Vec<Finished<'a>>,
    failures: usize,
    /// Drawn only if standard error is a terminal.
    progress: ProgressBar,
}

impl<'a> Report<'a> {
    pub fn new(args: &'a Args, total: usize) -> Self {
        let target =
            if args.no_progress_bar { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        let style = ProgressStyle::with_template("{wide_bar} {pos} of {len} tests{msg}, {eta} left");
        let progress = ProgressBar::with_draw_target(Some(total as u64), target)
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        Report { args, total, finished: Vec::new(), failures: 0, progress }
    }

    pub fn progress(&self) -> ProgressBar {
        self.progress.clone()
    }

    pub fn finished(&self) -> &[Finished<'a>] {
        &self.finished
    }

    pub fn has_enough_failures(&self) -> bool {
        self.args.max_failures.is_some_and(|most| self.failures >= most.get())
    }

    pub fn add(&mut self, finished: Finished<'a>) -> Result<(), Error> {
        let (name, log) = (finished.test.name(), finished.log.as_deref().unwrap_or_default());
        let names_passes = self.args.show_all || self.args.verbose && !self.args.succinct;
        match &finished.outcome {
            Outcome::Passed if names_passes => self.print(&format!("PASS: {name}\n{log}"))?,
            Outcome::FailedAsExpected if names_passes => self.print(&format!("XFAIL: {name}\n{log}"))?,
            Outcome::Skipped(reason) if !self.args.succinct => {
                self.print(&format!("SKIP: {name} ({reason})\n"))?
            }
            Outcome::Blessed => self.print(&format!("BLESSED: {name}\n"))?,
            Outcome::Failed(report) => {
                self.failures += 1;
                self.progress.set_message(format!(", {} failed", self.failures));
                self.print(&format!("FAIL: {name}\n{log}{}\n\n", report.trim_end()))?;
            }
            Outcome::Passed | Outcome::FailedAsExpected | Outcome::Skipped(_) => {}
        }
        self.finished.push(finished);
        Ok(())
    }

    /// Prints the last lines, and returns whether no test failed.
    pub fn summarize(mut self) -> Result<bool, Error> {
        self.progress.finish_and_clear();
        let mut text = String::new();
        if self.args.time_tests {
            self.finished.sort_by_key(|finished| Reverse(finished.time));
            for Finished { test, time, .. } in self.finished.iter().take(SLOWEST) {
                text += &format!("{:9.3} s  {}\n", time.as_secs_f64(), test.name());
            }
        }
        let count =
            |wanted: fn(&Outcome) -> bool| self.finished.iter().filter(|one| wanted(&one.outcome)).count();
        let passed = count(|outcome| matches!(outcome, Outcome::Passed | Outcome::FailedAsExpected));
        let skipped = count(|outcome| matches!(outcome, Outcome::Skipped(_)));
        text += &format!("{passed} passed, {} failed, {skipped} skipped", self.failures);
        if self.args.bless {
            text += &format!(", {} blessed", count(|outcome| *outcome == Outcome::Blessed));
        }
        if self.finished.len() < self.total {
            text += &format!(", {} not run", self.total - self.finished.len());
        }
        self.print(&(text + "\n"))?;
        Ok(self.failures == 0)
    }

    pub fn print(&self, text: &str) -> Result<(), Error> {
        let printed = self.progress.suspend(|| std::io::stdout().write_all(text.as_bytes()));
        printed.map_err(|error| Error::new(format!("cannot write to standard output: {error}")))
    }
}
