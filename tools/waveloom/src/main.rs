//! The `waveloom` command.

use clap::Parser;
use std::process::ExitCode;
use waveloom_lit::{driver, filecheck};

/// An MLIR-style compiler framework, and a GPU compiler built on it
#[derive(Parser)]
#[command(name = "waveloom", version)]
enum Command {
    Lit(driver::Args),
    Filecheck(filecheck::Args),
}

fn main() -> ExitCode {
    match Command::parse() {
        Command::Lit(args) => driver::run(&args),
        Command::Filecheck(args) => filecheck::run(&args),
    }
}
