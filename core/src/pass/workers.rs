//! The threads that work on units in parallel.

use std::num::NonZeroUsize;
use std::sync::OnceLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Diagnostic, Loc, Result, Unit};

/// With fewer ops than this outside the largest unit, starting threads takes longer than they save.
const MIN_PARALLEL_OPS: usize = 500;

/// No thread starts until there is enough work to share, and no more start than there are units then.
pub struct Workers {
    limit: Option<NonZeroUsize>,
    pool: OnceLock<Result<Option<ThreadPool>>>,
}

impl Workers {
    /// With no limit, there is one for each core.
    pub fn new(limit: Option<NonZeroUsize>) -> Workers {
        Workers { limit, pool: OnceLock::new() }
    }

    /// The threads to share these units among, if that pays.
    pub fn pool_for<'a>(&self, units: impl Iterator<Item = &'a Unit>) -> Result<Option<&ThreadPool>> {
        let sizes = units.map(|unit| unit.body.op_count());
        let (count, total, largest) = sizes
            .fold((0, 0, 0), |(count, total, largest), size| (count + 1, total + size, size.max(largest)));
        if total - largest < MIN_PARALLEL_OPS {
            return Ok(None);
        }
        let pool = self.pool.get_or_init(|| {
            let limit = self.limit.or_else(|| std::thread::available_parallelism().ok());
            let threads = limit.map(|limit| limit.get().min(count)).filter(|&threads| threads > 1);
            (threads.map(|threads| ThreadPoolBuilder::new().num_threads(threads).build()).transpose())
                .map_err(|error| Diagnostic::error(Loc::UNKNOWN, format!("cannot start threads: {error}")))
        });
        pool.as_ref().map(Option::as_ref).map_err(Diagnostic::clone)
    }
}
