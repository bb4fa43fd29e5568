//! A pipeline as data, which can be edited and printed.

use super::{OptionValue, Options, PassDef};
use crate::{Context, Opcode};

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
}

#[derive(Clone)]
pub struct ConfiguredPass {
    pub def: PassDef,
    pub options: Options,
}

impl Pipeline {
    /// Visits the passes in order, and removes those that `keep` declines, with any nest that this empties.
    pub fn retain(&mut self, keep: &mut impl FnMut(&ConfiguredPass) -> bool) {
        self.steps.retain_mut(|step| match step {
            Step::Pass(pass) => keep(pass),
            Step::Nest(nest) => {
                nest.retain(keep);
                !nest.steps.is_empty()
            }
        });
    }

    /// Changes an option in every pass that has it, and says whether any does.
    pub fn set_option(&mut self, name: &str, value: OptionValue) -> bool {
        let changes = self.steps.iter_mut().map(|step| match step {
            Step::Pass(pass) => pass.set(name, value),
            Step::Nest(nest) => nest.set_option(name, value),
        });
        changes.filter(|&is_changed| is_changed).count() > 0
    }

    /// The passes at every depth, in order.
    pub fn passes(&self) -> Vec<&ConfiguredPass> {
        let passes = self.steps.iter().map(|step| match step {
            Step::Pass(pass) => vec![pass],
            Step::Nest(nest) => nest.passes(),
        });
        passes.flatten().collect()
    }

    /// The text that [`Self::parse`] reads back as this pipeline.
    pub fn spec(&self, context: &Context) -> String {
        let steps = self.steps.iter().map(|step| match step {
            Step::Pass(pass) => pass.spec(),
            Step::Nest(nest) => nest.spec(context),
        });
        let anchor = self.anchor.map_or_else(|| "any".to_owned(), |anchor| context.op_name(anchor));
        format!("{anchor}({})", steps.collect::<Vec<_>>().join(","))
    }
}

impl ConfiguredPass {
    /// The name, with every option.
    pub fn spec(&self) -> String {
        let options = self.options.0.iter().map(|(name, value)| match value {
            OptionValue::Bool(value) => format!("{name}={value}"),
            OptionValue::Int(value) => format!("{name}={value}"),
            OptionValue::Choice(value) => format!("{name}={value}"),
            OptionValue::Plugin(plugin) => format!("{name}={}", plugin.name),
        });
        match options.collect::<Vec<_>>().join(" ") {
            options if options.is_empty() => self.def.name.to_owned(),
            options => format!("{}{{{options}}}", self.def.name),
        }
    }

    /// Changes an option, and says whether the pass has it with that type.
    pub fn set(&mut self, name: &str, value: OptionValue) -> bool {
        let kind = std::mem::discriminant;
        let slot = self.options.0.iter_mut().find(|(key, old)| *key == name && kind(old) == kind(&value));
        slot.map(|slot| slot.1 = value).is_some()
    }
}
