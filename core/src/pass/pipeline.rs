//! A pipeline as data, which can be edited and printed.

use std::fmt::Write;

use super::{OptionDef, OptionKind, OptionValue, Options, PassDef};
use crate::{Context, Opcode};

pub(super) const REPEAT: &str = "repeat";
pub(super) const MAX_ITERATIONS: OptionDef = OptionDef {
    name: "max-iterations",
    summary: "How often the steps may change the IR before they are stopped with a warning",
    kind: OptionKind::Int(10),
};

pub(super) const WHEN: &str = "when";
pub(super) const HAS: OptionDef = OptionDef {
    name: "has",
    summary: "The attribute that a unit needs to get the steps",
    kind: OptionKind::Text(""),
};

/// Steps for each unit of one kind. As a step of another pipeline, it serves the units nested in that one's.
#[derive(Clone)]
pub struct Pipeline {
    /// `None` is written `any`.
    pub anchor: Option<Opcode>,
    pub steps: Vec<Step>,
}

#[derive(Clone)]
pub enum Step {
    Pass(ConfiguredPass),
    Nest(Pipeline),
    /// Steps for the same unit, run again until they leave it as it was.
    Repeat {
        steps: Vec<Step>,
        max_iterations: u64,
    },
    /// Steps for the same unit, if it has this attribute when they are reached.
    When {
        steps: Vec<Step>,
        attribute: String,
    },
}

#[derive(Clone)]
pub struct ConfiguredPass {
    pub def: PassDef,
    pub options: Options,
}

impl Pipeline {
    /// Visits the passes in order, and removes those that `keep` declines, with any nest that this empties.
    pub fn retain(&mut self, keep: &mut impl FnMut(&ConfiguredPass) -> bool) {
        self.steps.retain_mut(|step| step.retain(keep));
    }

    /// With only the passes at these positions among [`Self::passes`].
    pub fn part(&self, wanted: std::ops::Range<usize>) -> Pipeline {
        let (mut part, mut positions) = (self.clone(), 0..);
        part.retain(&mut |_| positions.next().is_some_and(|position| wanted.contains(&position)));
        part
    }

    /// Changes an option in every pass that has it, and says whether any does.
    pub fn set_option(&mut self, name: &str, value: OptionValue) -> bool {
        set_option(&mut self.steps, name, &value)
    }

    /// The passes at every depth, in order.
    pub fn passes(&self) -> Vec<&ConfiguredPass> {
        let mut passes = Vec::new();
        gather_passes(&self.steps, &mut passes);
        passes
    }

    /// The text that [`Self::parse`] reads back as this pipeline.
    pub fn spec(&self, context: &Context) -> String {
        let anchor = self.anchor.map_or_else(|| "any".to_owned(), |anchor| context.op_name(anchor));
        format!("{anchor}({})", spec_of(context, &self.steps))
    }
}

impl Step {
    /// Whether anything is left.
    fn retain(&mut self, keep: &mut impl FnMut(&ConfiguredPass) -> bool) -> bool {
        match self {
            Step::Pass(pass) => keep(pass),
            Step::Nest(Pipeline { steps, .. }) | Step::Repeat { steps, .. } | Step::When { steps, .. } => {
                steps.retain_mut(|step| step.retain(keep));
                !steps.is_empty()
            }
        }
    }
}

fn gather_passes<'a>(steps: &'a [Step], passes: &mut Vec<&'a ConfiguredPass>) {
    for step in steps {
        match step {
            Step::Pass(pass) => passes.push(pass),
            Step::Nest(Pipeline { steps, .. }) | Step::Repeat { steps, .. } | Step::When { steps, .. } => {
                gather_passes(steps, passes)
            }
        }
    }
}

fn set_option(steps: &mut [Step], name: &str, value: &OptionValue) -> bool {
    let changes = steps.iter_mut().map(|step| match step {
        Step::Pass(pass) => pass.set(name, value.clone()),
        Step::Nest(Pipeline { steps, .. }) | Step::Repeat { steps, .. } | Step::When { steps, .. } => {
            set_option(steps, name, value)
        }
    });
    changes.filter(|&is_changed| is_changed).count() > 0
}

fn spec_of(context: &Context, steps: &[Step]) -> String {
    let specs = steps.iter().map(|step| match step {
        Step::Pass(pass) => pass.spec(),
        Step::Nest(nest) => nest.spec(context),
        Step::When { steps, attribute } => {
            format!("{WHEN}{{{}={attribute}}}({})", HAS.name, spec_of(context, steps))
        }
        Step::Repeat { steps, max_iterations } => {
            format!("{REPEAT}{{{}={max_iterations}}}({})", MAX_ITERATIONS.name, spec_of(context, steps))
        }
    });
    specs.collect::<Vec<_>>().join(",")
}

impl ConfiguredPass {
    /// The name, with every option.
    pub fn spec(&self) -> String {
        let mut spec = String::with_capacity(self.def.name.len() + 24 * self.options.0.len());
        spec += self.def.name;
        for (index, (name, value)) in self.options.0.iter().enumerate() {
            spec.extend([if index == 0 { "{" } else { " " }, name, "="]);
            let _ = write!(spec, "{value}");
        }
        spec + if self.options.0.is_empty() { "" } else { "}" }
    }

    /// Changes an option, and says whether the pass has it with that type.
    pub fn set(&mut self, name: &str, value: OptionValue) -> bool {
        let kind = std::mem::discriminant;
        let slot = self.options.0.iter_mut().find(|(key, old)| *key == name && kind(old) == kind(&value));
        slot.map(|slot| slot.1 = value).is_some()
    }
}
