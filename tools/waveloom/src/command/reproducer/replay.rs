//! Running a pipeline again to find the IR that made it fail. Passes are deterministic, so no run needs to keep copies.
//!
//! A panic may abort the process, and then cannot be caught. So each attempt has a thread of its own, which the panic
//! hook stops for good after it has said where.

use std::cell::RefCell;
use std::panic::PanicHookInfo;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use waveloom_core::pass::{Pipeline, RunOptions, Step};
use waveloom_core::text::{ParseOptions, PrintOptions, parse_with, print};
use waveloom_core::verify::verify;
use waveloom_core::{Context, Result, Unit};

/// The main thread's.
const STACK_BYTES: usize = 8 << 20;

thread_local! {
    /// On the thread of an attempt: where to say how that failed.
    static REPORT: RefCell<Option<Sender<Option<Fault>>>> = const { RefCell::new(None) };
}

#[derive(Clone, PartialEq)]
pub enum Fault {
    /// With its place in the source.
    Panic(String),
    /// With its message.
    Error(String),
    /// No end came in time. It may be waiting for a lock that a stopped thread holds.
    Stuck,
}

impl Fault {
    pub fn of(panic: &PanicHookInfo<'_>) -> Fault {
        Fault::Panic(panic.location().map(ToString::to_string).unwrap_or_default())
    }
}

/// For the panic hook. On the thread of an attempt it never returns.
pub fn stop_attempt(panic: &PanicHookInfo<'_>) {
    if let Ok(Some(report)) = REPORT.try_with(RefCell::take) {
        let _ = report.send(Some(Fault::of(panic)));
        loop {
            std::thread::park();
        }
    }
}

/// The search for one fault.
pub struct Replay {
    pub context: &'static Context,
    pub fault: Fault,
    pub verify_each: bool,
    /// For each attempt.
    pub patience: Duration,
}

/// IR, and passes that have been seen to fail on its text.
pub struct Case {
    pub text: String,
    pub pipeline: Pipeline,
    /// The spec of the step that fails. It is `None` if that fails only after those before, which are then still there.
    pub step: Option<String>,
    pub has_unregistered: bool,
}

impl Replay {
    pub fn attempt<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T, Fault> {
        let (report, reports) = channel();
        let run = move || {
            REPORT.set(Some(report.clone()));
            let result = work().map_err(|error| Fault::Error(error.message().to_owned()));
            let _ = report.send(None);
            result
        };
        let thread =
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run).map_err(|_| Fault::Stuck)?;
        match reports.recv_timeout(self.patience) {
            Ok(None) => thread.join().unwrap_or(Err(Fault::Stuck)),
            Ok(Some(fault)) => Err(fault),
            Err(_) => Err(Fault::Stuck),
        }
    }

    fn run(&self, mut module: Unit, pipeline: Pipeline) -> Result<Unit, Fault> {
        let Replay { context, verify_each, .. } = *self;
        self.attempt(move || {
            pipeline
                .run(context, &mut module, RunOptions { verify_each, ..RunOptions::default() })
                .map(|_| module)
        })
    }

    /// The latest start from which the fault comes. With `is_local`, the passes after the one that fails are left out.
    pub fn find(&self, input: &Unit, pipeline: &Pipeline, is_local: bool) -> Option<Case> {
        let (mut module, mut start) = (input.clone(), 0);
        for length in step_lengths(&pipeline.steps) {
            let step = pipeline.part(start..start + length);
            match self.run(module.clone(), step.clone()) {
                Ok(after) => (module, start) = (after, start + length),
                Err(_) => {
                    let names: Vec<&str> = step.passes().iter().map(|pass| pass.def.name).collect();
                    let rest = if is_local { step.clone() } else { pipeline.part(start..usize::MAX) };
                    if let Some(case) = self.confirm(&module, rest) {
                        return Some(Case { step: Some(names.join(",")), ..case });
                    }
                    break;
                }
            }
        }
        // A stale analysis, for one, shows only if the passes run together.
        self.confirm(input, pipeline.clone())
    }

    /// Locations are printed only if the fault needs them.
    fn confirm(&self, module: &Unit, pipeline: Pipeline) -> Option<Case> {
        let context = self.context;
        [false, true].into_iter().find_map(|locations| {
            let module = module.clone();
            let printed = self.attempt(move || {
                let text = print(context, &module, PrintOptions { locations, ..PrintOptions::default() });
                let parse = |allow_unregistered| {
                    parse_with(context, "<reproducer>", &*text, ParseOptions { allow_unregistered })
                };
                let (again, has_unregistered) =
                    parse(false).map(|it| (it, false)).or_else(|_| parse(true).map(|it| (it, true)))?;
                verify(context, &again).map(|()| (text, again, has_unregistered))
            });
            let (text, again, has_unregistered) = printed.ok()?;
            let comes_again = self.run(again, pipeline.clone()).err()? == self.fault;
            comes_again.then(|| Case { text, pipeline: pipeline.clone(), step: None, has_unregistered })
        })
    }
}

/// How many passes each step has that can run alone: one, but for a `repeat`.
fn step_lengths(steps: &[Step]) -> Vec<usize> {
    let lengths = steps.iter().flat_map(|step| match step {
        Step::Pass(_) => vec![1],
        Step::Nest(Pipeline { steps, .. }) | Step::When { steps, .. } => step_lengths(steps),
        Step::Repeat { steps, .. } => vec![step_lengths(steps).iter().sum()],
    });
    lengths.collect()
}
