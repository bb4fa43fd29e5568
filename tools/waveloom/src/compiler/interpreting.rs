//! What a [`Compiler`] does with the interpreter: it records profiles, and checks each pass.

use std::sync::{Mutex, PoisonError};

use waveloom_core::pass::{Event, RunOptions};
use waveloom_core::{Result, Unit};
use waveloom_launch::Launch;

use super::Compiler;
use crate::{Level, Profile, check};

impl Compiler<'_> {
    /// Interprets a launch on a module as [`Self::read`] gave it, in waves of the target's size, and counts.
    pub fn record_profile(
        &mut self,
        module: &Unit,
        launch: &Launch,
        mut options: waveloom_interpreter::Options,
    ) -> Result<Profile> {
        let context = self.context;
        options.wave_size = self.wave_size(module);
        Profile::record(context, module, (&launch.kernel, options.wave_size), |mut module| {
            self.make_interpretable(&mut module)?;
            waveloom_interpreter::count_branches(context, &module, launch, &options)
        })
    }

    /// Lowers only what the interpreter cannot run. Any other pass might change the branches, or hide its own fault.
    pub fn make_interpretable(&mut self, module: &mut Unit) -> Result<()> {
        if !waveloom_gpu::holds_kernels(module) {
            return self.run_lowering(module);
        }
        let stage = Level::recorded(self.context, module)?;
        self.set_target(module, stage)?;
        let is_conversion = |name| name == waveloom_gpu::CONVERT_GPU_TO_KERNEL.name;
        let position = self.pipeline().passes().iter().position(|pass| is_conversion(pass.def.name));
        self.run(module, stage, Some(position.map_or(self.lowering_passes, |at| at + 1)))
    }

    /// As [`Self::run_pipeline`], but executes a launch after each pass, and stops at the first that goes wrong.
    /// An error is bad input, a pass's refusal, or a fault that the kernel had from the start.
    ///
    /// ```
    /// use waveloom::launch::Launch;
    /// use waveloom::{CompileOptions, Compiler, Language};
    ///
    /// let (context, passes) = (waveloom::standard_context(), waveloom::standard_passes());
    /// let mut compiler = Compiler::new(&context, &passes, CompileOptions::default())?;
    /// let text = "cfg.func @k() attributes {kernel} { cfg.return }";
    /// let mut module = compiler.read(context.add_source("k.mlir", text.into())?, Language::Mlir)?;
    /// let launch = Launch::parse(r#"{"kernel": "k", "grid": [1, 1, 1], "block": [64, 1, 1], "args": []}"#).unwrap();
    /// let report = compiler.check_each(&mut module, &launch, Default::default())?;
    /// assert!(report.culprit.is_none() && report.executed > 0);
    /// # Ok::<(), waveloom::Diagnostic>(())
    /// ```
    pub fn check_each(
        &mut self,
        module: &mut Unit,
        launch: &Launch,
        mut options: check::Options,
    ) -> Result<check::Report> {
        let (context, stage) = (self.context, Level::recorded(self.context, module)?);
        self.set_target(module, stage)?;
        options.interpreter.wave_size = self.wave_size(module);
        let first = stage.and_then(|stage| stage.stop_in(self.pipeline())).unwrap_or(0);
        let history = Mutex::new(check::History::new(context, module, launch, options, first)?);
        let observe =
            |event: Event<'_>| history.lock().unwrap_or_else(PoisonError::into_inner).observe(event);
        let watching =
            RunOptions { observer: Some(&observe), observer_verifies: true, ..RunOptions::default() };
        let ending = self.run_observed(module, stage, None, watching);
        history.into_inner().unwrap_or_else(PoisonError::into_inner).conclude(ending, module)
    }
}
