//! A test file without its stale checks: where new ones belong, and its text with them.

use super::pattern::Check;
use super::prefixes::{Blocks, Insertions};
use super::sections::{self, Section};
use crate::Error;
use crate::driver::script::{Keyword, Script};
use crate::filecheck::Prefixes;
use crate::source::Source;
use rustc_hash::FxHashMap;
use std::ops::Range;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct TestFile<'a> {
    mark: &'a [u8],
    lines: Vec<Line<'a>>,
    /// What starts a comment, going by the first RUN line.
    comment: &'a str,
    /// The lines between split markers.
    parts: Vec<Range<usize>>,
    /// The lines that define each symbol.
    definitions: FxHashMap<&'a str, Vec<usize>>,
}

struct Line<'a> {
    text: &'a str,
    /// The bytes that stay, which are the file's own even if they are not UTF-8. `None` for a stale check.
    kept: Option<&'a [u8]>,
    ending: &'a [u8],
}

impl<'a> TestFile<'a> {
    /// `source` is the text of `bytes`, and `stale` finds the checks to remove.
    pub fn new(
        source: &'a Source,
        bytes: &'a [u8],
        script: &'a Script,
        stale: &[&Prefixes],
    ) -> Result<Self, Error> {
        let first_run = script.directives().iter().find(|directive| directive.keyword == Keyword::Run);
        let before_run = &script.source().text[..first_run.map_or(0, |run| run.span.start)];
        let comment = before_run.rsplit('\n').next().and_then(|text| text.split_whitespace().last());
        let comment = comment.filter(|word| is_punctuation(word)).unwrap_or_default();

        let (mark, bytes) =
            bytes.split_at(if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 });
        let mut file = TestFile {
            mark,
            lines: Vec::new(),
            comment,
            parts: Vec::new(),
            definitions: FxHashMap::default(),
        };
        let mut part_start = 0;
        for (index, (line, (content, ending))) in source.lines().zip(raw_lines(bytes)).enumerate() {
            let column = stale.iter().filter_map(|prefixes| prefixes.column(line)).min();
            if let Some(column) = column.filter(|&column| ends_in_string(&line.text[..column], comment)) {
                let first = line.text.as_bytes()[column];
                let advice = format!("in MLIR or LLVM IR, write `\\{first:02X}` for its first letter");
                let problem = format!("FileCheck takes this part of a string for a directive; {advice}");
                return Err(source.error(line.span_from(column), problem));
            }
            let code = column.map(|column| code_before(&line.text[..column], comment));
            let kept = code.map_or(Some(content), |code| (!code.is_empty()).then_some(code.as_bytes()));
            file.lines.push(Line { text: line.text, kept, ending });
            if sections::is_split_marker(line.text) {
                file.parts.push(part_start..index);
                part_start = index + 1;
            } else if let Some(name) = sections::symbol_defined_by(line.text) {
                file.definitions.entry(name).or_default().push(index);
            }
        }
        file.parts.push(part_start..file.lines.len());
        Ok(file)
    }

    pub fn defines(&self, name: &str) -> bool {
        self.definitions.contains_key(name)
    }

    /// Puts each section before the function that it came from. Checks must keep the order of the output, so one
    /// with no such function further down joins the section before it, or at the start of a part the one after it.
    pub fn place(&self, sections: &[Section], describe: impl Fn(&Section) -> Vec<Check>) -> Blocks {
        let parts_agree = sections.last().is_some_and(|last| (1..self.parts.len()).contains(&last.part));
        let mut blocks = Blocks::new();
        let mut next_line = 0;
        for group in sections.chunk_by(|one, other| !parts_agree || one.part == other.part) {
            let part = if parts_agree { self.parts[group[0].part].clone() } else { 0..self.lines.len() };
            next_line = next_line.max(part.start);
            let mut find = |section: &Section| {
                let name = section.name?;
                let lines = self.definitions.get(name)?;
                let line = *lines.get(lines.partition_point(|&line| line < next_line))?;
                (line < part.end).then(|| {
                    next_line = line + 1;
                    self.place_before(line, name)
                })
            };
            let places: Vec<Option<usize>> = group.iter().map(&mut find).collect();
            let mut place =
                places.iter().flatten().next().copied().unwrap_or_else(|| self.place_within(part));
            for (section, own) in group.iter().zip(places) {
                place = own.unwrap_or(place);
                blocks.entry(place).or_default().extend(describe(section));
            }
        }
        blocks
    }

    /// Where the old checks stood, if they led up to the definition at `line`, or else right above it.
    fn place_before(&self, line: usize, name: &str) -> usize {
        let above =
            self.lines[..line].iter().rposition(|line| !line.text.trim().is_empty()).map_or(0, |at| at + 1);
        let start = self.lines[..above].iter().rposition(|line| line.kept.is_some()).map_or(0, |at| at + 1);
        if self.lines[start..above].iter().any(|line| line.text.contains(name)) { start } else { line }
    }

    /// Where the old checks of `part` began, or else after its text.
    fn place_within(&self, part: Range<usize>) -> usize {
        let lines = &self.lines[part.clone()];
        let end = || lines.iter().rposition(|line| !line.text.trim().is_empty()).map_or(0, |last| last + 1);
        part.start + lines.iter().position(|line| line.kept.is_none()).unwrap_or_else(end)
    }

    pub fn with_checks(&self, insertions: &Insertions) -> Vec<u8> {
        let ending =
            self.lines.first().map(|line| line.ending).filter(|ending| !ending.is_empty()).unwrap_or(b"\n");
        let mut text = self.mark.to_vec();
        let insert = |text: &mut Vec<u8>, blocks: &[(&str, Vec<Check>)], next: &str| {
            let indent = &next[..next.len() - next.trim_start_matches([' ', '\t']).len()];
            let space = if self.comment.is_empty() { "" } else { " " };
            for (prefix, checks) in blocks {
                for check in checks {
                    text.extend(format!("{indent}{}{space}{}", self.comment, check.spell(prefix)).as_bytes());
                    text.extend(ending);
                }
            }
        };
        let mut last_ending = ending;
        for (index, line) in self.lines.iter().enumerate() {
            insert(&mut text, insertions.get(&index).map_or(&[], Vec::as_slice), line.text);
            if let Some(kept) = line.kept {
                last_ending = if line.ending.is_empty() { ending } else { line.ending };
                text.extend(kept.iter().chain(last_ending));
            }
        }
        insertions.range(self.lines.len()..).for_each(|(_, blocks)| insert(&mut text, blocks, ""));
        if self.lines.last().is_some_and(|line| line.ending.is_empty()) {
            let ending = if text.ends_with(ending) { ending } else { last_ending };
            text.truncate(text.len() - ending.len());
        }
        text
    }
}

/// Each line's text and ending, cut as [`Source`] cuts them.
fn raw_lines(mut rest: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    std::iter::from_fn(move || {
        let (text, after) = rest.split_at(memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len()));
        let ending;
        (ending, rest) = after.split_at(if after.starts_with(b"\r\n") { 2 } else { after.len().min(1) });
        (!text.is_empty() || !ending.is_empty()).then_some((text, ending))
    })
}

/// What is left of a line whose check is removed: `text` precedes the directive.
fn code_before<'a>(text: &'a str, comment: &str) -> &'a str {
    let text = text.trim_end();
    let code = match comment.chars().next() {
        Some(first) if text.ends_with(comment) => text[..text.len() - comment.len()].trim_end_matches(first),
        _ => text,
    };
    if code.chars().all(|character| " \t/;#".contains(character)) { "" } else { code.trim_end() }
}

/// Whether the start of a line opens a string, outside any comment, and does not close it.
fn ends_in_string(text: &str, comment: &str) -> bool {
    let (mut is_open, mut characters) = (false, text.char_indices());
    while let Some((at, character)) = characters.next() {
        match character {
            _ if !is_open && text[at..].starts_with(comment) => break,
            '"' => is_open = !is_open,
            '\\' => drop(characters.next()),
            _ => {}
        }
    }
    is_open
}

fn is_punctuation(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_punctuation())
}
