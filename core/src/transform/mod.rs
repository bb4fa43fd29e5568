//! Changes to the IR that many passes share.

mod dead_code;
mod edges;
mod ssa_updater;

pub use dead_code::{DCE, is_pure, needed_values, remove_dead_code, remove_unreachable_blocks};
pub use edges::{is_critical, split_edge};
pub use ssa_updater::{SsaUpdater, UseSite};
