//! How a pass is named and configured in a pipeline's text.

use std::any::Any;
use std::fmt;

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

impl PassDef {
    /// The pass with no option given, for another pass to run.
    pub fn with_defaults(&self) -> Box<dyn Pass> {
        (self.create)(&Options::defaults(self))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct OptionDef {
    pub name: &'static str,
    pub summary: &'static str,
    pub kind: OptionKind,
}

/// A name for a spec, which stands for its steps wherever a pass can.
#[derive(Clone, Copy, Debug)]
pub struct PipelineDef {
    pub name: &'static str,
    pub summary: &'static str,
    pub spec: &'static str,
}

/// An option's type, with its default.
#[derive(Clone, Copy, Debug)]
pub enum OptionKind {
    Bool(bool),
    Int(u64),
    Signed(i64),
    /// One of these words; the first by default.
    Choice(&'static [&'static str]),
    Text(&'static str),
    /// Any number of values of another kind; none by default.
    List(&'static OptionKind),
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

/// It is displayed as a spec has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OptionValue {
    Bool(bool),
    Int(u64),
    Signed(i64),
    Choice(&'static str),
    Text(String),
    List(Vec<OptionValue>),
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
            OptionKind::Signed(value) => OptionValue::Signed(value),
            OptionKind::Choice(words) => OptionValue::Choice(words[0]),
            OptionKind::Text(text) => OptionValue::Text(text.to_owned()),
            OptionKind::List(_) => OptionValue::List(Vec::new()),
            OptionKind::Plugin(plugin) => OptionValue::Plugin(plugin),
        }
    }

    /// What a value must be, in words.
    pub fn description(self) -> String {
        match self {
            OptionKind::Bool(_) => "true or false".into(),
            OptionKind::Int(_) => "a whole number".into(),
            OptionKind::Signed(_) => "an integer".into(),
            OptionKind::Choice(words) => words
                .iter()
                .map(|word| OptionValue::Choice(word).to_string())
                .collect::<Vec<_>>()
                .join(" or "),
            OptionKind::Text(_) => "text".into(),
            OptionKind::Plugin(plugin) => format!("the name of a registered {}", plugin.option),
            OptionKind::List(item) => format!("a list, each item {}", item.description()),
        }
    }

    /// Reads one word, which for a list is its only item.
    pub(super) fn parse(self, text: &str) -> Option<OptionValue> {
        Some(match self {
            OptionKind::Bool(_) => OptionValue::Bool(match text {
                "true" | "True" | "TRUE" | "1" => true,
                "false" | "False" | "FALSE" | "0" => false,
                _ => return None,
            }),
            OptionKind::Int(_) => OptionValue::Int(text.parse().ok()?),
            OptionKind::Signed(_) => OptionValue::Signed(text.parse().ok()?),
            OptionKind::Choice(words) => OptionValue::Choice(words.iter().find(|&&word| word == text)?),
            OptionKind::Text(_) => OptionValue::Text(text.to_owned()),
            // Only a registry knows the others.
            OptionKind::Plugin(own) => OptionValue::Plugin((own.name == text).then_some(own)?),
            OptionKind::List(item) => OptionValue::List(vec![item.parse(text)?]),
        })
    }
}

impl fmt::Display for OptionValue {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text: &str = match self {
            OptionValue::Bool(value) => return write!(out, "{value}"),
            OptionValue::Int(value) => return write!(out, "{value}"),
            OptionValue::Signed(value) => return write!(out, "{value}"),
            OptionValue::List(items) => {
                return write!(
                    out,
                    "{{{}}}",
                    items.iter().map(Self::to_string).collect::<Vec<_>>().join(",")
                );
            }
            OptionValue::Choice(word) => word,
            OptionValue::Plugin(plugin) => plugin.name,
            OptionValue::Text(text) => text,
        };
        let is_word = !text.is_empty() && text.chars().all(|it| it.is_alphanumeric() || "_.-".contains(it));
        let quote = if is_word {
            ""
        } else if text.contains('"') {
            "'"
        } else {
            "\""
        };
        write!(out, "{quote}{text}{quote}")
    }
}

impl Options {
    pub fn defaults(pass: &PassDef) -> Options {
        Options::of(pass.options)
    }

    pub(super) fn of(options: &[OptionDef]) -> Options {
        Options(options.iter().map(|option| (option.name, option.kind.default_value())).collect())
    }

    fn get(&self, name: &str) -> Option<&OptionValue> {
        self.0.iter().find_map(|(key, value)| (*key == name).then_some(value))
    }

    pub fn bool(&self, name: &str) -> bool {
        let Some(&OptionValue::Bool(value)) = self.get(name) else { panic!("no boolean option '{name}'") };
        value
    }

    pub fn int(&self, name: &str) -> u64 {
        let Some(&OptionValue::Int(value)) = self.get(name) else { panic!("no integer option '{name}'") };
        value
    }

    pub fn signed(&self, name: &str) -> i64 {
        let Some(&OptionValue::Signed(value)) = self.get(name) else { panic!("no signed option '{name}'") };
        value
    }

    pub fn choice(&self, name: &str) -> &'static str {
        let Some(&OptionValue::Choice(value)) = self.get(name) else { panic!("no choice option '{name}'") };
        value
    }

    pub fn text(&self, name: &str) -> &str {
        let Some(OptionValue::Text(value)) = self.get(name) else { panic!("no text option '{name}'") };
        value
    }

    pub fn list(&self, name: &str) -> &[OptionValue] {
        let Some(OptionValue::List(value)) = self.get(name) else { panic!("no list option '{name}'") };
        value
    }

    pub fn plugin<T: Any>(&self, name: &str) -> &'static T {
        let Some(&OptionValue::Plugin(plugin)) = self.get(name) else { panic!("no plugin option '{name}'") };
        plugin
            .value
            .downcast_ref()
            .unwrap_or_else(|| panic!("the {name} '{}' has the wrong type", plugin.name))
    }
}
