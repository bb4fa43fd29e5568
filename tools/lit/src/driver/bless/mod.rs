//! `--bless`: rewrites the CHECK lines of a test that fails on them, so that they describe its output.
//!
//! The test runs with each FileCheck recording what it reads. The prefixes of those that failed are written afresh,
//! and the test runs again. If it does not pass in the end, its file is put back as it was.

mod file;
mod pattern;
mod prefixes;
mod sections;

use super::{Runner, Test};
use crate::Error;
use crate::filecheck::{self, Options, Prefixes};
use crate::source::Source;
use file::TestFile;
use pattern::Writer;
use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::{fs, io};

/// An output that holds line numbers changes when checks are added, so one round is not always enough.
const MOST_ROUNDS: usize = 3;

/// What one FileCheck read, and made of it.
pub struct Recording {
    pub options: Options,
    pub output: String,
    pub passed: bool,
}

/// A recording, and where in the test it was made.
struct Run {
    recording: Recording,
    line: usize,
    scratch: PathBuf,
}

/// Collects the recordings of one test.
#[derive(Clone)]
pub struct Recorder {
    test: PathBuf,
    runs: Sender<Run>,
    line: usize,
    scratch: PathBuf,
}

impl Recorder {
    /// The recorder for the RUN directive at `line`, whose `%T` is `scratch`.
    pub fn at(&self, line: usize, scratch: &Path) -> Recorder {
        Recorder { line, scratch: scratch.into(), ..self.clone() }
    }

    pub fn is_for(&self, check_file: &Path) -> bool {
        check_file.canonicalize().is_ok_and(|path| path == self.test)
    }

    pub fn add(self, recording: Recording) {
        // This fails only after the time limit, when nobody waits any more.
        let _ = self.runs.send(Run { recording, line: self.line, scratch: self.scratch });
    }
}

pub fn bless(runner: &Runner, test: &Test) -> Result<(), Error> {
    let path = test.path.canonicalize().map_err(|error| Error::io("find", &test.path, error))?;
    let original = read(&path)?;
    let mut written = None;
    let outcome = rewrite_until_it_passes(runner, test, &path, &mut written);
    if outcome.is_err()
        && let Some(written) = written
    {
        replace(&path, &written, &original)?;
    }
    outcome.map_err(|Error(why)| Error(format!("{}\nthe test was not blessed", why.trim_end())))
}

/// `written` is left holding what was last written to the file.
fn rewrite_until_it_passes(
    runner: &Runner,
    test: &Test,
    path: &Path,
    written: &mut Option<Vec<u8>>,
) -> Result<(), Error> {
    let mut failure = String::new();
    for _ in 0..MOST_ROUNDS {
        let (before, test) = (read(path)?, test.reload());
        let (sender, receiver) = mpsc::channel();
        let recorder = Recorder { test: path.into(), runs: sender, line: 0, scratch: PathBuf::new() };
        if let Some(report) = runner.execute(&test, None, Some(&recorder))? {
            return Err(Error(report));
        }
        let runs: Vec<Run> = receiver.try_iter().collect();
        if runs.iter().any(|run| !run.recording.passed) {
            let after = rewrite(&test, &before, &runs)?;
            replace(path, &before, &after)?;
            *written = Some(after);
        }
        match runner.execute(&test.reload(), None, None)? {
            Some(report) => failure = report,
            None => return Ok(()),
        }
    }
    Err(Error(format!("{failure}{}", Error::new("the output changes from one run to the next"))))
}

/// The text of the test with new checks, which every run's output passes.
fn rewrite(test: &Test, bytes: &[u8], runs: &[Run]) -> Result<Vec<u8>, Error> {
    let prefixes: Vec<Prefixes> =
        runs.iter().map(|run| Prefixes::new(&run.recording.options)).collect::<Result<_, _>>()?;
    let stale = prefixes::stale_runs(runs, &prefixes);
    let script = test.script()?;
    let source = Source::new(&script.source().name, bytes);
    let stale_prefixes: Vec<&Prefixes> = stale.iter().map(|&run| &prefixes[run]).collect();
    let file = TestFile::new(&source, bytes, script, &stale_prefixes)?;
    let words: BTreeSet<&str> =
        prefixes.iter().flat_map(|prefixes| prefixes.checks.iter().copied()).collect();
    let directory = test.path.parent().unwrap_or(&test.path);

    // A label can match too early, say in a string. The checks are then one unbroken chain, which cannot.
    let attempt = |labelled: bool| {
        let mut checks = Vec::new();
        for &index in &stale {
            let Run { recording: Recording { options, output, .. }, line, scratch } = &runs[index];
            let writer = Writer::new(options, &words, [scratch, directory]);
            let sections = sections::cut(output, labelled, &file);
            let blocks = file.place(&sections, |section| writer.describe(section));
            checks.push(prefixes::Checks { line: *line, prefixes: &prefixes[index].checks, options, blocks });
        }
        let text = file.with_checks(&prefixes::share(&checks)?);
        let checks = Source::new(&source.name, &*text);
        for Run { recording: Recording { options, output, .. }, line, .. } in runs {
            let output = Source::new(format!("the output of line {line}"), &**output);
            filecheck::check_sources(&checks, output, options, &mut io::sink())?;
        }
        Ok(text)
    };
    attempt(true).or_else(|error: Error| attempt(false).map_err(|_| error))
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|error| Error::io("read", path, error))
}

/// Replaces the file at once, so that it is never seen half written, unless it no longer holds `old`.
fn replace(path: &Path, old: &[u8], new: &[u8]) -> Result<(), Error> {
    let fill = |out: &mut dyn Write| {
        if fs::metadata(path)?.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        out.write_all(new)?;
        if fs::read(path)? == old { Ok(()) } else { Err(io::Error::other("it has been changed meanwhile")) }
    };
    waveloom_output::write(path, fill).map_err(|error| Error::io("write", path, error))
}
