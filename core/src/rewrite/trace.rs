//! Watching rules and patterns fire, in every driver.

use super::ration;
use crate::{Context, Loc, Opcode};

/// A rule or a pattern that is about to rewrite an op.
#[derive(Clone, Copy, Debug)]
pub struct Firing<'a> {
    /// "rule", "pattern" or "renaming".
    pub kind: &'static str,
    pub name: &'a str,
    /// A rule's line of [`RuleTable::text`](super::RuleTable::text), which tells it from its namesakes.
    pub rule: Option<&'a str>,
    pub opcode: Opcode,
    pub loc: Loc,
}

pub type Tracer = Box<dyn Fn(&Context, Firing<'_>) + Send + Sync>;

impl Context {
    /// Shows each rewrite to `tracer`. Passes then run on one thread, so that the calls come in order.
    pub fn trace_rewrites(&mut self, tracer: Tracer) {
        self.tracer = Some(tracer);
    }

    #[inline]
    pub fn is_tracing(&self) -> bool {
        self.tracer.is_some() || ration::is_rationed()
    }

    #[cold]
    pub(super) fn trace(&self, firing: Firing<'_>) {
        // The rewrites of a rationed run are not those of the compilation.
        if ration::is_rationed() {
            return ration::record(firing);
        }
        self.tracer.iter().for_each(|tracer| tracer(self, firing));
    }
}

impl Firing<'_> {
    /// `file:line:column: rule 'name' rewrites 'dialect.op'`, with a newline.
    pub fn line(&self, context: &Context) -> String {
        let place = context.message_prefix(self.loc);
        let Firing { kind, name, opcode, .. } = *self;
        format!("{}{kind} '{name}' rewrites '{}'\n", place, context.op_name(opcode))
    }
}

/// The message for rewriting that has been stopped, from the names of the rewrites that were still applying.
pub(super) fn endless(mut names: Vec<String>) -> String {
    names.sort();
    names.dedup();
    let verb = if names.len() == 1 { "keeps" } else { "keep" };
    format!("rewriting does not end: '{}' {verb} applying", names.join("', '"))
}
