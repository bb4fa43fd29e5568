//! The `waveloom` command.

use std::mem::ManuallyDrop;
use std::process::ExitCode;

use clap::Parser;
use waveloom::Context;
use waveloom::command::{Outcome, compile, diff, finish, opt, run};
use waveloom::pass::Registry;
use waveloom_lit::{driver, filecheck};

/// An MLIR-style compiler framework, and a GPU compiler built on it
#[derive(Parser)]
#[command(name = "waveloom", version)]
enum Command {
    Compile(compile::Args),
    Run(run::Args),
    Diff(diff::Args),
    Opt(opt::Args),
    Lit(driver::Args),
    Filecheck(filecheck::Args),
}

fn main() -> ExitCode {
    match Command::parse() {
        Command::Compile(args) => with_compiler(compile::run, &args),
        Command::Run(args) => with_compiler(run::run, &args),
        Command::Diff(args) => with_compiler(diff::run, &args),
        Command::Opt(args) => with_compiler(opt::run, &args),
        Command::Lit(args) => driver::run(&args),
        Command::Filecheck(args) => filecheck::run(&args),
    }
}

/// Runs a command that needs our dialects and passes.
fn with_compiler<A>(command: fn(&Context, &Registry, &A) -> Outcome, args: &A) -> ExitCode {
    let context = ManuallyDrop::new(waveloom::standard_context());
    finish(&context, command(&context, &waveloom::standard_passes(), args))
}
