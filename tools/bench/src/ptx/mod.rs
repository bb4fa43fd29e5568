//! The benchmarks of the PTX target.

pub mod compile;
pub mod gpu;
mod workloads;
