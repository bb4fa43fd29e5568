//! `--verify-diagnostics`: comments such as `// expected-error @+1 {{text}}`, checked against what was reported.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use waveloom_core::diagnostic::Source;
use waveloom_core::{Context, Diagnostic, Loc};

static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"expected-(error|note) *(?:@([+-][0-9]{1,9}|above|below|unknown))? *\{\{(.*)\}\}")
        .expect("the pattern is valid")
});

struct Expectation<'a> {
    loc: Loc,
    level: &'a str,
    /// `None` for a diagnostic with no location.
    line: Option<usize>,
    text: &'a str,
}

/// What is wrong if one part of a source gave this error, or none. A note need not be expected.
pub fn check(
    context: &Context,
    source: &Source,
    part: Range<usize>,
    error: Option<Diagnostic>,
) -> Vec<Diagnostic> {
    let mut expected = expectations(source, part);
    let mut meet = |level: &str, loc: Loc, message: &str| {
        let line = context.position(loc).map(|position| position.line);
        let is_met = |it: &Expectation| it.level == level && it.line == line && message.contains(it.text);
        expected.iter().position(is_met).map(|index| expected.remove(index)).is_some()
    };
    let mut faults = Vec::new();
    if let Some(error) = error {
        if !meet("error", error.loc(), error.message()) {
            faults.push(Diagnostic::error(error.loc(), format!("unexpected error: {}", error.message())));
        }
        for note in error.notes() {
            meet("note", note.loc, &note.message);
        }
    }
    faults.extend(expected.iter().map(|Expectation { loc, level, text, .. }| {
        Diagnostic::error(*loc, format!("expected {level} \"{text}\" was not produced"))
    }));
    faults
}

fn expectations(source: &Source, part: Range<usize>) -> Vec<Expectation<'_>> {
    let (first_line, mut offset) = (source.line_and_column(part.start).0, part.start);
    let lines: Vec<&str> = source.text[part].split_inclusive('\n').collect();
    let is_code = |&index: &usize| !COMMENT.is_match(lines[index]);
    let mut all = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if let Some(comment) = COMMENT.captures(line) {
            let group = |number| comment.get(number).map_or("", |group| group.as_str());
            let line = match group(2) {
                "unknown" => None,
                "above" => (0..index).rfind(is_code).map(|index| first_line + index),
                "below" => (index..lines.len()).find(is_code).map(|index| first_line + index),
                distance => Some((first_line + index).saturating_add_signed(distance.parse().unwrap_or(0))),
            };
            let loc = source.loc(offset + comment.get_match().start());
            all.push(Expectation { loc, level: group(1), line, text: group(3) });
        }
        offset += line.len();
    }
    all
}
