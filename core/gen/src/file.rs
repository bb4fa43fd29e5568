//! A loaded `.loom` file, which owns its text and its parse tree.

use ouroboros::self_referencing;
use pest::Span;
use waveloom_core::diagnostic::Source;
use waveloom_core::{Diagnostic, Loc};

use crate::error::Result;
use crate::grammar;
pub(crate) use crate::grammar::{Pair, Rule};

#[self_referencing]
struct Parsed {
    source: Source,
    #[borrows(source)]
    #[covariant]
    items: Vec<Pair<'this>>,
}

/// It borrows nothing from the context, so that its dialects can be registered there.
pub struct LoomFile(Parsed);

impl LoomFile {
    pub fn parse(source: &Source) -> waveloom_core::Result<LoomFile> {
        Parsed::try_new(source.clone(), grammar::parse).map(LoomFile)
    }

    pub(crate) fn items(&self) -> &[Pair<'_>] {
        self.0.borrow_items()
    }

    /// The location of text, if it is in this file.
    pub(crate) fn loc(&self, address: usize) -> Option<Loc> {
        let source = self.0.borrow_source();
        let offset = address.checked_sub(source.text.as_ptr().addr())?;
        (offset <= source.text.len()).then(|| source.loc(offset))
    }
}

/// Gives an error its place in one of these files.
pub(crate) fn located<T>(files: &[LoomFile], result: Result<T>) -> waveloom_core::Result<T> {
    result.map_err(|error| {
        let loc = files.iter().find_map(|file| file.loc(error.address));
        Diagnostic::error(loc.unwrap_or_default(), error.message)
    })
}

/// Finding the parts of a node by what they are.
pub(crate) trait Parts<'a> {
    fn parts(&self, rule: Rule) -> impl Iterator<Item = Pair<'a>>;

    fn part(&self, rule: Rule) -> Option<Pair<'a>> {
        self.parts(rule).next()
    }

    /// A part that the grammar requires.
    fn the(&self, rule: Rule) -> Pair<'a> {
        self.part(rule).expect("the grammar requires this part")
    }

    fn has(&self, rule: Rule) -> bool {
        self.part(rule).is_some()
    }

    fn name(&self) -> &'a str {
        self.the(Rule::name).as_str()
    }

    /// The entries of its list of names, if it has one.
    fn names(&self) -> Vec<Pair<'a>> {
        self.part(Rule::names).map_or(Vec::new(), |names| names.into_inner().collect())
    }

    /// Where errors about the whole node point: past its documentation.
    fn head(&self) -> Span<'a>;

    fn string(&self) -> &'a str {
        self.the(Rule::string).the(Rule::string_text).as_str()
    }

    fn docs(&self) -> String {
        let lines = self.the(Rule::docs).into_inner().map(|line| line.the(Rule::doc_text).as_str());
        lines.collect::<Vec<_>>().join("\n")
    }
}

impl<'a> Parts<'a> for Pair<'a> {
    fn parts(&self, rule: Rule) -> impl Iterator<Item = Pair<'a>> {
        self.clone().into_inner().filter(move |part| part.as_rule() == rule)
    }

    fn head(&self) -> Span<'a> {
        self.clone()
            .into_inner()
            .find(|part| part.as_rule() != Rule::docs)
            .map_or(self.as_span(), |it| it.as_span())
    }
}
