//! Benchmarks that measure Waveloom beside LLVM, one subcommand each. What they share is in [`harness`].

mod all;
mod allocators;
mod compile;
mod diff;
mod harness;
mod library;
mod lit;
mod loops;
mod mlir;
mod opt;
mod passes;
mod profile;
mod program;
mod ptx;
mod quality;
mod reading;
mod scaling;
mod simulate;
mod threads;

use clap::Parser;
use std::io::Write;
use std::process::ExitCode;

/// An error is a message for the user.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Benchmarks that measure Waveloom beside LLVM
#[derive(Parser)]
enum Command {
    All(all::Args),
    Allocators(allocators::Args),
    Compile(compile::Args),
    Cuda(ptx::gpu::Args),
    Diff(diff::Args),
    Library(library::Args),
    Lit(lit::Args),
    Loops(loops::Args),
    #[command(hide = true)]
    Meter(harness::process::Meter),
    Mlir(mlir::Args),
    Opt(opt::Args),
    Passes(passes::Args),
    Profile(profile::Args),
    Program(program::Args),
    Ptx(ptx::compile::Args),
    Quality(quality::Args),
    Reading(reading::Args),
    Scaling(scaling::Args),
    Simulate(simulate::Args),
    Threads(threads::Args),
}

impl Command {
    fn run(&self, out: &mut dyn Write) -> Result<()> {
        match self {
            Command::All(args) => all::run(args, out),
            Command::Allocators(args) => allocators::run(args, out),
            Command::Compile(args) => compile::run(args, out),
            Command::Cuda(args) => ptx::gpu::run(args, out),
            Command::Diff(args) => diff::run(args, out),
            Command::Library(args) => library::run(args, out),
            Command::Lit(args) => lit::run(args, out),
            Command::Loops(args) => loops::run(args, out),
            Command::Meter(meter) => meter.run(out),
            Command::Mlir(args) => mlir::run(args, out),
            Command::Opt(args) => opt::run(args, out),
            Command::Passes(args) => passes::run(args, out),
            Command::Profile(args) => profile::run(args, out),
            Command::Program(args) => program::run(args, out),
            Command::Ptx(args) => ptx::compile::run(args, out),
            Command::Quality(args) => quality::run(args, out),
            Command::Reading(args) => reading::run(args, out),
            Command::Scaling(args) => scaling::run(args, out),
            Command::Simulate(args) => simulate::run(args, out),
            Command::Threads(args) => threads::run(args, out),
        }
    }
}

fn main() -> ExitCode {
    match Command::parse().run(&mut std::io::stdout()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
