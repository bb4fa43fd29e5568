//! The reference interpreter: it runs a launch on a module of `func`, `kernel`, `cfg` or `dag` functions, or on
//! `machine` functions of `ptx` instructions.
//!
//! Passes are tested against it, so it knows none of them. [`run`] lays out the arguments (`arguments`), decodes each
//! function once (`decoder`) into a flat list of instructions (`program`), and steps the waves of one group after
//! another (`dispatch`, `wave`). An op with a `means` clause runs by that; any other has a [`Behaviour`].

mod arguments;
mod behaviour;
mod decoder;
mod dispatch;
mod memory;
mod packing;
mod program;
mod registers;
mod step;
mod symbols;
mod wave;

pub use behaviour::Behaviour;
pub use decoder::Decoder;
pub use dispatch::{Options, count_branches, kernel_for, run};
pub use memory::Spaces;
pub use packing::named_arguments;
pub use program::{Label, Target};
pub use registers::{Lanes, Registers, Slot};
pub use step::{Fault, Step};
