//! Substitutions in RUN lines, which happen in two rounds.
//!
//! Macros (from DEFINE and `lit.toml`) are expanded before a line is parsed, so they can hold any shell syntax.
//! Paths are filled in afterwards, word by word, so that a space or a quote in a file's name stays text.

use super::{Grammar, Rule};
use pest::Parser;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Limits that stop a macro which refers to itself.
const DEEPEST_MACRO: usize = 16;
const LONGEST_LINE: usize = 1 << 20;

pub struct Substitutions {
    macros: BTreeMap<String, String>,
    paths: BTreeMap<String, String>,
}

impl Substitutions {
    pub fn new(
        macros: &BTreeMap<String, String>,
        directories: &[(String, PathBuf)],
        test: &Path,
        scratch: &Path,
    ) -> Self {
        let directory = test.parent().unwrap_or(test);
        let temporary = scratch.join("test.tmp");
        let built_in =
            [("%s", test), ("%S", directory), ("%p", directory), ("%t", &temporary), ("%T", scratch)];
        let named = directories.iter().map(|(name, path)| (name.as_str(), path.as_path()));
        let mut paths: BTreeMap<_, _> = named
            .chain(built_in)
            .map(|(name, path)| (name.to_string(), path.display().to_string()))
            .collect();
        paths.insert("%%".into(), "%".into());
        let mut macros = macros.clone();
        // Stepping over `%%` keeps `%%{name}` from being expanded.
        macros.insert("%%".into(), "%%".into());
        Substitutions { macros, paths }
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

    /// Expands the macros, and `%(line)`, in the RUN directive at `line`.
    pub fn expand_macros(&self, text: &str, line: usize) -> Result<String, String> {
        let mut text = text.to_string();
        for _ in 0..DEEPEST_MACRO {
            let expanded =
                replace(&text, |rest| longest_key(&self.macros, rest).or_else(|| line_number(rest, line)));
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

    /// Fills in the paths, each as `quote` writes it.
    pub fn fill_paths(&self, text: &str, quote: fn(&str) -> String) -> String {
        replace(text, |rest| longest_key(&self.paths, rest).map(|(length, path)| (length, quote(&path))))
    }
}

/// One pass over `text`. Where something is to be replaced, `replacement` gives its length and what replaces it.
fn replace(text: &str, replacement: impl Fn(&str) -> Option<(usize, String)>) -> String {
    let mut result = String::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next().filter(|_| result.len() <= LONGEST_LINE) {
        let (length, value) = replacement(rest).unwrap_or_else(|| (first.len_utf8(), first.into()));
        result.push_str(&value);
        rest = &rest[length..];
    }
    result
}

fn longest_key(table: &BTreeMap<String, String>, text: &str) -> Option<(usize, String)> {
    // Of two keys that both start the text, the longer sorts later.
    table.iter().rfind(|(key, _)| text.starts_with(*key)).map(|(key, value)| (key.len(), value.clone()))
}

/// `%(line)`, `%(line+N)` or `%(line-N)`.
fn line_number(text: &str, line: usize) -> Option<(usize, String)> {
    let (offset, rest) = text.strip_prefix("%(line")?.split_once(')')?;
    let offset = if offset.is_empty() { 0 } else { offset.parse().ok()? };
    Some((text.len() - rest.len(), line.checked_add_signed(offset)?.to_string()))
}
