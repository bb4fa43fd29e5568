//! Runs the benchmarks from start to end. Scripts stand in for our compiler, mostly with the help of LLVM's tools.

use libtest_mimic::{Arguments, Failed, Trial};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, ExitCode};

/// Every stand-in is called as `compile FILE -o OUT`, and then options. This one is llc, so every ratio must be 1.
const LLC: &str = r#"#!/bin/sh
case "$2" in
*early-return.ll) echo "error: not supported" >&2; exit 1 ;;
*div-edges.ll) echo "panicked" >&2; exit 101 ;;
*) exec llc-22 -O3 -mcpu=gfx942 -filetype=obj "$2" -o "$4" ;;
esac
"#;

/// It compiles one of the traps wrongly.
const WRONG: &str = r#"#!/bin/sh
sed -e '/^define.*@phi_swap/,/^}/s/= add/= sub/' "$2" | llc-22 -O3 -mcpu="$6" -filetype=obj -o "$4.o" && ld.lld-22 -shared "$4.o" -o "$4"
"#;

/// It copies what MLIR's route made in the run before.
const MLIR: &str = r#"#!/bin/sh
[ ! -f "${2%.mlir}.o" ] || ld.lld-22 -shared "${2%.mlir}.o" -o "$4"
"#;

/// Its output depends on the number of threads.
const RACY: &str = "#!/bin/sh\necho \"$5\" >\"$4\"\n";

/// It does no work.
const IDLE: &str = "#!/bin/sh\n";

const TRAPS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../test/traps");

fn main() -> ExitCode {
    let tools = ["llc-22", "ld.lld-22", "opt-22", "mlir-opt-22", "clang-22", "python3"];
    let lacks_tools = tools.iter().any(|tool| which::which(tool).is_err());
    let ignored = lacks_tools && !waveloom_lit::driver::skips_are_forbidden();
    let trials = [
        Trial::test("all", all),
        Trial::test("compile", compile),
        Trial::test("cuda", cuda),
        Trial::test("diff", diff),
        Trial::test("library", library),
        Trial::test("lit", lit),
        Trial::test("mlir", mlir),
        Trial::test("scaling", scaling),
        Trial::test("simulate", simulate),
        Trial::test("threads", threads),
    ];
    // A script cannot be run while another thread's child still holds it open for writing.
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    let mut trials = Vec::from(trials.map(|trial| trial.with_ignored_flag(ignored)));
    trials.push(Trial::test("loops", || check(bench("loops"), 0, "CHECK-COUNT-5: -loops")));
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn bench(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_waveloom-bench"));
    command.args(words.split(' ')).current_dir(TRAPS);
    command
}

fn check(mut command: Command, status: i32, checks: &str) -> Result<(), Failed> {
    let output = command.output()?;
    let printed = String::from_utf8([output.stdout, output.stderr].concat())?;
    waveloom_lit::filecheck::check(checks, &printed, &Default::default())?;
    assert_eq!(output.status.code(), Some(status), "{printed}");
    Ok(())
}

fn check_with(stand_in: &str, words: &str, status: i32, checks: &str) -> Result<(), Failed> {
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("stand-in");
    std::fs::write(&path, stand_in)?;
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755))?;
    let mut command = bench(words);
    command.arg("--waveloom").arg(path);
    check(command, status, checks)
}

/// A part that fails hides none of the others.
fn all() -> Result<(), Failed> {
    let checks = "CHECK: | compile | apps up to 2000 | llc -O3 | 1 |
                  CHECK: | diff | small apps | llc -O3 * | 1 |
                  CHECK: The worst gap: compile on apps up to 2000
                  CHECK: | Speed over llc's, on 1 files | {{[0-9.]+}} | at least 20 | MISSED |
                  CHECK: | The program, in MB | 0.000{{[0-9]+}} | at most 20 | met |
                  CHECK: FAILED threads: cannot run `missing`";
    let stand_in = LLC.replace("case", "[ $1 = compile ] || exit 0\ncase");
    let words = "all phi-swap.ll --only=apps,diff,threads,size --runs=1 --generator=missing";
    check_with(&stand_in, words, 1, checks)
}

fn compile() -> Result<(), Failed> {
    // The figures in the row are those that llc prints in its assembly.
    let mut llc = Command::new("llc-22");
    llc.args(["-O3", "uniform-diamonds.ll", "-mcpu=gfx942", "-o", "-"]).current_dir(TRAPS);
    let assembly = String::from_utf8(llc.output()?.stdout)?;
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
    check_with(LLC, "compile uniform-diamonds.ll early-return.ll div-edges.ll --runs=2", 1, &checks)
}

/// A stand-in for the CUDA driver takes the place of a GPU.
fn cuda() -> Result<(), Failed> {
    let (directory, driver) = (tempfile::tempdir()?, Path::new(TRAPS).join("../ptx/Inputs/driver.c"));
    let mut clang = Command::new("clang-22");
    clang.args(["-w", "-shared", "-fPIC", "-o", "libcuda.so"]).arg(driver);
    assert!(clang.current_dir(&directory).status()?.success());

    let mut command = bench("cuda --size=16 --runs=2 ../ptx/Inputs/scale.ll");
    command.env("LD_LIBRARY_PATH", directory.path());
    let checks = "CHECK: Stand-in, as sm_90
                  CHECK: 1 launches passed, 0 failed
                  CHECK: without merge-cfg {{.*}} llc
                  CHECK: | twins | 1.500";
    check(command, 0, checks)
}

fn diff() -> Result<(), Failed> {
    let checks = "CHECK: phi-swap phi_swap: different
                  CHECK: 2 kernels: 1 same ({{.*}}), 1 different, 0 inconclusive
                  CHECK: geometric mean 1.000";
    check_with(WRONG, "diff phi-swap.ll subdword-sign.ll", 1, checks)
}

fn library() -> Result<(), Failed> {
    check(bench("library --runs=1"), 0, "CHECK: | builders\nCHECK: | LLVM IR text\nCHECK: | at least 100 |")
}

/// Only LLVM's side does any work, which shows that the generated tests and checks are right.
fn lit() -> Result<(), Failed> {
    let checks = "CHECK: | lit, 5 tests\nCHECK-COUNT-3: | FileCheck, 200 ops";
    check_with(IDLE, "lit --tests=5 --ops=200 --runs=1", 0, checks)
}

/// This shows MLIR's route and the launches to be right.
fn mlir() -> Result<(), Failed> {
    let checks = "CHECK: Geometric means of 2 cases\nCHECK: VGPRs 1.000\nCHECK: simulated cycles 1.000";
    check_with(MLIR, "mlir --only=matmul.static-tiled --size=16 --runs=2", 0, checks)
}

/// llc is spared the larger size.
fn scaling() -> Result<(), Failed> {
    let checks = "CHECK: | irreducible 2 | {{.*}} | {{[0-9.]+}} / - | - |\nCHECK-COUNT-2: | at most 13 |";
    check_with(IDLE, "scaling irreducible=2 --runs=1", 0, checks)
}

fn simulate() -> Result<(), Failed> {
    let checks = "CHECK: All kernels together\nCHECK: 1 kernels; 0 more";
    check(bench("simulate phi-swap.ll --instructions=300000"), 0, checks)
}

fn threads() -> Result<(), Failed> {
    check_with(RACY, "threads --kernels=2", 1, "CHECK: error: two threads wrote other bytes than one")?;
    check_with(LLC, "threads --kernels=2 --runs=1", 0, "CHECK: with the same bytes | {{.*}} | at least 1.7 |")
}
