//! The pattern of a directive: text, `{{regex}}` blocks and `[[variable]]` blocks.
//!
//! A check file can have a million blocks, so their ends are found by a scan. The grammar reads what is inside.

use super::directive::Kind;
use super::numeric::{Expression, Format};
use super::posix::{Regex, Regexes};
use super::variables::Declarations;
use super::{Grammar, Options, Rule};
use crate::grammar::limit_nesting;
use pest::Parser;
use pest::iterators::Pair;
use std::rc::Rc;

/// A sequence of parts that must match one after another.
#[derive(Default)]
pub struct Pattern {
    pub parts: Vec<Part>,
    pub definitions: Vec<Definition>,
}

pub enum Part {
    Text(String),
    Regex(Rc<Regex>),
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
        regexes: &mut Regexes,
    ) -> Result<Pattern, String> {
        let exact = options.keeps_margins();
        let text = if exact { text } else { text.trim_end_matches([' ', '\t']) };
        let only = |part| Ok(Pattern { parts: vec![part], definitions: Vec::new() });
        match (kind == Kind::Empty, text.is_empty()) {
            (true, true) => return only(Part::Regex(regexes.compile("\n$")?)),
            (true, false) => return Err("this directive takes no pattern".into()),
            (false, true) => return Err("the pattern is empty".into()),
            (false, false) if literal => return only(Part::Text(text.into())),
            (false, false) => {}
        }

        let mut pattern = Pattern::default();
        let full_line = options.match_full_lines && kind != Kind::Not;
        if full_line {
            pattern.parts.push(Part::Regex(regexes.compile(if exact { "^" } else { "^ *" })?));
        }
        let mut rest = text;
        while !rest.is_empty() {
            let part;
            (part, rest) = if let Some(inside) = rest.strip_prefix("{{") {
                let (regex, rest) = inside.split_once("}}").ok_or("`{{` is never closed")?;
                if regex.is_empty() {
                    return Err("the regular expression in `{{}}` is empty".into());
                }
                (Part::Regex(regexes.compile(regex)?), rest)
            } else if rest.starts_with("[[") && !rest.starts_with("[[[") {
                let (variable, rest) = split_variable(&rest[2..]).ok_or("`[[` is never closed")?;
                (pattern.variable_part(variable, line, declarations, regexes)?, rest)
            } else {
                let opens = |pair: &[u8]| pair == b"{{" || pair == b"[[";
                let length = rest.as_bytes()[1..].windows(2).position(opens).map_or(rest.len(), |at| at + 1);
                (Part::Text(rest[..length].into()), &rest[length..])
            };
            pattern.parts.push(part);
        }
        if full_line {
            pattern.parts.push(Part::Regex(regexes.compile(if exact { "$" } else { " *$" })?));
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

    /// The part for what stands between `[[` and `]]`.
    fn variable_part(
        &mut self,
        text: &str,
        line: Option<usize>,
        declarations: &mut Declarations,
        regexes: &mut Regexes,
    ) -> Result<Part, String> {
        match text.split_once(':') {
            Some((name, regex)) if is_name(name) => {
                self.define(name, None, declarations)?;
                return Ok(Part::Regex(regexes.compile(regex)?));
            }
            None if is_name(text) => {
                let earlier =
                    self.definitions.iter().rfind(|other| other.name == text && other.format.is_none());
                return Ok(
                    earlier.map_or_else(|| Part::Variable(text.into()), |earlier| Part::Repeat(earlier.part))
                );
            }
            _ => limit_nesting(text)?,
        }
        let pair = Grammar::parse(Rule::substitution, text).into_iter().flatten().next();
        let pair = pair.ok_or_else(|| {
            format!("`[[{text}]]` is not a variable or an expression; to match `[[`, write `{{{{\\[\\[}}}}`")
        })?;
        match pair.as_rule() {
            Rule::line_offset => Ok(Part::Number(Expression::parse(pair, line)?, Format::default())),
            _ => self.numeric_part(pair, line, declarations, regexes),
        }
    }

    fn numeric_part(
        &mut self,
        pair: Pair<Rule>,
        line: Option<usize>,
        declarations: &mut Declarations,
        regexes: &mut Regexes,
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
        Ok(match expression {
            Some(expression) => Part::Number(expression, format),
            None => Part::Regex(regexes.compile(&format.regex())?),
        })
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

/// Splits the text after `[[` at its `]]`, stepping over the brackets and escapes of a regex.
fn split_variable(text: &str) -> Option<(&str, &str)> {
    let mut depth = 0usize;
    let mut bytes = text.bytes().enumerate();
    loop {
        match bytes.next()? {
            (at, b']') if depth == 0 => return Some((&text[..at], text[at..].strip_prefix("]]")?)),
            (_, b']') => depth -= 1,
            (_, b'[') => depth += 1,
            (_, b'\\') => drop(bytes.next()),
            _ => {}
        }
    }
}

fn is_name(text: &str) -> bool {
    let bytes = text.strip_prefix('$').unwrap_or(text).as_bytes();
    bytes.first().is_some_and(|first| !first.is_ascii_digit())
        && bytes.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
