//! The one kind of error that the driver and FileCheck report.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

/// A failure, rendered for the user.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

impl Error {
    /// An error that has no place in a file.
    pub(crate) fn new(message: impl Display) -> Self {
        Error(format!("error: {message}"))
    }

    /// Prints the error, as a command's last act. If standard error is closed, there is nowhere left to say so.
    pub(crate) fn exit_status(&self) -> ExitCode {
        let _ = writeln!(std::io::stderr(), "{self}");
        ExitCode::FAILURE
    }

    pub(crate) fn io(action: &str, path: &Path, error: std::io::Error) -> Self {
        Error::new(format!("cannot {action} `{}`: {error}", path.display()))
    }
}
