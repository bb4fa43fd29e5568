//! Lines, sentences and tables that fit a terminal.

/// No line is longer.
pub(super) const WIDTH: usize = 100;

#[derive(Default)]
pub(super) struct Out(pub String);

impl Out {
    /// Cut at the width.
    pub fn line(&mut self, text: impl AsRef<str>) {
        self.0 += clipped(&printable(text.as_ref().trim_end()), WIDTH).as_str();
        self.0.push('\n');
    }

    /// Broken at spaces, with the later lines indented further.
    pub fn sentence(&mut self, indent: usize, text: impl AsRef<str>) {
        let (mut line, mut is_empty) = (" ".repeat(indent), true);
        for word in text.as_ref().split(' ') {
            if !is_empty && line.chars().count() + word.chars().count() > WIDTH {
                self.line(std::mem::replace(&mut line, " ".repeat(indent + 2)));
            }
            line = line + word + " ";
            is_empty = false;
        }
        self.line(line);
    }

    pub fn heading(&mut self, text: impl AsRef<str>) {
        self.line("");
        self.sentence(0, text);
    }

    /// The rows of a table, whose columns are aligned to the right where `numeric` says so.
    pub fn aligned<const N: usize>(rows: &[[String; N]], numeric: [bool; N]) -> Vec<String> {
        let widths: [usize; N] =
            std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
        let cell = |row: &[String; N], at: usize| match (&row[at], widths[at]) {
            (text, width) if numeric[at] => format!("  {text:>width$}"),
            (text, width) => format!("  {text:width$}"),
        };
        rows.iter().map(|row| (0..N).filter(|&at| widths[at] > 0).map(|at| cell(row, at)).collect()).collect()
    }
}

/// A name or a line of source may hold anything, and must not steer the terminal.
pub(crate) fn printable(text: &str) -> String {
    let is_bidirectional = |it| matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace('\t', " ").replace(|it: char| it.is_control() || is_bidirectional(it), "\u{fffd}")
}

pub(super) fn clipped(text: &str, width: usize) -> String {
    match text.chars().nth(width) {
        Some(_) => text.chars().take(width - 3).chain("...".chars()).collect(),
        None => text.to_owned(),
    }
}
