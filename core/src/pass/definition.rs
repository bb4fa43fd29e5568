//! How a pass is named and configured in a pipeline's text.

use std::any::Any;

use super::Pass;
use crate::Opcode;

/// What a crate exports for each of its passes, as a constant.
#[derive(Clone, Copy)]
pub struct PassDef {
    pub name: &'static str,
    pub summary: &'static str,
    /// The kind of unit that it runs on, or `None` for any.
    pub anchor: Option<Opcode>,
    pub options: &'static [OptionDef],
    pub create: fn(&Options) -> Box<dyn Pass>,
}

#[derive(Clone, Copy, Debug)]
pub struct OptionDef {
    pub name: &'static str,
    pub summary: &'static str,
    pub kind: OptionKind,
}

/// An option's type, with its default.
#[derive(Clone, Copy, Debug)]
pub enum OptionKind {
    Bool(bool),
    Int(u64),
    /// One of these words; the first by default.
    Choice(&'static [&'static str]),
    /// This one, or any other that is registered for an option of the same name.
    Plugin(&'static Plugin),
}

/// A value for an option whose choices are open to other crates, such as a register allocator.
#[derive(Debug)]
pub struct Plugin {
    /// The name of the option.
    pub option: &'static str,
    pub name: &'static str,
    /// What the pass gets, of the type that it documents.
    pub value: &'static (dyn Any + Send + Sync),
}

impl PartialEq for Plugin {
    fn eq(&self, other: &Plugin) -> bool {
        (self.option, self.name) == (other.option, other.name)
    }
}

impl Eq for Plugin {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionValue {
    Bool(bool),
    Int(u64),
    Choice(&'static str),
    Plugin(&'static Plugin),
}

/// A checked value for each of a pass's options. Asking for one that the pass does not declare is a bug, and panics.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options(pub(crate) Vec<(&'static str, OptionValue)>);

impl OptionKind {
    pub fn default_value(self) -> OptionValue {
        match self {
            OptionKind::Bool(value) => OptionValue::Bool(value),
            OptionKind::Int(value) => OptionValue::Int(value),
            OptionKind::Choice(words) => OptionValue::Choice(words[0]),
            OptionKind::Plugin(plugin) => OptionValue::Plugin(plugin),
        }
    }
}

impl Options {
    pub fn defaults(pass: &PassDef) -> Options {
        Options(pass.options.iter().map(|option| (option.name, option.kind.default_value())).collect())
    }

    fn get(&self, name: &str) -> Option<OptionValue> {
        self.0.iter().find_map(|&(key, value)| (key == name).then_some(value))
    }

    pub fn bool(&self, name: &str) -> bool {
        let Some(OptionValue::Bool(value)) = self.get(name) else { panic!("no boolean option '{name}'") };
        value
    }

    pub fn int(&self, name: &str) -> u64 {
        let Some(OptionValue::Int(value)) = self.get(name) else { panic!("no integer option '{name}'") };
        value
    }

    pub fn choice(&self, name: &str) -> &'static str {
        let Some(OptionValue::Choice(value)) = self.get(name) else { panic!("no choice option '{name}'") };
        value
    }

    pub fn plugin<T: Any>(&self, name: &str) -> &'static T {
        let Some(OptionValue::Plugin(plugin)) = self.get(name) else { panic!("no plugin option '{name}'") };
        plugin
            .value
            .downcast_ref()
            .unwrap_or_else(|| panic!("the {name} '{}' has the wrong type", plugin.name))
    }
}
