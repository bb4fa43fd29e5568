//! Translates POSIX extended regular expressions, which check files use, for the regex crate.
//!
//! The two differ in small ways that would otherwise change results silently: in POSIX `\d` is the letter d,
//! a backslash in brackets is itself, and `[^a]` stays on its line.

use super::{Grammar, Rule};
use pest::Parser;
use pest::iterators::Pair;
use regex_automata::util::syntax;
use std::fmt::Write;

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

pub fn translate(posix: &str) -> Result<String, String> {
    let invalid = |why: &str| format!("invalid regular expression `{posix}`: {why}");
    let tokens =
        Grammar::parse(Rule::posix, posix).map_err(|_| invalid("a `[`, `{` or `\\` is malformed"))?;
    let mut regex = String::new();
    let mut previous = "|";
    let mut repeatable = false;
    for token in tokens {
        let (rule, text) = (token.as_rule(), token.as_str());
        let operator = if matches!(rule, Rule::punctuation | Rule::EOI) { text } else { "operand" };
        if matches!((previous, operator), ("|", "|" | ")" | "") | ("(", "|")) {
            return Err(invalid("an alternative is empty"));
        }
        match rule {
            Rule::repetition if !repeatable => {
                return Err(invalid(&format!("`{text}` has nothing to repeat")));
            }
            Rule::back_reference => return Err(invalid("use a variable in place of a back-reference")),
            Rule::character => push_escaped(&mut regex, text.as_bytes()),
            Rule::word_edge => regex.push_str(if text.contains('<') { r"\b{start}" } else { r"\b{end}" }),
            Rule::bracket => push_bracket(&mut regex, token),
            _ => regex.push_str(text),
        }
        repeatable = rule != Rule::repetition && !matches!(operator, "(" | "|" | "^");
        previous = operator;
    }
    match syntax::parse_with(&regex, &syntax(false)) {
        Ok(_) => Ok(regex),
        // The lines before the last quote the translation, which the user never wrote.
        Err(error) => Err(invalid(error.to_string().rsplit("error: ").next().unwrap_or_default())),
    }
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

/// Whether a translated regex looks at its surroundings, as `^` does.
pub fn has_assertion(regex: &str) -> bool {
    syntax::parse_with(regex, &syntax(false)).is_ok_and(|tree| !tree.properties().look_set().is_empty())
}
