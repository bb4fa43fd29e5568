//! MLIR's general passes. All but `convert-scf-to-cf` know no dialect: they work through traits, and through the
//! interfaces of [`waveloom_core::transform`].

mod casts;
mod cse;
mod inline;
mod licm;
mod sccp;
mod scf_to_cf;
mod symbols;

use waveloom_core::pass::PassDef;

pub use casts::RECONCILE_UNREALIZED_CASTS;
pub use cse::CSE;
pub use inline::INLINE;
pub use licm::LOOP_INVARIANT_CODE_MOTION;
pub use sccp::SCCP;
pub use scf_to_cf::CONVERT_SCF_TO_CF;
pub use symbols::SYMBOL_DCE;

pub const PASSES: &[PassDef] = &[
    CONVERT_SCF_TO_CF,
    CSE,
    INLINE,
    LOOP_INVARIANT_CODE_MOTION,
    RECONCILE_UNREALIZED_CASTS,
    SCCP,
    SYMBOL_DCE,
];
