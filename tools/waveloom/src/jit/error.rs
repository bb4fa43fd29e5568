//! An error that outlives the context that it arose in.

use std::fmt;

use waveloom_core::diagnostic::Position;
use waveloom_core::{Context, Diagnostic};

/// It displays as the command shows it: `file:line:column: error: message`, the line with a caret, and any notes.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    message: String,
    place: Option<(String, usize, usize)>,
    rendered: String,
    is_internal: bool,
}

impl Error {
    pub fn new(context: &Context, error: &Diagnostic) -> Error {
        Error(Box::new(Details {
            message: error.message().to_owned(),
            place: context.position(error.loc()).map(|it| (it.file.to_owned(), it.line, it.column)),
            rendered: error.render(context),
            is_internal: error.is_internal(),
        }))
    }

    /// Without the place and the notes.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn position(&self) -> Option<Position<'_>> {
        self.0.place.as_ref().map(|&(ref file, line, column)| Position { file, line, column })
    }

    /// Whether the fault is the compiler's, and not the input's.
    pub fn is_internal(&self) -> bool {
        self.0.is_internal
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.rendered.trim_end())
    }
}

/// The same, since this is what `unwrap` and a failed `main` show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
