//! Runs each lit test under `test/` as a test of its own. One that this machine cannot run is reported as ignored.

mod faulty;

use libtest_mimic::{Arguments, Trial};
use std::path::Path;
use std::process::ExitCode;
use waveloom_lit::driver::{Outcome, Runner, Test, discover};

fn main() -> ExitCode {
    if std::env::var_os(faulty::VARIABLE).is_some() {
        return faulty::main();
    }
    let own = std::env::current_exe().unwrap();
    let suites = [("../../test", Path::new(env!("CARGO_BIN_EXE_waveloom"))), ("tests/lit/faulty", &own)];
    let trials = suites.into_iter().flat_map(|(directory, program)| {
        let tests = discover(&[Path::new(env!("CARGO_MANIFEST_DIR")).join(directory)]);
        tests.unwrap_or_else(|error| panic!("{error}")).into_iter().map(move |test| trial(test, program))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn trial(test: Test, program: &Path) -> Trial {
    let runner = Runner::new(program.into());
    let ignored = runner.skips(&test);
    let trial = Trial::test(test.name().to_string(), move || match runner.run(&test) {
        Outcome::Passed | Outcome::FailedAsExpected | Outcome::Blessed => Ok(()),
        Outcome::Skipped(report) | Outcome::Failed(report) => Err(report.into()),
    });
    trial.with_ignored_flag(ignored)
}
