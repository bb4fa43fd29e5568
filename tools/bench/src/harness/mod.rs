//! What the benchmarks share. In every pair, ours comes first and the peer's second.

pub mod baseline;
pub mod case;
pub mod goals;
pub mod inputs;
pub mod launches;
pub mod objects;
pub mod options;
pub mod process;
pub mod report;
pub mod resources;
