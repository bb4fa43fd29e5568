//! The reference interpreter: it runs a launch on a module of `func`, `kernel`, `cfg`, `dag` or `machine`
//! functions.
//!
//! Passes are tested against it, so it knows none of them. [`run`] lays out the arguments (`arguments`), decodes each
//! function once (`decoder`) into a flat list of instructions (`program`), and steps the waves of one group after
//! another (`dispatch`, `wave`). An op with a `means` clause runs by that; any other has a [`Behaviour`].
//! A function of `gcn` instructions has registers that the whole wave shares, and runs its own way (`gcn`).

mod arguments;
mod behaviour;
mod choices;
mod decoder;
mod dispatch;
mod gcn;
mod graph_order;
mod memory;
mod packing;
mod program;
mod registers;
mod step;
mod symbols;
mod turns;
mod wave;

pub use behaviour::Behaviour;
pub use choices::Choices;
pub use decoder::Decoder;
pub use dispatch::{Failure, Options, Outcome, count_branches, execute, kernel_for, run};
pub use gcn::is_selected;
pub use memory::Spaces;
pub use packing::named_arguments;
pub use program::{Label, Target};
pub use registers::{Lanes, Registers, Slot};
pub use step::{Fault, Step};
