//! The results as JUnit XML, for a CI server to show.

use super::Outcome;
use super::report::Finished;
use crate::Error;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::collections::BTreeMap;
use std::path::Path;

pub fn write(path: &Path, results: &[Finished]) -> Result<(), Error> {
    let mut suites = BTreeMap::new();
    for finished in results {
        let name = finished.test.suite.name.as_str();
        let suite = suites.entry(name).or_insert_with(|| TestSuite::new(name));
        let time = suite.time.unwrap_or_default() + finished.time;
        suite.set_time(time).add_test_case(case(finished));
    }
    let mut report = Report::new("lit");
    report.set_time(results.iter().map(|finished| finished.time).sum()).add_test_suites(suites.into_values());
    let text = report.to_string().map_err(Error::new)?;
    waveloom_output::write(path, |out| out.write_all(text.as_bytes()))
        .map_err(|error| Error::io("write", path, error))
}

/// As in LLVM's lit, the class is the suite and the directory, and the name is the file's.
fn case(Finished { test, outcome, time, .. }: &Finished) -> TestCase {
    let mut status = match outcome {
        Outcome::Passed | Outcome::FailedAsExpected | Outcome::Blessed => TestCaseStatus::success(),
        Outcome::Skipped(_) => TestCaseStatus::skipped(),
        Outcome::Failed(_) => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    if let Outcome::Skipped(text) | Outcome::Failed(text) = outcome {
        // XML cannot hold these two, and the library drops only the control characters.
        let text = text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
        status.set_message(text.lines().next().unwrap_or_default()).set_description(&*text);
    }
    let suite = &test.suite.name;
    let (directory, name) = test.name().rsplit_once('/').unwrap_or((suite, test.name()));
    let mut case = TestCase::new(name, status);
    case.set_classname(format!("{suite}.{directory}")).set_time(*time);
    case
}
