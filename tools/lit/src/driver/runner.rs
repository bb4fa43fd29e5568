//! Running one test, and what that comes to.

use super::bless::{self, Recorder};
use super::script::Keyword;
use super::shell::Shell;
use super::substitution::Substitutions;
use crate::Error;
use std::path::PathBuf;
use std::time::Duration;

use super::test::{Test, follow};

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Passed,
    /// It failed, as its XFAIL says it does.
    FailedAsExpected,
    /// It failed, and passes now that its CHECK lines are rewritten.
    Blessed,
    /// With the reason.
    Skipped(String),
    /// With a report of the line that failed and its output.
    Failed(String),
}

/// Runs tests, each in a temporary directory of its own.
#[derive(Clone, Debug)]
pub struct Runner {
    /// What `waveloom`, and this program's own name, mean in a RUN line.
    pub program: PathBuf,
    /// Whether a test that would be skipped fails instead.
    pub no_skip: bool,
    /// Replaces the suite's limit.
    pub time_limit: Option<Duration>,
    /// Directories that lead the `PATH`.
    pub search_path: Vec<PathBuf>,
    /// Each name and value sets the substitution `%{name}`.
    pub parameters: Vec<(String, String)>,
    /// Whether the directory of a test that fails is kept.
    pub keep_temporaries: bool,
    /// Whether a test that fails on its CHECK lines has them rewritten.
    pub bless: bool,
}

impl Runner {
    /// Takes `no_skip` from the environment.
    pub fn new(program: PathBuf) -> Runner {
        Runner {
            program,
            no_skip: super::skips_are_forbidden(),
            time_limit: None,
            search_path: Vec::new(),
            parameters: Vec::new(),
            keep_temporaries: false,
            bless: false,
        }
    }

    /// Whether [`Runner::run`] would skip the test.
    pub fn skips(&self, test: &Test) -> bool {
        !self.no_skip && matches!(test.reason_to_skip(), Ok(Some(_)))
    }

    pub fn run(&self, test: &Test) -> Outcome {
        self.run_and_log(test, None)
    }

    /// `log` takes the commands that succeed, and their output.
    pub(super) fn run_and_log(&self, test: &Test, log: Option<&mut String>) -> Outcome {
        self.judge(test, log).unwrap_or_else(|Error(report)| Outcome::Failed(report))
    }

    fn judge(&self, test: &Test, mut log: Option<&mut String>) -> Result<Outcome, Error> {
        match test.reason_to_skip()? {
            Some(reason) if self.no_skip => {
                return Err(Error::new(format!("no test may be skipped: {reason}")));
            }
            Some(reason) => return Ok(Outcome::Skipped(reason)),
            None => {}
        }
        let should_fail = test.find_condition(Keyword::ExpectFailure, true)?.is_some();
        let mut retries = test.allowed_retries()?;
        let failure = loop {
            match self.execute(test, log.as_deref_mut(), None)? {
                Some(_) if retries > 0 && !should_fail => retries -= 1,
                failure => break failure,
            }
        };
        match (failure, should_fail) {
            (None, false) => Ok(Outcome::Passed),
            (None, true) => Err(Error::new("the test passed, but XFAIL says that it fails")),
            (Some(_), false) if self.bless => bless::bless(self, test).map(|()| Outcome::Blessed),
            (Some(report), false) => Ok(Outcome::Failed(report)),
            (Some(_), true) => Ok(Outcome::FailedAsExpected),
        }
    }

    /// Reports the first RUN line that fails. An error is a test that could not be run, which XFAIL does not excuse.
    pub(super) fn execute(
        &self,
        test: &Test,
        mut log: Option<&mut String>,
        recorder: Option<&Recorder>,
    ) -> Result<Option<String>, Error> {
        let script = test.script()?;
        let unprepared = |error| Error::new(format!("cannot set the test up: {error}"));
        let mut scratch = tempfile::Builder::new().prefix("lit-").tempdir().map_err(unprepared)?;
        let mut shell = Shell::new(self, &test.suite, scratch.path()).map_err(unprepared)?;
        let mut substitutions = Substitutions::new(&test.suite, &self.parameters, &test.path, scratch.path());
        for directive in script.directives() {
            let located = |message: String| script.error(directive, message);
            let Some(pipelines) = follow(directive, &mut substitutions).map_err(located)? else { continue };
            shell.recorder = recorder.map(|recorder| recorder.at(directive.line, scratch.path()));
            let result = shell.run(&pipelines);
            let mut output = shell.take_log().map_err(|error| located(error.to_string()))?;
            if let Ok(true) = result {
                log.iter_mut().for_each(|log| log.push_str(&output));
                continue;
            }
            if self.keep_temporaries {
                scratch.disable_cleanup(true);
                output += &format!("the test's files are kept in `{}`\n", scratch.path().display());
            }
            return match result {
                Ok(_) => Ok(Some(format!("{}\n{output}", located("the command failed".into())))),
                Err(error) => Err(Error(format!("{}\n{output}", located(error.to_string())))),
            };
        }
        Ok(None)
    }
}
