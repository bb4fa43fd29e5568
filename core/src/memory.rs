//! Asking for memory of a size that an input declares, before an allocation that fails would end the process.

use crate::{Loc, Result, bail};

/// Less than this is taken to be there, like the memory for any op.
const LARGE: u64 = 1 << 20;

/// Refuses a variable for which the process cannot have so many more bytes.
pub fn check_memory_for_variable(bytes: u64, loc: Loc) -> Result<()> {
    let mut trial = Vec::<u8>::new();
    if bytes >= LARGE && trial.try_reserve_exact(bytes.try_into().unwrap_or(usize::MAX)).is_err() {
        bail!(loc, "there is not enough memory for this variable");
    }
    // The optimiser takes an allocation that nothing reads to succeed.
    std::hint::black_box(trial);
    Ok(())
}
