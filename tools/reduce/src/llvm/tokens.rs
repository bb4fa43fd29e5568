//! LLVM IR as tokens, and those as statements and lists.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub offset: usize,
    /// Whether space or a comment comes before it.
    pub is_spaced: bool,
    pub starts_line: bool,
}

/// A comment, a string or a word with any sigil, or one mark.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#";.*|[%@!$c]?"[^"]*"|[%@!#]?[-+$.\\0-9A-Za-z_]+|[^ \t\n]"#).expect("the pattern is valid")
});

pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut end = 0;
    let found = TOKEN.find_iter(text).filter(|found| !found.as_str().starts_with(';'));
    let tokens = found.map(|found| {
        let gap = &text[std::mem::replace(&mut end, found.end())..found.start()];
        Token {
            text: found.as_str(),
            offset: found.start(),
            is_spaced: !gap.is_empty(),
            starts_line: gap.contains('\n'),
        }
    });
    tokens.collect()
}

impl<'a> Token<'a> {
    pub fn opens(&self) -> bool {
        matches!(self.text, "(" | "[" | "{" | "<")
    }

    pub fn closes(&self) -> bool {
        matches!(self.text, ")" | "]" | "}" | ">")
    }

    /// The name of a value, a block or a type, without its `%`.
    pub fn local(&self) -> Option<&'a str> {
        self.text.strip_prefix('%')
    }

    /// Whether it is `!3` for the sigil `!`, and not `!dbg`.
    pub fn is_numbered(&self, sigil: char) -> bool {
        self.text.strip_prefix(sigil).is_some_and(is_number)
    }
}

pub fn is_number(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

/// The text of a token, or "" past the end.
pub fn text_at<'a>(tokens: &[Token<'a>], at: usize) -> &'a str {
    tokens.get(at).map_or("", |token| token.text)
}

/// The position after a token, or after its closing bracket if it opens one.
pub fn after(tokens: &[Token<'_>], start: usize) -> usize {
    let mut depth = 0;
    let length = tokens[start..].iter().position(|token| {
        depth += i32::from(token.opens()) - i32::from(token.closes());
        depth <= 0
    });
    length.map_or(tokens.len(), |length| start + length + 1)
}

/// The positions of the tokens that are in no brackets, or that open the outermost ones.
pub fn outermost(tokens: &[Token<'_>]) -> impl Iterator<Item = usize> {
    let next = |&at: &usize| Some(after(tokens, at)).filter(|&next| next < tokens.len());
    std::iter::successors((!tokens.is_empty()).then_some(0), next)
}

/// Cuts before each outermost token that `is_start` accepts.
pub fn split<'t, 'a>(tokens: &'t [Token<'a>], is_start: impl Fn(usize) -> bool) -> Vec<&'t [Token<'a>]> {
    let cuts: Vec<usize> =
        outermost(tokens).filter(|&at| at == 0 || is_start(at)).chain([tokens.len()]).collect();
    cuts.windows(2).map(|pair| &tokens[pair[0]..pair[1]]).collect()
}

/// A statement is a line, and goes on while a bracket is open. A function's `{` may stand on a line of its own.
pub fn statements<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    split(tokens, |at| tokens[at].starts_line && tokens[at].text != "{")
}

/// The entries of a list, without their commas.
pub fn entries<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let parts = split(tokens, |at| tokens[at].text == ",").into_iter();
    parts.map(|part| &part[usize::from(part[0].text == ",")..]).filter(|part| !part.is_empty()).collect()
}

/// What stands between the bracket at `start` and its partner.
pub fn inside<'t, 'a>(tokens: &'t [Token<'a>], start: usize) -> &'t [Token<'a>] {
    tokens.get(start + 1..after(tokens, start) - 1).unwrap_or_default()
}

/// The tokens as they were written, with single spaces and none in front.
pub fn joined(tokens: &[Token<'_>]) -> String {
    spaced(tokens).trim_start().to_owned()
}

pub fn spaced(tokens: &[Token<'_>]) -> String {
    tokens.iter().flat_map(|token| [if token.is_spaced { " " } else { "" }, token.text]).collect()
}

/// The position after the type that starts at a token, if one does. `is_named` knows the module's own types.
pub fn type_end(tokens: &[Token<'_>], start: usize, is_named: impl Fn(&str) -> bool) -> Option<usize> {
    let text = tokens[start].text;
    let is_type = matches!(
        text,
        "void" | "ptr" | "half" | "bfloat" | "float" | "double" | "fp128" | "token" | "<" | "[" | "{"
    ) || text.strip_prefix('i').is_some_and(is_number)
        || is_named(text);
    let mut end = is_type.then(|| after(tokens, start))?;
    loop {
        match text_at(tokens, end) {
            "*" => end += 1,
            "addrspace" if text_at(tokens, end + 1) == "(" => end = after(tokens, end + 1),
            _ => return Some(end),
        }
    }
}
