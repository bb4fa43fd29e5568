//! Tokens, read on demand straight from the bytes.
//!
//! What passes a token is mostly kept out of line: with a copy for each caller, reading the usual instructions does not
//! fit the instruction cache.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use waveloom_core::diagnostic::Source;
use waveloom_core::{Diagnostic, Loc, Result, bail};

use crate::keywords::Keywords;
use crate::limits;
pub use crate::runs::decimal;
use crate::runs::{leading_decimal, some_spaces, word_goes_on, word_length};

#[derive(Clone)]
pub struct Lexer<'a> {
    source: &'a Source,
    bytes: &'a [u8],
    /// The start of the next token: blanks and comments are skipped after each token.
    position: usize,
    /// The byte there; 0 at the end.
    first: u8,
    /// How far [`Self::lines_in_body`] has looked.
    counted_to: usize,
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
        let bytes = &source.text.as_bytes()[..part.end];
        let mut lexer = Lexer { source, bytes, position: part.start, first: 0, counted_to: 0, depth: 0 };
        lexer.skip_blanks(part.start);
        lexer
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.position
    }

    /// Goes to the start of a token.
    #[inline]
    pub fn seek(&mut self, position: usize) {
        (self.position, self.first) = (position, self.bytes.get(position).copied().unwrap_or(0));
    }

    #[inline]
    pub fn loc(&self) -> Loc {
        self.loc_at(self.position)
    }

    #[inline]
    pub fn loc_at(&self, position: usize) -> Loc {
        self.source.loc(position)
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.position..]
    }

    /// The next token's first byte; 0 at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.first
    }

    /// Passes a token of this length.
    #[inline(never)]
    pub fn advance(&mut self, length: usize) {
        let end = self.position + length;
        // Within a line, nearly every token has one space after it or none.
        let next = end + usize::from(self.bytes.get(end) == Some(&b' '));
        match self.bytes.get(next) {
            Some(&first) if first > b' ' && first != b';' => (self.position, self.first) = (next, first),
            _ => self.skip_blanks(next),
        }
    }

    /// Goes to the first token from a position on.
    #[inline(never)]
    fn skip_blanks(&mut self, mut position: usize) {
        loop {
            match self.bytes.get(position..) {
                Some([b' ' | b'\n' | b'\t' | b'\r', rest @ ..]) => position += 1 + some_spaces(rest),
                Some([b';', ..]) => position = self.line_end(position),
                _ => return self.seek(position),
            }
        }
    }

    /// A guess at the number of instructions before the brace that ends a function, for the sizes of tables.
    pub fn lines_in_body(&mut self) -> usize {
        const SHORTEST_LINE: usize = 16;
        // No text is searched twice, whether or not such braces start their lines.
        if self.position < self.counted_to {
            return 0;
        }
        let rest = self.rest();
        let length =
            memchr::memchr_iter(b'}', rest).find(|&at| rest[..at].ends_with(b"\n")).unwrap_or(rest.len());
        self.counted_to = self.position + length;
        memchr::memchr_iter(b'\n', &rest[..length]).count().min(length / SHORTEST_LINE)
    }

    #[inline(never)]
    fn line_end(&self, position: usize) -> usize {
        memchr::memchr(b'\n', &self.bytes[position..]).map_or(self.bytes.len(), |length| position + length)
    }

    pub fn skip_line(&mut self) {
        self.advance(self.line_end(self.position) - self.position);
    }

    /// Passes the rest of a line that may never be read, but that is held to the limit on nesting all the same.
    pub fn skip_definition(&mut self) -> Result<()> {
        let line = &self.bytes[self.position..self.line_end(self.position)];
        let limit = limits::NESTING as usize;
        if line.len() > limit && memchr::memchr3_iter(b'(', b'[', b'{', line).nth(limit).is_some() {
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

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        if self.peek() != byte {
            return false;
        }
        self.advance(1);
        true
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_byte(byte)) }
    }

    /// Passes a comma, unless it opens the metadata at the end of an instruction.
    #[inline(never)]
    pub fn eat_operand_comma(&mut self) -> bool {
        let start = self.position;
        if self.eat(b',') && self.peek() != b'!' {
            return true;
        }
        self.seek(start);
        false
    }

    /// The keyword, name or number that comes next; empty if none does.
    #[inline]
    pub fn peek_word(&self) -> &'a [u8] {
        self.word_after(0)
    }

    #[inline]
    fn word_after(&self, skipped: usize) -> &'a [u8] {
        let rest = &self.bytes[self.position + skipped..];
        &rest[..word_length(rest)]
    }

    /// If the next token is a number after so many other bytes: that number, and the token's length.
    #[inline(always)]
    pub fn peek_number(&self, skipped: usize) -> Option<(u64, usize)> {
        let rest = self.bytes.get(self.position + skipped..)?;
        let (number, digits) = leading_decimal(rest);
        (digits > 0 && !word_goes_on(rest, digits)).then_some((number, skipped + digits))
    }

    #[inline(never)]
    pub fn word(&mut self) -> &'a [u8] {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let is_whole = |rest: &[u8]| rest.starts_with(word.as_bytes()) && !word_goes_on(rest, word.len());
        if self.first != word.as_bytes()[0] || !self.bytes.get(self.position..).is_some_and(is_whole) {
            return false;
        }
        self.advance(word.len());
        true
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected_token(word.as_bytes())) }
    }

    /// Passes the next word if it is one of these.
    #[inline(always)]
    pub fn eat_one_of<T: Copy>(&mut self, keywords: Keywords<T>) -> Option<T> {
        let (meaning, length) = keywords.at_start(self.rest())?;
        self.advance(length);
        Some(meaning)
    }

    /// Passes the next word if `meaning` knows it.
    #[inline]
    pub fn keyword<T>(&mut self, meaning: impl FnOnce(&'a [u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let meant = meaning(word)?;
        self.advance(word.len());
        Some(meant)
    }

    #[inline(never)]
    pub fn number(&mut self) -> Result<u64> {
        let (number, length) = self.peek_number(0).ok_or_else(|| self.expected("a number"))?;
        self.advance(length);
        Ok(number)
    }

    /// The number after `align`.
    #[inline(never)]
    pub fn alignment(&mut self) -> Result<u32> {
        const GREATEST: u64 = 1 << 30;
        let align = self.peek_number(0).filter(|(align, _)| align.is_power_of_two());
        let (align, length) = align.ok_or_else(|| self.expected("a power of two"))?;
        self.advance(length);
        Ok(align.min(GREATEST) as u32)
    }

    /// What stands between quotes, with its escapes as written.
    pub fn string(&mut self) -> Result<&'a [u8]> {
        let Some(inside) = self.rest().strip_prefix(b"\"") else { return Err(self.expected("a string")) };
        let Some(length) = memchr::memchr(b'"', inside) else { bail!(self.loc(), "this string has no end") };
        self.advance(length + 2);
        Ok(&inside[..length])
    }

    /// A word or a string after a sigil.
    pub fn name(&mut self, sigil: u8) -> Result<&'a [u8]> {
        let word = if self.first == sigil { self.word_after(1) } else { &[] };
        if word.is_empty() {
            return self.quoted_name(sigil);
        }
        self.advance(1 + word.len());
        Ok(word)
    }

    #[cold]
    fn quoted_name(&mut self, sigil: u8) -> Result<&'a [u8]> {
        if self.first != sigil {
            return Err(self.expected(&format!("'{}' and a name", char::from(sigil))));
        }
        self.seek(self.position + 1);
        if self.first != b'"' {
            bail!(self.loc(), "expected a name after '{}'", char::from(sigil));
        }
        self.string()
    }

    #[inline(never)]
    pub fn local(&mut self) -> Result<Identifier<'a>> {
        if self.first == b'%'
            && let Some(number) = self.numbered_name(1)
        {
            return Ok(number);
        }
        self.name(b'%').map(Identifier::Text)
    }

    /// Passes a name that is a number after so many other bytes, if that comes next.
    #[inline(always)]
    fn numbered_name(&mut self, skipped: usize) -> Option<Identifier<'a>> {
        let (number, length) = self.peek_number(skipped).filter(|&(number, _)| number < u32::MAX.into())?;
        self.advance(length);
        Some(Identifier::Number(number as u32))
    }

    /// Passes `name:` if that comes next.
    pub fn label(&mut self) -> Result<Option<Identifier<'a>>> {
        let start = self.position;
        let name = match self.numbered_name(0) {
            Some(number) => number,
            None => Identifier::Text(if self.first == b'"' { self.string()? } else { self.word() }),
        };
        if name != Identifier::Text(b"") && self.eat(b':') {
            return Ok(Some(name));
        }
        self.seek(start);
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
            self.advance(self.peek_word().len().max(1));
            if open == 0 {
                return Ok(());
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn expected_byte(&self, byte: u8) -> Diagnostic {
        self.expected_token(&[byte])
    }

    #[cold]
    fn expected_token(&self, token: &[u8]) -> Diagnostic {
        self.expected(&format!("'{}'", Shown(token)))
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
