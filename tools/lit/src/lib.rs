//! The lit test driver and FileCheck.
//!
//! Each has a clap `Args` to mount as a subcommand, and a `run` that returns the exit status:
//! [`driver::run`] and [`filecheck::run`]. A test harness uses [`driver::discover`] instead.

pub mod driver;
pub mod filecheck;
mod source;

pub use source::Error;
