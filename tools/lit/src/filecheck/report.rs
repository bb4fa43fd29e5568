//! Describes a directive that failed: where it is, where the search began, and what came closest.

use super::directive::Directive;
use super::options::{Dump, Options};
use super::pattern::Part;
use super::search::{Piece, Searcher, fill_in};
use super::variables::Variables;
use crate::Error;
use crate::source::Source;
use annotate_snippets::{Annotation, AnnotationKind, Level, Renderer};
use std::collections::BTreeSet;
use std::ops::Range;

/// How many lines, and how many characters of each, are compared in the search for a near miss.
const NEAR_MISS_LINES: usize = 2000;
const NEAR_MISS_WIDTH: usize = 300;
/// How many bytes of the pattern are quoted where a near miss departs from it.
const QUOTED: usize = 24;

pub struct Report<'a> {
    pub directive: &'a Directive<'a>,
    pub input: &'a Source,
    pub variables: &'a Variables,
    pub options: &'a Options,
}

impl Report<'_> {
    pub fn not_found(&self, problem: &str, region: Range<usize>) -> Error {
        let region = self.input.whole_characters(region);
        let pieces = fill_in(&self.directive.pattern, self.variables).unwrap_or_default();
        let mut highlights = Vec::new();
        if let Some(line) = self.near_miss(&pieces, region.clone()) {
            highlights.push(AnnotationKind::Primary.span(line.clone()).label("the closest text"));
            if let Some((end, expected)) = self.first_difference(&pieces, line) {
                highlights
                    .push(AnnotationKind::Context.span(end..end).label(format!("expected {expected} here")));
            }
        }
        self.render(problem, region.start, highlights)
    }

    pub fn misplaced(&self, problem: &str, start: usize, found: Range<usize>) -> Error {
        let start = self.input.text.floor_char_boundary(start);
        let found = AnnotationKind::Primary.span(self.input.whole_characters(found)).label("found here");
        self.render(problem, start, vec![found])
    }

    fn render(&self, problem: &str, start: usize, highlights: Vec<Annotation>) -> Error {
        let Directive { name, source, span, .. } = self.directive;
        let shown: usize = self.input.text[start..]
            .split_inclusive('\n')
            .take(self.options.context_lines().saturating_add(1))
            .map(str::len)
            .sum();
        let shown_end = start + self.input.text[start..start + shown].trim_end().len();
        let input = self
            .input
            .snippet()
            .annotation(AnnotationKind::Context.span(start..start).label("searching from here"))
            .annotation(AnnotationKind::Visible.span(start..shown_end))
            .annotations(highlights);
        let report = Level::ERROR
            .primary_title(format!("{name}: {problem}"))
            .element(source.snippet().annotation(AnnotationKind::Primary.span(span.clone())))
            .elements((self.options.dump_input != Dump::Never).then_some(input))
            .elements(self.values().into_iter().map(|value| Level::NOTE.message(value)));
        Error(Renderer::plain().render(&[report]))
    }

    /// The value of each variable that the pattern uses.
    fn values(&self) -> Vec<String> {
        let mut values = Vec::new();
        for part in &self.directive.pattern.parts {
            match part {
                Part::Variable(name) => {
                    let value = self.variables.string(name).map(String::from_utf8_lossy);
                    values.extend(value.map(|value| format!("{name} is `{value}`")));
                }
                Part::Number(expression, _) => {
                    for name in expression.variables() {
                        values.extend(self.variables.number(name).map(|value| format!("{name} is {value}")));
                    }
                }
                _ => {}
            }
        }
        let mut seen = BTreeSet::new();
        values.retain(|value| seen.insert(value.clone()));
        values
    }

    /// The line of `region` that is most like the pattern's fixed text, if any is much like it.
    fn near_miss(&self, pieces: &[Piece], region: Range<usize>) -> Option<Range<usize>> {
        let mut wanted = String::new();
        for piece in pieces {
            wanted.push_str(&String::from_utf8_lossy(piece.text().unwrap_or_default()));
        }
        let (mut best, mut best_likeness) = (None, 0.2);
        let mut start = region.start;
        for line in self.input.text[region].split('\n').take(NEAR_MISS_LINES) {
            let trimmed = line.trim_start();
            let compared = &trimmed[..trimmed.floor_char_boundary(NEAR_MISS_WIDTH)];
            let likeness = strsim::sorensen_dice(&wanted, compared);
            if likeness > best_likeness && !compared.is_empty() {
                let first = start + line.len() - trimmed.len();
                (best, best_likeness) = (Some(first..first + compared.len()), likeness);
            }
            start += line.len() + 1;
        }
        best
    }

    /// Where the longest start of the pattern that `line` holds ends, and what the pattern has next.
    fn first_difference(&self, pieces: &[Piece], line: Range<usize>) -> Option<(usize, String)> {
        // A cut is a number of whole pieces, and of bytes of the text after them.
        let length = |piece: &Piece| piece.text().map_or(1, <[u8]>::len);
        let cuts =
            (0..pieces.len()).flat_map(|index| (0..length(&pieces[index])).map(move |bytes| (index, bytes)));
        let cuts: Vec<_> = cuts.skip(1).take(NEAR_MISS_WIDTH).collect();
        let mut searcher = Searcher::new(self.options.ignore_case);
        let mut end_of = |&(index, bytes): &(usize, usize)| {
            let mut start = pieces[..index].to_vec();
            start.extend(pieces[index].text().map(|text| Piece::Text(text[..bytes].into())));
            searcher.find(&start, self.input.text[line.clone()].as_bytes()).ok()??.pop()
        };
        let cut @ &(index, bytes) = cuts[..cuts.partition_point(|cut| end_of(cut).is_some())].last()?;
        // A letter or two match by chance, and a clipped line can differ where it is clipped.
        let matched: usize = pieces[..index].iter().filter_map(Piece::text).map(<[u8]>::len).sum();
        if matched + bytes < 3 || line.len() >= NEAR_MISS_WIDTH {
            return None;
        }
        let expected = match (&self.directive.pattern.parts[index], pieces[index].text()) {
            (Part::Variable(name), _) => format!("the value of {name}"),
            (_, Some(text)) => {
                format!("`{}`", String::from_utf8_lossy(&text[bytes..text.len().min(bytes + QUOTED)]))
            }
            (Part::Repeat(_), _) => "the variable's text again".into(),
            _ => "a match of the next regex".into(),
        };
        Some((self.input.text.floor_char_boundary(line.start + end_of(cut)?), expected))
    }
}

/// Each line of the input after its number, and below it the line of each directive that matched there.
/// `matches` holds the offsets of both. Lines without a match are shown only if `whole`.
pub fn annotate(checks: &Source, input: &Source, mut matches: Vec<(usize, usize)>, whole: bool) -> String {
    let check_lines: Vec<_> = checks.lines().collect();
    matches.sort_by_key(|&(directive, found)| (found, directive));
    matches.dedup();
    let mut matches = matches.into_iter().peekable();
    let mut text = String::new();
    for line in input.lines() {
        let is_here = |&(_, found): &(usize, usize)| found <= line.span_from(0).end;
        if whole && line.offset < input.text.len() || matches.peek().is_some_and(is_here) {
            text += &format!("{:6}: {}\n", line.number, line.text);
        }
        while let Some((directive, _)) = matches.next_if(is_here) {
            let check = check_lines[check_lines.partition_point(|line| line.offset <= directive) - 1];
            text += &format!("        matches line {}: {}\n", check.number, check.text.trim());
        }
    }
    text
}
