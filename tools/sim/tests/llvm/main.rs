//! The simulator against code that LLVM produced. Skipped without LLVM's tools, unless `WAVELOOM_NO_SKIP` is set.

mod arithmetic;
mod faults;
mod instructions;
mod launches;
mod mutations;
mod objects;
mod threads;
mod timing;
mod tools;

use libtest_mimic::{Arguments, Trial};

fn main() {
    let trials = [
        arithmetic::trials,
        faults::trials,
        instructions::trials,
        launches::trials,
        mutations::trials,
        objects::trials,
        threads::trials,
        timing::trials,
    ];
    let lacks_tools = tools::ALL.iter().any(|tool| which::which(tool).is_err());
    let trials = trials.iter().flat_map(|trials| trials()).map(|trial| {
        let lacks_something = lacks_tools || trial.has_ignored_flag();
        trial.with_ignored_flag(lacks_something && std::env::var_os("WAVELOOM_NO_SKIP").is_none())
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

/// A test that fails by panicking.
fn trial(name: impl Into<String>, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}
