//! What a pipeline can tell of its work besides its result.

use waveloom_cfg::Drawings;
use waveloom_core::pass::{Observer, Pipeline, Remarks, RunOptions, Timing};
use waveloom_core::{Context, Result, Unit};

/// Each report is gathered only if it is there.
#[derive(Default)]
pub struct Reports {
    pub remarks: Option<Remarks>,
    pub drawings: Option<Drawings>,
}

impl Reports {
    /// Runs a pipeline, adding to the reports.
    pub(crate) fn run(
        &self,
        pipeline: &Pipeline,
        context: &Context,
        module: &mut Unit,
        options: RunOptions<'_>,
    ) -> Result<Vec<Timing>> {
        self.drawings.iter().for_each(|drawings| drawings.add(context, "input", module));
        let observe = |pass: &str, unit: &Unit| {
            self.drawings.iter().for_each(|drawings| drawings.add(context, &format!("after {pass}"), unit));
            options.after_pass.iter().for_each(|observe| observe(pass, unit));
        };
        let after_pass =
            if self.drawings.is_some() { Some(&observe as Observer) } else { options.after_pass };
        pipeline.run(context, module, RunOptions { after_pass, remarks: self.remarks.as_ref(), ..options })
    }
}
