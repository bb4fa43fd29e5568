//! Changes to the IR that many passes share, and the interfaces through which they serve any dialect.

mod canonicalize;
mod casts;
mod constants;
mod dead_code;
mod edges;
mod flow;
mod interfaces;
mod jumps;
mod regions;
mod shortcuts;
mod ssa_updater;

pub use canonicalize::{CANONICALIZE, Canonicalizer};
pub use casts::uncast;
pub use constants::Constants;
pub use dead_code::{
    DCE, is_pure, remove_dead_code, remove_dead_structure, remove_unreachable_blocks,
    remove_unreachable_blocks_in,
};
pub use edges::{is_critical, split_edge};
pub use flow::{Flow, Passage, RegionFlow, Transfer};
pub use interfaces::{Branch, Call, Callable, Effect, Flushing, Pinned, Volatile};
pub use jumps::{bypass_blocks, forward_arguments, join_blocks, jump_along, replace_with_jump};
pub use regions::all_regions;
pub(crate) use regions::remove_unreachable_blocks_throughout;
pub use ssa_updater::{SsaUpdater, UseSite};
