//! Punctuation, words and strings.

use super::Parser;
use crate::text::{is_identifier_byte, starts_identifier};
use crate::{Diagnostic, Name, Result, bail};

impl<'a> Parser<'a> {
    /// The first byte of the next token; 0 at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    #[inline]
    pub(super) fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    /// Passes a token of this length, and the space and comments after it.
    #[inline]
    pub(super) fn advance(&mut self, length: usize) {
        let mut at = self.at + length;
        self.token_end = at;
        loop {
            match self.byte(at) {
                b' ' | b'\n' | b'\t' | b'\r' => at += 1,
                b'/' if self.byte(at + 1) == b'/' => {
                    let rest = &self.text.as_bytes()[at..];
                    at += memchr::memchr(b'\n', rest).unwrap_or(rest.len());
                }
                _ => break,
            }
        }
        self.at = at;
    }

    /// Where the run of bytes that starts at `from` and passes the test ends.
    #[inline]
    pub(super) fn run_end(&self, from: usize, test: impl Fn(u8) -> bool) -> usize {
        let rest = self.text.as_bytes().get(from..).unwrap_or_default();
        from + rest.iter().position(|&byte| !test(byte)).unwrap_or(rest.len())
    }

    /// Whether the next token starts with this byte, on the line of the previous one. That tells an operand from the
    /// next op's result, and a successor from the next block's label.
    #[inline]
    pub fn continues_with(&self, byte: u8) -> bool {
        self.peek() == byte && !self.text.as_bytes()[self.token_end..self.at].contains(&b'\n')
    }

    /// Whether this keyword or punctuation mark is next.
    #[inline]
    pub fn is_at(&self, token: &str) -> bool {
        match token.as_bytes() {
            &[mark] if !starts_identifier(mark) => self.peek() == mark,
            bytes => {
                self.text.as_bytes()[self.at..].starts_with(bytes)
                    && !(bytes.first().is_some_and(|&first| starts_identifier(first))
                        && is_identifier_byte(self.byte(self.at + bytes.len())))
            }
        }
    }

    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        if !self.is_at(token) {
            return false;
        }
        self.advance(token.len());
        true
    }

    #[inline]
    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("'{token}'"))) }
    }

    /// The error that something else should stand here.
    #[cold]
    pub fn expected(&self, what: &str) -> Diagnostic {
        let Some(first) = self.text[self.at..].chars().next() else {
            let message = format!("expected {what}, found the end of the input");
            return Diagnostic::error(self.source.loc(self.token_end), message);
        };
        let mut end = self.at + first.len_utf8();
        if first.is_ascii_alphanumeric() || "%^@#!_".contains(first) {
            end = self.run_end(end, is_identifier_byte).min(self.at + 40);
        }
        let found = self.text[self.at..end].escape_debug();
        // What is missing at the end of a line is reported there.
        let at = if self.continues_with(self.peek()) { self.at } else { self.token_end };
        Diagnostic::error(self.source.loc(at), format!("expected {what}, found '{found}'"))
    }

    /// The bare identifier that is next, or "".
    #[inline]
    pub fn peek_keyword(&self) -> &'a str {
        if starts_identifier(self.peek()) {
            &self.text[self.at..self.run_end(self.at, is_identifier_byte)]
        } else {
            ""
        }
    }

    /// Any bare identifier. `what` describes it if it is missing.
    #[inline]
    pub fn keyword(&mut self, what: &str) -> Result<&'a str> {
        let word = self.peek_keyword();
        if word.is_empty() {
            return Err(self.expected(what));
        }
        self.advance(word.len());
        Ok(word)
    }

    /// The name after a sigil such as `%` or `^`. The parser does not move.
    #[inline]
    pub(super) fn peek_name(&self, sigil: u8, what: &str) -> Result<&'a str> {
        let end = self.run_end(self.at + 1, |byte| is_identifier_byte(byte) || byte == b'-');
        if self.peek() != sigil || end == self.at + 1 {
            return Err(self.expected(what));
        }
        Ok(&self.text[self.at + 1..end])
    }

    #[inline]
    pub(super) fn name(&mut self, sigil: u8, what: &str) -> Result<&'a str> {
        let name = self.peek_name(sigil, what)?;
        self.advance(name.len() + 1);
        Ok(name)
    }

    /// One item or more, with commas between.
    #[inline]
    pub fn separated(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        loop {
            item(self)?;
            if !self.eat(",") {
                return Ok(());
            }
        }
    }

    /// Any number of items between two marks, with commas between.
    #[inline]
    pub fn delimited(
        &mut self,
        open: &str,
        close: &str,
        item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.expect(open)?;
        if self.eat(close) {
            return Ok(());
        }
        self.separated(item)?;
        if self.eat(close) { Ok(()) } else { Err(self.expected(&format!("',' or '{close}'"))) }
    }

    /// Where the string that starts at `start` ends, after its closing quote.
    pub(super) fn string_end(&self, start: usize) -> Result<usize> {
        let mut at = start + 1;
        loop {
            let rest = self.text.as_bytes().get(at..).unwrap_or_default();
            at += memchr::memchr3(b'"', b'\\', b'\n', rest).unwrap_or(rest.len());
            match self.byte(at) {
                b'"' => return Ok(at + 1),
                b'\\' => at += 2,
                _ => bail!(self.source.loc(start), "this string has no closing quote"),
            }
        }
    }

    /// The text between the quotes, with its escapes as they stand.
    pub(super) fn raw_string(&mut self) -> Result<&'a str> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let (start, end) = (self.at, self.string_end(self.at)?);
        self.advance(end - start);
        Ok(&self.text[start + 1..end - 1])
    }

    pub fn string(&mut self) -> Result<Vec<u8>> {
        let mut rest = self.raw_string()?.as_bytes();
        let mut bytes = Vec::with_capacity(rest.len());
        let digit = |byte: u8| char::from(byte).to_digit(16);
        loop {
            let (byte, length) = match *rest {
                [] => return Ok(bytes),
                [b'\\', byte @ (b'\\' | b'"'), ..] => (byte, 2),
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', high, low, ..] if let Some((high, low)) = digit(high).zip(digit(low)) => {
                    ((high * 16 + low) as u8, 3)
                }
                [b'\\', ..] => {
                    bail!(self.source.loc(self.token_end - 1 - rest.len()), "unknown escape in a string")
                }
                [byte, ..] => (byte, 1),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
    }

    /// A bare identifier, or any text in quotes.
    pub(super) fn keyword_or_string(&mut self, what: &str) -> Result<&'a str> {
        let loc = self.loc();
        if self.peek() != b'"' {
            return self.keyword(what);
        }
        let quoted = &self.text[self.at + 1..self.string_end(self.at)? - 1];
        if !quoted.contains('\\') {
            self.advance(quoted.len() + 2);
            return Ok(quoted);
        }
        match String::from_utf8(self.string()?) {
            Ok(text) => Ok(self.context.text(self.context.name(&text))),
            Err(_) => bail!(loc, "{what} must be UTF-8"),
        }
    }

    /// `@name` or `@"any name"`.
    pub fn symbol(&mut self) -> Result<Name> {
        if !self.eat("@") {
            return Err(self.expected("a symbol, such as '@name'"));
        }
        Ok(self.context.name(self.keyword_or_string("a symbol's name")?))
    }
}
