//! Passes on the cfg level.

mod structurize;
mod uniformity;

use waveloom_core::pass::PassDef;

pub use structurize::{STRUCTURIZE, check_structurized};
pub use uniformity::{PRINT_UNIFORMITY, Uniformity};

pub const PASSES: &[PassDef] = &[PRINT_UNIFORMITY, STRUCTURIZE];
