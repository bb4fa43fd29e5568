//! Runs the compile benchmark on a stand-in compiler that is llc itself, so every ratio of resources must be 1.

use libtest_mimic::{Arguments, Failed, Trial};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, ExitCode};

/// Called as `compile FILE -o OUT --threads 1`.
const STAND_IN: &str = r#"#!/bin/sh
case "$2" in
*early-return.ll) echo "error: not supported" >&2; exit 1 ;;
*div-edges.ll) echo "panicked" >&2; exit 101 ;;
*) exec llc-22 -O3 -mcpu=gfx942 -filetype=obj "$2" -o "$4" ;;
esac
"#;

fn main() -> ExitCode {
    let ignored = which::which("llc-22").is_err() && !waveloom_lit::driver::skips_are_forbidden();
    let trial = Trial::test("llc_beside_itself", llc_beside_itself).with_ignored_flag(ignored);
    libtest_mimic::run(&Arguments::from_args(), vec![trial]).exit_code()
}

fn llc_beside_itself() -> Result<(), Failed> {
    let directory = tempfile::tempdir()?;
    let stand_in = directory.path().join("stand-in");
    std::fs::write(&stand_in, STAND_IN)?;
    std::fs::set_permissions(&stand_in, PermissionsExt::from_mode(0o755))?;
    let traps = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test/traps");
    let output = Command::new(env!("CARGO_BIN_EXE_waveloom-bench"))
        .args(["compile", "uniform-diamonds.ll", "early-return.ll", "div-edges.ll", "--runs=2", "--waveloom"])
        .arg(&stand_in)
        .current_dir(&traps)
        .output()?;

    // The figures in the row are those that llc prints in its assembly.
    let assembly = Command::new("llc-22")
        .args(["-O3", "uniform-diamonds.ll", "-mcpu=gfx942", "-o", "-"])
        .current_dir(&traps)
        .output()?;
    let assembly = String::from_utf8(assembly.stdout)?;
    let mut row = String::new();
    for label in
        ["; TotalNumVgprs: ", "; TotalNumSgprs: ", "; Occupancy: ", "; ScratchSize: ", "; codeLenInByte = "]
    {
        let figure = assembly.lines().find_map(|line| line.strip_prefix(label)).ok_or(label)?;
        row += &format!("| {figure} / {figure} ");
    }
    let checks = format!(
        "CHECK:      | uniform-diamonds |
         CHECK-SAME: {row}
         CHECK:      refused early-return: error: not supported
         CHECK-NEXT: FAILED div-edges:
         CHECK-SAME: exit status: 101: panicked
         CHECK-NEXT: 1 compiled, 1 refused, 1 failed
         CHECK:      code size, by file 1.00
         CHECK-NEXT: VGPRs, by kernel 1.00
         CHECK-NEXT: SGPRs, by kernel 1.00
         CHECK-NEXT: waves, by kernel 1.00"
    );
    waveloom_lit::filecheck::check(&checks, &String::from_utf8(output.stdout)?, &Default::default())?;
    assert_eq!(output.status.code(), Some(1));
    Ok(())
}
