//! The GCN instruction set as data, with the encoder, decoder and printer that the data drives.
//!
//! [`Op`] has one entry per instruction, whatever its encodings, and [`Op::info`] is its row in the table.
//! An [`Inst`] is an op with physical operands and [`Modifiers`]. A [`Chip`] says what differs between
//! processors. This crate knows nothing of the IR.

mod check;
mod chip;
mod decode;
mod encode;
mod info;
mod inst;
mod layout;
mod lookup;
mod matrix;
mod modifiers;
mod operand;
mod patterns;
mod print;
mod rows;
mod shrink;
mod table;
mod traits;
mod wait;

pub use check::Illegal;
pub use chip::{Chip, Chips, Usage, WaitStates};
pub use decode::{DecodeError, decode};
pub use encode::{RegisterCounts, encode, encode_counting};
pub use info::{
    Allowed, Counters, Effects, Format, HazardClass, Implicit, Info, Latency, OperandInfo, Slot, Unit,
};
pub use inst::{Encoding, Inst, Register, RegisterFile, sources_fit};
pub use matrix::{Element, MATRIX_LANES, Shape};
pub use modifiers::{Field, Fields, Modifiers};
pub use operand::{Operand, ValueType, is_inline_constant};
pub use patterns::{dpp_source, is_dpp_control, swizzle_sources, two_over_pi_segment};
pub use print::Text;
pub use table::Op;
pub use wait::Wait;
