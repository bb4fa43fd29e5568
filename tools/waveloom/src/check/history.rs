//! The stages of one run of a pipeline, and the pass to blame when one is wrong.

use std::collections::BTreeSet;

use waveloom_core::pass::{Event, Moment};
use waveloom_core::rewrite::Applied;
use waveloom_core::text::{PrintOptions, print};
use waveloom_core::{Context, Diagnostic, Loc, Result, Traits, Unit};
use waveloom_interpreter::Failure;
use waveloom_launch::Launch;

use super::judging::{Accepted, Objection, Successor};
use super::site::{Path, Site};
use super::stage::{Launcher, Place};
use super::{Culprit, Offence, Options, Report, rules};

pub(crate) struct History<'a> {
    pub(super) launcher: Launcher<'a>,
    pub(super) options: Options,
    /// The place in the whole pipeline of the first pass that runs.
    first_position: usize,
    /// From the first IR that runs. Each but the first has the pass that made it.
    pub(super) stages: Vec<(Accepted, Option<Site>)>,
    /// The elements that some stage has shown to be unspecified. No later one has to keep them.
    pub(super) open: BTreeSet<Place>,
    /// Why the IR does not run, while it does not; and the pass since which, if it has run before.
    obstacle: Option<(Diagnostic, Option<Culprit>)>,
    /// Who made the marks of `structurize` false, while they are.
    false_marks: Option<Culprit>,
    /// Whether nothing further can be told.
    pub(super) has_given_up: bool,
    /// The unit that a pass last ran on, as it is now.
    text: Option<(Path, String)>,
    pub(super) report: Report,
}

fn text_of(context: &Context, unit: &Unit) -> String {
    print(context, unit, PrintOptions::default())
}

pub(super) fn culprit(
    site: &Site,
    offence: Offence,
    evidence: Diagnostic,
    [before, after]: [String; 2],
) -> Culprit {
    let (pass, spec, function) = (site.pass.def.name.to_owned(), site.pass.spec(), site.function.clone());
    Culprit {
        pass,
        spec,
        position: site.position,
        function,
        offence,
        evidence,
        rewrites: Vec::new(),
        before,
        after,
    }
}

impl<'a> History<'a> {
    /// Runs the input, if that can be done. An error is a fault of its own.
    pub fn new(
        context: &'a Context,
        module: &Unit,
        launch: &'a Launch,
        options: Options,
        first_position: usize,
    ) -> Result<History<'a>> {
        let launcher = Launcher { context, launch, shortage: Default::default() };
        let values = launcher.value_count();
        let mut history = History {
            launcher,
            options,
            first_position,
            stages: Vec::new(),
            open: BTreeSet::new(),
            obstacle: None,
            false_marks: None,
            has_given_up: false,
            text: None,
            report: Report { values, ..Report::default() },
        };
        let started = history.start(module, None);
        history.check_memory().and(started)?;
        Ok(history)
    }

    /// An error if memory has run out, which outranks whatever has been concluded since.
    fn check_memory(&self) -> Result<()> {
        let note = "checking each pass keeps several copies of the launch's buffers";
        self.launcher.shortage.get().map_or(Ok(()), |error| Err(error.clone().with_note(Loc::UNKNOWN, note)))
    }

    /// Takes a module as the first stage, if it runs.
    fn start(&mut self, module: &Unit, site: Option<&Site>) -> Result<()> {
        let after = site.map(|site| format!("after '{}'", site.pass.def.name));
        match Accepted::first(&self.launcher, module.clone(), self.options.interpreter) {
            Ok(accepted) => {
                if let Some(((why, _), after)) = self.obstacle.take().zip(after) {
                    let message =
                        format!("checking starts {after}, since the IR cannot run before: {}", why.message());
                    self.report.gaps.push(Diagnostic::error(why.loc(), message));
                }
                self.accept(accepted, None);
            }
            Err(Failure::CannotRun(_)) if waveloom_gpu::holds_kernels(module) => {
                let why =
                    Diagnostic::error(Loc::UNKNOWN, "the interpreter does not run MLIR's 'gpu' dialect");
                self.obstacle = Some((why, None));
            }
            Err(Failure::CannotRun(why)) => self.obstacle = Some((why, None)),
            Err(fault) => {
                let which =
                    after.map_or("the input".into(), |after| format!("the first IR that runs, {after},"));
                let note = format!("{which} faults already, so there is no result to keep");
                return Err(Diagnostic::from(fault).with_note(Loc::UNKNOWN, note));
            }
        }
        Ok(())
    }

    fn accept(&mut self, accepted: Accepted, site: Option<Site>) {
        self.open.extend(accepted.latitude.unspecified());
        self.stages.push((accepted, site));
    }

    /// Whether a unit may bear on the launch.
    fn concerns(&self, unit: &Unit) -> bool {
        let context = self.launcher.context;
        let Some((last, _)) = self.stages.last().filter(|_| self.obstacle.is_none()) else { return true };
        !context.traits(unit.opcode).contains(Traits::FUNCTION)
            || last.stage.usual.outcome.functions.iter().any(|name| name == unit.name(context))
    }

    /// An error ends the pipeline's run. It stands for the culprit, if there now is one.
    pub fn observe(&mut self, event: Event<'_>) -> Result<()> {
        let context = self.launcher.context;
        if event.moment == Moment::Before {
            if self.has_given_up || !self.concerns(event.unit) {
                self.text = None;
            } else if let path = Path::of(&event)
                && self.text.as_ref().is_none_or(|(known, _)| *known != path)
            {
                self.text = Some((path, text_of(context, event.unit)));
            }
            return Ok(());
        }
        let Some((path, before)) = self.text.take().filter(|_| event.moment == Moment::After) else {
            return Ok(());
        };
        let (position, function) =
            (self.first_position + event.position, event.unit.name(context).to_owned());
        let site = Site { pass: event.pass.clone(), position, path: path.clone(), function };
        let after = text_of(context, event.unit);
        self.report.passes += 1;
        if after != before {
            let stepped = self.step(site, event.root, [before, after.clone()]);
            self.check_memory().and(stepped)?;
        }
        self.text = Some((path, after));
        self.report.culprit.as_ref().map_or(Ok(()), |culprit| Err(culprit.diagnostic(context)))
    }

    fn judge(&mut self, site: &Site, module: Unit) -> Result<Successor, Objection> {
        site.verify(self.launcher.context, &module)
            .map_err(|error| Objection::Wrong(Offence::InvalidIr, error))?;
        self.stages.last_mut().expect("the IR has run").0.judge(&self.launcher, module, &self.open)
    }

    fn step(&mut self, site: Site, module: &Unit, texts: [String; 2]) -> Result<()> {
        if self.stages.is_empty() {
            match site.verify(self.launcher.context, module) {
                Ok(()) => return self.start(module, Some(&site)),
                Err(error) => self.report.culprit = Some(culprit(&site, Offence::InvalidIr, error, texts)),
            }
            return Ok(());
        }
        match self.judge(&site, module.clone()) {
            Ok(successor) => self.advance(site, successor, texts),
            Err(Objection::Wrong(Offence::CannotRun, why)) => {
                let since = self.obstacle.take().and_then(|(_, since)| since);
                let since = since.unwrap_or_else(|| culprit(&site, Offence::CannotRun, why.clone(), texts));
                self.obstacle = Some((why, Some(since)));
            }
            Err(Objection::Unfounded(fault)) => self.give_up(&format!("'{}'", site.pass.def.name), &fault),
            Err(Objection::Wrong(offence, evidence)) => self.convict(&site, offence, evidence, texts),
        }
        Ok(())
    }

    pub(super) fn give_up(&mut self, at: &str, fault: &Diagnostic) {
        let message = format!(
            "checking ends before {at}, since the kernel relies on poison, on an undefined value or on a race: {}",
            fault.message()
        );
        self.report.gaps.push(Diagnostic::error(fault.loc(), message));
        self.has_given_up = true;
    }

    fn advance(&mut self, site: Site, successor: Successor, texts: [String; 2]) {
        let Successor { stage, false_marks, moved_by_floats } = successor;
        self.report.executed += 1;
        if let Some((why, Some(since))) = self.obstacle.take() {
            let (first, last) = (since.pass, site.pass.def.name);
            let message =
                format!("the passes from '{first}' to '{last}' are checked as one: {}", why.message());
            self.report.gaps.push(Diagnostic::error(why.loc(), message));
        }
        if let Some(evidence) = false_marks {
            self.false_marks.get_or_insert_with(|| culprit(&site, Offence::FalseMarks, evidence, texts));
        } else if !stage
            .module
            .children()
            .any(|(_, unit)| self.is_kernel(unit) && waveloom_interpreter::is_selected(unit))
        {
            self.false_marks = None;
        }
        self.report.culprit = moved_by_floats.into_iter().find_map(|place| self.giver_of_freedom(place));
        self.accept(Accepted::new(&self.launcher, stage), Some(site));
    }

    pub(super) fn is_kernel(&self, unit: &Unit) -> bool {
        unit.name(self.launcher.context) == self.launcher.launch.kernel
    }

    /// The latest stage lets floats move an element. If the first does not, then a pass has granted that freedom.
    fn giver_of_freedom(&mut self, place: Place) -> Option<Culprit> {
        let launcher = self.launcher.clone();
        let is_open = |Accepted { stage, latitude }: &mut Accepted| latitude.is_open(&launcher, stage, place);
        if is_open(&mut self.stages[0].0) {
            return None;
        }
        let (mut fixed, mut open) = (0, self.stages.len() - 1);
        while open - fixed > 1 {
            let middle = fixed + (open - fixed) / 2;
            *(if is_open(&mut self.stages[middle].0) { &mut open } else { &mut fixed }) = middle;
        }
        let Place { argument, index } = place;
        let message = format!(
            "argument {argument}, element {index} was exact, and now has a float op's freedom to err"
        );
        let mut culprit = self.maker_of(open, Offence::OpensResult, Diagnostic::error(Loc::UNKNOWN, message));
        let (before, site) = (&self.stages[fixed].0.stage, self.stages[open].1.as_ref()?);
        culprit.rewrites = rules::to_blame(launcher.context, site, &before.module, |module| {
            site.verify(launcher.context, &module).ok()?;
            Some(is_open(&mut Accepted::first(&launcher, module, before.options).ok()?))
        });
        Some(culprit)
    }

    /// Blames the pass that made an earlier stage, which is not the first.
    pub(super) fn maker_of(&self, stage: usize, offence: Offence, evidence: Diagnostic) -> Culprit {
        let site = self.stages[stage].1.as_ref().expect("a pass has made it");
        let texts = [stage - 1, stage].map(|stage| {
            let module = &self.stages[stage].0.stage.module;
            text_of(self.launcher.context, site.path.follow(module).map_or(module, |(_, unit)| unit))
        });
        culprit(site, offence, evidence, texts)
    }

    fn convict(&mut self, site: &Site, offence: Offence, mut evidence: Diagnostic, texts: [String; 2]) {
        if self.false_marks.is_some() {
            self.report.culprit = self.false_marks.take();
            return;
        }
        let rewrites = match &self.obstacle {
            Some((_, Some(since))) if offence != Offence::InvalidIr => {
                let note =
                    format!("or a pass from '{}' on does, since the IR could not run in between", since.pass);
                evidence = evidence.with_note(Loc::UNKNOWN, note);
                Vec::new()
            }
            Some(_) => Vec::new(),
            None => self.rewrites_to_blame(site),
        };
        self.report.culprit = Some(Culprit { rewrites, ..culprit(site, offence, evidence, texts) });
    }

    fn rewrites_to_blame(&mut self, site: &Site) -> Vec<Applied> {
        let input = self.stages.last().expect("the IR has run").0.stage.module.clone();
        rules::to_blame(self.launcher.context, site, &input, |module| match self.judge(site, module) {
            Ok(_) => Some(false),
            Err(Objection::Wrong(Offence::CannotRun, _) | Objection::Unfounded(_)) => None,
            Err(Objection::Wrong(..)) => Some(true),
        })
    }

    /// `ending` is that of the pipeline's run, which has left `module`.
    pub fn conclude(mut self, ending: Result<()>, module: &Unit) -> Result<Report> {
        self.check_memory()?;
        // False marks are why a later pass refuses a function, and have done their harm once they last to the end.
        self.report.culprit = self.report.culprit.take().or(self.false_marks.take());
        if self.report.culprit.is_none() {
            ending?;
            match self.obstacle.take() {
                Some((_, Some(since))) => self.report.culprit = Some(since),
                Some((why, None)) => {
                    return Err(
                        why.with_note(Loc::UNKNOWN, "no IR of the pipeline can run, so no pass is checked")
                    );
                }
                None if self.options.simulates && !self.has_given_up => {
                    let checked = self.check_code_object(module);
                    self.check_memory().and(checked)?;
                }
                None => {}
            }
        }
        Ok(Report { open_values: self.open.len(), ..self.report })
    }
}
