//! Running a pipeline. The result, and the error if there is one, are the same for any number of threads.

use std::ops::RangeFrom;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use super::pipeline::REPEAT;
use super::{
    ConfiguredPass, Pass, PassContext, Pipeline, Preserved, Remarks, Statistics, Step, Workers, map_in_shares,
};
use crate::text::{PrintOptions, print};
use crate::{Attributes, Body, Context, Loc, Op, Opcode, Result, SymbolTable, Unit, bail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Before,
    /// The unit is not verified yet.
    After,
    /// The pass gave an error, or left IR that does not verify.
    Failed,
}

/// One pass at work on one unit.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub moment: Moment,
    pub pass: &'a ConfiguredPass,
    /// Its place among [`Pipeline::passes`].
    pub position: usize,
    pub unit: &'a Unit,
    /// The unit that the whole pipeline runs on.
    pub root: &'a Unit,
}

/// Its error ends the run. At [`Moment::Failed`] the pass's own error stands.
pub type Observer<'a> = &'a (dyn Fn(Event<'_>) -> Result<()> + Sync);

#[derive(Clone, Copy, Default)]
pub struct RunOptions<'a> {
    /// Without them, everything runs on the calling thread.
    pub workers: Option<&'a Workers>,
    /// Verifies the unit after each pass that does not preserve everything.
    pub verify_each: bool,
    /// With this, the nests run on one thread, so that the calls come in order.
    pub observer: Option<Observer<'a>>,
    /// Whether the observer verifies what each pass leaves, so that a pass need not keep invalid IR from it.
    pub observer_verifies: bool,
    /// Without this, [`Pipeline::run`] gives no timings.
    pub timing: bool,
    pub remarks: Option<&'a Remarks>,
    pub warnings: Option<&'a Remarks>,
    pub statistics: Option<&'a Statistics>,
}

/// The time that one pass of a pipeline took, summed over all units and threads.
#[derive(Clone, Debug)]
pub struct Timing {
    pub name: String,
    pub time: Duration,
}

/// A step, ready to run.
enum Task<'a> {
    Pass(ReadyPass<'a>),
    /// Adjacent nests. A unit goes through all of them before the next starts, while it is still in the cache.
    Nests(Vec<Nest<'a>>),
    Repeat(Vec<Task<'a>>, u64),
    When(Vec<Task<'a>>, &'a str),
}

struct ReadyPass<'a> {
    configured: &'a ConfiguredPass,
    pass: Box<dyn Pass>,
    /// Its place among the pipeline's passes.
    index: usize,
}

struct Nest<'a> {
    anchor: Option<Opcode>,
    tasks: Vec<Task<'a>>,
}

/// A unit, reached from one around it. That is the outermost while an observer is watching, and otherwise the unit.
struct Site<'a> {
    root: &'a mut Unit,
    path: &'a [Op],
}

const CLOCKS: usize = 4;

struct Manager<'a> {
    context: &'a Context,
    options: RunOptions<'a>,
    /// For each pass, if they are timed. Threads take turns at these, so that two seldom fight over a cache line.
    nanoseconds: [Vec<AtomicU64>; CLOCKS],
}

impl Pipeline {
    /// Runs on a verified unit. After an error, the unit may be in any state.
    pub fn run(&self, context: &Context, unit: &mut Unit, options: RunOptions<'_>) -> Result<Vec<Timing>> {
        if let Some(anchor) = self.anchor.filter(|&anchor| anchor != unit.opcode) {
            let (anchor, root) = (context.op_name(anchor), context.op_name(unit.opcode));
            bail!(Loc::UNKNOWN, "the pipeline is for '{anchor}', not '{root}': write '{root}({anchor}(..))'");
        }
        let (passes, symbols) =
            (if options.timing { self.passes() } else { Vec::new() }, SymbolTable::default());
        let nanoseconds = [(); CLOCKS].map(|()| passes.iter().map(|_| 0.into()).collect());
        let manager = Manager { context, options, nanoseconds };
        let mut shared = PassContext { options, ..PassContext::new(context, &symbols, Attributes::EMPTY) };
        let tasks = Nest::of(self, &mut (0..)).tasks;
        manager.run_tasks(&tasks, &mut Site { root: unit, path: &[] }, &mut shared)?;
        let sum =
            |index: usize| manager.nanoseconds.iter().map(|all| all[index].load(Ordering::Relaxed)).sum();
        let times = (0..).map(sum).map(Duration::from_nanos);
        Ok(passes.iter().zip(times).map(|(pass, time)| Timing { name: pass.spec(), time }).collect())
    }
}

impl<'a> Nest<'a> {
    fn of(pipeline: &'a Pipeline, indices: &mut RangeFrom<usize>) -> Nest<'a> {
        let mut anchor = pipeline.anchor;
        Nest { tasks: tasks_of(&pipeline.steps, &mut anchor, indices), anchor }
    }
}

fn tasks_of<'a>(
    steps: &'a [Step],
    anchor: &mut Option<Opcode>,
    indices: &mut RangeFrom<usize>,
) -> Vec<Task<'a>> {
    let mut tasks = Vec::new();
    for step in steps {
        match (step, tasks.last_mut()) {
            (Step::Nest(nest), Some(Task::Nests(nests))) => nests.push(Nest::of(nest, indices)),
            (Step::Nest(nest), _) => tasks.push(Task::Nests(vec![Nest::of(nest, indices)])),
            (Step::Repeat { steps, max_iterations }, _) => {
                tasks.push(Task::Repeat(tasks_of(steps, anchor, indices), *max_iterations));
            }
            (Step::When { steps, attribute }, _) => {
                tasks.push(Task::When(tasks_of(steps, anchor, indices), attribute));
            }
            (Step::Pass(configured), _) => {
                // As in MLIR, `any` passes by the units that its passes are not for.
                *anchor = anchor.or(configured.def.anchor);
                let pass = (configured.def.create)(&configured.options);
                tasks.push(Task::Pass(ReadyPass {
                    configured,
                    pass,
                    index: indices.next().expect("endless"),
                }));
            }
        }
    }
    tasks
}

impl Site<'_> {
    fn event<'a>(&'a self, moment: Moment, ready: &ReadyPass<'a>) -> Event<'a> {
        Event { moment, pass: ready.configured, position: ready.index, unit: self.unit(), root: self.root }
    }

    fn unit(&self) -> &Unit {
        self.path
            .iter()
            .fold(&*self.root, |unit, &op| unit.body.unit(op).expect("a path leads through units"))
    }

    fn unit_mut(&mut self) -> &mut Unit {
        (self.path.iter())
            .fold(&mut *self.root, |unit, &op| unit.body.unit_mut(op).expect("a path leads through units"))
    }
}

impl Manager<'_> {
    fn run_tasks(&self, tasks: &[Task<'_>], site: &mut Site<'_>, shared: &mut PassContext<'_>) -> Result<()> {
        for task in tasks {
            match task {
                Task::Nests(nests) => {
                    self.run_nests(nests, site)?;
                    shared.analyses.invalidate(Preserved::ControlFlow);
                }
                Task::Repeat(tasks, limit) => self.repeat(tasks, *limit, site, shared)?,
                Task::When(tasks, attribute) => {
                    if site.unit().attrs.has(self.context, attribute) {
                        self.run_tasks(tasks, site, shared)?;
                    }
                }
                Task::Pass(ready) => {
                    self.check_anchor(ready.configured, site.unit())?;
                    self.observe(Moment::Before, ready, site)?;
                    self.run_pass(ready, site, shared)
                        .inspect_err(|_| _ = self.observe(Moment::Failed, ready, site))?;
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

    fn observe(&self, moment: Moment, ready: &ReadyPass<'_>, site: &Site<'_>) -> Result<()> {
        self.options.observer.map_or(Ok(()), |observe| observe(site.event(moment, ready)))
    }

    fn run_pass(
        &self,
        ready: &ReadyPass<'_>,
        site: &mut Site<'_>,
        shared: &mut PassContext<'_>,
    ) -> Result<()> {
        shared.running = (ready.configured.def.name, ready.index);
        let start = self.options.timing.then(Instant::now);
        let preserved = ready.pass.run(site.unit_mut(), shared)?;
        shared.analyses.invalidate(preserved);
        if let Some(start) = start {
            let clocks = &self.nanoseconds[rayon::current_thread_index().unwrap_or(0) % CLOCKS];
            clocks[ready.index].fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        }
        self.observe(Moment::After, ready, site)?;
        if !self.options.verify_each || preserved == Preserved::Everything {
            return Ok(());
        }
        crate::verify::verify_nested(self.context, site.unit(), shared.symbols).map_err(|error| {
            error.internal().with_note(
                Loc::UNKNOWN,
                format!("the pass '{}' left the IR like this", ready.configured.spec()),
            )
        })
    }

    /// The text tells whether the unit changed, since a pass may build the same IR anew.
    fn repeat(
        &self,
        tasks: &[Task<'_>],
        limit: u64,
        site: &mut Site<'_>,
        shared: &mut PassContext<'_>,
    ) -> Result<()> {
        let text = |site: &Site<'_>| print(self.context, site.unit(), PrintOptions::default());
        let mut before = text(site);
        for _ in 0..=limit {
            self.run_tasks(tasks, site, shared)?;
            if std::mem::replace(&mut before, text(site)) == before {
                return Ok(());
            }
        }
        shared.running.0 = REPEAT;
        shared.warn(site.unit().loc, format!("the steps did not converge in {limit} iterations"));
        Ok(())
    }

    fn run_nests(&self, nests: &[Nest<'_>], parent: &mut Site<'_>) -> Result<()> {
        let is_wanted = |unit: &Unit| nests.iter().any(|nest| nest.anchor.is_none_or(|it| it == unit.opcode));
        if !parent.unit().body.held_units().iter().any(is_wanted) {
            return Ok(());
        }
        let run = |site: &mut Site<'_>, shared: &mut PassContext<'_>| {
            nests.iter().try_for_each(|nest| match nest.anchor {
                Some(anchor) if anchor != site.unit().opcode => Ok(()),
                _ => self.run_tasks(&nest.tasks, site, shared),
            })
        };
        if self.options.observer.is_none() {
            let run = |root: &mut Unit, shared: &mut PassContext<'_>| {
                run(&mut Site { root, path: &[] }, shared).map(|()| Preserved::Nothing)
            };
            return each_child(self.context, self.options, parent.unit_mut(), run).map(drop);
        }
        let unit = parent.unit();
        let (symbols, attrs) = (SymbolTable::of(self.context, unit)?, unit.attrs.clone());
        let children: Vec<Op> =
            unit.body.walk(Body::ROOT).filter(|&op| unit.body.unit(op).is_some()).collect();
        children.into_iter().try_for_each(|child| {
            let mut shared =
                PassContext { options: self.options, ..PassContext::new(self.context, &symbols, &attrs) };
            run(&mut Site { root: parent.root, path: &[parent.path, &[child]].concat() }, &mut shared)
        })
    }
}

/// Does some work on each unit inside a parent, and gives the first one's error or the least that it preserved.
pub(super) fn each_child(
    context: &Context,
    options: RunOptions<'_>,
    parent: &mut Unit,
    work: impl Fn(&mut Unit, &mut PassContext<'_>) -> Result<Preserved> + Sync,
) -> Result<Preserved> {
    if !parent.body.has_held_units() {
        return Ok(Preserved::Everything);
    }
    let (symbols, parent_attrs) = (SymbolTable::of(context, parent)?, &parent.attrs);
    let work =
        |unit| work(unit, &mut PassContext { options, ..PassContext::new(context, &symbols, parent_attrs) });
    let least = |least: Preserved, result: Result<Preserved>| Ok(least.min(result?));
    let units = parent.body.units_mut();
    let workers = options.workers.filter(|_| !context.is_tracing());
    match workers.map_or(Ok(None), |workers| workers.pool_for(units.iter().map(|unit| &**unit)))? {
        Some(pool) => map_in_shares(pool, units, work).into_iter().try_fold(Preserved::Everything, least),
        None => units.into_iter().map(work).try_fold(Preserved::Everything, least),
    }
}
