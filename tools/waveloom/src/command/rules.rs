//! The options about rewrite rules, which take effect before a command starts.

use std::path::PathBuf;

use waveloom_core::pass::Registry;
use waveloom_core::{Context, Diagnostic, Loc, Result};
use waveloom_gen::LoomFile;

use super::{files, firings, report};

#[derive(Clone, Default, clap::Args)]
pub(super) struct RuleOptions {
    /// Load the dialects, rules and passes of a .loom file; may be repeated
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    /// Print each rule and pattern to standard error as it fires
    #[arg(long)]
    trace_rewrites: bool,
}

impl RuleOptions {
    pub fn are_given(&self) -> bool {
        !self.rules.is_empty()
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.rules
    }

    pub fn apply(&self, context: &mut Context, registry: &mut Registry) -> Result<()> {
        for path in &self.rules {
            LoomFile::parse(files::read_source(context, path)?)?.load(context, registry)?;
        }
        let (prints, counts) = (self.trace_rewrites, firings::are_counted());
        if prints || counts {
            context.trace_rewrites(Box::new(move |context, firing| {
                if prints {
                    report(&firing.line(context));
                }
                firing.rule.filter(|_| counts).into_iter().for_each(firings::count);
            }));
        }
        Ok(())
    }
}

/// If the parser met a dialect that is not registered, says how to load it, and what else the command offers.
pub(super) fn with_advice(error: Diagnostic, besides: &str) -> Diagnostic {
    if !(error.message().starts_with("the dialect '") && error.message().contains("' is not registered")) {
        return error;
    }
    error.with_note(Loc::UNKNOWN, format!("--rules loads a dialect from a .loom file, and {besides}"))
}
