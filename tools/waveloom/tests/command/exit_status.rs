//! What lit's `not` cannot tell apart.

use std::io::Write;
use std::process::{Command, Output, Stdio};

/// Runs the program on this input, with nobody to read its output.
fn run_into_closed_pipe(arguments: &[&str], input: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_waveloom"));
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn bad_input_is_1_and_bad_usage_is_2() {
    let status = |arguments: &[&str], input| run_into_closed_pipe(arguments, input).status.code();
    assert_eq!(status(&["opt", "-o", "/dev/null"], "module {}"), Some(0));
    assert_eq!(status(&["opt"], "module {"), Some(1));
    assert_eq!(status(&["opt", "no-such-file.mlir"], ""), Some(1));
    assert_eq!(status(&["opt", "--threads", "0"], ""), Some(2));
    assert_eq!(status(&["compile", "-", "--target", "z80"], ""), Some(2));
    assert_eq!(status(&["compile", "-"], ""), Some(2));
}

#[test]
fn a_closed_pipe_is_an_ordinary_error() {
    // More than a pipe holds, in case another test's child has this one open for a moment.
    let output = run_into_closed_pipe(&["opt"], &"module {}\n".repeat(10_000));
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stderr.starts_with(b"error: cannot write to standard output"));
}
