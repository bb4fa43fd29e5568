//! Spilling, after Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs" (2009).
//!
//! `residence` decides which atoms are in registers where, `slots` gives memory to those that need it, and `apply`
//! makes a new problem of that, in SSA form again. Unlike in the paper, an atom is stored once, as it is defined.

mod apply;
mod next_use;
mod residence;
mod slots;

use crate::liveness::Liveness;
use crate::problem::{Problem, Stuck};

/// A problem that does the same with at most `capacity` registers, however its tuples are aligned.
pub fn spill(problem: Problem, liveness: &Liveness, capacity: u32) -> Result<Problem, Stuck> {
    let residence = residence::decide(&problem, liveness, capacity as usize)?;
    let backings = slots::assign(&problem, liveness, &residence);
    Ok(apply::apply(problem, &residence, &backings))
}
