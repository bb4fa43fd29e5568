//! What a pipeline can tell of its work besides its result.

use waveloom_cfg::Drawings;
use waveloom_core::pass::{Event, Moment, Observer, Pipeline, Remarks, RunOptions, Timing};
use waveloom_core::{Context, Result, Unit};

/// An optional report is gathered only if it is there.
#[derive(Default)]
pub struct Reports {
    pub warnings: Remarks,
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
        let observe = |event: Event<'_>| {
            if let Some(drawings) = self.drawings.as_ref().filter(|_| event.moment == Moment::After) {
                drawings.add(context, &format!("after {}", event.pass.spec()), event.unit);
            }
            options.observer.map_or(Ok(()), |observe| observe(event))
        };
        let observer = if self.drawings.is_some() { Some(&observe as Observer) } else { options.observer };
        let (remarks, warnings) = (self.remarks.as_ref(), Some(&self.warnings));
        pipeline.run(context, module, RunOptions { observer, remarks, warnings, ..options })
    }
}
