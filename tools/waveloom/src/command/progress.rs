//! A progress bar on standard error, if that is a terminal and the work turns out to be long.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

const DELAY: Duration = Duration::from_millis(500);

/// The bar is cleared when this is dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(total: u64, unit: &'static str) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {pos} of {len} {msg}, {eta} left")
            .expect("the template is valid");
        let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::stderr());
        Self(bar.with_style(style).with_message(unit).with_finish(ProgressFinish::AndClear))
    }

    pub fn set(&self, done: u64) {
        if self.0.elapsed() > DELAY {
            self.0.set_position(done);
        }
    }
}
