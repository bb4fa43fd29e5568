//! Turns the lines of a section into checks, with variables for the names of values and blocks.

use super::sections::Section;
use crate::driver::script::KEYWORDS;
use crate::filecheck::Options;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

/// LLVM's FileCheck can repeat only the first nine variables that a line defines.
const MOST_REPEATABLE: usize = 9;

/// A string, or else the name of a value or a block.
static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|[%^][-A-Za-z0-9_$.]+"#).expect("the regex is valid"));

#[derive(Clone, PartialEq)]
pub struct Check {
    /// Such as `-NEXT`.
    pub suffix: &'static str,
    pub pattern: String,
    /// Whether the pattern must follow the colon at once.
    pub is_exact: bool,
}

impl Check {
    pub fn spell(&self, prefix: &str) -> String {
        let Check { suffix, pattern, is_exact } = self;
        let padding = if *is_exact || pattern.is_empty() { 0 } else { "-LABEL ".len() - suffix.len() };
        format!("{prefix}{suffix}:{:padding$}{pattern}", "")
    }
}

pub struct Writer<'a> {
    options: &'a Options,
    /// The words that make a directive of a line.
    directives: Vec<&'a str>,
    /// Finds the text that cannot stand in a pattern as it is.
    special: Regex,
}

/// The variables of one section.
#[derive(Default)]
struct Variables<'a> {
    /// For each name that the section defines: its variable once it has one, and whether the definition has passed.
    names: FxHashMap<&'a str, (Option<String>, bool)>,
    taken: FxHashSet<String>,
    numbered: usize,
}

impl<'a> Writer<'a> {
    /// `prefixes` are all that the test uses, and `paths` the directories that differ between runs or machines.
    pub fn new(options: &'a Options, prefixes: &BTreeSet<&'a str>, paths: [&Path; 2]) -> Self {
        let directives: Vec<&str> = prefixes.iter().copied().chain(KEYWORDS.map(|(name, _)| name)).collect();
        let paths = paths.map(|path| regex::escape(&path.to_string_lossy())).join("|");
        let special = [
            &format!("(?<path>{paths})"),
            r"(?<unprintable>[\x00-\x08\x0a-\x1f\u{fffd}]+)",
            r"\[\[|\{\{",
            // What lit, FileCheck or `opt` would act on.
            &format!(r"(?:{})(?:[-_][-A-Z0-9_]*)?(?:\{{LITERAL\}})?:", directives.join("|")),
            r"END\.|expected-(?:error|warning|note|remark)|-----",
        ];
        let special = Regex::new(&special.join("|")).expect("its parts are escaped, and prefixes are words");
        Writer { options, directives, special }
    }

    pub fn describe(&self, section: &Section) -> Vec<Check> {
        let is_exact = self.options.keeps_margins();
        let is_header = |index| index == 0 && section.name.is_some();
        let mut variables = Variables::default();
        for (index, line) in section.lines.iter().enumerate() {
            let line = line.unwrap_or_default();
            let defined = names(line, is_header(index)).filter(|&(_, is_definition)| is_definition);
            variables.names.extend(defined.map(|(span, _)| (&line[span], (None, false))));
        }
        let indent_of = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let texts = section.lines.iter().flatten().filter(|line| !line.is_empty());
        let margin = if is_exact { 0 } else { texts.map(|line| indent_of(line)).min().unwrap_or(0) };

        let mut checks = Vec::new();
        let mut add = |suffix, pattern| checks.push(Check { suffix, pattern, is_exact });
        let mut follows = false;
        for (index, line) in section.lines.iter().enumerate() {
            let Some(line) = line.filter(|line| follows || !line.is_empty()) else {
                follows = false;
                continue;
            };
            let line = if is_exact {
                line
            } else {
                line.get(margin..).unwrap_or_default().trim_end_matches([' ', '\t'])
            };
            let (fixed, rest) = self.translate(line, is_header(index), &mut variables);
            if line.is_empty() {
                add("-EMPTY", fixed);
            } else if !is_header(index) || !rest.is_empty() && self.options.match_full_lines {
                add(if follows { "-NEXT" } else { "" }, fixed + &rest);
            } else if line.strip_suffix(':') == section.name {
                // A label of assembly is short enough to end another word.
                add("-LABEL", format!("{{{{^}}}}{fixed}"));
            } else if rest.is_empty() {
                add("-LABEL", fixed);
            } else {
                add("-LABEL", fixed.trim_end().into());
                add("-SAME", format!("  {rest}"));
            }
            follows = true;
        }
        checks
    }

    /// The pattern for a line: up to its first variable, and from there on.
    fn translate<'s>(
        &self,
        line: &'s str,
        is_header: bool,
        variables: &mut Variables<'s>,
    ) -> (String, String) {
        let (mut pattern, mut done, mut first_variable) = (String::new(), 0, None);
        let mut defined_here: Vec<&str> = Vec::new();
        for (span, is_definition) in names(line, is_header) {
            let name = &line[span.clone()];
            let Some((known, has_passed)) = variables.names.get(name).cloned() else { continue };
            self.push_text(&mut pattern, &line[done..span.start]);
            first_variable = first_variable.or(Some(pattern.len()));
            done = span.end;
            let (sigil, word) = name.split_at(1);
            let is_plain = word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
            let regex = if is_plain { "[a-z0-9_]+" } else { "[-A-Za-z0-9_$.]+" };
            // Sibling regions reuse names, so a second definition is another value.
            let variable = match known.filter(|_| !(is_definition && has_passed)) {
                Some(variable) => {
                    pattern += &match defined_here.iter().rposition(|&other| other == name) {
                        Some(MOST_REPEATABLE..) => format!("{sigil}{{{{{regex}}}}}"),
                        _ => format!("{sigil}[[{variable}]]"),
                    };
                    variable
                }
                None => {
                    let variable = self.invent_variable(word, variables);
                    pattern += &format!("{sigil}[[{variable}:{regex}]]");
                    defined_here.push(name);
                    variable
                }
            };
            variables.names.insert(name, (Some(variable), has_passed || is_definition));
        }
        self.push_text(&mut pattern, &line[done..]);
        let rest = pattern.split_off(first_variable.unwrap_or(pattern.len()));
        (pattern, rest)
    }

    /// A value with a name keeps it, in capitals. The others are numbered in their section.
    fn invent_variable(&self, word: &str, variables: &mut Variables) -> String {
        let mut stem = word.to_ascii_uppercase().replace(['-', '$', '.'], "_");
        if stem.starts_with(|first: char| first.is_ascii_digit()) {
            stem = format!("V{}", variables.numbered);
            variables.numbered += 1;
        }
        let is_free = |name: &String| !variables.taken.contains(name) && !self.could_be_directive(name);
        let numbered = (variables.taken.len()..).map(|number| format!("X{number}"));
        let candidates = [stem.clone()].into_iter().chain((2..10).map(|number| format!("{stem}_{number}")));
        let name = candidates.chain(numbered).find(is_free).expect("the numbers never end");
        variables.taken.insert(name.clone());
        name
    }

    /// LLVM's lit finds its keywords even at the end of a word.
    fn could_be_directive(&self, name: &str) -> bool {
        KEYWORDS.iter().any(|(keyword, _)| name.ends_with(keyword))
            || self.directives.iter().filter_map(|word| name.strip_prefix(word)).any(|rest| {
                rest.is_empty()
                    || rest.strip_prefix('_').is_some_and(|rest| !rest.starts_with(char::is_numeric))
            })
    }

    fn push_text(&self, pattern: &mut String, text: &str) {
        let mut done = 0;
        for groups in self.special.captures_iter(text) {
            let found = groups.get_match();
            pattern.push_str(&text[done..found.start()]);
            let (regex, length) = match found.as_str() {
                "[[" => (r"\[\[".into(), 2),
                "{{" => ("[{][{]".into(), 2),
                text if groups.name("path").is_some() => ("/.*".into(), text.len()),
                text if groups.name("unprintable").is_some() => ("[^[:print:][:blank:]]+".into(), text.len()),
                text if text.ends_with(':') => {
                    pattern.push_str(&text[..text.len() - 1]);
                    (":".into(), text.len())
                }
                text => (text[..1].to_string(), 1),
            };
            // A third brace would start the block one place early.
            let brace = if pattern.ends_with('{') { pattern.pop().map_or("", |_| "[{]") } else { "" };
            pattern.extend(["{{", brace, &regex, "}}"]);
            done = found.start() + length;
        }
        pattern.push_str(&text[done..]);
    }
}

/// Each name of a value or a block outside strings, and whether this is where it is defined.
fn names(line: &str, is_header: bool) -> impl Iterator<Item = (Range<usize>, bool)> {
    let start = line.len() - line.trim_start().len();
    let defines_all = is_header || line[start..].starts_with('^');
    let has_successors = line.contains('^');
    // Results come before the first `=`, with nothing but names, commas and counts between them.
    let is_result_list =
        |text: &str| text.split(',').all(|item| item.trim().starts_with('%') && !item.trim().contains(' '));
    let results_end = line.find(" = ").filter(|&end| is_result_list(&line[..end])).unwrap_or(0);
    NAME.find_iter(line).filter(|found| !found.as_str().starts_with('"')).map(move |found| {
        let rest = &line[found.end()..];
        // A branch spells its operands like arguments.
        let is_argument = rest.starts_with(": ") && !has_successors;
        let is_definition = match found.as_str().starts_with('^') {
            true => found.start() == start,
            // As in `scf.for %i = %low` and `(%x: i32)`.
            false => defines_all || found.end() <= results_end || rest.starts_with(" = ") || is_argument,
        };
        (found.range(), is_definition)
    })
}
