//! The directives of a test file.

use super::{Grammar, Rule};
use crate::Error;
use crate::source::Source;
use pest::Parser;
use std::borrow::Cow;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Keyword {
    Run,
    Define,
    Redefine,
    Requires,
    Unsupported,
    ExpectFailure,
    AllowRetries,
}

pub const KEYWORDS: [(&str, Keyword); 7] = [
    ("RUN", Keyword::Run),
    ("DEFINE", Keyword::Define),
    ("REDEFINE", Keyword::Redefine),
    ("REQUIRES", Keyword::Requires),
    ("UNSUPPORTED", Keyword::Unsupported),
    ("XFAIL", Keyword::ExpectFailure),
    ("ALLOW_RETRIES", Keyword::AllowRetries),
];

pub struct Directive<'a> {
    pub keyword: Keyword,
    /// What follows the colon, joined with its continuation lines.
    pub value: Cow<'a, str>,
    /// The number and the span of its first line.
    pub line: usize,
    pub span: Range<usize>,
}

/// A loaded test file: its text, and the directives that borrow from it.
#[ouroboros::self_referencing]
pub struct Script {
    source: Source,
    #[borrows(source)]
    #[covariant]
    directives: Vec<Directive<'this>>,
}

impl Script {
    pub fn parse(source: Source) -> Result<Script, Error> {
        Script::try_new(source, parse_directives)
    }

    pub fn directives(&self) -> &[Directive<'_>] {
        self.borrow_directives()
    }

    pub fn source(&self) -> &Source {
        self.borrow_source()
    }

    pub fn error(&self, directive: &Directive, message: impl std::fmt::Display) -> Error {
        self.borrow_source().error(directive.span.clone(), message)
    }
}

fn parse_directives(source: &Source) -> Result<Vec<Directive<'_>>, Error> {
    let mut directives: Vec<Directive> = Vec::new();
    for line in source.lines() {
        let may_start =
            |rest: &str| rest.starts_with("END.") || KEYWORDS.iter().any(|(name, _)| rest.starts_with(name));
        let found = (line.word_starts().filter(|&column| may_start(&line.text[column..])))
            .find_map(|column| Some((column, Grammar::parse(Rule::directive, &line.text[column..]).ok()?)));
        let Some((column, pairs)) = found else { continue };
        let mut texts = pairs.map(|pair| pair.as_str());
        let name = texts.next();
        let Some(&(_, keyword)) = KEYWORDS.iter().find(|(other, _)| name == Some(other)) else { break };
        let value = texts.next().unwrap_or_default().trim();
        match directives.last_mut().filter(|last| last.value.ends_with('\\')) {
            Some(last) if last.keyword == keyword => {
                let joined = last.value.to_mut();
                joined.pop();
                joined.extend([" ", value]);
            }
            _ => directives.push(Directive {
                keyword,
                value: value.into(),
                line: line.number,
                span: line.span_from(column),
            }),
        }
    }
    if let Some(unfinished) = directives.iter().find(|directive| directive.value.ends_with('\\')) {
        return Err(source
            .error(unfinished.span.clone(), "this ends in `\\`, but no directive of its kind continues it"));
    }
    if !directives.iter().any(|directive| directive.keyword == Keyword::Run) {
        return Err(Error::new(format!("`{}` has no RUN line", source.name)));
    }
    Ok(directives)
}
