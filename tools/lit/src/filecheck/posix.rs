//! POSIX extended regular expressions, which check files use, translated for the regex crate.
//!
//! The two differ in small ways that would otherwise change results silently: in POSIX `\d` is the letter d,
//! a backslash in brackets is itself, and `[^a]` stays on its line.

use super::{Grammar, Rule};
use pest::Parser;
use pest::iterators::Pair;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind};
use regex_syntax::hir::{Class, Hir, HirKind};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::fmt::Write;
use std::rc::Rc;

/// A regex that finds every place where a match can end, not only the one that it prefers.
pub struct Regex {
    /// In the syntax of the regex crate.
    pub text: String,
    pub can_span_lines: bool,
    /// Whether it looks at its surroundings, as `^` does.
    pub has_assertion: bool,
    automaton: DFA,
    cache: RefCell<Cache>,
}

impl Regex {
    pub fn new(text: String, ignore_case: bool) -> Result<Regex, String> {
        const SIZE_LIMIT: usize = 10 << 20;
        let tree = syntax::parse_with(&text, &syntax(ignore_case))
            // The lines before the last quote the translation, which the user never wrote.
            .map_err(|error| error.to_string().rsplit("error: ").next().unwrap_or_default().to_string())?;
        let config = thompson::Config::new().utf8(false).which_captures(thompson::WhichCaptures::None);
        let states = thompson::Compiler::new()
            .configure(config.nfa_size_limit(Some(SIZE_LIMIT)))
            .build_from_hir(&tree)
            .map_err(too_large)?;
        let can_span_lines = can_match_line_feed(&tree);
        let has_assertion = !states.look_set_any().is_empty();
        let config = DFA::config().match_kind(MatchKind::All);
        let automaton = DFA::builder().configure(config).build_from_nfa(states).map_err(too_large)?;
        let cache = RefCell::new(automaton.create_cache());
        Ok(Regex { text, can_span_lines, has_assertion, automaton, cache })
    }

    /// Visits, in rising order, every place where a match that starts at `start` can end.
    pub fn each_end(&self, text: &[u8], start: usize, mut visit: impl FnMut(usize)) -> Result<(), String> {
        let cache = &mut *self.cache.borrow_mut();
        let input = Input::new(text).range(start..).anchored(Anchored::Yes);
        let mut state = self.automaton.start_state_forward(cache, &input).map_err(too_large)?;
        // The automaton tells of a match one byte late.
        for (position, &byte) in text.iter().enumerate().skip(start) {
            state = self.automaton.next_state(cache, state, byte).map_err(too_large)?;
            if state.is_match() {
                visit(position);
            } else if state.is_dead() {
                return Ok(());
            }
        }
        if self.automaton.next_eoi_state(cache, state).map_err(too_large)?.is_match() {
            visit(text.len());
        }
        Ok(())
    }
}

/// The parser's limit on nesting bounds the recursion.
fn can_match_line_feed(tree: &Hir) -> bool {
    match tree.kind() {
        HirKind::Literal(literal) => literal.0.contains(&b'\n'),
        HirKind::Class(Class::Bytes(class)) => {
            class.iter().any(|range| (range.start()..=range.end()).contains(&b'\n'))
        }
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().any(|range| (range.start()..=range.end()).contains(&'\n'))
        }
        kind => kind.subs().iter().any(can_match_line_feed),
    }
}

const MOST_MEBIBYTES: usize = 256;

/// The regexes of one check file, which tends to repeat a few.
pub struct Regexes {
    ignore_case: bool,
    known: FxHashMap<String, Rc<Regex>>,
    bytes: usize,
}

impl Regexes {
    pub fn new(ignore_case: bool) -> Self {
        Regexes { ignore_case, known: FxHashMap::default(), bytes: 0 }
    }

    pub fn compile(&mut self, posix: &str) -> Result<Rc<Regex>, String> {
        if let Some(regex) = self.known.get(posix) {
            return Ok(regex.clone());
        }
        let regex = translate(posix).and_then(|text| Regex::new(text, self.ignore_case));
        let regex = Rc::new(regex.map_err(|why| format!("invalid regular expression `{posix}`: {why}"))?);
        self.bytes += regex.automaton.get_nfa().memory_usage() + regex.cache.borrow().memory_usage();
        if self.bytes > MOST_MEBIBYTES << 20 {
            return Err(format!(
                "the file's regular expressions together take more than {MOST_MEBIBYTES} MiB"
            ));
        }
        self.known.insert(posix.into(), regex.clone());
        Ok(regex)
    }
}

pub fn too_large(error: impl std::error::Error) -> String {
    format!("it is too large to compile: {error}")
}

/// Regexes match bytes, and `^` and `$` match at every line.
pub fn syntax(ignore_case: bool) -> syntax::Config {
    syntax::Config::new().unicode(false).utf8(false).multi_line(true).case_insensitive(ignore_case)
}

/// Appends a regex that matches exactly `bytes`.
pub fn push_escaped(regex: &mut String, bytes: &[u8]) {
    for byte in bytes {
        write!(regex, r"\x{byte:02x}").expect("writing to a string cannot fail");
    }
}

fn translate(posix: &str) -> Result<String, String> {
    let tokens = Grammar::parse(Rule::posix, posix).map_err(|_| "a `[`, `{` or `\\` is malformed")?;
    let mut regex = String::new();
    let mut previous = if posix.is_empty() { "" } else { "|" };
    let mut repeatable = false;
    for token in tokens {
        let (rule, text) = (token.as_rule(), token.as_str());
        let operator = if matches!(rule, Rule::punctuation | Rule::EOI) { text } else { "operand" };
        if matches!((previous, operator), ("|", "|" | ")" | "") | ("(", "|")) {
            return Err("an alternative is empty".into());
        }
        match rule {
            Rule::repetition if !repeatable => {
                return Err(format!("`{text}` has nothing to repeat"));
            }
            Rule::back_reference => return Err("use a variable in place of a back-reference".into()),
            Rule::character => push_escaped(&mut regex, text.as_bytes()),
            Rule::word_edge => regex.push_str(if text.contains('<') { r"\b{start}" } else { r"\b{end}" }),
            Rule::bracket => push_bracket(&mut regex, token),
            _ => regex.push_str(text),
        }
        repeatable = rule != Rule::repetition && !matches!(operator, "(" | "|" | "^");
        previous = operator;
    }
    Ok(regex)
}

fn push_bracket(regex: &mut String, bracket: Pair<Rule>) {
    regex.push('[');
    for member in bracket.into_inner() {
        match member.as_rule() {
            Rule::negation => regex.push_str(r"^\n"),
            Rule::named_class => regex.push_str(member.as_str()),
            Rule::range => {
                for (end, separator) in member.into_inner().zip(["-", ""]) {
                    push_escaped(regex, end.as_str().as_bytes());
                    regex.push_str(separator);
                }
            }
            _ => push_escaped(regex, member.as_str().as_bytes()),
        }
    }
    regex.push(']');
}

#[cfg(test)]
mod tests {
    use super::Regexes;

    /// Only the speed of a search shows this from outside.
    #[test]
    fn everyday_regexes_stay_on_their_line() {
        let spans = |posix| Regexes::new(false).compile(posix).unwrap().can_span_lines;
        assert_eq!([".*", "[^,]+", "^(a|b)$", "a|[[:space:]]+"].map(spans), [false, false, false, true]);
    }
}
