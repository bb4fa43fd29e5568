//! Changes to the IR that many passes share.

mod edges;
mod ssa_updater;

pub use edges::{is_critical, split_edge};
pub use ssa_updater::SsaUpdater;
