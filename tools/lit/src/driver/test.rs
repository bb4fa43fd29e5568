//! One test: its file, its conditions and its commands.

use super::command::Pipeline;
use super::script::{Directive, Keyword, Script};
use super::substitution::Substitutions;
use super::suite::Suite;
use super::{command, condition};
use crate::Error;
use crate::source::Source;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A test file. One that cannot be read or parsed is a test too, which fails.
pub struct Test {
    name: String,
    pub(super) path: PathBuf,
    pub(super) suite: Arc<Suite>,
    script: Result<Script, Error>,
}

impl Test {
    pub(super) fn load(name: String, path: PathBuf, suite: Arc<Suite>) -> Test {
        Test { name, script: Source::read(&path).and_then(Script::parse), path, suite }
    }

    /// Its path from the root of its suite.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The test as its file is now.
    pub(super) fn reload(&self) -> Test {
        Test::load(self.name.clone(), self.path.clone(), self.suite.clone())
    }

    pub(super) fn script(&self) -> Result<&Script, Error> {
        self.script.as_ref().map_err(Error::clone)
    }

    /// The first condition, among the directives with `keyword`, whose truth is `wanted`.
    pub(super) fn find_condition(&self, keyword: Keyword, wanted: bool) -> Result<Option<&str>, Error> {
        let script = self.script()?;
        let mut first = None;
        for directive in script.directives().iter().filter(|directive| directive.keyword == keyword) {
            let found = condition::find(&directive.value, wanted, &self.suite.features);
            first = first.or(found.map_err(|message| script.error(directive, message))?);
        }
        Ok(first)
    }

    pub(super) fn reason_to_skip(&self) -> Result<Option<String>, Error> {
        if let Some(condition) = &self.suite.unmet {
            return Ok(Some(format!("requires {condition}")));
        }
        let missing =
            self.find_condition(Keyword::Requires, false)?.map(|condition| format!("requires {condition}"));
        let present = self.find_condition(Keyword::Unsupported, true)?;
        Ok(missing.or(present.map(|condition| format!("unsupported with {condition}"))))
    }

    pub(super) fn allowed_retries(&self) -> Result<u8, Error> {
        let script = self.script()?;
        let directive =
            script.directives().iter().rfind(|directive| directive.keyword == Keyword::AllowRetries);
        directive.map_or(Ok(0), |directive| {
            directive.value.parse().map_err(|_| script.error(directive, "expected a number up to 255"))
        })
    }
}

/// Takes in a definition, or gives the pipelines of a RUN line.
pub(super) fn follow(
    directive: &Directive,
    substitutions: &mut Substitutions,
) -> Result<Option<Vec<Pipeline>>, String> {
    let Directive { keyword, value, line, .. } = directive;
    match keyword {
        Keyword::Run => command::parse(&substitutions.expand_macros(value, *line)?, substitutions).map(Some),
        Keyword::Define | Keyword::Redefine => {
            substitutions.define(value, *keyword == Keyword::Redefine).map(|()| None)
        }
        _ => Ok(None),
    }
}

/// Reads every directive of a test that has no `lit.toml`, and gives its pipelines without running them.
///
/// ```
/// let test = "DEFINE: %{twice} = a && a\nRUN: %{twice} | b %s";
/// assert_eq!(waveloom_lit::driver::commands(test).unwrap(), ["a", "a | b <test>"]);
/// ```
pub fn commands(text: &str) -> Result<Vec<String>, Error> {
    let (name, directory) = ("<test>", Path::new(""));
    let (script, suite) = (Script::parse(Source::new(name, text)), Arc::new(Suite::with_defaults(directory)));
    let test = Test { name: name.into(), path: name.into(), suite, script };
    test.reason_to_skip()?;
    test.find_condition(Keyword::ExpectFailure, true)?;
    test.allowed_retries()?;
    let (script, mut texts) = (test.script()?, Vec::new());
    let mut substitutions = Substitutions::new(&test.suite, &[], &test.path, directory);
    for directive in script.directives() {
        let pipelines = follow(directive, &mut substitutions).map_err(|it| script.error(directive, it))?;
        texts.extend(pipelines.into_iter().flatten().map(|pipeline| pipeline.text));
    }
    Ok(texts)
}
