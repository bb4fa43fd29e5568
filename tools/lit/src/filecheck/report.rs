//! Describes a directive that failed: where it is, where the search began, and what came closest.

use super::directive::Directive;
use super::options::{Dump, Options};
use super::pattern::Part;
use super::search::fill_in;
use super::variables::Variables;
use crate::source::{Error, Source};
use annotate_snippets::{AnnotationKind, Level, Renderer};
use std::ops::Range;

/// How many lines, and how many characters of each, are compared in the search for a near miss.
const NEAR_MISS_LINES: usize = 2000;
const NEAR_MISS_WIDTH: usize = 300;

pub struct Report<'a> {
    pub directive: &'a Directive<'a>,
    pub input: &'a Source,
    pub variables: &'a Variables,
    pub options: &'a Options,
}

impl Report<'_> {
    pub fn not_found(&self, problem: &str, region: Range<usize>) -> Error {
        let region = self.input.whole_characters(region);
        self.render(
            problem,
            region.start,
            self.near_miss(region.clone()).map(|span| (span, "the closest text")),
        )
    }

    pub fn misplaced(&self, problem: &str, start: usize, found: Range<usize>) -> Error {
        let start = self.input.text.floor_char_boundary(start);
        self.render(problem, start, Some((self.input.whole_characters(found), "found here")))
    }

    fn render(&self, problem: &str, start: usize, highlight: Option<(Range<usize>, &str)>) -> Error {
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
            .annotations(highlight.map(|(span, label)| AnnotationKind::Primary.span(span).label(label)));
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
        values
    }

    /// The line of `region` that is most like the pattern's fixed text, if any is much like it.
    fn near_miss(&self, region: Range<usize>) -> Option<Range<usize>> {
        let mut wanted = String::new();
        for piece in fill_in(&self.directive.pattern, self.variables).ok()? {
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
