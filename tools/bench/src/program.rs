//! The size of the program, and the time that it takes to build.

use crate::Result;
use crate::harness::goals::{self, Goal};
use crate::harness::options::Waveloom;
use crate::harness::{inputs, process};
use std::io::Write;
use std::process::Command;

/// Give the size of the program, and the time of a clean release build
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    waveloom: Waveloom,
    /// Also build it from nothing, in a temporary directory, which takes minutes
    #[arg(long)]
    build: bool,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let mut goals = vec![size(&args.waveloom)?];
    goals.extend(args.build.then(build_time).transpose()?);
    Ok(writeln!(out, "{}", goals::list(&goals))?)
}

pub fn size(waveloom: &Waveloom) -> Result<Goal> {
    Ok(Goal::at_most(20.0, std::fs::metadata(&waveloom.path)?.len() as f64 / 1e6, "The program, in MB"))
}

pub fn build_time() -> Result<Goal> {
    let directory = tempfile::tempdir()?;
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--quiet", "--release", "--jobs=2", "--package=waveloom", "--manifest-path"]);
    cargo.arg(inputs::in_repository("Cargo.toml")).arg("--target-dir").arg(directory.path());
    let minutes = process::measure(&cargo)?.real_time.as_secs_f64() / 60.0;
    Ok(Goal::at_most(5.0, minutes, "A clean release build with two jobs, in minutes"))
}
