//! Reading the functions of a large module on several threads, ahead of the reader that goes through it in order.
//!
//! That reader takes a function from here only if it comes to the same place, and reads any other itself. So the
//! module, and the error if there is one, are the same for any number of threads.

use rustc_hash::FxHashMap;
use waveloom_core::Result;
use waveloom_core::pass::{Workers, map_in_shares};

use crate::Reader;
use crate::function::Function;
use crate::module::Needs;

/// About how much text makes one op.
const BYTES_PER_OP: usize = 64;
/// Each thread gets several runs of functions, since their sizes differ.
const RUNS_PER_THREAD: usize = 16;

/// By the position after their `define`.
#[derive(Default)]
pub struct ReadAhead(FxHashMap<usize, Entry>);

struct Entry {
    function: Box<Function>,
    needs: Needs,
    end: usize,
}

impl Reader<'_> {
    /// Reads the functions that start a line further on, with what is known here.
    pub(crate) fn read_ahead(&self, workers: &Workers) -> Result<ReadAhead> {
        if workers.is_single() {
            return Ok(ReadAhead::default());
        }
        let (here, rest) = (self.lexer.position(), self.lexer.rest());
        let later = memchr::memmem::find_iter(rest, b"\ndefine ").map(|at| here + at + 1);
        let starts: Vec<usize> = std::iter::once(here).chain(later).collect();
        let sizes = starts.windows(2).map(|pair| (pair[1] - pair[0]) / BYTES_PER_OP);
        let Some(pool) = workers.pool_for_sizes(sizes.chain([0]))? else { return Ok(ReadAhead::default()) };
        let length = starts.len().div_ceil(RUNS_PER_THREAD * pool.current_num_threads());
        let runs = map_in_shares(pool, starts.chunks(length).collect(), |run| self.fork().read_run(run));
        Ok(ReadAhead(runs.into_iter().flatten().collect()))
    }

    fn fork(&self) -> Self {
        Reader {
            types: self.types.clone(),
            symbols: self.symbols.only_aliases(),
            wanted_vendor: self.wanted_vendor,
            annotated_kernels: self.annotated_kernels.clone(),
            ..Reader::new(self.context, self.lexer.clone())
        }
    }

    /// Stops at the first error, which the reader in order will meet if it is real.
    fn read_run(mut self, starts: &[usize]) -> Vec<(usize, Entry)> {
        let read = |&start: &usize| {
            (start >= self.lexer.position()).then(|| self.lexer.seek(start))?;
            let key = self.lexer.eat_word("define").then(|| self.lexer.position())?;
            let function = Box::new(self.function().ok()?);
            let needs = std::mem::take(&mut self.symbols.needs);
            Some((key, Entry { function, needs, end: self.lexer.position() }))
        };
        starts.iter().map_while(read).collect()
    }

    /// What follows `define`.
    pub(crate) fn next_function(&mut self, ahead: &mut ReadAhead) -> Result<Box<Function>> {
        let Some(Entry { function, needs, end }) = ahead.0.remove(&self.lexer.position()) else {
            return self.function().map(Box::new);
        };
        self.define_symbol(function.name, function.unit.loc, function.symbol)?;
        self.symbols.needs.add(needs);
        self.lexer.seek(end);
        Ok(function)
    }
}
