//! What passes say about the choices that they make.

use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

use crate::{Context, Loc};

#[derive(Clone, Debug)]
pub struct Remark {
    pub pass: &'static str,
    pub loc: Loc,
    pub message: String,
}

/// Gathers remarks from all threads.
#[derive(Debug, Default)]
pub struct Remarks(Mutex<Vec<Remark>>);

impl Remarks {
    pub(super) fn push(&self, remark: Remark) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(remark);
    }

    /// Takes the remarks so far as lines of `file:line:column: remark: pass: message`. They are sorted and without
    /// repeats, so that threads and copied code do not show.
    pub fn take_lines(&self, context: &Context) -> String {
        let remarks = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let place = |loc| context.position(loc).map(|at| (at.file, at.line, at.column));
        let mut lines: Vec<_> = remarks.into_iter().map(|it| (place(it.loc), it.pass, it.message)).collect();
        lines.sort();
        lines.dedup();
        lines.into_iter().fold(String::new(), |mut text, (place, pass, message)| {
            let place = place.map(|(file, line, column)| format!("{file}:{line}:{column}: "));
            let _ = writeln!(text, "{}remark: {pass}: {message}", place.unwrap_or_default());
            text
        })
    }
}
