//! Finds the directives of a check file and groups them into steps.

use super::pattern::Pattern;
use super::posix::Regexes;
use super::variables::Declarations;
use super::{Grammar, Options, Rule};
use crate::Error;
use crate::grammar::first_child;
use crate::source::{Line, Source, is_word_byte};
use pest::Parser;
use pest::iterators::Pair;
use std::ops::Range;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// `CHECK` is a count of one.
    Count(u32),
    Next,
    Same,
    Not,
    Dag,
    Label,
    Empty,
}

pub struct Directive<'a> {
    pub kind: Kind,
    /// As the user spelt it, such as `CHECK-NEXT`.
    pub name: &'a str,
    pub pattern: Pattern,
    pub source: &'a Source,
    pub span: Range<usize>,
}

/// A directive that matches in order, with the DAG and NOT directives that lead up to it.
pub struct Step<'a> {
    pub unordered: Vec<Rc<Directive<'a>>>,
    /// `None` stands for the end of the input.
    pub ordered: Option<Directive<'a>>,
}

impl Step<'_> {
    pub fn label(&self) -> Option<&Directive<'_>> {
        self.ordered.as_ref().filter(|directive| directive.kind == Kind::Label)
    }
}

/// The part of a directive between its prefix and its pattern.
struct Suffix {
    kind: Kind,
    literal: bool,
    length: usize,
}

/// Reads every directive of `checks`. Each text in `implicit` becomes a NOT at the start of every step.
pub fn parse_steps<'a>(
    checks: &'a Source,
    implicit: &'a [Source],
    options: &Options,
    declarations: &mut Declarations,
) -> Result<Vec<Step<'a>>, Error> {
    let prefixes = Prefixes::new(options)?;
    let regexes = &mut Regexes::new(options.ignore_case);
    let mut implicit_nots = Vec::new();
    for source in implicit {
        let span = 0..source.text.len();
        let pattern = Pattern::parse(&source.text, Kind::Not, false, None, options, declarations, regexes)
            .map_err(|message| source.error(span.clone(), message))?;
        implicit_nots.push(Rc::new(Directive { kind: Kind::Not, name: &source.name, pattern, source, span }));
    }

    let mut unused = prefixes.checks.clone();
    let mut steps = Vec::new();
    let mut unordered = implicit_nots.clone();
    for line in checks.lines() {
        let Some((prefix, column, suffix)) = prefixes.find(line) else { continue };
        unused.retain(|&other| other != prefix);
        let Suffix { kind, literal, length } =
            suffix.map_err(|message| checks.error(line.span_from(column), message))?;
        let (name, mut text) = line.text[column..].split_at(prefix.len() + length);
        if !options.keeps_margins() {
            text = text.trim_start_matches([' ', '\t']);
        }
        let name = name.trim_end_matches(':');
        let span = line.span_from(if text.is_empty() { column } else { line.text.len() - text.len() });
        let text = options.canonical(text.into());
        let pattern = Pattern::parse(&text, kind, literal, Some(line.number), options, declarations, regexes)
            .map_err(|message| checks.error(span.clone(), format!("{name}: {message}")))?;
        let directive = Directive { kind, name, pattern, source: checks, span };
        match kind {
            Kind::Next | Kind::Same | Kind::Empty if steps.is_empty() => {
                return Err(
                    checks.error(directive.span, format!("{name} needs an earlier `{prefix}:` to follow"))
                );
            }
            Kind::Dag | Kind::Not => unordered.push(Rc::new(directive)),
            _ => {
                let unordered = std::mem::replace(&mut unordered, implicit_nots.clone());
                steps.push(Step { unordered, ordered: Some(directive) });
            }
        }
    }

    let excused = options.allow_unused_prefixes && unused.len() < prefixes.checks.len()
        || options.check_prefixes.is_empty() && !implicit.is_empty();
    if let Some(prefix) = unused.first().filter(|_| !excused) {
        return Err(Error::new(format!("`{}` has no directive with the prefix `{prefix}`", checks.name)));
    }
    if !unordered.is_empty() {
        steps.push(Step { unordered, ordered: None });
    }
    Ok(steps)
}

pub struct Prefixes<'a> {
    pub checks: Vec<&'a str>,
    comments: Vec<&'a str>,
}

impl<'a> Prefixes<'a> {
    pub fn new(options: &'a Options) -> Result<Self, Error> {
        let or_default = |given: &'a [String], default: &[&'a str]| match given {
            [] => default.to_vec(),
            _ => given.iter().map(String::as_str).collect(),
        };
        let checks = or_default(&options.check_prefixes, &["CHECK"]);
        let comments = or_default(&options.comment_prefixes, &["COM", "RUN"]);
        let all = [&checks[..], &comments[..]].concat();
        for (index, prefix) in all.iter().enumerate() {
            if prefix.is_empty() || !prefix.bytes().all(is_word_byte) {
                return Err(Error::new(format!(
                    "the prefix `{prefix}` must be letters, digits, `-` and `_`"
                )));
            }
            if all[..index].contains(prefix) {
                return Err(Error::new(format!(
                    "`{prefix}` is given twice among the check and comment prefixes"
                )));
            }
        }
        Ok(Prefixes { checks, comments })
    }

    /// The column of the line's directive, even if that is malformed.
    pub fn column(&self, line: Line) -> Option<usize> {
        self.find(line).map(|(_, column, _)| column)
    }

    /// The line's directive, if it has one outside a comment: its prefix, column and suffix.
    fn find(&self, line: Line) -> Option<(&'a str, usize, Result<Suffix, &'static str>)> {
        for column in line.word_starts() {
            let rest = &line.text[column..];
            let candidates =
                self.checks.iter().chain(&self.comments).filter(|&prefix| rest.starts_with(prefix));
            let Some(&prefix) = candidates.max_by_key(|prefix| prefix.len()) else { continue };
            let rest = &rest[prefix.len()..];
            if self.comments.contains(&prefix) {
                if rest.starts_with(':') {
                    break;
                }
            } else if let Some(suffix) = read_suffix(rest) {
                return Some((prefix, column, suffix));
            }
        }
        None
    }
}

/// `None` if the prefix before `text` starts no directive after all.
fn read_suffix(text: &str) -> Option<Result<Suffix, &'static str>> {
    const PLAIN: [(&str, Kind); 7] = [
        (":", Kind::Count(1)),
        ("-NEXT:", Kind::Next),
        ("-SAME:", Kind::Same),
        ("-NOT:", Kind::Not),
        ("-DAG:", Kind::Dag),
        ("-LABEL:", Kind::Label),
        ("-EMPTY:", Kind::Empty),
    ];
    let kind_of = |text: &str| PLAIN.into_iter().find(|(name, _)| text.starts_with(name));
    if let Some((name, kind)) = kind_of(text) {
        return Some(Ok(Suffix { kind, literal: false, length: name.len() }));
    }
    let pair = Grammar::parse(Rule::suffix, text).ok()?.next()?;
    Some(parse_suffix(pair, |name| kind_of(&format!("-{name}:")).map(|(_, kind)| kind)))
}

fn parse_suffix(pair: Pair<Rule>, kind_of: impl Fn(&str) -> Option<Kind>) -> Result<Suffix, &'static str> {
    const BAD_COUNT: &str = "COUNT needs a positive number, as in `CHECK-COUNT-2:`";
    let mut suffix = Suffix { kind: Kind::Count(1), literal: false, length: pair.as_str().len() };
    for part in pair.into_inner() {
        match (part.as_rule(), part.as_str()) {
            (Rule::bad_not, _) => return Err("NOT cannot be combined with another kind of directive"),
            (Rule::bad_count, _) => return Err(BAD_COUNT),
            (Rule::separator, "_") => return Err("misspelt directive: write `-` after the prefix, not `_`"),
            (Rule::count, _) => {
                let count = first_child(part).as_str().parse().ok().filter(|&count| count > 0);
                suffix.kind = Kind::Count(count.ok_or(BAD_COUNT)?);
            }
            (Rule::modifiers, _) => suffix.literal = true,
            (_, name) => suffix.kind = kind_of(name).unwrap_or(suffix.kind),
        }
    }
    Ok(suffix)
}
