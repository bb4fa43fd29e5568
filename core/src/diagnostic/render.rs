//! Diagnostics as text for people.

use std::fmt::Display;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Diagnostic, Loc, LocKind, Place, Source};
use crate::{Attr, AttrData, Context, LocationData};

/// How many bytes of a long line are shown on each side of the caret.
const SHOWN_BYTES: usize = 100;

/// A place in a file, with line and column counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position<'a> {
    pub file: &'a str,
    pub line: usize,
    pub column: usize,
}

impl Context {
    /// Where a location points, whatever debug information says. Of one that has several places, the first.
    pub fn position(&self, loc: Loc) -> Option<Position<'_>> {
        match self.innermost(loc).kind() {
            LocKind::Attr(attr) => self.attribute_position(attr),
            LocKind::Position(at) => self.source_at(at).map(|(source, offset)| source.position(offset)),
            _ => None,
        }
    }

    /// `file:line:column: ` to start a message about a location, in the source if that is known; or else "".
    pub fn message_prefix(&self, loc: Loc) -> String {
        let place = self.source_place(loc).or_else(|| self.position(loc).map(Place::from));
        place.map(|at| format!("{}:{}:{}: ", printable(at.file.name), at.line, at.column)).unwrap_or_default()
    }

    /// What debug information says of a position.
    fn source_place(&self, loc: Loc) -> Option<Place<'_>> {
        let is_position = matches!(self.innermost(loc).kind(), LocKind::Position(_));
        Some(self.origin(loc).filter(|origin| is_position && !origin.is_in_ir)?.place)
    }

    fn attribute_position(&self, attr: Attr) -> Option<Position<'_>> {
        let AttrData::Location(location) = self.attr_data(attr) else { return None };
        match *location {
            LocationData::Unknown => None,
            LocationData::File { file, line, column }
            | LocationData::Range { file, start: (line, column), .. } => {
                Some(Position { file: self.text(file), line: line as usize, column: column as usize })
            }
            LocationData::Named { child, .. } => self.attribute_position(child?),
            LocationData::CallSite { callee, .. } => self.attribute_position(callee),
            LocationData::Fused { ref parts, .. } => {
                parts.iter().find_map(|&part| self.attribute_position(part))
            }
        }
    }
}

impl Diagnostic {
    /// `file:line:column: error: message`, then the line with a caret under the place, and the same for each note.
    /// Where debug information tells the error's place in the source, notes give that and the calls that led there.
    pub fn render(&self, context: &Context) -> String {
        let notes = self.notes().iter().map(|note| render(context, "note", note.loc, &note.message));
        let error = render(context, "error", self.loc(), self.message());
        error + &source_notes(context, self.loc()) + &notes.collect::<String>()
    }
}

fn source_notes(context: &Context, loc: Loc) -> String {
    let Some(origin) = context.source_place(loc).and(context.origin(loc)) else { return String::new() };
    let note = |(index, place): (usize, &Place<'_>)| {
        let what = if index == 0 { "it comes from here" } else { "which is called from here" };
        let function = place.function.map(|name| format!(", in '{name}'")).unwrap_or_default();
        printable(&format!("{place}: note: {what}{function}")) + "\n"
    };
    origin.places().enumerate().map(note).collect()
}

/// The names in debug information may hold any bytes.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "?")
}

fn render(context: &Context, level: &str, loc: Loc, message: &str) -> String {
    let position = context.position(loc);
    let place = position.map(|Position { file, line, column }| format!("{file}:{line}:{column}: "));
    let title =
        Level::ERROR.with_name(place.unwrap_or_default() + level).primary_title(clipped_message(message));
    let mut group = Group::with_title(title);
    if let (LocKind::Position(at), Some(position)) = (context.innermost(loc).kind(), position)
        && let Some((source, offset)) = context.source_at(at)
    {
        let (line, caret) = clipped_line(source, offset);
        let annotation = AnnotationKind::Primary.span(caret..caret);
        group = group.element(Snippet::source(line).line_start(position.line).annotation(annotation));
    }
    Renderer::plain().term_width(4 * SHOWN_BYTES).render(&[group]) + "\n"
}

/// A message may quote a name or a type of any length.
fn clipped_message(message: &str) -> String {
    const KEPT_AT_EACH_END: usize = 1000;
    let head = message.floor_char_boundary(KEPT_AT_EACH_END);
    let tail = message.ceil_char_boundary(message.len().saturating_sub(KEPT_AT_EACH_END));
    if head < tail { format!("{} ... {}", &message[..head], &message[tail..]) } else { message.to_owned() }
}

/// The part of a line around an offset, and the offset within that.
fn clipped_line(source: &Source, offset: usize) -> (String, usize) {
    let (before, after) = source.text.split_at(source.text.floor_char_boundary(offset));
    let before = before.rsplit('\n').next().unwrap_or_default();
    let after = after.split(['\r', '\n']).next().unwrap_or_default();
    let start = before.ceil_char_boundary(before.len().saturating_sub(SHOWN_BYTES));
    let end = after.floor_char_boundary(SHOWN_BYTES);
    let dots = |is_clipped| if is_clipped { "..." } else { "" };
    let head = format!("{}{}", dots(start > 0), &before[start..]);
    (format!("{head}{}{}\n", &after[..end], dots(end < after.len())), head.len())
}

/// "; did you mean 'x'?", to end a message about a word that is close to a known one; otherwise "".
pub fn suggestion<T: AsRef<str>>(word: &str, known: impl IntoIterator<Item = T>) -> String {
    let allowed = word.len().div_ceil(3);
    let similar = known.into_iter().filter(|known| known.as_ref().len().abs_diff(word.len()) <= allowed);
    let distances = similar.map(|known| (strsim::osa_distance(word, known.as_ref()), known));
    match distances.min_by_key(|(distance, _)| *distance) {
        Some((distance, best)) if distance <= allowed => format!("; did you mean '{}'?", best.as_ref()),
        _ => String::new(),
    }
}

/// "1 operand", or "2 operands".
pub fn counted<N: Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1.into() { "" } else { "s" })
}
