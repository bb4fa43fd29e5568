//! What passes say about the choices that they make.

use std::sync::{Mutex, PoisonError};

use crate::{Context, Loc};

#[derive(Clone, Debug)]
pub struct Remark {
    pub pass: &'static str,
    pub loc: Loc,
    pub message: String,
}

/// Gathers remarks, or warnings, from all threads.
#[derive(Debug, Default)]
pub struct Remarks(Mutex<Vec<Remark>>);

impl Remarks {
    pub fn push(&self, remark: Remark) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(remark);
    }

    /// Takes the remarks so far. They are sorted and without repeats, so that threads and copied code do not show.
    pub fn take(&self, context: &Context) -> Vec<Remark> {
        let remarks = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let place = |loc| context.origin(loc).map(|it| (it.place.file.name, it.place.line, it.place.column));
        let mut all: Vec<_> =
            remarks.into_iter().map(|it| ((place(it.loc), it.pass, it.message), it.loc)).collect();
        all.sort_by(|first, second| first.0.cmp(&second.0));
        all.dedup_by(|first, second| first.0 == second.0);
        all.into_iter().map(|((_, pass, message), loc)| Remark { pass, loc, message }).collect()
    }

    /// Takes them as lines of `file:line:column: remark: pass: message`.
    pub fn take_lines(&self, context: &Context) -> String {
        self.take(context).iter().map(|remark| remark.line(context, "remark")).collect()
    }
}

impl Remark {
    /// `file:line:column: level: pass: message`, with a newline.
    pub fn line(&self, context: &Context, level: &str) -> String {
        format!("{}{level}: {}: {}\n", context.message_prefix(self.loc), self.pass, self.message)
    }
}
