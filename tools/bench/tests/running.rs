//! Runs the benchmarks that execute code, with LLVM's tools standing in for ours.

use libtest_mimic::{Arguments, Failed, Trial};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, ExitCode};

/// Called as `compile FILE -o OUT --target CHIP`. It compiles one of the traps wrongly.
const STAND_IN: &str = r#"#!/bin/sh
sed -e '/^define.*@phi_swap/,/^}/s/= add/= sub/' "$2" | llc-22 -O3 -mcpu="$6" -filetype=obj -o "$4.o" && ld.lld-22 -shared "$4.o" -o "$4"
"#;

/// Called as `compile CASE.mlir --threads=1 --target CHIP -o OUT`.
const MLIR_STAND_IN: &str = r#"#!/bin/sh
[ ! -f "${2%.mlir}.o" ] || ld.lld-22 -shared "${2%.mlir}.o" -o "$7"
"#;

fn main() -> ExitCode {
    let lacks_tools =
        ["llc-22", "ld.lld-22", "opt-22", "mlir-opt-22"].iter().any(|tool| which::which(tool).is_err());
    let ignored = lacks_tools && !waveloom_lit::driver::skips_are_forbidden();
    let trials = [
        Trial::test("diff", diff),
        Trial::test("library", || {
            check(&["library", "--runs=1"], 0, "CHECK: | builders\nCHECK: | llc, the whole")
        }),
        Trial::test("lit", lit),
        Trial::test("mlir", mlir),
        Trial::test("simulate", simulate),
    ];
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    let mut trials = Vec::from(trials.map(|trial| trial.with_ignored_flag(ignored)));
    trials.push(Trial::test("loops", || check(&["loops"], 0, "CHECK-COUNT-5: -loops")));
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn check(arguments: &[&str], status: i32, checks: &str) -> Result<(), Failed> {
    let traps = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test/traps");
    let output =
        Command::new(env!("CARGO_BIN_EXE_waveloom-bench")).args(arguments).current_dir(traps).output()?;
    waveloom_lit::filecheck::check(checks, &String::from_utf8(output.stdout)?, &Default::default())?;
    assert_eq!(output.status.code(), Some(status));
    Ok(())
}

fn write_stand_in(directory: &Path, script: &str) -> Result<String, Failed> {
    let path = directory.join("stand-in");
    std::fs::write(&path, script)?;
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755))?;
    Ok(path.display().to_string())
}

fn diff() -> Result<(), Failed> {
    let directory = tempfile::tempdir()?;
    let stand_in = write_stand_in(directory.path(), STAND_IN)?;
    let checks = "CHECK: phi-swap phi_swap: different
                  CHECK: 2 kernels: 1 same ({{.*}}), 1 different, 0 inconclusive
                  CHECK: geometric mean 1.000";
    check(&["diff", "phi-swap.ll", "subdword-sign.ll", "--waveloom", &stand_in], 1, checks)
}

/// Only LLVM's side does any work, which shows that the generated tests and checks are right.
fn lit() -> Result<(), Failed> {
    let directory = tempfile::tempdir()?;
    let stand_in = write_stand_in(directory.path(), "#!/bin/sh\n")?;
    let checks = "CHECK: | lit, 5 tests\nCHECK-COUNT-3: | FileCheck, 200 ops";
    check(&["lit", "--tests=5", "--ops=200", "--runs=1", "--waveloom", &stand_in], 0, checks)
}

/// The stand-in copies what MLIR's route made in the run before, which shows that route and the launches to be right.
fn mlir() -> Result<(), Failed> {
    let directory = tempfile::tempdir()?;
    let stand_in = write_stand_in(directory.path(), MLIR_STAND_IN)?;
    let options = ["--only=matmul.static-tiled", "--size=16", "--runs=2", "--waveloom", &stand_in];
    let checks = "CHECK: Geometric means of 2 cases\nCHECK: VGPRs 1.000\nCHECK: simulated cycles 1.000";
    check(&[&["mlir", "--prepare=../linalg/Inputs/prepare.py"], &options[..]].concat(), 0, checks)
}

fn simulate() -> Result<(), Failed> {
    check(
        &["simulate", "phi-swap.ll", "--instructions=300000"],
        0,
        "CHECK: All kernels together\nCHECK: 1 kernels; 0 more",
    )
}
