//! The `waveloom` command.

use std::process::ExitCode;

use clap::Parser;
use waveloom::command::{finish, opt};
use waveloom_lit::{driver, filecheck};

/// An MLIR-style compiler framework, and a GPU compiler built on it
#[derive(Parser)]
#[command(name = "waveloom", version)]
enum Command {
    Opt(opt::Args),
    Lit(driver::Args),
    Filecheck(filecheck::Args),
}

fn main() -> ExitCode {
    match Command::parse() {
        Command::Opt(args) => {
            let context = waveloom::standard_context();
            finish(&context, opt::run(&context, &waveloom::standard_passes(), &args))
        }
        Command::Lit(args) => driver::run(&args),
        Command::Filecheck(args) => filecheck::run(&args),
    }
}
