//! Delta debugging: every reduction is tried on all its targets at once, then on halves, and so on down to each alone.
//!
//! The reductions take turns at each fineness, so none is tried one by one on a module that another could still halve.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashSet;
use waveloom_core::Unit;
use waveloom_core::verify::verify;

use crate::Language;
use crate::cleanup::Cleanup;
use crate::reductions::{REDUCTIONS, Reduction};
use crate::size::Size;

/// The main thread's, since the verifier and the printer recurse over regions.
const STACK_BYTES: usize = 8 << 20;

/// What decides whether a candidate is kept.
pub trait Test: Sync {
    /// Whether a text still shows the failure. Once `is_needless` holds, the answer no longer matters.
    fn fails(&self, text: &str, is_needless: &dyn Fn() -> bool) -> io::Result<bool>;
}

pub struct Options<'a> {
    /// How many candidates are tested at once. The result does not depend on it.
    pub threads: NonZeroUsize,
    /// The names of reductions to leave out.
    pub skipped: &'a [String],
    /// Gets each candidate that is kept, after the name of the reduction that made it.
    pub keep: &'a (dyn Fn(&str, &str) -> io::Result<()> + Sync),
}

/// Shrinks a verified module whose text fails the test, until no reduction can take any one thing from it.
pub fn reduce(
    language: &dyn Language,
    module: Unit,
    test: &dyn Test,
    options: &Options<'_>,
) -> io::Result<Unit> {
    let best = Candidate { size: Size::of(language.context(), &module), module, text: String::new() };
    let mut search = Search { language, test, options, best, rejected: Mutex::default() };
    let wanted = |reduction: &&Reduction| !options.skipped.iter().any(|name| name == reduction.name);
    let all: Vec<Reduction> = REDUCTIONS.iter().filter(wanted).copied().collect();
    let early = all.iter().filter(|reduction| !reduction.is_late);
    let coarse: Vec<Reduction> = early.map(|&reduction| reduction.sparing_loops()).collect();
    while search.tidy_sweep(&coarse)? {}
    // A last user can go only if what it used may stay.
    while search.tidy_sweep(&all)? || search.sweep(&all, Cleanup::Nothing)? {}
    Ok(search.best.module)
}

struct Candidate {
    module: Unit,
    size: Size,
    text: String,
}

struct Search<'a> {
    language: &'a dyn Language,
    test: &'a dyn Test,
    options: &'a Options<'a>,
    best: Candidate,
    /// The hashes of the texts that did not fail.
    rejected: Mutex<FxHashSet<u64>>,
}

impl Search<'_> {
    /// A sweep with the most cleanup that the failure survives. It says whether the module shrank.
    fn tidy_sweep(&mut self, reductions: &[Reduction]) -> io::Result<bool> {
        let (context, before) = (self.language.context(), self.best.size);
        for cleanup in Cleanup::ALL {
            let mut module = self.best.module.clone();
            cleanup.apply(context, &self.best.module, &mut module);
            if Size::of(context, &module) != before {
                let Some(candidate) = self.judge(module, &|| false)? else { continue };
                self.keep("dead code", candidate)?;
            }
            self.sweep(reductions, cleanup)?;
            break;
        }
        Ok(self.best.size < before)
    }

    /// Takes each reduction down to single targets, and says whether the module shrank.
    fn sweep(&mut self, reductions: &[Reduction], cleanup: Cleanup) -> io::Result<bool> {
        let (mut pending, mut parts, before) = (Vec::from_iter(reductions), 1, self.best.size);
        while !pending.is_empty() {
            let length = self.best.text.len();
            for reduction in std::mem::take(&mut pending) {
                let count = reduction.count(self.language, &self.best.module);
                let step = count.div_ceil(parts);
                self.try_chunks(reduction, cleanup, count, step)?;
                pending.extend((step > 1).then_some(reduction));
            }
            // While it takes a quarter away, this fineness is fine enough.
            if 4 * self.best.text.len() >= 3 * length {
                parts *= 2;
            }
        }
        Ok(self.best.size < before)
    }

    /// From the end, since that takes uses away before their definitions, and keeps the numbers of the targets before.
    fn try_chunks(
        &mut self,
        reduction: &Reduction,
        cleanup: Cleanup,
        mut end: usize,
        step: usize,
    ) -> io::Result<()> {
        while end > 0 {
            let chunk = |index: usize| end.saturating_sub((index + 1) * step)..end - index * step;
            let found = first_found(self.options.threads, end.div_ceil(step), |index, is_needless| {
                self.judge(self.reduced(reduction, cleanup, chunk(index)), is_needless)
            })?;
            let Some((index, candidate)) = found else { break };
            self.keep(reduction.name, candidate)?;
            end = chunk(index).start.min(reduction.count(self.language, &self.best.module));
        }
        Ok(())
    }

    fn reduced(&self, reduction: &Reduction, cleanup: Cleanup, chunk: Range<usize>) -> Unit {
        let mut module = self.best.module.clone();
        reduction.apply(self.language, &mut module, chunk);
        cleanup.apply(self.language.context(), &self.best.module, &mut module);
        module
    }

    /// The module as a candidate, if it is smaller, valid, and still fails.
    fn judge(&self, module: Unit, is_needless: &dyn Fn() -> bool) -> io::Result<Option<Candidate>> {
        let (context, rejected) =
            (self.language.context(), || self.rejected.lock().unwrap_or_else(PoisonError::into_inner));
        let size = Size::of(context, &module);
        let is_fit = size < self.best.size && verify(context, &module).is_ok();
        let Some(text) = is_fit.then(|| self.language.text(&module)).flatten() else { return Ok(None) };
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        if rejected().contains(&hasher.finish()) {
            return Ok(None);
        }
        if self.test.fails(&text, is_needless)? {
            return Ok(Some(Candidate { module, size, text }));
        }
        if !is_needless() {
            rejected().insert(hasher.finish());
        }
        Ok(None)
    }

    fn keep(&mut self, reduction: &str, candidate: Candidate) -> io::Result<()> {
        self.best = candidate;
        (self.options.keep)(reduction, &self.best.text)
    }
}

/// The lowest index at which `probe` finds something. Threads probe ahead, and are told when a lower one has.
fn first_found<T: Send>(
    threads: NonZeroUsize,
    count: usize,
    probe: impl Fn(usize, &dyn Fn() -> bool) -> io::Result<Option<T>> + Sync,
) -> io::Result<Option<(usize, T)>> {
    let (next, end) = (AtomicUsize::new(0), AtomicUsize::new(count));
    let work = || loop {
        let index = next.fetch_add(1, Ordering::Relaxed);
        let is_needless = || index >= end.load(Ordering::Relaxed);
        if is_needless() {
            return None;
        }
        if let Some(result) = probe(index, &is_needless).transpose() {
            end.fetch_min(index, Ordering::Relaxed);
            return Some((index, result));
        }
    };
    std::thread::scope(|scope| {
        let start = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let others: Vec<_> = (1..threads.get().min(count)).map(start).collect::<io::Result<_>>()?;
        let joined =
            others.into_iter().map(|other| other.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
        let first = [work()].into_iter().chain(joined).flatten().min_by_key(|&(index, _)| index);
        first.map(|(index, result)| Ok((index, result?))).transpose()
    })
}
