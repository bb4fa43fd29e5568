//! The pass manager, and the general passes.

mod execution;
mod manager;
mod programs;
