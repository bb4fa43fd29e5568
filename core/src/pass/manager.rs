//! Running a pipeline. The result, and the error if there is one, are the same for any number of threads.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::{ConfiguredPass, Pass, PassContext, Pipeline, Preserved, Remarks, Step, Workers};
use crate::{Attributes, Context, Loc, Opcode, Result, SymbolTable, Unit, bail};

/// Sees a pass's spec, and the unit as the pass left it.
pub type Observer<'a> = &'a (dyn Fn(&str, &Unit) + Sync);

#[derive(Clone, Copy, Default)]
pub struct RunOptions<'a> {
    /// Without them, everything runs on the calling thread.
    pub workers: Option<&'a Workers>,
    /// Verifies the unit after each pass.
    pub verify_each: bool,
    /// With this, everything runs on one thread, so that the calls come in order.
    pub after_pass: Option<Observer<'a>>,
    pub remarks: Option<&'a Remarks>,
}

/// The time that one pass of a pipeline took, summed over all units and threads.
#[derive(Clone, Debug)]
pub struct Timing {
    pub name: String,
    pub time: Duration,
}

/// A step, ready to run.
enum Task<'a> {
    Pass {
        configured: &'a ConfiguredPass,
        pass: Box<dyn Pass>,
        nanoseconds: &'a AtomicU64,
    },
    /// Adjacent nests. A unit goes through all of them before the next starts, while it is still in the cache.
    Nests(Vec<Nest<'a>>),
}

struct Nest<'a> {
    anchor: Option<Opcode>,
    tasks: Vec<Task<'a>>,
}

struct Manager<'a> {
    context: &'a Context,
    options: RunOptions<'a>,
}

impl Pipeline {
    /// Runs on a verified unit. After an error, the unit may be in any state.
    pub fn run(&self, context: &Context, unit: &mut Unit, options: RunOptions<'_>) -> Result<Vec<Timing>> {
        if let Some(anchor) = self.anchor.filter(|&anchor| anchor != unit.opcode) {
            let (anchor, root) = (context.op_name(anchor), context.op_name(unit.opcode));
            bail!(Loc::UNKNOWN, "the pipeline is for '{anchor}', not '{root}': write '{root}({anchor}(..))'");
        }
        let passes = self.passes();
        let clocks: Vec<AtomicU64> = passes.iter().map(|_| AtomicU64::new(0)).collect();
        let (manager, symbols) = (Manager { context, options }, SymbolTable::default());
        let tasks = Nest::of(self, &mut clocks.iter()).tasks;
        manager.run_tasks(&tasks, unit, &mut PassContext::new(context, &symbols, Attributes::EMPTY))?;
        let time = |clock: &AtomicU64| Duration::from_nanos(clock.load(Ordering::Relaxed));
        Ok(passes
            .iter()
            .zip(&clocks)
            .map(|(pass, clock)| Timing { name: pass.spec(), time: time(clock) })
            .collect())
    }
}

impl<'a> Nest<'a> {
    fn of(pipeline: &'a Pipeline, clocks: &mut std::slice::Iter<'a, AtomicU64>) -> Nest<'a> {
        let (mut anchor, mut tasks) = (pipeline.anchor, Vec::new());
        for step in &pipeline.steps {
            match (step, tasks.last_mut()) {
                (Step::Nest(nest), Some(Task::Nests(nests))) => nests.push(Nest::of(nest, clocks)),
                (Step::Nest(nest), _) => tasks.push(Task::Nests(vec![Nest::of(nest, clocks)])),
                (Step::Pass(configured), _) => {
                    // As in MLIR, `any` passes by the units that its passes are not for.
                    anchor = anchor.or(configured.def.anchor);
                    let pass = (configured.def.create)(&configured.options);
                    let nanoseconds = clocks.next().expect("there is a clock for each pass");
                    tasks.push(Task::Pass { configured, pass, nanoseconds });
                }
            }
        }
        Nest { anchor, tasks }
    }
}

impl<'a> Manager<'a> {
    fn run_tasks<'p>(&self, tasks: &[Task<'_>], unit: &mut Unit, shared: &mut PassContext<'p>) -> Result<()>
    where
        'a: 'p,
    {
        for task in tasks {
            match task {
                Task::Nests(nests) => {
                    self.run_nests(nests, unit)?;
                    shared.analyses.invalidate(Preserved::ControlFlow);
                }
                Task::Pass { configured, pass, nanoseconds } => {
                    self.check_anchor(configured, unit)?;
                    shared.remarks = self.options.remarks.map(|remarks| (remarks, configured.def.name));
                    let start = Instant::now();
                    let preserved = pass.run(unit, shared)?;
                    shared.analyses.invalidate(preserved);
                    nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
                    self.after_pass(configured, unit, shared)?;
                }
            }
        }
        Ok(())
    }

    fn check_anchor(&self, pass: &ConfiguredPass, unit: &Unit) -> Result<()> {
        let Some(anchor) = pass.def.anchor.filter(|&anchor| anchor != unit.opcode) else { return Ok(()) };
        let (context, name) = (self.context, pass.def.name);
        let (anchor, actual) = (context.op_name(anchor), context.op_name(unit.opcode));
        bail!(unit.loc, "'{name}' runs on '{anchor}', but '@{}' is a '{actual}' by then", unit.name(context))
    }

    fn after_pass(&self, pass: &ConfiguredPass, unit: &Unit, shared: &PassContext<'_>) -> Result<()> {
        if let Some(observe) = self.options.after_pass {
            observe(&pass.spec(), unit);
        }
        if !self.options.verify_each {
            return Ok(());
        }
        crate::verify::verify_nested(self.context, unit, shared.symbols).map_err(|error| {
            error.with_note(Loc::UNKNOWN, format!("the pass '{}' left the IR like this", pass.spec()))
        })
    }

    fn run_nests(&self, nests: &[Nest<'_>], parent: &mut Unit) -> Result<()> {
        let symbols = SymbolTable::of(self.context, parent)?;
        let parent_attrs = &parent.attrs;
        let first_error = |unit: &mut Unit| {
            let mut shared = PassContext::new(self.context, &symbols, parent_attrs);
            nests.iter().find_map(|nest| match nest.anchor {
                Some(anchor) if anchor != unit.opcode => None,
                _ => self.run_tasks(&nest.tasks, unit, &mut shared).err(),
            })
        };
        let units = parent.body.units_mut();
        let workers = self.options.workers.filter(|_| self.options.after_pass.is_none());
        let pool = workers.map_or(Ok(None), |workers| workers.pool_for(units.iter().map(|unit| &**unit)))?;
        let error = match pool {
            Some(pool) => pool.install(|| units.into_par_iter().with_max_len(1).find_map_first(first_error)),
            None => units.into_iter().find_map(first_error),
        };
        error.map_or(Ok(()), Err)
    }
}
