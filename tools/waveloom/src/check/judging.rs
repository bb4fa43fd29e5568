//! Whether a module may follow a stage.

use std::collections::BTreeSet;

use waveloom_core::pass::Analyses;
use waveloom_core::{Diagnostic, Loc, Result, Unit};
use waveloom_dialects::cfg::{self, attrs};
use waveloom_dialects::dag;
use waveloom_interpreter::{Failure, Options};

use super::Offence;
use super::latitude::Latitude;
use super::stage::{CONTRARY, Launcher, Place, Run, Stage};

/// A pass may make a run this many times as long, as a compare-and-exchange loop does for a wave's atomic update.
const STEP_FACTOR: u64 = 64;

/// A stage that has been accepted, with what is known of its latitude.
pub(super) struct Accepted {
    pub stage: Stage,
    pub latitude: Latitude,
}

/// A module that may follow.
pub(super) struct Successor {
    pub stage: Stage,
    /// Why the marks of `structurize` had to be ignored, if they did. A later pass may yet renew them.
    pub false_marks: Option<Diagnostic>,
    /// The elements that changed, and that only the freedom of float ops lets change.
    pub moved_by_floats: Vec<Place>,
}

pub(super) enum Objection {
    Wrong(Offence, Diagnostic),
    /// It faults, but so may the stage before.
    Unfounded(Diagnostic),
}

/// The first thing that a function which says it is structurized gets wrong, as far as that shows without running it.
fn check_marks(launcher: &Launcher, module: &Unit) -> Result<()> {
    let is_marked = |unit: &&Unit| {
        matches!(unit.opcode, cfg::FUNC | dag::FUNC)
            && unit.attrs.has(launcher.context, attrs::STRUCTURIZED)
            && unit.name(launcher.context) == launcher.launch.kernel
            && !waveloom_interpreter::is_selected(unit)
    };
    module.children().map(|(_, unit)| unit).filter(is_marked).try_for_each(|unit| {
        waveloom_cfg::check_structurized(launcher.context, unit, &mut Analyses::default()).map(drop).map_err(
            |error| {
                // What follows the semicolon is advice to those who write such IR.
                Diagnostic::error(error.loc(), error.message().split(';').next().unwrap_or_default())
            },
        )
    })
}

impl Accepted {
    pub fn new(launcher: &Launcher, stage: Stage) -> Accepted {
        Accepted { latitude: Latitude::new(launcher, &stage), stage }
    }

    /// The first stage, which nothing is compared with.
    pub fn first(launcher: &Launcher, module: Unit, options: Options) -> Result<Accepted, Failure> {
        let options = Options { trusts_marks: check_marks(launcher, &module).is_ok(), ..options };
        let usual = launcher.run(&module, &options, None)?;
        let contrary = Options { choices: CONTRARY, step_limit: launcher.steps_after(&usual, 8), ..options };
        let contrary = launcher.run(&module, &contrary, Some(&usual)).ok();
        Ok(Accepted::new(launcher, Stage { module, options, usual, contrary }))
    }

    /// Runs a valid module and compares it with this stage, but for the elements that are `open`.
    pub fn judge(
        &mut self,
        launcher: &Launcher,
        module: Unit,
        open: &BTreeSet<Place>,
    ) -> Result<Successor, Objection> {
        let (usual, options, false_marks) = self.run_usually(launcher, &module)?;
        let moved = self.compare(launcher, &usual, open)?;
        let moved_by_floats =
            moved.into_iter().filter(|&place| self.latitude.is_open_by_floats(place)).collect();
        let contrary = self.run_contrarily(launcher, &module, (&usual, options), open)?;
        Ok(Successor { stage: Stage { module, options, usual, contrary }, false_marks, moved_by_floats })
    }

    fn run_usually(
        &mut self,
        launcher: &Launcher,
        module: &Unit,
    ) -> Result<(Run, Options, Option<Diagnostic>), Objection> {
        let (before, false_marks) = (&self.stage, check_marks(launcher, module).err());
        let step_limit = launcher.steps_after(&before.usual, STEP_FACTOR);
        let options = Options { step_limit, trusts_marks: false_marks.is_none(), ..before.options };
        let run =
            |options: Options| launcher.run(module, &options, Some(&before.usual)).map(|run| (run, options));
        let fault = match run(options) {
            Ok((run, options)) => return Ok((run, options, false_marks)),
            Err(Failure::Fault(fault)) => fault,
            Err(failure) => return Err(self.object_to(launcher, failure)),
        };
        let is_marked = |(_, unit): (_, &Unit)| {
            unit.attrs.has(launcher.context, attrs::STRUCTURIZED) && !waveloom_interpreter::is_selected(unit)
        };
        if options.trusts_marks
            && module.children().any(is_marked)
            && let Ok((run, options)) = run(Options { trusts_marks: false, ..options })
        {
            return Ok((run, options, Some(fault)));
        }
        // Memory turns poison into a value, so a pass that takes a store and a load away may bring it to a branch.
        if before.usual.outcome.stores_poison
            && !options.ignore_poison
            && let Ok((run, options)) = run(Options { ignore_poison: true, ..options })
        {
            return Ok((run, options, false_marks));
        }
        Err(self.object_to(launcher, Failure::Fault(fault)))
    }

    pub fn object_to(&mut self, launcher: &Launcher, failure: Failure) -> Objection {
        let Accepted { stage, latitude } = self;
        match failure {
            Failure::CannotRun(error) => Objection::Wrong(Offence::CannotRun, error),
            Failure::Undefined(error) if latitude.branches_on_garbage(launcher, stage) => {
                Objection::Unfounded(error)
            }
            failure if latitude.can_fault(launcher, stage) => Objection::Unfounded(failure.into()),
            failure => Objection::Wrong(Offence::Faults, failure.into()),
        }
    }

    /// The elements in which a run differs from this stage's usual one, if the stage allows them all.
    pub fn compare(
        &mut self,
        launcher: &Launcher,
        run: &Run,
        open: &BTreeSet<Place>,
    ) -> Result<Vec<Place>, Objection> {
        let moved: Vec<Place> =
            launcher.differences(&self.stage.usual, run).difference(open).copied().collect();
        match self.refusal(launcher, run, moved.clone()) {
            Some(evidence) => Err(Objection::Wrong(Offence::ChangesResult, evidence)),
            None => Ok(moved),
        }
    }

    fn run_contrarily(
        &mut self,
        launcher: &Launcher,
        module: &Unit,
        (usual, options): (&Run, Options),
        open: &BTreeSet<Place>,
    ) -> Result<Option<Run>, Objection> {
        const CHOICES: &str = "that is with other bits for poison and for what is undefined, and with every race the other way round";
        let Some(before) = &self.stage.contrary else { return Ok(None) };
        let options =
            Options { choices: CONTRARY, step_limit: launcher.steps_after(before, STEP_FACTOR), ..options };
        let run = match launcher.run(module, &options, Some(usual)) {
            Ok(run) => run,
            Err(failure) => {
                return match self.object_to(launcher, failure) {
                    Objection::Unfounded(_) => Ok(None),
                    Objection::Wrong(offence, fault) => {
                        Err(Objection::Wrong(offence, fault.with_note(Loc::UNKNOWN, CHOICES)))
                    }
                };
            }
        };
        let is_new = |place: &Place| !open.contains(place) && !launcher.agree(before, &run, *place);
        let moved = launcher.differences(usual, &run).into_iter().filter(is_new).collect();
        match self.refusal(launcher, &run, moved) {
            Some(evidence) => {
                Err(Objection::Wrong(Offence::OpensResult, evidence.with_note(Loc::UNKNOWN, CHOICES)))
            }
            None => Ok(Some(run)),
        }
    }

    /// Tells of the first of these elements in which a run left what this stage does not allow.
    fn refusal(&mut self, launcher: &Launcher, run: &Run, places: Vec<Place>) -> Option<Diagnostic> {
        let refused = self.latitude.refused(launcher, &self.stage, run, places);
        let &place @ Place { argument, index } = refused.first()?;
        let show = |run: &Run| launcher.element_type(argument).format(launcher.bits(run, place));
        let found = if run.undefined.contains(&place) { "undefined".into() } else { show(run) };
        let mut message = format!(
            "argument {argument}, element {index} was {}, and is now {found}",
            show(&self.stage.usual)
        );
        if let Some(tolerance) = self.latitude.tolerance(place) {
            message += &format!("; the IR lets it move by {tolerance:.1e}");
        }
        if refused.len() > 1 {
            message += &format!("; {} values differ in all", refused.len());
        }
        Some(Diagnostic::error(Loc::UNKNOWN, message))
    }
}
