//! Finds a pattern in a text.
//!
//! The match is the one POSIX asks for: the leftmost, then the longest, then the one whose earlier parts are
//! longest. The regex crate prefers earlier alternatives instead and has no back-references, so the parts are tried
//! one by one. Where to try them comes from the pattern's fixed text, which needs nothing compiled. If that does not
//! soon find the match, one regex for the whole pattern takes over, and keeps the time linear.

use super::pattern::{Part, Pattern};
use super::posix::{self, Regex};
use super::variables::Variables;
use memchr::{memchr, memmem, memrchr};
use regex_automata::{Input, meta};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::ops::Range;

/// How many lines, and how long, are tried before compiling the whole pattern is the cheaper way.
const MOST_CANDIDATES: usize = 64;
const LONGEST_CANDIDATE: usize = 1024;
/// The ways to cut a line among variables that the pattern repeats grow exponentially. This many are tried, and four
/// more for each byte of the text.
const MOST_GUESSES: usize = 50_000;

/// A part of a pattern, with the values of its variables filled in.
#[derive(Clone)]
pub enum Piece<'a> {
    Text(Cow<'a, [u8]>),
    Regex(&'a Regex),
    Repeat(usize),
}

impl Piece<'_> {
    pub fn text(&self) -> Option<&[u8]> {
        if let Piece::Text(text) = self { Some(text) } else { None }
    }

    fn can_span_lines(&self) -> bool {
        match self {
            Piece::Text(text) => text.contains(&b'\n'),
            Piece::Regex(regex) => regex.can_span_lines,
            Piece::Repeat(_) => false,
        }
    }
}

pub fn fill_in<'a>(pattern: &'a Pattern, variables: &'a Variables) -> Result<Vec<Piece<'a>>, String> {
    let mut pieces = Vec::with_capacity(pattern.parts.len());
    for part in &pattern.parts {
        pieces.push(match part {
            Part::Text(text) => Piece::Text(text.as_bytes().into()),
            Part::Regex(regex) => Piece::Regex(regex),
            Part::Variable(name) => Piece::Text(variables.string(name)?.into()),
            Part::Repeat(part) => Piece::Repeat(*part),
            Part::Number(expression, format) => {
                Piece::Text(format.write(expression.evaluate(variables)?)?.into_bytes().into())
            }
        });
    }
    if pieces.iter().all(|piece| piece.text().is_some_and(<[u8]>::is_empty)) {
        return Err("the pattern is empty once its variables are filled in".into());
    }
    Ok(pieces)
}

/// Where each piece starts in a match, followed by where the last one ends.
pub type Bounds = Vec<usize>;

/// Searches for patterns, compiling each distinct one at most once.
pub struct Searcher {
    ignore_case: bool,
    wholes: FxHashMap<String, (meta::Regex, Regex)>,
}

impl Searcher {
    pub fn new(ignore_case: bool) -> Self {
        Searcher { ignore_case, wholes: FxHashMap::default() }
    }

    /// The first match.
    pub fn find(&mut self, pieces: &[Piece], text: &[u8]) -> Result<Option<Bounds>, String> {
        let mut matcher = Matcher::new(pieces, text, self.ignore_case);
        if !self.ignore_case && pieces.iter().all(|piece| piece.text().is_some()) {
            let literal = match pieces {
                [Piece::Text(only)] => Cow::Borrowed(&**only),
                _ => pieces.iter().filter_map(Piece::text).collect::<Vec<_>>().concat().into(),
            };
            let Some(start) = find_text(text, &literal) else { return Ok(None) };
            return matcher.match_at(start..start + literal.len());
        }
        let mut from = 0;
        let longest = pieces.iter().filter_map(Piece::text).max_by_key(|text| text.len());
        if let Some(needle) =
            longest.filter(|_| !self.ignore_case && !pieces.iter().any(Piece::can_span_lines))
        {
            for _ in 0..MOST_CANDIDATES {
                let Some(line) = next_line_with(needle, text, from) else { return Ok(None) };
                if line.len() > LONGEST_CANDIDATE {
                    break;
                }
                if let Some(bounds) = matcher.match_in(line.clone())? {
                    return Ok(Some(bounds));
                }
                from = line.end + 1;
            }
        }
        let (starts, ends) = self.compile(pieces)?;
        while from <= text.len() {
            let Some(found) = starts.find(Input::new(text).range(from..)) else { break };
            let mut furthest = found.start();
            ends.each_end(text, found.start(), |end| furthest = end)?;
            if let Some(bounds) = matcher.match_at(found.start()..furthest)? {
                return Ok(Some(bounds));
            }
            from = found.start() + 1;
        }
        Ok(None)
    }

    /// The whole pattern, to find where a match may start, and where it may then end.
    fn compile(&mut self, pieces: &[Piece]) -> Result<&(meta::Regex, Regex), String> {
        Ok(match self.wholes.entry(whole_regex(pieces)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let config = meta::Config::new().utf8_empty(false).onepass(false).auto_prefilter(false);
                let starts = meta::Builder::new()
                    .configure(config)
                    .syntax(posix::syntax(self.ignore_case))
                    .build(entry.key())
                    .map_err(posix::too_large)?;
                let ends = Regex::new(entry.key().clone(), self.ignore_case)?;
                entry.insert((starts, ends))
            }
        })
    }
}

/// Most matches are near, where the set-up of a vectorised search costs more than it saves.
fn find_text(text: &[u8], needle: &[u8]) -> Option<usize> {
    const NEAR: usize = 128;
    let Some(&first) = needle.first() else { return Some(0) };
    let near = &text[..text.len().min(NEAR)];
    let found = memchr::memchr_iter(first, near).find(|&start| text[start..].starts_with(needle));
    found.or_else(|| Some(near.len() + memmem::find(&text[near.len()..], needle)?))
}

/// The first line that holds `needle`, of those that start at `from` or later.
fn next_line_with(needle: &[u8], text: &[u8], from: usize) -> Option<Range<usize>> {
    let found = from + find_text(text.get(from..)?, needle)?;
    let start = memrchr(b'\n', &text[from..found]).map_or(from, |newline| from + newline + 1);
    Some(start..memchr(b'\n', &text[found..]).map_or(text.len(), |newline| found + newline))
}

/// Tries the pieces of one pattern at one start after another.
struct Matcher<'a> {
    pieces: &'a [Piece<'a>],
    text: &'a [u8],
    ignore_case: bool,
    /// A regex, a place, and the texts still to be repeated: what can follow depends on nothing else.
    visited: FxHashSet<(usize, usize, Vec<&'a [u8]>)>,
    /// A piece, and where it would start.
    pending: Vec<(usize, usize)>,
    guesses: usize,
}

impl<'a> Matcher<'a> {
    fn new(pieces: &'a [Piece<'a>], text: &'a [u8], ignore_case: bool) -> Self {
        Matcher { pieces, text, ignore_case, visited: FxHashSet::default(), pending: Vec::new(), guesses: 0 }
    }

    fn match_in(&mut self, line: Range<usize>) -> Result<Option<Bounds>, String> {
        let mut rest = &self.text[line.clone()];
        for needle in self.pieces.iter().filter_map(Piece::text) {
            let Some(start) = find_text(rest, needle) else { return Ok(None) };
            rest = &rest[start + needle.len()..];
        }
        let first = self.pieces[0].text().unwrap_or_default();
        for start in line.start..=line.end {
            if self.text[start..].starts_with(first)
                && let Some(bounds) = self.match_at(start..line.end)?
            {
                return Ok(Some(bounds));
            }
        }
        Ok(None)
    }

    /// The best match that starts where `span` does, by a depth-first search that tries longer pieces first.
    /// No match ends beyond `span`, so one that reaches its end stops the search.
    fn match_at(&mut self, span: Range<usize>) -> Result<Option<Bounds>, String> {
        let Matcher { pieces, text, ignore_case, .. } = *self;
        let mut best: Option<Bounds> = None;
        let mut bounds = Vec::with_capacity(pieces.len() + 1);
        self.pending.clear();
        self.pending.push((0, span.start));
        while let Some((index, position)) = self.pending.pop() {
            bounds.truncate(index);
            bounds.push(position);
            let matched = |part: usize| &text[bounds[part]..bounds[part + 1]];
            let expected = match pieces.get(index) {
                Some(Piece::Text(expected)) => expected,
                Some(Piece::Repeat(part)) => matched(*part),
                Some(Piece::Regex(regex)) => {
                    let captured = pieces[index..].iter().filter_map(|piece| match *piece {
                        Piece::Repeat(part) if part < index => Some(matched(part)),
                        _ => None,
                    });
                    let captured: Vec<&[u8]> = captured.collect();
                    if captured.len() > 1 {
                        self.guesses += 1;
                    }
                    if self.guesses > MOST_GUESSES + 4 * text.len() {
                        return Err(
                            "the variables that this pattern repeats can match in too many ways".into()
                        );
                    }
                    if self.visited.insert((index, position, captured)) {
                        let next = pieces.get(index + 1).and_then(Piece::text).and_then(<[u8]>::first);
                        regex.each_end(text, position, |end| {
                            if next.is_none() || ignore_case || next == text.get(end) {
                                self.pending.push((index + 1, end));
                            }
                        })?;
                    }
                    continue;
                }
                None if position == span.end => return Ok(Some(bounds)),
                None => {
                    if best.as_ref().is_none_or(|best| best[index] < position) {
                        best = Some(bounds.clone());
                    }
                    continue;
                }
            };
            let end = position + expected.len();
            let same =
                |found: &[u8]| found == expected || ignore_case && found.eq_ignore_ascii_case(expected);
            if text.get(position..end).is_some_and(same) {
                self.pending.push((index + 1, end));
            }
        }
        Ok(best)
    }
}

/// A regex that matches wherever the pieces do, and elsewhere too if one is a repeat.
fn whole_regex(pieces: &[Piece]) -> String {
    let mut whole = String::new();
    for piece in pieces {
        match piece {
            Piece::Text(text) => posix::push_escaped(&mut whole, text),
            Piece::Regex(regex) => whole.extend(["(?:", &regex.text, ")"]),
            Piece::Repeat(part) => match pieces[*part] {
                // An assertion that held for the original need not hold for its copy.
                Piece::Regex(regex) if !regex.has_assertion => whole.extend(["(?:", &regex.text, ")"]),
                _ => whole.push_str("(?s:.*?)"),
            },
        }
    }
    whole
}
