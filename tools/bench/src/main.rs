//! Benchmarks that measure Waveloom beside LLVM, one subcommand each.

mod allocators;
mod baseline;
mod compile;
mod corpus;
mod diff;
mod library;
mod lit;
mod loops;
mod mlir;
mod objects;
mod opt;
mod passes;
mod process;
mod profile;
mod ptx;
mod quality;
mod reading;
mod report;
mod resources;
mod simulate;
mod subject;

use clap::Parser;
use std::process::ExitCode;

/// An error is a message for the user.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Benchmarks that measure Waveloom beside LLVM
#[derive(Parser)]
enum Command {
    Allocators(allocators::Args),
    Compile(compile::Args),
    Cuda(ptx::gpu::Args),
    Diff(diff::Args),
    Opt(opt::Args),
    Library(library::Args),
    Lit(lit::Args),
    Loops(loops::Args),
    Mlir(mlir::Args),
    Passes(passes::Args),
    Profile(profile::Args),
    Ptx(ptx::compile::Args),
    Quality(quality::Args),
    Reading(reading::Args),
    Simulate(simulate::Args),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Allocators(args) => allocators::run(&args, &mut std::io::stdout()),
        Command::Compile(args) => compile::run(&args, &mut std::io::stdout()),
        Command::Cuda(args) => ptx::gpu::run(&args, &mut std::io::stdout()),
        Command::Diff(args) => diff::run(&args, &mut std::io::stdout()),
        Command::Opt(args) => opt::run(&args, &mut std::io::stdout()),
        Command::Library(args) => library::run(&args, &mut std::io::stdout()),
        Command::Lit(args) => lit::run(&args, &mut std::io::stdout()),
        Command::Loops(args) => loops::run(&args, &mut std::io::stdout()),
        Command::Mlir(args) => mlir::run(&args, &mut std::io::stdout()),
        Command::Passes(args) => passes::run(&args, &mut std::io::stdout()),
        Command::Profile(args) => profile::run(&args, &mut std::io::stdout()),
        Command::Ptx(args) => ptx::compile::run(&args, &mut std::io::stdout()),
        Command::Quality(args) => quality::run(&args, &mut std::io::stdout()),
        Command::Reading(args) => reading::run(&args, &mut std::io::stdout()),
        Command::Simulate(args) => simulate::run(&args, &mut std::io::stdout()),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
