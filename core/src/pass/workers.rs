//! The threads that work on units in parallel.

use std::num::NonZeroUsize;
use std::sync::{Mutex, OnceLock};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Diagnostic, Loc, Result, Unit, heap};

/// With fewer ops than this outside the largest unit, starting threads takes longer than they save.
const MIN_PARALLEL_OPS: usize = 500;
/// For little work on each unit, how many a thread takes at a time. Fewer are not worth waking it for.
const RUN_LENGTH: usize = 64;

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

    /// Whether they are limited to the calling thread.
    pub fn is_single(&self) -> bool {
        self.limit == Some(NonZeroUsize::MIN)
    }

    /// The threads to share these units among, if that pays.
    pub fn pool_for<'a>(&self, units: impl Iterator<Item = &'a Unit>) -> Result<Option<&ThreadPool>> {
        self.pool_for_sizes(units.map(|unit| unit.body.op_count()))
    }

    /// The same for pieces of work of about so many ops each.
    pub fn pool_for_sizes(&self, sizes: impl Iterator<Item = usize>) -> Result<Option<&ThreadPool>> {
        let (count, total, largest) = sizes
            .fold((0, 0, 0), |(count, total, largest), size| (count + 1, total + size, size.max(largest)));
        if total - largest < MIN_PARALLEL_OPS {
            return Ok(None);
        }
        let pool = self.pool.get_or_init(|| {
            let limit = self.limit.or_else(|| std::thread::available_parallelism().ok());
            let threads = limit.map(|limit| limit.get().min(count)).filter(|&threads| threads > 1);
            let builder = ThreadPoolBuilder::new().start_handler(|_| heap::widen_for_thread());
            (threads.map(|threads| builder.num_threads(threads).build()).transpose())
                .map_err(|error| Diagnostic::error(Loc::UNKNOWN, format!("cannot start threads: {error}")))
        });
        pool.as_ref().map(Option::as_ref).map_err(Diagnostic::clone)
    }
}

/// Maps items in parallel. Each thread starts on the same share of them every time, so it mostly frees what it
/// allocated itself; freeing another's memory takes that one's lock.
#[inline(never)]
pub fn map_in_shares<T: Send, R: Send>(
    pool: &ThreadPool,
    items: Vec<T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let map = |items: Vec<T>| -> Vec<R> { items.into_par_iter().with_max_len(1).map(&work).collect() };
    if pool.current_thread_index().is_some() {
        return map(items);
    }
    let threads = pool.current_num_threads();
    let (length, mut items) = (items.len().div_ceil(threads), items.into_iter());
    let shares: Vec<Mutex<Vec<T>>> =
        (0..threads).map(|_| Mutex::new(items.by_ref().take(length).collect())).collect();
    let take = |index: usize| std::mem::take(&mut *shares[index].lock().expect("one thread takes it"));
    pool.broadcast(|thread| map(take(thread.index()))).into_iter().flatten().collect()
}

/// Does a little work on many items that each have a unit. It gets them in runs, or all at once if sharing does not pay.
#[inline]
pub fn map_in_runs<T: Send, R: Send>(
    workers: Option<&Workers>,
    items: &mut [T],
    unit_of: impl Fn(&T) -> &Unit,
    work: impl Fn(&mut [T]) -> R + Sync,
) -> Result<Vec<R>> {
    let workers = workers.filter(|_| items.len() > RUN_LENGTH);
    Ok(match workers.map_or(Ok(None), |workers| workers.pool_for(items.iter().map(unit_of)))? {
        Some(pool) => map_in_shares(pool, items.chunks_mut(RUN_LENGTH).collect(), work),
        None => vec![work(items)],
    })
}
