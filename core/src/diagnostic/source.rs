//! Texts that locations point into, and what can be told from a position in one.

use std::sync::OnceLock;

use super::{Loc, Position};

/// How far from an op's name that of its first result is looked for.
const LONGEST_RESULTS: usize = 512;

/// A text that locations point into.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    /// The position of the first byte; every source of a context has its own range.
    pub(crate) start: u32,
    line_starts: OnceLock<Vec<u32>>,
    /// Where each `.func` stands, if this is MLIR.
    functions: OnceLock<Vec<u32>>,
}

impl Source {
    pub(crate) fn new(name: String, text: String, start: u32) -> Source {
        Source { name, text, start, line_starts: OnceLock::new(), functions: OnceLock::new() }
    }

    /// The location of the byte at `offset`, or of the end of the text.
    #[inline]
    pub fn loc(&self, offset: usize) -> Loc {
        Loc(self.start + offset.min(self.text.len()) as u32)
    }

    /// The line and column, both from 1, of the byte at `offset`.
    pub fn line_and_column(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            let after_newlines = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32 + 1);
            [0].into_iter().chain(after_newlines).collect()
        });
        let line = starts.partition_point(|&start| start as usize <= offset);
        (line, offset - starts[line - 1] as usize + 1)
    }

    pub fn position(&self, offset: usize) -> Position<'_> {
        let (line, column) = self.line_and_column(offset);
        Position { file: &self.name, line, column }
    }

    /// In MLIR: the `%name` of the argument that starts at an offset, or of the first result of the op that does.
    pub(super) fn value_named_at(&self, offset: usize) -> Option<&str> {
        let (before, here) = self.text.split_at_checked(offset)?;
        if here.starts_with('%') {
            return Some(name_at_start(here));
        }
        let near = &before[before.ceil_char_boundary(offset.saturating_sub(LONGEST_RESULTS))..];
        let results = near.trim_end().strip_suffix('=')?;
        let mut names = results.rsplit('%').skip(1);
        // Results have commas between them; anything else before a name ends the list.
        let mut start = results.rfind('%')?;
        while let Some(earlier) = names.next().filter(|earlier| earlier.trim_end().ends_with(',')) {
            start = start.checked_sub(earlier.len() + 1)?;
        }
        Some(name_at_start(&results[start..]))
    }

    /// In MLIR: the symbol of the last function that starts before an offset.
    pub(super) fn function_at(&self, offset: usize) -> Option<&str> {
        let starts = self.functions.get_or_init(|| {
            memchr::memmem::find_iter(self.text.as_bytes(), b".func ").map(|at| at as u32).collect()
        });
        // A function's own location is that of its op, which starts with the dialect.
        let word_end = offset + name_at_start(self.text.get(offset..)?).len();
        let start = starts[starts.partition_point(|&start| (start as usize) < word_end).checked_sub(1)?];
        let header = self.text[start as usize + ".func".len()..]
            .trim_start_matches(|it: char| it == ' ' || it.is_ascii_lowercase());
        match header.strip_prefix("@\"") {
            Some(quoted) => quoted.split('"').next(),
            None => name_at_start(header).strip_prefix('@'),
        }
    }
}

/// The first character, and those after it that a name may have.
fn name_at_start(text: &str) -> &str {
    let mut rest = text.char_indices().skip(1);
    let end = rest.find(|&(_, it)| !it.is_ascii_alphanumeric() && !"_$.-".contains(it));
    &text[..end.map_or(text.len(), |(end, _)| end)]
}
