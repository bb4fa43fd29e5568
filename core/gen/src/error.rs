//! Errors in a `.loom` file.

use pest::Span;
use pest::error::ErrorVariant;

use crate::file::Rule;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Displays with the file, line, column and a caret.
#[derive(Debug)]
pub struct Error(Box<pest::error::Error<Rule>>);

impl Error {
    pub(crate) fn at(span: Span<'_>, message: impl Into<String>) -> Error {
        pest::error::Error::new_from_span(ErrorVariant::CustomError { message: message.into() }, span).into()
    }

    pub(crate) fn in_file(self, path: &str) -> Error {
        self.0.with_path(path).into()
    }
}

impl From<pest::error::Error<Rule>> for Error {
    fn from(error: pest::error::Error<Rule>) -> Error {
        Error(Box::new(error))
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}

macro_rules! fail {
    ($span:expr, $($message:tt)+) => {
        return Err($crate::Error::at($span, format!($($message)+)))
    };
}
pub(crate) use fail;
