//! Variables: their kinds while directives are read, and their values while they are matched.

use super::numeric::{Expression, Format};
use super::pattern::Definition;
use super::{Grammar, Rule};
use crate::Error;
use crate::grammar::limit_nesting;
use pest::Parser;
use rustc_hash::FxHashMap;

/// The format of each variable defined so far; `None` for a string.
#[derive(Default)]
pub struct Declarations(FxHashMap<String, Option<Format>>);

impl Declarations {
    pub fn declare(&mut self, name: &str, format: Option<Format>) -> Result<(), String> {
        match self.0.insert(name.into(), format) {
            Some(earlier) if earlier.is_some() != format.is_some() => {
                Err(format!("`{name}` is defined both as a string and as a number"))
            }
            Some(earlier) if earlier != format => {
                Err(format!("`{name}` was defined earlier in another format"))
            }
            _ => Ok(()),
        }
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// A number that is used before it is defined has the default format from then on.
    pub fn use_number(&mut self, name: &str) {
        self.0.entry(name.into()).or_insert(Some(Format::default()));
    }

    pub fn format(&self, name: &str) -> Format {
        self.0.get(name).copied().flatten().unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Variables {
    strings: FxHashMap<String, Vec<u8>>,
    numbers: FxHashMap<String, i128>,
}

impl Variables {
    /// The variables that `-D` options define.
    pub fn from_command_line(definitions: &[String], declarations: &mut Declarations) -> Result<Self, Error> {
        let mut variables = Variables::default();
        for text in definitions {
            variables
                .define(text, declarations)
                .map_err(|message| Error::new(format!("-D{text}: {message}")))?;
        }
        Ok(variables)
    }

    fn define(&mut self, text: &str, declarations: &mut Declarations) -> Result<(), String> {
        limit_nesting(text)?;
        let pairs = Grammar::parse(Rule::command_line_definition, text)
            .map_err(|_| "expected NAME=VALUE or #NAME=EXPRESSION")?;
        let find = |rule| pairs.clone().find(|pair| pair.as_rule() == rule);
        let name = find(Rule::name).expect("the grammar requires a name").as_str();
        let Some(expression) = find(Rule::expression) else {
            self.strings.insert(name.into(), text[name.len() + 1..].into());
            return declarations.declare(name, None);
        };
        let expression = Expression::parse(expression, None)?;
        self.numbers.insert(name.into(), expression.evaluate(self)?);
        declarations.declare(name, Some(Format::choose(find(Rule::format), Some(&expression), declarations)?))
    }

    /// Gives a variable the text that its part matched.
    pub fn bind(&mut self, definition: &Definition, text: &[u8]) -> Result<(), String> {
        let name = definition.name.clone();
        if let Some(format) = definition.format {
            self.numbers.insert(name, format.read(&String::from_utf8_lossy(text))?);
        } else {
            self.strings.insert(name, text.into());
        }
        Ok(())
    }

    pub fn string(&self, name: &str) -> Result<&[u8], String> {
        self.strings.get(name).map(Vec::as_slice).ok_or_else(|| format!("the variable `{name}` is undefined"))
    }

    pub fn number(&self, name: &str) -> Result<i128, String> {
        self.numbers.get(name).copied().ok_or_else(|| format!("the numeric variable `{name}` is undefined"))
    }

    pub fn forget_locals(&mut self) {
        self.strings.retain(|name, _| name.starts_with('$'));
        self.numbers.retain(|name, _| name.starts_with('$'));
    }
}
