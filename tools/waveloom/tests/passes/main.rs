//! The pass manager, and the general passes.

mod execution;
mod jit;
mod loops;
mod manager;
mod origins;
mod programs;
