//! Errors in a `.loom` file.

use pest::Span;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// [`located`](crate::file::located) makes a diagnostic of it.
#[derive(Debug)]
pub(crate) struct Error {
    /// The address of the text at fault. It tells the file too, which for a `def` need not be the rule's.
    pub address: usize,
    pub message: String,
}

impl Error {
    pub fn at(span: Span<'_>, message: impl Into<String>) -> Error {
        Error { address: span.as_str().as_ptr().addr(), message: message.into() }
    }
}

macro_rules! fail {
    ($span:expr, $($message:tt)+) => {
        return Err($crate::Error::at($span, format!($($message)+)))
    };
}
pub(crate) use fail;
