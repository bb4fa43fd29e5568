//! `--verify-diagnostics`: comments such as `// expected-error @+1 {{text}}`, checked against what was reported.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use waveloom_core::diagnostic::Source;
use waveloom_core::{Context, Diagnostic, Loc, Result, bail};

use crate::Reports;

static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"expected-(error|warning|remark|note)(-re)? *(?:@([+-][0-9]{1,9}|above|below|unknown))? *\{\{(.*)\}\}",
    )
    .expect("the pattern is valid")
});

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Strictness {
    /// Each error, warning and remark must be expected
    All,
    /// Others may come too
    OnlyExpected,
}

struct Expectation<'a> {
    loc: Loc,
    level: &'a str,
    /// `None` for a diagnostic with no location.
    line: Option<usize>,
    text: &'a str,
    /// What the text stands for in the `-re` form.
    pattern: Option<Regex>,
}

/// What is wrong if one part of a source gave this error, or none, and the warnings and remarks in the reports, which
/// are taken from there. A note need not be expected.
pub(super) fn check(
    context: &Context,
    source: &Source,
    part: Range<usize>,
    strictness: Strictness,
    error: Option<Diagnostic>,
    reports: &Reports,
) -> Vec<Diagnostic> {
    let mut reported = Vec::new();
    for (level, remarks) in [("warning", Some(&reports.warnings)), ("remark", reports.remarks.as_ref())] {
        let taken = remarks.into_iter().flat_map(|remarks| remarks.take(context));
        reported.extend(taken.map(|remark| (level, remark.loc, remark.message)));
    }
    if let Some(error) = error {
        reported.push(("error", error.loc(), error.message().to_owned()));
        reported.extend(error.notes().iter().map(|note| ("note", note.loc, note.message.clone())));
    }
    let mut expected = match expectations(source, part) {
        Ok(expected) => expected,
        Err(error) => return vec![error],
    };
    let mut faults = Vec::new();
    for (level, loc, message) in reported {
        let line = context.position(loc).map(|position| position.line);
        match expected.iter().position(|it| it.level == level && it.line == line && it.accepts(&message)) {
            Some(index) => drop(expected.remove(index)),
            None if level == "note" || strictness == Strictness::OnlyExpected => {}
            None => faults.push(Diagnostic::error(loc, format!("unexpected {level}: {message}"))),
        }
    }
    faults.extend(expected.iter().map(|Expectation { loc, level, text, .. }| {
        Diagnostic::error(*loc, format!("expected {level} \"{text}\" was not produced"))
    }));
    faults
}

impl Expectation<'_> {
    fn accepts(&self, message: &str) -> bool {
        self.pattern.as_ref().map_or_else(|| message.contains(self.text), |pattern| pattern.is_match(message))
    }
}

fn expectations(source: &Source, part: Range<usize>) -> Result<Vec<Expectation<'_>>> {
    let (first_line, mut offset) = (source.line_and_column(part.start).0, part.start);
    let lines: Vec<&str> = source.text[part].split_inclusive('\n').collect();
    let is_code = |&index: &usize| !COMMENT.is_match(lines[index]);
    let mut all = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if let Some(comment) = COMMENT.captures(line) {
            let group = |number| comment.get(number).map_or("", |group| group.as_str());
            let line = match group(3) {
                "unknown" => None,
                "above" => (0..index).rfind(is_code).map(|index| first_line + index),
                "below" => (index..lines.len()).find(is_code).map(|index| first_line + index),
                distance => Some((first_line + index).saturating_add_signed(distance.parse().unwrap_or(0))),
            };
            let (loc, text) = (source.loc(offset + comment.get_match().start()), group(4));
            let pattern = comment.get(2).map(|_| pattern(text, loc)).transpose()?;
            all.push(Expectation { loc, level: group(1), line, text, pattern });
        }
        offset += line.len();
    }
    Ok(all)
}

/// Plain text, with regular expressions between `{{` and `}}`.
fn pattern(mut text: &str, loc: Loc) -> Result<Regex> {
    let mut whole = String::new();
    while let Some((plain, rest)) = text.split_once("{{") {
        let Some((expression, rest)) = rest.split_once("}}") else {
            bail!(loc, "a '{{{{' has no closing '}}}}'")
        };
        whole += &format!("{}({expression})", regex::escape(plain));
        text = rest;
    }
    Regex::new(&(whole + &regex::escape(text)))
        .or_else(|error| bail!(loc, "invalid regular expression: {error}"))
}
