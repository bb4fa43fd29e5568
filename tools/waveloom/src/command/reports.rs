//! The options that ask for reports, which `compile`, `run` and `opt` share.

use std::path::PathBuf;

use waveloom_core::{Context, Result};

use super::{files, report};
use crate::Reports;

#[derive(Clone, clap::Args)]
pub(super) struct ReportOptions {
    /// Say what each optimisation did or declined to do, and why
    #[arg(long)]
    remarks: bool,
    /// Write a Graphviz drawing of each function's control flow, before and after each pass that changes it
    #[arg(long, value_name = "FILE")]
    draw_cfg: Option<PathBuf>,
}

impl ReportOptions {
    pub fn start(&self) -> Reports {
        Reports {
            remarks: self.remarks.then(Default::default),
            drawings: self.draw_cfg.as_ref().map(|_| Default::default()),
            ..Reports::default()
        }
    }

    pub fn finish(&self, context: &Context, reports: &Reports) -> Result<()> {
        reports.warnings.take(context).iter().for_each(|warning| report(&warning.line(context, "warning")));
        reports.remarks.iter().for_each(|remarks| report(&remarks.take_lines(context)));
        match (&self.draw_cfg, &reports.drawings) {
            (Some(path), Some(drawings)) => files::write(path, drawings.to_dot().as_bytes()),
            _ => Ok(()),
        }
    }
}
