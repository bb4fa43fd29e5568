//! Runs each lit test under `test/` as a test of its own. One that this machine cannot run is reported as ignored.

use libtest_mimic::{Arguments, Trial};
use std::path::Path;
use std::process::ExitCode;
use waveloom_lit::driver::{Outcome, Runner, Test, discover};

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test");
    let tests = discover(&[root]).unwrap_or_else(|error| panic!("{error}"));
    libtest_mimic::run(&Arguments::from_args(), tests.into_iter().map(trial).collect()).exit_code()
}

fn trial(test: Test) -> Trial {
    let runner = Runner::new(env!("CARGO_BIN_EXE_waveloom").into());
    let ignored = runner.skips(&test);
    let trial = Trial::test(test.name().to_string(), move || match runner.run(&test) {
        Outcome::Passed | Outcome::FailedAsExpected | Outcome::Blessed => Ok(()),
        Outcome::Skipped(report) | Outcome::Failed(report) => Err(report.into()),
    });
    trial.with_ignored_flag(ignored)
}
