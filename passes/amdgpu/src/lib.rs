//! The AMDGPU back end.

mod combine;
mod emit;
mod exec_masks;
mod legalize;
mod listing;
mod registers;
mod schedule;
mod scratch;
mod select;
mod sketch;
mod target;
mod waits;

pub use emit::{Program, Resources};
pub use exec_masks::LOWER_EXEC_MASKS;
pub use legalize::{action, convert_to_dag, expand_to_loops};
pub use registers::registers_in_use;
pub use target::{TargetId, chip_of};
pub use waits::{INSERT_WAIT_COUNTS, INSERT_WAIT_STATES};

use waveloom_core::pass::{PassDef, PassRules};

pub const PASSES: &[PassDef] = &[
    scratch::INSERT_SCRATCH_SETUP,
    select::SELECT_GCN,
    combine::COMBINE_GCN,
    schedule::SCHEDULE,
    registers::REGALLOC,
    LOWER_EXEC_MASKS,
    registers::LOWER_MOVES,
    INSERT_WAIT_COUNTS,
    INSERT_WAIT_STATES,
];

/// The tables of rules, for the reference.
pub static RULES: &[PassRules] = &[PassRules { pass: "select-gcn", table: &select::RULES }];
