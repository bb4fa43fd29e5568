//! The library, in one binary that is linked once: text, the pass manager, the general passes, and the check of each pass.

mod execution;
mod jit;
mod loops;
mod manager;
mod origins;
mod planted;
mod programs;
mod text;
