//! The program as a process: what lit tests cannot set up or tell apart.

mod exit_status;
mod files;
mod limits;
mod manual;
mod numbers;
mod pages;

use std::process::{Command, Output};

use tempfile::TempDir;

const KERNEL: &str = include_str!("../../../../docs/examples/saxpy.mlir");
const LAUNCH: &str = include_str!("../../../../docs/examples/saxpy.launch.json");

/// A directory that holds `k.mlir` and `k.json`.
struct Sandbox(TempDir);

impl Sandbox {
    fn new() -> Sandbox {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        sandbox.write("k.mlir", KERNEL);
        sandbox.write("k.json", LAUNCH);
        sandbox
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    /// Runs a shell script, in which `waveloom` is our program.
    fn run(&self, script: &str) -> Output {
        let script = format!("waveloom() {{ \"$0\" \"$@\"; }}; {script}");
        let arguments = ["-ec", &script, env!("CARGO_BIN_EXE_waveloom")];
        Command::new("sh").args(arguments).current_dir(self.0.path()).output().unwrap()
    }

    #[track_caller]
    fn succeeds(&self, script: &str) -> String {
        let output = self.run(script);
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Gives all that it printed.
    #[track_caller]
    fn fails(&self, script: &str) -> String {
        let Output { status, stdout, stderr } = self.run(script);
        let report = String::from_utf8([stdout, stderr].concat()).unwrap();
        assert_eq!(status.code(), Some(1), "{script}: {report}");
        report
    }
}
