//! One test, and what running it comes to.

use super::script::{Directive, Keyword, Script};
use super::shell::Shell;
use super::substitution::Substitutions;
use super::suite::Suite;
use super::{command, condition};
use crate::source::{Error, Source};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// A test file. One that cannot be read or parsed is a test too, which fails.
pub struct Test {
    name: String,
    path: PathBuf,
    suite: Arc<Suite>,
    script: Result<Script, Error>,
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Passed,
    /// It failed, as its XFAIL says it does.
    FailedAsExpected,
    /// With the reason.
    Skipped(String),
    /// With a report of the line that failed and its output.
    Failed(String),
}

impl Test {
    pub(super) fn load(name: String, path: PathBuf, suite: Arc<Suite>) -> Test {
        Test { name, script: Source::read(&path).and_then(Script::parse), path, suite }
    }

    /// Its path from the root of its suite.
    pub fn name(&self) -> &str {
        &self.name
    }

    fn script(&self) -> Result<&Script, Error> {
        self.script.as_ref().map_err(Error::clone)
    }

    /// The first condition, among the directives with `keyword`, whose truth is `wanted`.
    fn find_condition(&self, keyword: Keyword, wanted: bool) -> Result<Option<&str>, Error> {
        let script = self.script()?;
        let mut first = None;
        for directive in script.directives().iter().filter(|directive| directive.keyword == keyword) {
            let found = condition::find(&directive.value, wanted, &self.suite.features);
            first = first.or(found.map_err(|message| script.error(directive, message))?);
        }
        Ok(first)
    }

    fn reason_to_skip(&self) -> Result<Option<String>, Error> {
        let missing =
            self.find_condition(Keyword::Requires, false)?.map(|condition| format!("requires {condition}"));
        let present = self.find_condition(Keyword::Unsupported, true)?;
        Ok(missing.or(present.map(|condition| format!("unsupported with {condition}"))))
    }
}

/// Runs tests, each in a temporary directory of its own.
#[derive(Clone, Debug)]
pub struct Runner {
    /// What `waveloom` means in a RUN line.
    pub program: PathBuf,
    /// Whether a test that would be skipped fails instead.
    pub no_skip: bool,
    /// Replaces the suite's limit.
    pub time_limit: Option<Duration>,
}

impl Runner {
    /// Takes `no_skip` from the environment.
    pub fn new(program: PathBuf) -> Runner {
        Runner { program, no_skip: super::skips_are_forbidden(), time_limit: None }
    }

    /// Whether [`Runner::run`] would skip the test.
    pub fn skips(&self, test: &Test) -> bool {
        !self.no_skip && matches!(test.reason_to_skip(), Ok(Some(_)))
    }

    pub fn run(&self, test: &Test) -> Outcome {
        self.judge(test).unwrap_or_else(|Error(report)| Outcome::Failed(report))
    }

    fn judge(&self, test: &Test) -> Result<Outcome, Error> {
        match test.reason_to_skip()? {
            Some(reason) if self.no_skip => {
                return Err(Error::new(format!("no test may be skipped: {reason}")));
            }
            Some(reason) => return Ok(Outcome::Skipped(reason)),
            None => {}
        }
        let should_fail = test.find_condition(Keyword::ExpectFailure, true)?.is_some();
        match (self.execute(test)?, should_fail) {
            (None, false) => Ok(Outcome::Passed),
            (None, true) => Err(Error::new("the test passed, but XFAIL says that it fails")),
            (Some(report), false) => Ok(Outcome::Failed(report)),
            (Some(_), true) => Ok(Outcome::FailedAsExpected),
        }
    }

    /// Reports the first RUN line that fails. An error is a test that could not be run, which XFAIL does not excuse.
    fn execute(&self, test: &Test) -> Result<Option<String>, Error> {
        let (script, suite) = (test.script()?, &test.suite);
        let unprepared = |error| Error::new(format!("cannot set the test up: {error}"));
        let scratch = tempfile::Builder::new().prefix("lit-").tempdir().map_err(unprepared)?;
        let time_limit = self.time_limit.unwrap_or(suite.time_limit());
        let mut shell = Shell::new(&self.program, scratch.path(), time_limit).map_err(unprepared)?;
        let mut substitutions =
            Substitutions::new(suite.substitutions(), &suite.directories, &test.path, scratch.path());
        for directive @ Directive { keyword, value, line, .. } in script.directives() {
            let located = |message: String| script.error(directive, message);
            match keyword {
                Keyword::Define | Keyword::Redefine => {
                    substitutions.define(value, *keyword == Keyword::Redefine).map_err(located)?;
                }
                Keyword::Run => {
                    let expanded = substitutions.expand_macros(value, *line).map_err(located)?;
                    let result = shell.run(&command::parse(&expanded, &substitutions).map_err(located)?);
                    let log = shell.take_log().map_err(|error| located(error.to_string()))?;
                    match result {
                        Ok(true) => {}
                        Ok(false) => {
                            return Ok(Some(format!("{}\n{log}", located("the command failed".into()))));
                        }
                        Err(error) => return Err(Error(format!("{}\n{log}", located(error.to_string())))),
                    }
                }
                Keyword::Requires | Keyword::Unsupported | Keyword::ExpectFailure => {}
            }
        }
        Ok(None)
    }
}
