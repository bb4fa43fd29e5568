//! Substitutions in RUN lines, which happen in two rounds.
//!
//! Macros (from DEFINE and `lit.toml`) are expanded before a line is parsed, so they can hold any shell syntax.
//! Paths are filled in afterwards, word by word, so that a space or a quote in a file's name stays text.

use super::suite::Suite;
use super::{Grammar, Rule, condition};
use pest::Parser;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Limits that stop a macro which refers to itself.
const DEEPEST_MACRO: usize = 16;
const LONGEST_LINE: usize = 1 << 20;

pub struct Substitutions<'a> {
    macros: BTreeMap<String, String>,
    paths: BTreeMap<String, String>,
    features: &'a BTreeSet<String>,
}

impl<'a> Substitutions<'a> {
    /// `parameters` come from the command line, and win over the suite's macros.
    pub fn new(suite: &'a Suite, parameters: &[(String, String)], test: &Path, scratch: &Path) -> Self {
        let text = |path: &Path| path.display().to_string();
        let name = test.file_name().unwrap_or_default().to_string_lossy();
        let mut paths: BTreeMap<_, _> =
            suite.directories.iter().map(|(name, path)| (format!("%{{{name}}}"), text(path))).collect();
        let (directory, temporary) = (test.parent().unwrap_or(test), scratch.join(format!("{name}.tmp")));
        for (letter, path) in
            [('s', test), ('S', directory), ('p', directory), ('t', &temporary), ('T', scratch)]
        {
            // These differ only on Windows, or for a test that is itself a link.
            let spellings = [format!("%{letter}"), format!("%/{letter}"), format!("%{{{letter}:real}}")];
            paths.extend(spellings.map(|spelling| (spelling, text(path))));
        }
        let words = [
            ("%%", "%"),
            ("%basename_t", &name),
            ("%{s:basename}", &name),
            ("%{t:stem}", &name),
            ("%{pathsep}", ":"),
            ("%{fs-sep}", "/"),
            ("%{fs-src-root}", "/"),
            ("%{fs-tmp-root}", "/"),
        ];
        paths.extend(words.map(|(name, value)| (name.into(), value.into())));
        let mut macros = suite.substitutions.clone();
        macros.extend(parameters.iter().map(|(name, value)| (format!("%{{{name}}}"), value.clone())));
        // Stepping over `%%` keeps `%%{name}` from being expanded.
        macros.insert("%%".into(), "%%".into());
        Substitutions { macros, paths, features: &suite.features }
    }

    /// Follows a DEFINE, or with `replace` a REDEFINE.
    pub fn define(&mut self, definition: &str, replace: bool) -> Result<(), String> {
        let pairs = Grammar::parse(Rule::definition, definition).map_err(|_| "expected `%{name} = value`")?;
        let texts: Vec<_> = pairs.map(|pair| pair.as_str()).collect();
        let (name, value) = (texts[0], texts[1]);
        match (self.macros.insert(name.into(), value.into()).is_some(), replace) {
            (true, false) => Err(format!("`{name}` is already defined; use REDEFINE to change it")),
            (false, true) => Err(format!("`{name}` is not defined yet; use DEFINE")),
            _ => Ok(()),
        }
    }

    /// Expands the macros, `%if` and `%(line)` in the RUN directive at `line`.
    pub fn expand_macros(&self, text: &str, line: usize) -> Result<String, String> {
        let mut text = text.to_string();
        for _ in 0..DEEPEST_MACRO {
            let expanded = replace(&self.choose_branches(&text)?, |rest| {
                longest_key(&self.macros, rest).or_else(|| line_number(rest, line))
            });
            if expanded.len() > LONGEST_LINE {
                return Err(format!("the command is longer than {LONGEST_LINE} bytes"));
            }
            if expanded == text {
                return Ok(text);
            }
            text = expanded;
        }
        Err(format!("substitutions nest more than {DEEPEST_MACRO} deep; does one refer to itself?"))
    }

    /// Replaces each `%if condition %{ text %} %else %{ text %}` by the text that applies.
    fn choose_branches(&self, mut rest: &str) -> Result<String, String> {
        let mut result = String::new();
        // For each open branch, whether it is taken, and whether an `%else` may follow it.
        let mut open: Vec<(bool, bool)> = Vec::new();
        while let Some(first) = rest.chars().next() {
            if let Some(after) = rest.strip_prefix("%if ") {
                let (condition, after) =
                    after.split_once("%{").ok_or("`%if` needs `%{` after its condition")?;
                let holds = condition::find(condition, false, self.features)?.is_none();
                open.push((holds, true));
                rest = after;
            } else if let Some(after) = rest.strip_prefix("%}")
                && let Some((taken, may_have_else)) = open.pop()
            {
                rest = after;
                if let Some(after) = after.trim_start().strip_prefix("%else").filter(|_| may_have_else) {
                    rest = after.trim_start().strip_prefix("%{").ok_or("`%else` needs `%{` after it")?;
                    open.push((!taken, false));
                }
            } else {
                let text;
                (text, rest) = rest.split_at(if rest.starts_with("%%") { 2 } else { first.len_utf8() });
                if open.iter().all(|&(taken, _)| taken) {
                    result.push_str(text);
                }
            }
            if open.len() > DEEPEST_MACRO {
                return Err(format!("`%if` nests more than {DEEPEST_MACRO} deep"));
            }
        }
        if open.is_empty() { Ok(result) } else { Err("a branch of `%if` is not closed by `%}`".into()) }
    }

    /// Fills in the paths, each as `quote` writes it.
    pub fn fill_paths(&self, text: &str, quote: fn(&str) -> String) -> String {
        replace(text, |rest| {
            let (length, path) = rest.starts_with('%').then(|| longest_key(&self.paths, rest))??;
            Some((length, quote(&path)))
        })
    }
}

/// One pass over `text`. Where something is to be replaced, `replacement` gives its length and what replaces it.
fn replace(text: &str, replacement: impl Fn(&str) -> Option<(usize, String)>) -> String {
    let mut result = String::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next().filter(|_| result.len() <= LONGEST_LINE) {
        if let Some((length, value)) = replacement(rest) {
            result.push_str(&value);
            rest = &rest[length..];
        } else {
            result.push(first);
            rest = &rest[first.len_utf8()..];
        }
    }
    result
}

fn longest_key(table: &BTreeMap<String, String>, text: &str) -> Option<(usize, String)> {
    // Of two keys that both start the text, the longer sorts later.
    table.iter().rfind(|(key, _)| text.starts_with(*key)).map(|(key, value)| (key.len(), value.clone()))
}

/// `%(line)`, `%(line+N)` or `%(line-N)`.
fn line_number(text: &str, line: usize) -> Option<(usize, String)> {
    let inside = text.strip_prefix("%(line")?;
    let after = inside.trim_start_matches(|it: char| it.is_ascii_digit() || it == '+' || it == '-');
    let (offset, rest) = (&inside[..inside.len() - after.len()], after.strip_prefix(')')?);
    let offset = if offset.is_empty() { 0 } else { offset.parse().ok()? };
    Some((text.len() - rest.len(), line.checked_add_signed(offset)?.to_string()))
}
