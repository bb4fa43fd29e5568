//! A loaded `.loom` file, which owns its text and its parse tree.

use ouroboros::self_referencing;
use pest::Parser;

use crate::error::Result;

#[derive(pest_derive::Parser)]
#[grammar = "loom.pest"]
struct Grammar;

pub(crate) type Pair<'a> = pest::iterators::Pair<'a, Rule>;

#[self_referencing]
struct Parsed {
    text: String,
    #[borrows(text)]
    #[covariant]
    items: Vec<Pair<'this>>,
}

pub struct LoomFile {
    path: String,
    parsed: Parsed,
}

impl LoomFile {
    pub fn parse(path: &str, text: String) -> Result<LoomFile> {
        let parsed = Parsed::try_new(text, |text| match Grammar::parse(Rule::file, text) {
            Ok(items) => Ok(items.filter(|item| item.as_rule() != Rule::EOI).collect()),
            Err(error) => Err(crate::Error::from(error).in_file(path)),
        })?;
        Ok(LoomFile { path: path.to_owned(), parsed })
    }

    /// Calls `read` on the top-level items, and puts this file's name in any error.
    pub(crate) fn read<'a, T>(&'a self, read: impl FnOnce(&[Pair<'a>]) -> Result<T>) -> Result<T> {
        read(self.parsed.borrow_items()).map_err(|error| error.in_file(&self.path))
    }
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

    fn docs(&self) -> String {
        let lines = self.the(Rule::docs).into_inner().map(|line| line.the(Rule::doc_text).as_str());
        lines.collect::<Vec<_>>().join("\n")
    }
}

impl<'a> Parts<'a> for Pair<'a> {
    fn parts(&self, rule: Rule) -> impl Iterator<Item = Pair<'a>> {
        self.clone().into_inner().filter(move |part| part.as_rule() == rule)
    }
}
