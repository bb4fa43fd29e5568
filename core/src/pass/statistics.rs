//! What passes count.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

use super::Pipeline;

/// Sums over all units and threads, by the pass's place in its pipeline and the counter's name.
#[derive(Debug, Default)]
pub struct Statistics(Mutex<BTreeMap<(usize, &'static str), u64>>);

impl Statistics {
    pub(super) fn add(&self, pass: usize, name: &'static str, count: u64) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner).entry((pass, name)).or_default() += count;
    }

    /// Each pass of the pipeline that ran, with its counters below it.
    pub fn report(&self, pipeline: &Pipeline) -> String {
        let (counts, mut text) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), String::new());
        for (index, pass) in pipeline.passes().into_iter().enumerate() {
            let _ = writeln!(text, "{}", pass.def.name);
            for ((_, name), count) in counts.range((index, "")..(index + 1, "")) {
                let _ = writeln!(text, "  (S) {count} {name}");
            }
        }
        text
    }
}
