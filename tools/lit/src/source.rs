//! Text files, the search for directives in them, and errors that point into them.

use annotate_snippets::{Annotation, AnnotationKind, Level, Renderer, Snippet};
use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use crate::Error;

/// A named text with no byte-order mark, whose lines end in a bare line feed.
pub(crate) struct Source {
    pub name: String,
    pub text: String,
}

/// A line of a [`Source`], without its line feed.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    pub number: usize,
    pub offset: usize,
    pub text: &'a str,
}

impl Source {
    pub fn new(name: impl Display, bytes: impl Into<Vec<u8>>) -> Self {
        let mut text = String::from_utf8(bytes.into())
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Source { name: name.to_string(), text }
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        let bytes = std::fs::read(path).map_err(|error| Error::io("read", path, error))?;
        Ok(Source::new(path.display(), bytes))
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let mut next = 0;
        self.text.split('\n').zip(1..).map(move |(text, number)| {
            let offset = next;
            next += text.len() + 1;
            Line { number, offset, text }
        })
    }

    /// The text to annotate in a report.
    pub fn snippet(&self) -> Snippet<'_, Annotation<'_>> {
        Snippet::source(&self.text).path(&self.name)
    }

    /// Widens `span` to whole characters, as the renderer needs.
    pub fn whole_characters(&self, span: Range<usize>) -> Range<usize> {
        self.text.floor_char_boundary(span.start)..self.text.ceil_char_boundary(span.end)
    }

    pub fn error(&self, span: Range<usize>, message: impl Display) -> Error {
        let snippet = self.snippet().annotation(AnnotationKind::Primary.span(self.whole_characters(span)));
        // A message may quote a pattern of any length.
        const KEPT_AT_EACH_END: usize = 500;
        let mut message = message.to_string();
        let head = message.floor_char_boundary(KEPT_AT_EACH_END);
        let tail = message.ceil_char_boundary(message.len().saturating_sub(KEPT_AT_EACH_END));
        if head < tail {
            message.replace_range(head..tail, " ... ");
        }
        Error(Renderer::plain().render(&[Level::ERROR.primary_title(message).element(snippet)]))
    }
}

impl Line<'_> {
    /// The columns at which a word starts: a directive can start nowhere else.
    pub fn word_starts(&self) -> impl Iterator<Item = usize> {
        let bytes = self.text.as_bytes();
        (0..bytes.len()).filter(|&i| is_word_byte(bytes[i]) && (i == 0 || !is_word_byte(bytes[i - 1])))
    }

    /// The span in the file from `column` to the end of the line.
    pub fn span_from(&self, column: usize) -> Range<usize> {
        self.offset + column..self.offset + self.text.len()
    }
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}
