//! The lit test driver and FileCheck.
//!
//! Each has a clap `Args` to mount as a subcommand, and a `run` that returns the exit status:
//! [`driver::run`] and [`filecheck::run`]. A test harness uses [`driver::discover`] instead.

pub mod driver;
mod error;
pub mod filecheck;
mod grammar;
mod source;

use std::process::ExitCode;

pub use error::Error;

/// Prints the help or the complaint that a command line gave, and gives the exit status. Unlike clap's own `exit`, it
/// fails if the help cannot be written.
pub fn print_usage(usage: &clap::Error) -> ExitCode {
    match usage.print() {
        _ if usage.use_stderr() => ExitCode::from(2),
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => Error::new(format!("cannot write to standard output: {error}")).exit_status(),
    }
}
