//! The benchmark for a GPU machine, from start to end. A stand-in for the CUDA driver takes the place of a GPU.

use libtest_mimic::{Arguments, Failed, Trial};
use std::path::Path;
use std::process::Command;

const INPUTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../test/ptx/Inputs");

fn main() {
    let lacks = |tool| which::which(tool).is_err() && std::env::var_os("WAVELOOM_NO_SKIP").is_none();
    let trial = Trial::test("cuda_checks_launches_and_times_each_build", cuda);
    libtest_mimic::run(
        &Arguments::from_args(),
        vec![trial.with_ignored_flag(lacks("clang-22") || lacks("llc-22"))],
    )
    .exit();
}

fn cuda() -> Result<(), Failed> {
    let (directory, inputs) = (tempfile::tempdir()?, Path::new(INPUTS));
    let mut clang = Command::new("clang-22");
    clang.args(["-w", "-shared", "-fPIC", "-o", "libcuda.so"]).arg(inputs.join("driver.c"));
    assert!(clang.current_dir(&directory).status()?.success());

    let mut bench = Command::new(env!("CARGO_BIN_EXE_waveloom-bench"));
    bench.args(["cuda", "--size=16", "--runs=2"]).arg(inputs.join("scale.ll"));
    let output = bench.env("LD_LIBRARY_PATH", directory.path()).output()?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report = String::from_utf8(output.stdout)?;
    for expected in
        ["Stand-in, as sm_90", "1 launches passed, 0 failed", "without merge-cfg", "llc", "twins", "1.500"]
    {
        assert!(report.contains(expected), "no '{expected}' in:\n{report}");
    }
    Ok(())
}
