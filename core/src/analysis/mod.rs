//! Analyses of control flow. Each is an [`Analysis`](crate::pass::Analysis) of a unit's own region, and has a
//! constructor for any other. Results follow the order of successors, never handles or the order of incoming edges.

mod cycles;
mod dominance;
mod dominator_tree;
mod frequencies;
mod graph;
mod layout;
mod lists;
mod live_bits;
mod liveness;
mod order;

pub use cycles::{Cycle, Cycles};
pub use dominance::{Dominance, PostDominance};
pub(crate) use dominator_tree::DominatorTree;
pub use frequencies::Frequencies;
pub(crate) use graph::ListedGraph;
pub use layout::{LayoutCycles, layout_fault};
pub use lists::Lists;
pub use live_bits::{BlockBits, LiveBits};
pub use liveness::{LiveValues, Liveness};
pub use order::{BlockOrder, ReversePostOrder};

/// Stands for "no such number" in a dense table.
const NONE: u32 = u32::MAX;
