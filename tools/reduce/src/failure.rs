//! What makes two failures the same one, so that a reduction does not slip into another error.

use std::fmt;

use regex::Regex;

use crate::Run;

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Exited(i32),
    Killed(i32),
    TimedOut,
    /// It was stopped for writing without end.
    Flooded,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Status::Exited(code) => write!(f, "exit status {code}"),
            Status::Killed(signal) => write!(f, "signal {signal}"),
            Status::TimedOut => write!(f, "a time-out"),
            Status::Flooded => write!(f, "too much output"),
        }
    }
}

/// What each candidate's run must have in common with the first.
pub struct Failure {
    status: Status,
    output: Output,
}

enum Output {
    Any,
    Matching(Regex),
    /// The first error's line, if there is one.
    Like(Option<String>),
}

/// What stands before the message of an error or a failed assertion.
const ERROR_MARKS: [&str; 3] = ["error:", "ERROR:", "Assertion"];
/// A panic is known by its place in the source.
const PANIC_MARK: &str = "panicked at";

impl Failure {
    /// The same status, and the same first error.
    pub fn like(run: &Run) -> Failure {
        Failure { status: run.status, output: Output::Like(first_error(&run.output).map(str::to_owned)) }
    }

    /// This status, and output in which the pattern is found, if there is one.
    pub fn with(status: Status, pattern: Option<Regex>) -> Failure {
        Failure { status, output: pattern.map_or(Output::Any, Output::Matching) }
    }

    pub fn is_shown_by(&self, run: &Run) -> bool {
        run.status == self.status
            && match &self.output {
                Output::Any => true,
                Output::Matching(pattern) => pattern.is_match(&run.output),
                Output::Like(error) => error.as_deref().map(gist) == first_error(&run.output).map(gist),
            }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.output {
            Output::Any | Output::Like(None) => write!(f, "{}", self.status),
            Output::Matching(pattern) => write!(f, "{} and output that matches '{pattern}'", self.status),
            Output::Like(Some(error)) => write!(f, "{} and \"{error}\"", self.status),
        }
    }
}

/// From its mark to the end of its line.
fn first_error(output: &str) -> Option<&str> {
    output.lines().find_map(|line| {
        let marks = ERROR_MARKS.iter().chain([&PANIC_MARK]);
        Some(&line[marks.filter_map(|mark| line.find(mark)).min()?..])
    })
}

/// The words of a message that stay the same as the input shrinks: no numbers, plurals, paths, or names of the IR's.
fn gist(error: &str) -> Vec<&str> {
    if error.starts_with(PANIC_MARK) {
        return vec![error];
    }
    let varies = |c: char| c.is_ascii_digit() || "/%@^".contains(c);
    let words = error.split_whitespace().filter(|word| !word.contains(varies));
    words.map(|word| word.trim_end_matches(['s', ',', ';', ':'])).collect()
}
