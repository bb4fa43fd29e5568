//! How many threads a command starts.

use std::num::NonZeroUsize;

use rayon::{ThreadPool, ThreadPoolBuilder};
use rustix::process::{Resource, getrlimit};
use waveloom_core::{Diagnostic, Loc, Result};

/// As many as a cap on the address space has room for, if there is one: the C library reserves 64 MiB for each.
pub fn fitting() -> Option<NonZeroUsize> {
    const ROOM_FOR_EACH: u64 = 256 << 20;
    let count = getrlimit(Resource::As).current? / ROOM_FOR_EACH;
    Some(NonZeroUsize::new(count as usize).unwrap_or(NonZeroUsize::MIN))
}

/// Those that were asked for, or else no more than fit. `None` stands for one for each core.
pub fn limit(asked: Option<NonZeroUsize>) -> Option<NonZeroUsize> {
    asked.or_else(|| Some(fitting()?.min(std::thread::available_parallelism().ok()?)))
}

pub fn pool(asked: Option<NonZeroUsize>, jobs: usize) -> Result<ThreadPool> {
    let count = limit(asked).map_or(0, NonZeroUsize::get).min(jobs);
    let pool = ThreadPoolBuilder::new().num_threads(count).build();
    pool.map_err(|error| Diagnostic::error(Loc::UNKNOWN, format!("cannot start threads: {error}")))
}
