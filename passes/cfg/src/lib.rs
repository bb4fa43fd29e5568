//! Passes on the cfg level.

mod alias;
mod copying;
mod drawing;
mod hot_loops;
mod infer_address_spaces;
mod jumps;
mod loop_expansion;
mod meld;
mod merge_cfg;
mod nesting;
mod promote_allocas;
mod rebase_addresses;
mod reduce_strength;
mod scalar;
mod shorten_divisions;
mod sink;
mod structurize;
mod uniformity;

use waveloom_core::pass::PassDef;

pub use drawing::Drawings;
pub use hot_loops::UNROLL_HOT_LOOPS;
pub use infer_address_spaces::INFER_ADDRESS_SPACES;
pub use loop_expansion::expand_to_loops;
pub use meld::MELD;
pub use merge_cfg::MERGE_CFG;
pub use nesting::CHECK_NESTING;
pub use promote_allocas::PROMOTE_ALLOCAS;
pub use rebase_addresses::REBASE_ADDRESSES;
pub use reduce_strength::REDUCE_STRENGTH;
pub use scalar::{
    ELIMINATE_LOADS, ELIMINATE_STORES, FORM_SELECTS, NARROW_INTEGERS, PROMOTE_LOOP_MEMORY, REDUCE_PRODUCTS,
    ROTATE_LOOPS, SPLIT_ADDRESSES,
};
pub use shorten_divisions::SHORTEN_DIVISIONS;
pub use sink::SINK;
pub use structurize::{SIMPLIFY_BRANCHES, STRUCTURIZE, check_structurized};
pub use uniformity::{Cause, Causes, PRINT_UNIFORMITY, Uniformity};

pub const PASSES: &[PassDef] = &[
    CHECK_NESTING,
    ELIMINATE_LOADS,
    ELIMINATE_STORES,
    FORM_SELECTS,
    INFER_ADDRESS_SPACES,
    MELD,
    MERGE_CFG,
    NARROW_INTEGERS,
    PRINT_UNIFORMITY,
    PROMOTE_ALLOCAS,
    PROMOTE_LOOP_MEMORY,
    REBASE_ADDRESSES,
    REDUCE_PRODUCTS,
    REDUCE_STRENGTH,
    ROTATE_LOOPS,
    SHORTEN_DIVISIONS,
    SIMPLIFY_BRANCHES,
    SINK,
    SPLIT_ADDRESSES,
    STRUCTURIZE,
    UNROLL_HOT_LOOPS,
];
