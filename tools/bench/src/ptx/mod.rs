//! The benchmarks of the PTX target.

pub mod compile;
pub mod gpu;
mod workloads;

use crate::{Result, process};
use std::path::Path;
use std::process::Command;

/// Runs a program that must succeed.
fn run_tool(command: &mut Command) -> Result<process::Cost> {
    let outcome = process::measure(command)?;
    outcome.map_err(|failure| {
        format!("`{}` failed: {}", command.get_program().display(), failure.message).into()
    })
}

fn llc(program: &Path, target: &str, input: &Path, output: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(["-O3", &format!("-mcpu={target}"), "-o"]).args([output, input]);
    command
}
