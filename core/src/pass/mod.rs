//! Passes, and the manager that runs them.

mod analyses;
mod definition;
mod manager;
mod pipeline;
mod registry;
mod remarks;
mod spec;
mod statistics;
pub mod syntax;
mod workers;

pub use analyses::{Analyses, Analysis, Preserved};
pub use definition::{OptionDef, OptionKind, OptionValue, Options, PassDef, PipelineDef, Plugin};
pub use manager::{Event, Moment, Observer, RunOptions, Timing};
pub use pipeline::{ConfiguredPass, Pipeline, Step};
pub use registry::{PassRules, PassSet, Registry};
pub use remarks::{Remark, Remarks};
pub use statistics::Statistics;
pub use workers::{Workers, map_in_runs, map_in_shares};

use std::rc::Rc;

use crate::{Attributes, Context, Loc, Result, SymbolTable, Unit};

/// The passes that serve any dialect.
pub const PASSES: &[PassDef] = &[crate::transform::CANONICALIZE, crate::transform::DCE];

/// A transformation of one unit. One value serves all threads.
pub trait Pass: Send + Sync {
    fn run(&self, unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved>;
}

impl<F: Fn(&mut Unit, &mut PassContext<'_>) -> Result<Preserved> + Send + Sync> Pass for F {
    fn run(&self, unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
        self(unit, pass)
    }
}

/// Makes a pass serve the units inside its own too, at every depth and innermost first, as MLIR's general passes do.
pub struct Everywhere<P>(pub P);

impl<P: Pass> Pass for Everywhere<P> {
    fn run(&self, unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
        let inside = pass.run_inside(unit, self)?.max(Preserved::ControlFlow);
        pass.analyses.invalidate(inside);
        Ok(self.0.run(unit, pass)?.min(inside))
    }
}

/// What a pass may read besides its unit.
pub struct PassContext<'a> {
    pub context: &'a Context,
    /// The symbols of the enclosing unit; none for the outermost.
    pub symbols: &'a SymbolTable,
    /// The attributes of the enclosing unit, which record the target.
    pub parent_attrs: &'a Attributes,
    pub analyses: Analyses,
    options: RunOptions<'a>,
    /// The pass that is running, and its place in the pipeline.
    running: (&'static str, usize),
}

impl<'a> PassContext<'a> {
    pub fn new(
        context: &'a Context,
        symbols: &'a SymbolTable,
        parent_attrs: &'a Attributes,
    ) -> PassContext<'a> {
        let (analyses, options) = Default::default();
        PassContext { context, symbols, parent_attrs, analyses, options, running: ("", 0) }
    }

    /// The name of the pass that is running.
    pub fn name(&self) -> &'static str {
        self.running.0
    }

    /// Whether an [`Observer`] verifies what the pass leaves, and so tells of invalid IR better than the pass can.
    pub fn is_judged(&self) -> bool {
        self.options.observer_verifies
    }

    /// Runs one pass outside any pipeline, for a caller that judges the result.
    pub fn run_to_judge(mut self, pass: &ConfiguredPass, unit: &mut Unit) -> Result<()> {
        self.running = (pass.def.name, 0);
        self.options.observer_verifies = true;
        (pass.def.create)(&pass.options).run(unit, &mut self).map(drop)
    }

    pub fn wants_remarks(&self) -> bool {
        self.options.remarks.is_some()
    }

    /// Says what the pass did or declined to do, and why. The message is made only if remarks are wanted.
    #[inline]
    pub fn remark(&self, loc: Loc, message: impl FnOnce() -> String) {
        if let Some(remarks) = self.options.remarks {
            remarks.push(Remark { pass: self.running.0, loc, message: message() });
        }
    }

    /// Says what is probably a mistake, without failing.
    pub fn warn(&self, loc: Loc, message: impl Into<String>) {
        if let Some(warnings) = self.options.warnings {
            warnings.push(Remark { pass: self.running.0, loc, message: message.into() });
        }
    }

    /// Adds to one of the pass's statistics.
    pub fn count(&self, name: &'static str, count: usize) {
        if let Some(statistics) = self.options.statistics {
            statistics.add(self.running.1, name, count as u64);
        }
    }

    /// Runs a pass on each unit directly inside this one, in parallel, and gives what it preserved in all of them.
    pub fn run_inside(&self, parent: &mut Unit, pass: &dyn Pass) -> Result<Preserved> {
        let running = self.running;
        manager::each_child(self.context, self.options, parent, |unit, inner| {
            inner.running = running;
            pass.run(unit, inner)
        })
    }

    /// Whether a search finds anything among the units directly inside this one. It gets them in runs, in parallel.
    pub fn search_inside(&self, parent: &Unit, search: impl Fn(&[&Unit]) -> bool + Sync) -> Result<bool> {
        let mut units: Vec<&Unit> = parent.children().map(|(_, unit)| unit).collect();
        Ok(map_in_runs(self.options.workers, &mut units, |unit| unit, |run| search(run))?.contains(&true))
    }

    /// An analysis of the unit, from the cache if the passes since it was computed have preserved it.
    pub fn analysis<A: Analysis>(&mut self, unit: &Unit) -> Rc<A> {
        self.analyses.get(self.context, unit)
    }
}
