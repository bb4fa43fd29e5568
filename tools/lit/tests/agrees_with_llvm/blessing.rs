//! Blesses tests whose outputs are full of what checks must escape, and has LLVM's FileCheck judge the result.

use super::{ORACLE, cases, pick};
use fastrand::Rng;
use libtest_mimic::Failed;
use std::fs;
use std::process::{Command, Stdio};
use waveloom_lit::driver::{Outcome, Runner, discover};

const LINES: &[&str] = &[
    "func.func @f(%a: i32) {",
    "func.func @g() {",
    "module {",
    "}",
    "// -----",
    "",
    " ",
    "^bb1(%b: i1):",
    "f:",
];
const WORDS: &[&str] = &[
    "%0 = ",
    "%a = ",
    "%run = ",
    "%A.b = ",
    "%0",
    "%a",
    "%b",
    "%10",
    "^bb1",
    "[[",
    "[",
    "]]",
    "{{",
    "{",
    "}}",
    "\"",
    "\\",
    " ",
    "  ",
    "\t",
    "op",
    ": ",
    "RUN:",
    "CHECK:",
    "A-NOT:",
    "B",
    "COM:",
    "END.",
    "expected-error",
    "-----",
    "é",
    "\u{1}",
    "func.func @g() {",
];
const OPTIONS: &[&str] =
    &["--match-full-lines", "--strict-whitespace", "--enable-var-scope", "--ignore-case"];
const SOURCE: &str = "func.func @f() {\n}\n// -----\n// CHECK: stale\nfunc.func @g() {\n}\n";

pub fn blessed_tests() -> Result<(), Failed> {
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("test.mlir");
    let runner = Runner { bless: true, ..Runner::new(std::env::current_exe()?) };
    let run = || Ok::<_, Failed>(runner.run(&discover(std::slice::from_ref(&path))?[0]));
    for seed in 0..cases()? / 16 {
        let rng = &mut Rng::with_seed(seed);
        let line = |rng: &mut Rng| match rng.usize(..3) {
            0 => pick(rng, LINES).to_string() + "\n",
            _ => (0..rng.usize(1..12)).map(|_| pick(rng, WORDS)).chain(["\n"]).collect(),
        };
        let shared: String = (0..rng.usize(..8)).map(|_| line(rng)).collect();
        let options: Vec<&str> = OPTIONS.iter().copied().filter(|_| rng.usize(..4) == 0).collect();
        let mut test = String::new();
        let mut outputs = Vec::new();
        for prefix in ["A", "B"] {
            let output: String = (0..rng.usize(..3)).map(|_| line(rng)).collect();
            outputs.push((prefix, format!("{shared}{output}the last line\n")));
            fs::write(directory.path().join(prefix), &outputs[outputs.len() - 1].1)?;
            test += &format!(
                "// RUN: FileCheck %s {} --check-prefixes=CHECK,{prefix} < %S/{prefix}\n",
                options.join(" ")
            );
        }
        fs::write(&path, test + SOURCE)?;
        assert_eq!(run()?, Outcome::Blessed, "seed {seed}: {outputs:?}");
        let blessed = fs::read_to_string(&path)?;
        assert_eq!(run()?, Outcome::Passed, "seed {seed}");

        for (prefix, output) in outputs {
            for (output, passes) in [(output.replace("the last line", "another line"), false), (output, true)]
            {
                fs::write(directory.path().join("output"), &output)?;
                let mut oracle = Command::new(ORACLE);
                oracle.arg(&path).args(&options).arg(format!("--check-prefixes=CHECK,{prefix}"));
                let status = oracle
                    .arg("--input-file=output")
                    .current_dir(&directory)
                    .stderr(Stdio::null())
                    .status()?;
                assert_eq!(status.success(), passes, "seed {seed}, {prefix}:\n{blessed}--- output\n{output}");
            }
        }
    }
    Ok(())
}
