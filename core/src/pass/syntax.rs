//! The syntax of a pipeline's text, as a flat tree that a build script can write out.

use std::ops::Range;

use pest::Parser as _;
use pest::error::{Error, ErrorVariant, InputLocation};

use self::grammar::{Grammar, Rule};
use crate::{Diagnostic, Loc, Result, bail};

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "pass/spec.pest"]
    pub struct Grammar;
}

const MAX_DEPTH: usize = 32;

/// One piece of a spec. Its `Debug` form is the Rust that makes it.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub kind: Kind,
    /// Its bytes in the text.
    pub start: u32,
    pub end: u32,
    /// How many of the pieces after this one lie inside it.
    pub inside: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Step,
    Name,
    /// An option, with its value if it has one.
    Setting,
    Value,
    Quoted,
    Word,
    /// The parenthesis before the steps inside a step.
    Open,
}

/// The pieces of a spec, each before those inside it. `loc` gives the place of an offset, for an error.
pub fn parse(text: &str, loc: impl Fn(usize) -> Loc) -> Result<Vec<Piece>> {
    let parse = |rule| Grammar::parse(rule, text).map_err(|error| syntax_error(error, &loc));
    let mut depth = 0_usize;
    let marks = (text.matches('(').count() > MAX_DEPTH).then(|| parse(Rule::parentheses)).transpose()?;
    for mark in marks.into_iter().flatten() {
        depth += usize::from(mark.as_rule() == Rule::open);
        depth = depth.saturating_sub(usize::from(mark.as_rule() == Rule::close));
        if depth > MAX_DEPTH {
            bail!(loc(mark.as_span().start()), "a pipeline may nest only {MAX_DEPTH} deep");
        }
    }
    let mut pieces = Vec::new();
    flatten(parse(Rule::spec)?, &mut pieces);
    Ok(pieces)
}

fn flatten(pairs: pest::iterators::Pairs<'_, Rule>, pieces: &mut Vec<Piece>) {
    for pair in pairs {
        let kind = match pair.as_rule() {
            Rule::step => Kind::Step,
            Rule::name => Kind::Name,
            Rule::option => Kind::Setting,
            Rule::value => Kind::Value,
            Rule::quoted => Kind::Quoted,
            Rule::word => Kind::Word,
            Rule::open => Kind::Open,
            _ => continue,
        };
        let (at, span) = (pieces.len(), pair.as_span());
        pieces.push(Piece { kind, start: span.start() as u32, end: span.end() as u32, inside: 0 });
        flatten(pair.into_inner(), pieces);
        pieces[at].inside = (pieces.len() - at - 1) as u32;
    }
}

fn syntax_error(error: Error<Rule>, loc: impl Fn(usize) -> Loc) -> Diagnostic {
    let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
    let ErrorVariant::ParsingError { positives, .. } = error.variant else {
        return Diagnostic::error(loc(offset), error.variant.message());
    };
    let words = positives.iter().map(|rule| match rule {
        Rule::open => "'('",
        Rule::close => "')'",
        Rule::comma => "','",
        Rule::close_options => "'}'",
        Rule::value | Rule::quoted | Rule::word => "a value",
        Rule::EOI => "the end of the pipeline",
        _ => "a name",
    });
    let mut words: Vec<&str> = words.collect();
    words.dedup();
    Diagnostic::error(loc(offset), format!("expected {}", words.join(" or ")))
        .with_note(Loc::UNKNOWN, "a pipeline is written like 'builtin.module(cfg.func(a,b{x=1 y=2}))'")
}

/// A piece, with those inside it.
#[derive(Clone, Copy)]
pub(super) struct Tree<'a> {
    pub root: Piece,
    pub children: Trees<'a>,
}

/// Trees side by side.
#[derive(Clone, Copy, Default)]
pub(super) struct Trees<'a>(pub &'a [Piece]);

impl Tree<'_> {
    pub fn span(self) -> Range<usize> {
        self.root.start as usize..self.root.end as usize
    }

    /// Where the text of a value or of a list's item is, without the quotes or the braces around it.
    pub fn contents(self) -> Range<usize> {
        let own = [self.root];
        match if self.root.kind == Kind::Value { self.children.0 } else { &own } {
            [] => self.span().start..self.span().start,
            [only] if only.kind == Kind::Quoted => only.start as usize + 1..only.end as usize - 1,
            items @ [first, ..] => first.start as usize..items[items.len() - 1].end as usize,
        }
    }
}

impl<'a> Iterator for Trees<'a> {
    type Item = Tree<'a>;

    fn next(&mut self) -> Option<Tree<'a>> {
        let (&root, rest) = self.0.split_first()?;
        let children;
        (children, self.0) = rest.split_at(root.inside as usize);
        Some(Tree { root, children: Trees(children) })
    }
}
