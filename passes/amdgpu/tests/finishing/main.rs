//! The last steps of the back end, on functions built straight from instructions.

mod against_llc;
mod assembled;
mod build;
mod far_branches;
mod paths;
mod random_code;
mod refusals;

use std::process::Command;

use libtest_mimic::{Arguments, Trial};

fn main() {
    let lacks_llvm = std::env::var_os("WAVELOOM_NO_SKIP").is_none()
        && [against_llc::LLC, assembled::ASSEMBLER, assembled::READER, random_code::PYTHON]
            .iter()
            .any(|tool| Command::new(tool).arg("--version").output().is_err());
    let trial = |name, test: fn()| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    };
    let trials = vec![
        trial("waits_match_llc", against_llc::waits_match).with_ignored_flag(lacks_llvm),
        trial("assembly_gives_the_same_object", assembled::is_the_same).with_ignored_flag(lacks_llvm),
        trial("llvm_adds_nothing_to_random_code", random_code::needs_nothing_more)
            .with_ignored_flag(lacks_llvm),
        trial("waits_cover_every_path", paths::waits_cover_every_path),
        trial("refusals_name_the_cause", refusals::name_the_cause),
        trial("far_branches_arrive", far_branches::arrive),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
