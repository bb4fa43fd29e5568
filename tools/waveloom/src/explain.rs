//! Why a kernel needs its registers. [`Compiler::explain`] and [`code_object`] give the reports.
//!
//! ```
//! use waveloom::explain::{self, Limit};
//! use waveloom::{CompileOptions, Compiler, Language};
//!
//! let (context, passes) = (waveloom::standard_context(), waveloom::standard_passes());
//! let mut compiler = Compiler::new(&context, &passes, CompileOptions::default())?;
//! let source = context.add_source("k.mlir", "cfg.func @k() attributes {kernel} { cfg.return }".into())?;
//! let mut module = compiler.read(source, Language::Mlir)?;
//! let reports = compiler.explain(&passes, &mut module, &explain::Options::default())?;
//! assert_eq!(reports[0].occupancy.limited_by, Limit::Hardware);
//! assert!(explain::text(&reports).starts_with("k: 8 of 8 waves per SIMD on gfx942"));
//! # Ok::<(), waveloom::Diagnostic>(())
//! ```

use std::rc::Rc;

use waveloom_core::diagnostic::File;
use waveloom_core::pass::Registry;
use waveloom_core::{Context, Result, Unit};
pub use waveloom_explain::*;

use crate::source_files::possible_paths;
use crate::{CompileOptions, Compiler, Level, source_text};

fn with_sources(
    context: &Context,
    options: &Options,
    work: impl FnOnce(&Sources<'_>) -> Result<Vec<Report>>,
) -> Result<Vec<Report>> {
    let directories = &options.source_directories;
    let read = |file: File<'_>| source_text(context, file, directories).map(Into::into);
    let sources = Sources::new(context, &read);
    let mut reports = work(&sources)?;
    let paths: Rc<[_]> =
        sources.into_named().into_iter().flat_map(|file| possible_paths(file, directories)).collect();
    reports.iter_mut().for_each(|report| report.source_paths = paths.clone());
    Ok(reports)
}

/// Explains anyone's code object, loadable or relocatable, from its bytes.
pub fn code_object(context: &Context, bytes: &[u8], options: &Options) -> Result<Vec<Report>> {
    with_sources(context, options, |sources| of_code_object(sources, bytes, options))
}

impl Compiler<'_> {
    /// Lowers a module that [`Self::read`] gave to the machine level, and explains its kernels.
    pub fn explain(
        &mut self,
        passes: &Registry,
        module: &mut Unit,
        options: &Options,
    ) -> Result<Vec<Report>> {
        let (context, input) = (self.context(), options.advice.then(|| module.clone()));
        context.keep_call_sites();
        let watcher = Watcher::new(context, options);
        self.lower_observed(
            module,
            Level::Machine,
            Some(&|event| {
                watcher.observe(event);
                Ok(())
            }),
        )?;
        let mut reports = with_sources(context, options, |sources| watcher.reports(sources, module))?;
        if let Some(input) = input {
            advise(&mut reports, |change| self.compile_again(passes, input.clone(), change, options).ok());
        }
        Ok(reports)
    }

    fn compile_again(
        &self,
        passes: &Registry,
        mut module: Unit,
        change: Change,
        wanted: &Options,
    ) -> Result<Built> {
        let mut options = CompileOptions { verify_each: false, ..self.options().clone() };
        match change {
            Change::MinWaves(waves) => options.min_waves = Some(waves),
            Change::MaxVgprs(count) => options.max_vgprs = Some(count),
            Change::WithoutPass(name) => options.disabled_passes.push(name.into()),
            Change::NoLimits => (options.min_waves, options.max_vgprs) = (None, None),
            Change::OwnMinWaves(_) | Change::SmallGroups => {}
        }
        let mut compiler = Compiler::new(self.context(), passes, options)?;
        // Only our own kinds of kernel have the attributes.
        if waveloom_gpu::holds_kernels(&module) {
            compiler.make_interpretable(&mut module)?;
        }
        change.apply(self.context(), &mut module);
        compiler.lower(&mut module, Level::Machine)?;
        Built::of_module(self.context(), &module, wanted)
    }
}
