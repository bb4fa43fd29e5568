//! Finds a pattern in a text.
//!
//! The match is the one POSIX asks for: the leftmost, then the longest, then the one whose earlier parts are
//! longest. The regex crate prefers earlier alternatives instead and has no back-references. So one regex for the
//! whole pattern only finds, in linear time, where a match may lie; from there the parts are tried one by one.

use super::pattern::{Part, Pattern};
use super::posix;
use super::variables::Variables;
use regex_automata::hybrid::dfa::{Cache, DFA, OverlappingState};
use regex_automata::nfa::thompson;
use regex_automata::{Anchored, Input, MatchKind, meta};
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// A part of a pattern, with the values of its variables filled in.
pub enum Piece<'a> {
    Text(Vec<u8>),
    Regex(&'a str),
    Repeat(usize),
}

pub fn fill_in<'a>(pattern: &'a Pattern, variables: &Variables) -> Result<Vec<Piece<'a>>, String> {
    let piece = |part: &'a Part| {
        Ok(match part {
            Part::Text(text) => Piece::Text(text.as_bytes().into()),
            Part::Regex(regex) => Piece::Regex(regex),
            Part::Variable(name) => Piece::Text(variables.string(name)?.into()),
            Part::Repeat(part) => Piece::Repeat(*part),
            Part::Number(expression, format) => {
                Piece::Text(format.write(expression.evaluate(variables)?)?.into())
            }
        })
    };
    let pieces: Vec<Piece> = pattern.parts.iter().map(piece).collect::<Result<_, String>>()?;
    if pieces.iter().all(|piece| matches!(piece, Piece::Text(text) if text.is_empty())) {
        return Err("the pattern is empty once its variables are filled in".into());
    }
    Ok(pieces)
}

/// Searches for patterns, compiling each distinct regex once.
pub struct Searcher {
    ignore_case: bool,
    wholes: HashMap<String, meta::Regex>,
    pieces: HashMap<String, (DFA, Cache)>,
}

impl Searcher {
    pub fn new(ignore_case: bool) -> Self {
        Searcher { ignore_case, wholes: HashMap::new(), pieces: HashMap::new() }
    }

    /// Where each piece starts in the first match, followed by where the last one ends.
    pub fn find(&mut self, pieces: &[Piece], text: &[u8]) -> Result<Option<Vec<usize>>, String> {
        let literal: Option<Vec<&[u8]>> = pieces
            .iter()
            .map(|piece| if let Piece::Text(text) = piece { Some(&text[..]) } else { None })
            .collect();
        if let Some(literal) = literal.filter(|_| !self.ignore_case) {
            let Some(start) = memchr::memmem::find(text, &literal.concat()) else { return Ok(None) };
            return self.match_at(pieces, text, start..text.len());
        }
        let whole = whole_regex(pieces);
        let mut from = 0;
        while from <= text.len() {
            let Some(start) = self.next_start(&whole, text, from)? else { break };
            let mut furthest = start;
            self.each_end(&whole, text, start, |end| furthest = end)?;
            if let Some(bounds) = self.match_at(pieces, text, start..furthest)? {
                return Ok(Some(bounds));
            }
            from = start + 1;
        }
        Ok(None)
    }

    fn next_start(&mut self, whole: &str, text: &[u8], from: usize) -> Result<Option<usize>, String> {
        let regex = match self.wholes.entry(whole.into()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let config = meta::Config::new().utf8_empty(false).onepass(false).auto_prefilter(false);
                let regex = meta::Builder::new()
                    .configure(config)
                    .syntax(posix::syntax(self.ignore_case))
                    .build(whole);
                entry.insert(regex.map_err(too_large)?)
            }
        };
        Ok(regex.find(Input::new(text).range(from..)).map(|found| found.start()))
    }

    /// The best match that starts where `span` does, by a depth-first search that tries longer pieces first.
    /// No match ends beyond `span`, so one that reaches its end stops the search.
    fn match_at(
        &mut self,
        pieces: &[Piece],
        text: &[u8],
        span: Range<usize>,
    ) -> Result<Option<Vec<usize>>, String> {
        let repeated: Vec<usize> = pieces
            .iter()
            .filter_map(|piece| if let Piece::Repeat(part) = piece { Some(*part) } else { None })
            .collect();
        let mut best: Option<Vec<usize>> = None;
        let mut bounds = Vec::new();
        let mut visited = HashSet::new();
        let mut stack = vec![(0, span.start)];
        while let Some((index, position)) = stack.pop() {
            bounds.truncate(index);
            bounds.push(position);
            let matched = |part: usize| &text[bounds[part]..bounds[part + 1]];
            // What can follow depends only on the place and on the texts still to be repeated.
            let captured: Vec<_> =
                repeated.iter().filter(|&&part| part < index).map(|&part| matched(part)).collect();
            if !visited.insert((index, position, captured)) {
                continue;
            }
            let expected = match pieces.get(index) {
                Some(Piece::Text(expected)) => expected,
                Some(Piece::Repeat(part)) => matched(*part),
                Some(Piece::Regex(regex)) => {
                    self.each_end(regex, text, position, |end| stack.push((index + 1, end)))?;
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
                |found: &[u8]| found == expected || self.ignore_case && found.eq_ignore_ascii_case(expected);
            if text.get(position..end).is_some_and(same) {
                stack.push((index + 1, end));
            }
        }
        Ok(best)
    }

    /// Visits, in rising order, every place where a match of `regex` that starts at `start` can end.
    fn each_end(
        &mut self,
        regex: &str,
        text: &[u8],
        start: usize,
        mut visit: impl FnMut(usize),
    ) -> Result<(), String> {
        let (dfa, cache) = match self.pieces.entry(regex.into()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let dfa = DFA::builder()
                    .configure(DFA::config().match_kind(MatchKind::All))
                    .syntax(posix::syntax(self.ignore_case))
                    .thompson(thompson::Config::new().utf8(false))
                    .build(regex)
                    .map_err(too_large)?;
                let cache = dfa.create_cache();
                entry.insert((dfa, cache))
            }
        };
        let input = Input::new(text).range(start..).anchored(Anchored::Yes);
        let mut state = OverlappingState::start();
        loop {
            dfa.try_search_overlapping_fwd(cache, &input, &mut state).map_err(too_large)?;
            let Some(end) = state.get_match() else { return Ok(()) };
            visit(end.offset());
        }
    }
}

/// A regex that matches wherever the pieces do, and elsewhere too if one is a repeat.
fn whole_regex(pieces: &[Piece]) -> String {
    let mut whole = String::new();
    for piece in pieces {
        match piece {
            Piece::Text(text) => posix::push_escaped(&mut whole, text),
            Piece::Regex(regex) => whole.extend(["(?:", regex, ")"]),
            Piece::Repeat(part) => match pieces[*part] {
                // An assertion that held for the original need not hold for its copy.
                Piece::Regex(regex) if !posix::has_assertion(regex) => whole.extend(["(?:", regex, ")"]),
                _ => whole.push_str("(?s:.*?)"),
            },
        }
    }
    whole
}

fn too_large(error: impl std::error::Error) -> String {
    format!("the regular expression is too large: {error}")
}
