//! Tokens, read on demand straight from the bytes.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use waveloom_core::diagnostic::Source;
use waveloom_core::{Diagnostic, Loc, Result, bail};

use crate::limits;

pub struct Lexer<'a> {
    source: &'a Source,
    bytes: &'a [u8],
    /// The start of the next token: blanks and comments are skipped after each token.
    pub position: usize,
    /// How many types or constants are open.
    pub depth: u32,
}

/// What follows a `%` or stands before a label's colon.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Identifier<'a> {
    Number(u32),
    Text(&'a [u8]),
}

/// Shows the user's text in a message, clipped.
pub struct Shown<'a>(pub &'a [u8]);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST: usize = 80;
        let text = String::from_utf8_lossy(&self.0[..self.0.len().min(LONGEST)]);
        write!(
            f,
            "{}{}",
            text.replace(char::is_control, "?"),
            if self.0.len() > LONGEST { "..." } else { "" }
        )
    }
}

impl fmt::Display for Identifier<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Identifier::Number(number) => write!(f, "%{number}"),
            Identifier::Text(text) => write!(f, "%{}", Shown(text)),
        }
    }
}

static IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128_u8 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-' | b'$');
        byte += 1;
    }
    table
};

/// The value of a run of decimal digits.
#[inline]
pub fn decimal(digits: &[u8]) -> Option<u64> {
    if digits.is_empty() {
        return None;
    }
    digits.iter().try_fold(0_u64, |number, digit| {
        digit.is_ascii_digit().then_some(())?;
        number.checked_mul(10)?.checked_add(u64::from(digit - b'0'))
    })
}

/// The bytes that a string's `\\` and `\XX` stand for.
pub fn unescape(mut text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&b'\\') {
        return text.into();
    }
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let (byte, length) = match *text {
            [] => return bytes.into(),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => {
                digit(high).zip(digit(low)).map_or((b'\\', 1), |(high, low)| ((high << 4 | low) as u8, 3))
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        text = &text[length..];
    }
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a Source, part: Range<usize>) -> Lexer<'a> {
        let mut lexer =
            Lexer { source, bytes: &source.text.as_bytes()[..part.end], position: part.start, depth: 0 };
        lexer.advance(0);
        lexer
    }

    #[inline]
    pub fn loc(&self) -> Loc {
        self.source.loc(self.position)
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.position..]
    }

    /// The next token's first byte; 0 at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.bytes.get(self.position).copied().unwrap_or(0)
    }

    /// Passes a token of this length.
    #[inline]
    pub fn advance(&mut self, length: usize) {
        let mut position = self.position + length;
        loop {
            match self.bytes.get(position) {
                Some(b' ' | b'\n' | b'\t' | b'\r') => position += 1,
                Some(b';') => position = self.line_end(position),
                _ => break,
            }
        }
        self.position = position;
    }

    fn line_end(&self, position: usize) -> usize {
        memchr::memchr(b'\n', &self.bytes[position..]).map_or(self.bytes.len(), |length| position + length)
    }

    pub fn skip_line(&mut self) {
        self.advance(self.line_end(self.position) - self.position);
    }

    /// Passes the rest of a line that may never be read, but that is held to the limit on nesting all the same.
    pub fn skip_definition(&mut self) -> Result<()> {
        let line = &self.bytes[self.position..self.line_end(self.position)];
        if memchr::memchr3_iter(b'(', b'[', b'{', line).nth(limits::NESTING as usize).is_some() {
            let (mut open, mut is_quoted) = (0_u32, false);
            for (at, byte) in line.iter().enumerate() {
                match byte {
                    b'"' => is_quoted = !is_quoted,
                    _ if is_quoted => {}
                    b';' => break,
                    b'(' | b'[' | b'{' if open == limits::NESTING => return Err(self.too_deep(at)),
                    b'(' | b'[' | b'{' => open += 1,
                    b')' | b']' | b'}' => open = open.saturating_sub(1),
                    _ => {}
                }
            }
        }
        self.advance(line.len());
        Ok(())
    }

    /// The error for a bracket so many bytes ahead.
    #[cold]
    pub fn too_deep(&self, ahead: usize) -> Diagnostic {
        let loc = self.source.loc(self.position + ahead);
        Diagnostic::error(loc, format!("nesting is limited to {} levels", limits::NESTING))
    }

    /// Whether the next token is on the same line as the one before.
    pub fn continues_line(&self) -> bool {
        let before = self.bytes[..self.position].iter().rfind(|byte| !matches!(byte, b' ' | b'\t'));
        self.position < self.bytes.len() && before != Some(&b'\n')
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        if self.peek() != byte {
            return false;
        }
        self.advance(1);
        true
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(&format!("'{}'", char::from(byte)))) }
    }

    /// Passes a comma, unless it opens the metadata at the end of an instruction.
    #[inline]
    pub fn eat_operand_comma(&mut self) -> bool {
        let start = self.position;
        if self.eat(b',') && self.peek() != b'!' {
            return true;
        }
        self.position = start;
        false
    }

    /// The keyword, name or number that comes next; empty if none does.
    #[inline]
    pub fn peek_word(&self) -> &'a [u8] {
        let rest = self.rest();
        &rest[..rest.iter().position(|&byte| !IN_WORD[usize::from(byte)]).unwrap_or(rest.len())]
    }

    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let Some(after) = self.rest().strip_prefix(word.as_bytes()) else { return false };
        if after.first().is_some_and(|&byte| IN_WORD[usize::from(byte)]) {
            return false;
        }
        self.advance(word.len());
        true
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("'{word}'"))) }
    }

    /// Passes the next word if `meaning` knows it.
    #[inline]
    pub fn keyword<T>(&mut self, meaning: impl FnOnce(&'a [u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let meant = meaning(word)?;
        self.advance(word.len());
        Some(meant)
    }

    #[inline]
    pub fn number(&mut self) -> Result<u64> {
        self.keyword(decimal).ok_or_else(|| self.expected("a number"))
    }

    /// The number after `align`.
    #[inline]
    pub fn alignment(&mut self) -> Result<u32> {
        const GREATEST: u64 = 1 << 30;
        let align = self.keyword(|word| decimal(word).filter(|align| align.is_power_of_two()));
        Ok(align.ok_or_else(|| self.expected("a power of two"))?.min(GREATEST) as u32)
    }

    /// What stands between quotes, with its escapes as written.
    pub fn string(&mut self) -> Result<&'a [u8]> {
        let Some(inside) = self.rest().strip_prefix(b"\"") else { return Err(self.expected("a string")) };
        let Some(length) = memchr::memchr(b'"', inside) else { bail!(self.loc(), "this string has no end") };
        self.advance(length + 2);
        Ok(&inside[..length])
    }

    /// A word or a string after a sigil.
    #[inline]
    pub fn name(&mut self, sigil: u8) -> Result<&'a [u8]> {
        if self.peek() != sigil {
            return Err(self.expected(&format!("'{}' and a name", char::from(sigil))));
        }
        self.position += 1;
        match self.peek_word() {
            [] if self.peek() == b'"' => self.string(),
            [] => bail!(self.loc(), "expected a name after '{}'", char::from(sigil)),
            word => {
                self.advance(word.len());
                Ok(word)
            }
        }
    }

    #[inline]
    pub fn local(&mut self) -> Result<Identifier<'a>> {
        let is_quoted = self.bytes.get(self.position + 1) == Some(&b'"');
        Ok(Self::identifier(self.name(b'%')?, is_quoted))
    }

    #[inline]
    fn identifier(text: &'a [u8], is_quoted: bool) -> Identifier<'a> {
        match decimal(text) {
            Some(number) if !is_quoted && number < u32::MAX.into() => Identifier::Number(number as u32),
            _ => Identifier::Text(text),
        }
    }

    /// Passes `name:` if that comes next.
    pub fn label(&mut self) -> Result<Option<Identifier<'a>>> {
        let (start, is_quoted) = (self.position, self.peek() == b'"');
        let text = if is_quoted { self.string()? } else { self.word() };
        if !text.is_empty() && self.eat(b':') {
            return Ok(Some(Self::identifier(text, is_quoted)));
        }
        self.position = start;
        Ok(None)
    }

    /// Passes an opening bracket and all that it holds.
    pub fn skip_brackets(&mut self) -> Result<()> {
        let (start, mut open) = (self.loc(), 0);
        loop {
            match self.rest() {
                [] => bail!(start, "this bracket is not closed"),
                [b'"', ..] => {
                    self.string()?;
                    continue;
                }
                [b'(' | b'[' | b'{', ..] if open == limits::NESTING => return Err(self.too_deep(0)),
                [b'(' | b'[' | b'{', ..] => open += 1,
                _ if open == 0 => return Err(self.expected("an opening bracket")),
                [b')' | b']' | b'}', ..] => open -= 1,
                _ => {}
            }
            self.advance(1);
            if open == 0 {
                return Ok(());
            }
        }
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = match (self.peek_word(), self.rest()) {
            (_, []) => "the end of the file".to_owned(),
            ([], [byte, ..]) => format!("'{}'", byte.escape_ascii()),
            (word, _) => format!("'{}'", Shown(word)),
        };
        Diagnostic::error(self.loc(), format!("expected {what}, found {found}"))
    }
}
