//! The pattern of a directive: text, `{{regex}}` blocks and `[[variable]]` blocks.

use super::directive::Kind;
use super::numeric::{Expression, Format};
use super::variables::Declarations;
use super::{Grammar, Options, Rule, posix};
use crate::source::limit_nesting;
use pest::Parser;
use pest::iterators::Pair;

/// A sequence of parts that must match one after another.
#[derive(Default)]
pub struct Pattern {
    pub parts: Vec<Part>,
    pub definitions: Vec<Definition>,
}

pub enum Part {
    Text(String),
    /// In the syntax of the regex crate.
    Regex(String),
    /// The value of a string variable that an earlier directive defined.
    Variable(String),
    /// Whatever an earlier part of this pattern matched.
    Repeat(usize),
    Number(Expression, Format),
}

/// A variable that takes its value from the text that a part matches.
pub struct Definition {
    pub name: String,
    pub part: usize,
    /// `None` for a string variable.
    pub format: Option<Format>,
    /// If not, an expression in the same pattern may use the variable, and sees its earlier value.
    is_first: bool,
}

impl Pattern {
    /// `line` is the value of `@LINE`. The variables that the pattern defines are added to `declarations`.
    pub fn parse(
        text: &str,
        kind: Kind,
        literal: bool,
        line: Option<usize>,
        options: &Options,
        declarations: &mut Declarations,
    ) -> Result<Pattern, String> {
        let exact = options.strict_whitespace && options.match_full_lines;
        let text = if exact { text } else { text.trim_end_matches([' ', '\t']) };
        let only = |part| Ok(Pattern { parts: vec![part], definitions: Vec::new() });
        match (kind == Kind::Empty, text.is_empty()) {
            (true, true) => return only(Part::Regex(r"\n$".into())),
            (true, false) => return Err("this directive takes no pattern".into()),
            (false, true) => return Err("the pattern is empty".into()),
            (false, false) if literal => return only(Part::Text(text.into())),
            (false, false) => {}
        }

        let mut pattern = Pattern::default();
        let full_line = options.match_full_lines && kind != Kind::Not;
        if full_line {
            pattern.parts.push(Part::Regex(if exact { "^" } else { "^ *" }.into()));
        }
        for pair in Grammar::parse(Rule::pattern, text).map_err(|_| "malformed pattern")? {
            match pair.as_rule() {
                Rule::text => pattern.parts.push(Part::Text(pair.as_str().into())),
                Rule::regex => pattern.parts.push(Part::Regex(posix::translate(pair.as_str())?)),
                Rule::variable => pattern.push_variable(pair.as_str(), line, declarations)?,
                Rule::unclosed => return Err(format!("`{}` is never closed", pair.as_str())),
                _ => {}
            }
        }
        if full_line {
            pattern.parts.push(Part::Regex(if exact { "$" } else { " *$" }.into()));
        }
        if kind == Kind::Label && pattern.has_variables() {
            return Err("a label cannot define or use a variable".into());
        }
        Ok(pattern)
    }

    fn has_variables(&self) -> bool {
        self.definitions.iter().any(|definition| definition.format.is_none())
            || self.parts.iter().any(|part| matches!(part, Part::Variable(_) | Part::Number(..)))
    }

    fn push_variable(
        &mut self,
        text: &str,
        line: Option<usize>,
        declarations: &mut Declarations,
    ) -> Result<(), String> {
        limit_nesting(text)?;
        let pair = Grammar::parse(Rule::substitution, text).into_iter().flatten().next();
        let pair = pair.ok_or_else(|| {
            format!("`[[{text}]]` is not a variable or an expression; to match `[[`, write `{{{{\\[\\[}}}}`")
        })?;
        let part = match pair.as_rule() {
            Rule::name => {
                match self.definitions.iter().rfind(|other| other.name == text && other.format.is_none()) {
                    Some(definition) => Part::Repeat(definition.part),
                    None => Part::Variable(text.into()),
                }
            }
            Rule::definition => {
                let (name, regex) = text.split_once(':').expect("the grammar requires a colon");
                self.define(name, None, declarations)?;
                Part::Regex(if regex.is_empty() { String::new() } else { posix::translate(regex)? })
            }
            Rule::line_offset => Part::Number(Expression::parse(pair, line)?, Format::default()),
            _ => self.numeric_part(pair, line, declarations)?,
        };
        self.parts.push(part);
        Ok(())
    }

    fn numeric_part(
        &mut self,
        pair: Pair<Rule>,
        line: Option<usize>,
        declarations: &mut Declarations,
    ) -> Result<Part, String> {
        let find = |rule| pair.clone().into_inner().find(|child| child.as_rule() == rule);
        let expression = find(Rule::expression).map(|pair| Expression::parse(pair, line)).transpose()?;
        for name in expression.iter().flat_map(Expression::variables) {
            declarations.use_number(name);
            if self.definitions.iter().any(|other| other.name == name && other.is_first) {
                return Err(format!("`{name}` cannot be used in the directive that defines it"));
            }
        }
        let format = Format::choose(find(Rule::format), expression.as_ref(), declarations)?;
        if let Some(name) = find(Rule::name) {
            self.define(name.as_str(), Some(format), declarations)?;
        }
        Ok(expression
            .map_or_else(|| Part::Regex(format.regex()), |expression| Part::Number(expression, format)))
    }

    /// Binds `name` to the part that is pushed next.
    fn define(
        &mut self,
        name: &str,
        format: Option<Format>,
        declarations: &mut Declarations,
    ) -> Result<(), String> {
        let is_first = !declarations.contains(name);
        self.definitions.push(Definition { name: name.into(), part: self.parts.len(), format, is_first });
        declarations.declare(name, format)
    }
}
