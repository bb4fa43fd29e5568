//! Runs the groups of a launch on several threads, with the results of running them one after another.
//!
//! The groups go in rounds. In each, the threads run batches of consecutive groups on private copies of the memory
//! that the round started with. The batches are then accepted in order. One that faulted, or that read what an
//! earlier batch of the round wrote, is first run again by itself.

use std::num::NonZeroUsize;
use std::ops::Range;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::Dispatch;
use super::group::{Batch, Tally};
use crate::error::{RunError, refuse};
use crate::memory::Writes;

/// Instructions that a batch should have: many beside the cost of setting it up.
const BATCH_INSTRUCTIONS: u64 = 100_000;
const MAX_THREADS: usize = 256;
const BATCHES_PER_THREAD: usize = 4;

impl Dispatch<'_> {
    pub(super) fn run_grid(&self) -> Result<(Tally, Writes), RunError> {
        let threads = self
            .options
            .threads
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, NonZeroUsize::get)
            .min(MAX_THREADS);
        let (mut tally, mut writes) = (Tally::new(&self.program), Writes::default());
        let (groups, mut pool) = (self.launch.group_count(), None);
        while tally.demand.groups < groups {
            let (done, step_limit) = (tally.demand.groups, self.options.step_limit);
            // The first group runs alone, to show how long a group is.
            let per_group = tally.instructions.checked_div(done).unwrap_or(BATCH_INSTRUCTIONS).max(1);
            let size = BATCH_INSTRUCTIONS.div_ceil(per_group);
            let count = if done == 0 || threads == 1 { 1 } else { threads * BATCHES_PER_THREAD };
            let starts = (done..groups).step_by(size as usize).take(count);
            let ranges: Vec<Range<u64>> = starts.map(|first| first..groups.min(first + size)).collect();

            let mut guesses: Vec<Option<Batch>> = Vec::new();
            if ranges.len() > 1 {
                let pool = match &mut pool {
                    Some(pool) => pool,
                    None => pool.insert(
                        ThreadPoolBuilder::new()
                            .num_threads(threads)
                            .build()
                            .or_else(|error| refuse(error.to_string()))?,
                    ),
                };
                // A group that waits for an earlier one of its round would otherwise spin up to the step limit.
                let patience = step_limit.min(per_group.max(BATCH_INSTRUCTIONS).saturating_mul(16));
                let guess = |range: &Range<u64>| self.run_batch(range.clone(), &writes, patience).ok();
                guesses = pool.install(|| ranges.par_iter().map(guess).collect());
            }
            writes.start_round();
            let mut guesses = guesses.into_iter();
            for range in ranges {
                let batch = match guesses.next().flatten() {
                    Some(batch) if !writes.invalidates(&batch.pages) => batch,
                    _ => self.run_batch(range, &writes, step_limit)?,
                };
                writes.add(batch.pages)?;
                tally.add(&batch.tally);
                self.options.progress.inspect(|progress| progress(tally.demand.groups));
            }
        }
        Ok((tally, writes))
    }
}
