//! Parsing a `.loom` file, with errors that say what may stand at their place.

use pest::Parser;
use pest::error::InputLocation;
use waveloom_core::diagnostic::{Source, suggestion};
use waveloom_core::{Diagnostic, Result, bail};

#[derive(pest_derive::Parser)]
#[grammar = "loom.pest"]
struct Grammar;

pub(crate) type Pair<'a> = pest::iterators::Pair<'a, Rule>;

/// The parser and all that reads its tree recurse, so brackets and prefixes may nest only so deep.
const MAX_DEPTH: usize = 64;

/// The top-level items.
pub(crate) fn parse(source: &Source) -> Result<Vec<Pair<'_>>> {
    check_depth(source)?;
    match Grammar::parse(Rule::file, &source.text) {
        Ok(items) => Ok(items.filter(|item| item.as_rule() != Rule::EOI).collect()),
        Err(error) => Err(explained(source, error)),
    }
}

fn check_depth(source: &Source) -> Result<()> {
    let (bytes, mut at) = (source.text.as_bytes(), 0);
    // For each open bracket, the depth outside it. A prefix lasts until the next comma, bracket or `=`.
    let (mut open, mut depth) = (Vec::new(), 0);
    let skip_to = |end: u8, from: usize| from + bytes[from..].iter().take_while(|&&byte| byte != end).count();
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => at = skip_to(b'"', at + 1),
            b'/' => at = skip_to(b'\n', at),
            b'(' | b'[' | b'{' => {
                open.push(depth);
                depth += 1;
            }
            b')' | b']' | b'}' => depth = open.pop().unwrap_or_default(),
            b',' | b';' | b'=' => depth = open.last().map_or(0, |outer| outer + 1),
            // The commas of a type's parameters end no prefix.
            b'<' => at += bytes[at + 1..].iter().take_while(|byte| !b"<>()[]{}\"/".contains(byte)).count(),
            b'@' => depth += 1,
            b'c' if bytes[at..].starts_with(b"const") && bytes.get(at + 5) != Some(&b'a') => depth += 1,
            _ => {}
        }
        if depth > MAX_DEPTH {
            bail!(source.loc(at), "this nests more than {MAX_DEPTH} deep");
        }
        at += 1;
    }
    Ok(())
}

/// Parses again, with the costly record of which tokens were tried where the parser got furthest.
fn explained(source: &Source, error: pest::error::Error<Rule>) -> Diagnostic {
    pest::set_error_detail(true);
    let attempts = Grammar::parse(Rule::file, &source.text).err().and_then(|error| error.parse_attempts());
    pest::set_error_detail(false);
    let (InputLocation::Pos(roughly) | InputLocation::Span((roughly, _))) = error.location;
    let (at, tokens) = attempts.map_or((roughly, Vec::new()), |it| (it.max_position, it.expected_tokens()));
    let tokens: Vec<String> = tokens.iter().map(ToString::to_string).collect();

    let is_word = |it: char| it.is_ascii_alphanumeric() || it == '_';
    let start = source.text[..at].trim_end_matches(is_word).len();
    let word = |from: usize| source.text[from..].split(|it| !is_word(it)).next().unwrap_or_default();
    // A keyword that is only the start of a word is no match for it.
    let start = if word(at).is_empty() { at } else { start };
    let is_noise = |token: &&String| {
        token.trim().is_empty() || token.contains("..") && *token != "..." || NOISE.contains(&token.as_str())
    };
    let shown: Vec<&String> = tokens.iter().filter(|token| !is_noise(token)).collect();
    let mut wanted: Vec<String> = shown.iter().map(|token| format!("'{token}'")).collect();
    // Right after a name, more of it could come.
    if tokens.iter().any(|token| token == "a..z") && !source.text[..at].ends_with(is_word) {
        wanted.insert(0, "a name".to_owned());
    }
    let list = match wanted.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
        None => "something else".to_owned(),
    };
    let hint = suggestion(word(start), shown.iter().filter(|token| token.starts_with(is_word)));
    Diagnostic::error(source.loc(start), format!("expected {list}{hint}"))
}

/// Tokens that may stand nearly anywhere, or that are pieces of names and numbers.
const NOISE: &[&str] = &["//", "///", "/", "_", "$", "${", "-", "0x", "\u{feff}", "BUILTIN_RULE"];
