//! The last check: the code object, on the simulator.
//!
//! Waits and hazards concern only finished code, which the passes before the last need not leave. So they are judged
//! at the end, and the culprit is sought backward.

use waveloom_amdgpu::Program;
use waveloom_core::text::{PrintOptions, print};
use waveloom_core::{Body, Diagnostic, Loc, Op, Result, Traits, Unit};
use waveloom_dialects::gcn::{self, isa};
use waveloom_dialects::machine;
use waveloom_interpreter::Outcome;
use waveloom_sim::{CodeObject, FaultKind, RunError};

use super::history::History;
use super::judging::Objection;
use super::stage::Run;
use super::{Culprit, Offence};

impl History<'_> {
    /// A module with no function but the kernel, since the others may be at any level.
    fn kernel_alone(&self, module: &Unit) -> Unit {
        let is_other = |unit: &Unit| {
            self.launcher.context.traits(unit.opcode).contains(Traits::FUNCTION) && !self.is_kernel(unit)
        };
        let others: Vec<Op> =
            module.children().filter(|(_, unit)| is_other(unit)).map(|(op, _)| op).collect();
        let mut module = module.clone();
        others.into_iter().for_each(|op| module.body.erase(op));
        module
    }

    /// `None` if the kernel cannot be encoded.
    fn simulate(&self, module: &Unit, allow_hazards: bool) -> Option<Result<Run, RunError>> {
        let (launcher, module) = (&self.launcher, self.kernel_alone(module));
        let object =
            CodeObject::parse(&Program::new(launcher.context, &module, false).ok()?.object()).ok()?;
        let last = &self.stages.last()?.0.stage.usual;
        let (step_limit, allow_races) = (launcher.steps_after(last, 2), self.options.allow_races);
        let options = waveloom_sim::Options { step_limit, allow_races, allow_hazards, ..Default::default() };
        let run = || {
            let mut bindings = launcher.launch.try_bind()?;
            waveloom_sim::run(&object, launcher.launch, &mut bindings, &options)?;
            Ok(launcher.results(bindings, Outcome::default(), Some(last)))
        };
        Some(run().inspect_err(|error| {
            if let RunError::NoMemory(error) = error {
                launcher.note_shortage(error);
            }
        }))
    }

    /// An error is a fault that no pass can be blamed for.
    pub(super) fn check_code_object(&mut self, module: &Unit) -> Result<()> {
        let (context, last) = (self.launcher.context, self.stages.len() - 1);
        let is_in_wave_form =
            |unit: &Unit| self.is_kernel(unit) && unit.attrs.has(context, machine::attrs::WAVE_FORM);
        if !module.children().any(|(_, unit)| is_in_wave_form(unit)) {
            return Ok(());
        }
        match self.simulate(module, false) {
            None => {}
            Some(Err(error)) => self.report.culprit = Some(self.blame_for(&error)?),
            Some(Ok(run)) => {
                if let Err(Objection::Wrong(offence, evidence)) =
                    self.stages[last].0.compare(&self.launcher, &run, &self.open)
                {
                    let module = self.kernel_alone(module);
                    self.report.culprit = Some(Culprit {
                        pass: Culprit::EMISSION.into(),
                        spec: Culprit::EMISSION.into(),
                        position: self.stages[last].1.as_ref().map_or(0, |site| site.position + 1),
                        function: self.launcher.launch.kernel.clone(),
                        offence,
                        evidence,
                        rewrites: Vec::new(),
                        before: print(context, &module, PrintOptions::default()),
                        after: Program::new(context, &module, false)?.assembly(),
                    });
                }
            }
        }
        Ok(())
    }

    /// The pass after the last stage that is free of a fault. If none is, the last pass that added what is lacking.
    fn blame_for(&self, error: &RunError) -> Result<Culprit> {
        let evidence = Diagnostic::error(Loc::UNKNOWN, error.to_string());
        let RunError::Fault(fault) = error else { return Err(evidence) };
        let remedy = match fault.kind {
            FaultKind::MissingWait => Some(isa::Op::SWaitcnt),
            FaultKind::Hazard | FaultKind::BrokenClause => Some(isa::Op::SNop),
            _ => None,
        };
        let module = |stage: usize| &self.stages[stage].0.stage.module;
        let (mut adder, allow_hazards) = (None, remedy != Some(isa::Op::SNop));
        for stage in (1..self.stages.len()).rev() {
            match self.simulate(module(stage - 1), allow_hazards) {
                Some(Ok(_)) => return Ok(self.maker_of(stage, Offence::Faults, evidence)),
                Some(Err(_)) => {}
                None => break,
            }
            let count = |stage| remedy.map(|remedy| self.count_of(remedy, module(stage)));
            adder = adder.or((count(stage) > count(stage - 1)).then_some(stage));
        }
        let note = match remedy {
            Some(remedy) => format!("no pass has put in any '{}' for it", remedy.name()),
            None => {
                "every pass keeps the result in the interpreter, which does not look for this fault".into()
            }
        };
        match adder {
            Some(stage) => Ok(self.maker_of(stage, Offence::Faults, evidence)),
            None => Err(evidence.with_note(Loc::UNKNOWN, note)),
        }
    }

    fn count_of(&self, row: isa::Op, module: &Unit) -> usize {
        let bodies = module.children().filter(|(_, unit)| self.is_kernel(unit)).map(|(_, unit)| &unit.body);
        bodies
            .map(|body| body.ops_in(Body::ROOT).filter(|&op| body.opcode(op) == gcn::opcode(row)).count())
            .sum()
    }
}
