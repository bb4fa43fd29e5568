//! From text to a code object, in memory.

mod interpreting;

use std::borrow::Cow;
use std::num::NonZeroUsize;
use std::time::Instant;

use waveloom_amdgpu::{Program, Resources};
use waveloom_core::diagnostic::Source;
use waveloom_core::pass::{Observer, OptionValue, Pipeline, Registry, RunOptions, Step, Timing, Workers};
use waveloom_core::text::{ParseOptions, Parser};
use waveloom_core::verify::verify;
use waveloom_core::{Context, Loc, Result, Unit, bail, builtin};
use waveloom_dialects::cfg::{Vendor, attrs};
use waveloom_dialects::gcn::isa::Chip;
use waveloom_regalloc::allocators;

use crate::{DEFAULT_PIPELINE, Level, PTX_PIPELINE, Profile, Reports, targets};

/// The options of passes that limit vector registers, and that ask for an occupancy.
const MAX_VGPRS: &str = "max-vgprs";
const MIN_WAVES: &str = "min-waves";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Mlir,
    LlvmIr,
}

#[derive(Clone, Debug, Default)]
pub struct CompileOptions {
    /// A chip such as `gfx942` or `sm_90`. It wins over the one that the module names.
    pub target: Option<String>,
    /// Instead of [`DEFAULT_PIPELINE`] or [`PTX_PIPELINE`].
    pub pipeline: Option<String>,
    /// The spec of passes to put before the pipeline's, which lower the input's own dialects.
    pub lowering: Option<String>,
    /// The names of passes to leave out.
    pub disabled_passes: Vec<String>,
    /// The most vector registers that a kernel may use.
    pub max_vgprs: Option<u32>,
    /// The fewest waves that must fit on each SIMD.
    pub min_waves: Option<u32>,
    /// The name of a registered allocator, instead of `ssa`.
    pub allocator: Option<String>,
    /// Counts for the cost models, which [`Compiler::read`] attaches. What does not fit is among the warnings.
    pub profile: Option<Profile>,
    /// By default, one for each core.
    pub threads: Option<NonZeroUsize>,
    /// Verifies imported IR, and the IR after each pass.
    pub verify_each: bool,
    /// Times each pass, for [`Compiler::take_timings`].
    pub timing: bool,
}

/// A loadable AMDGPU code object, or the text of PTX.
#[derive(Clone, Debug)]
pub struct CodeObject {
    pub bytes: Vec<u8>,
    /// Each kernel's name, and what it uses. None for PTX, whose registers ptxas has yet to allocate.
    pub kernels: Vec<(String, Resources)>,
}

/// A pipeline with its settings.
///
/// A context keeps every text that it has read, so a long-running program makes a new one now and then, or uses a
/// [`Jit`](crate::jit::Jit).
///
/// ```
/// use waveloom::{CompileOptions, Compiler, Language};
///
/// let (context, passes) = (waveloom::standard_context(), waveloom::standard_passes());
/// let mut compiler = Compiler::new(&context, &passes, CompileOptions::default())?;
/// let error = compiler.compile("k.mlir", "cfg.func @k() { cfg.retrun }", Language::Mlir).unwrap_err();
/// assert!(error.render(&context).starts_with("k.mlir:1:17: error:"));
///
/// let text = "cfg.func @k() attributes {kernel} { cfg.return }";
/// let object = compiler.compile("k.mlir", text, Language::Mlir)?;
/// assert!(object.bytes.starts_with(b"\x7fELF") && object.kernels[0].0 == "k");
/// # Ok::<(), waveloom::Diagnostic>(())
/// ```
pub struct Compiler<'a> {
    /// Set the ones that are wanted before compiling, and read them afterwards.
    pub reports: Reports,
    context: &'a Context,
    /// By [`Vendor`]. One that the options' target rules out has no passes.
    pipelines: [Cow<'a, Pipeline>; 2],
    /// How many of their first passes are those of [`CompileOptions::lowering`].
    lowering_passes: usize,
    /// That of the latest module.
    vendor: Vendor,
    options: CompileOptions,
    /// What those ask of every pass that has an option of the name.
    settings: Vec<(&'static str, OptionValue)>,
    workers: Workers,
    timings: Vec<Timing>,
}

impl<'a> Compiler<'a> {
    pub fn new(context: &'a Context, passes: &Registry, options: CompileOptions) -> Result<Compiler<'a>> {
        let chosen = options.target.as_deref().map(Vendor::of_target);
        let parse = |vendor, default| match chosen.is_none_or(|chosen| chosen == vendor) {
            true => Pipeline::parse(context, passes, options.pipeline.as_deref().unwrap_or(default)),
            false => Ok(Pipeline { anchor: None, steps: Vec::new() }),
        };
        let mut pipelines = [parse(Vendor::Amd, DEFAULT_PIPELINE)?, parse(Vendor::Nvidia, PTX_PIPELINE)?];
        for name in &options.disabled_passes {
            passes.get(name, Loc::UNKNOWN)?;
        }
        let mut lowering =
            options.lowering.as_deref().map(|spec| Pipeline::parse(context, passes, spec)).transpose()?;
        for pipeline in &mut pipelines {
            pipeline.steps.splice(..0, lowering.iter().flat_map(steps_on_module));
        }
        for pipeline in pipelines.iter_mut().chain(&mut lowering) {
            pipeline.retain(&mut |pass| !options.disabled_passes.iter().any(|name| name == pass.def.name));
        }
        let limits = [(MAX_VGPRS, options.max_vgprs), (MIN_WAVES, options.min_waves)];
        let limits = limits.into_iter().filter_map(|(name, it)| Some((name, OptionValue::Int(it?.into()))));
        let mut settings: Vec<(&str, OptionValue)> = limits.collect();
        if let Some(name) = &options.allocator {
            let allocator = passes.plugin(allocators::OPTION, name, Loc::UNKNOWN)?;
            settings.push((allocators::OPTION, OptionValue::Plugin(allocator)));
        }
        let mut compiler = Compiler {
            settings,
            reports: Reports::default(),
            context,
            pipelines: pipelines.map(Cow::Owned),
            lowering_passes: lowering.map_or(0, |lowering| lowering.passes().len()),
            vendor: Vendor::default(),
            workers: Workers::new(options.threads),
            options,
            timings: Vec::new(),
        };
        if let Some(vendor) = chosen {
            compiler.choose_pipeline(vendor)?;
        }
        Ok(compiler)
    }

    /// A compiler with the same pipelines and options, for another context with the same dialects.
    pub(crate) fn copy_for(&'a self, context: &'a Context) -> Compiler<'a> {
        Compiler {
            reports: Reports::default(),
            context,
            pipelines: self.pipelines.each_ref().map(|pipeline| Cow::Borrowed(&**pipeline)),
            options: self.options.clone(),
            settings: self.settings.clone(),
            workers: Workers::new(self.options.threads),
            timings: Vec::new(),
            ..*self
        }
    }

    /// Turns to a vendor's pipeline, and gives its passes the limits.
    pub(crate) fn choose_pipeline(&mut self, vendor: Vendor) -> Result<()> {
        self.vendor = vendor;
        for (name, value) in &self.settings {
            if !self.pipelines[vendor as usize].to_mut().set_option(name, value.clone()) {
                let why =
                    if vendor == Vendor::Nvidia { "; for PTX, ptxas allocates the registers" } else { "" };
                bail!(Loc::UNKNOWN, "no pass in the pipeline takes '{name}'{why}");
            }
        }
        Ok(())
    }

    /// Whose GPUs a module is compiled for.
    pub fn vendor_for(&self, module: &Unit) -> Vendor {
        self.options
            .target
            .as_deref()
            .map_or_else(|| Vendor::of(self.context, &module.attrs), Vendor::of_target)
    }

    /// That for the target of the latest module, or before any for the target of the options.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipelines[self.vendor as usize]
    }

    pub(crate) fn context(&self) -> &'a Context {
        self.context
    }

    pub(crate) fn options(&self) -> &CompileOptions {
        &self.options
    }

    /// How long each step has taken since the last call. The passes are among them with [`CompileOptions::timing`].
    pub fn take_timings(&mut self) -> Vec<Timing> {
        std::mem::take(&mut self.timings)
    }

    /// Does all the steps below. `name` is what errors call the text.
    pub fn compile(&mut self, name: &str, text: impl Into<String>, language: Language) -> Result<CodeObject> {
        let mut module = self.read(self.context.add_source(name, text.into())?, language)?;
        self.compile_module(&mut module)
    }

    /// The steps after reading, for a verified module.
    pub fn compile_module(&mut self, module: &mut Unit) -> Result<CodeObject> {
        self.lower(module, Level::Machine)?;
        if self.vendor == Vendor::Nvidia {
            return Ok(CodeObject { bytes: self.ptx(module)?.into_bytes(), kernels: Vec::new() });
        }
        self.encode(module, |program| CodeObject {
            bytes: program.object(),
            kernels: program.resources().map(|(name, resources)| (name.to_owned(), resources)).collect(),
        })
    }

    /// Reads a valid module. The importer checks LLVM IR as it goes, so that needs no verifier.
    pub fn read(&mut self, source: &Source, language: Language) -> Result<Unit> {
        let (context, vendor) = (self.context, self.options.target.as_deref().map(Vendor::of_target));
        let mut module = timed(&mut self.timings, "read", || {
            let whole = 0..source.text.len();
            match language {
                Language::LlvmIr => {
                    waveloom_import::import_with_workers(context, source, whole, vendor, Some(&self.workers))
                }
                Language::Mlir => language.read(context, source, whole, ParseOptions::default(), vendor),
            }
        })?;
        if language == Language::Mlir || self.options.verify_each {
            timed(&mut self.timings, "verify", || verify(context, &module))?;
        }
        self.apply_profile(&mut module);
        Ok(module)
    }

    pub(crate) fn apply_profile(&mut self, module: &mut Unit) {
        if let Some(profile) = &self.options.profile {
            let (context, lanes, warnings) = (self.context, self.wave_size(module), &self.reports.warnings);
            timed(&mut self.timings, "profile", || profile.apply(context, module, lanes, warnings));
        }
    }

    fn wave_size(&self, module: &Unit) -> u32 {
        self.vendor_for(module).wave_size()
    }

    /// Runs the passes from the stop that the module records to the stop at a level, and records that one.
    pub fn lower(&mut self, module: &mut Unit, level: Level) -> Result<()> {
        self.lower_observed(module, level, None)
    }

    /// The same, and shows an observer each unit before and after each pass.
    pub fn lower_observed(
        &mut self,
        module: &mut Unit,
        level: Level,
        observer: Option<Observer<'_>>,
    ) -> Result<()> {
        let (context, stage) = (self.context, Level::recorded(self.context, module)?);
        let highest = module.children().filter_map(|(_, function)| Level::of_function(function)).min();
        if let Some(own) = highest.max(stage).filter(|&own| own > level) {
            bail!(
                module.loc,
                "the input is at the {} level, which is below the {} level",
                own.name(),
                level.name()
            );
        }
        self.set_target(module, stage)?;
        let stop = level.stop_in(self.pipeline());
        self.run_observed(module, stage, stop, RunOptions { observer, ..RunOptions::default() })?;

        let is_kernel = |unit: &Unit| {
            Level::of_function(unit) == Some(Level::Kernel) || unit.attrs.has(context, attrs::KERNEL)
        };
        let is_behind = |unit: &&Unit| {
            Level::of_function(unit).is_some_and(|own| own < level) && unit.body.entry().is_some()
        };
        if let Some(kernel) =
            module.children().map(|(_, unit)| unit).filter(is_behind).find(|unit| is_kernel(unit))
        {
            let (name, own) = (kernel.name(context), context.op_name(kernel.opcode));
            bail!(kernel.loc, "the pipeline leaves '@{name}' a '{own}', above the {} level", level.name());
        }
        if level > Level::Kernel && waveloom_gpu::holds_kernels(module) {
            bail!(module.loc, "the pipeline leaves a 'gpu.module', above the {} level", level.name());
        }
        if stop.is_some() {
            level.record(context, module);
        }
        Ok(())
    }

    /// Runs all the passes after the stop that the module records, wherever they lead.
    pub fn run_pipeline(&mut self, module: &mut Unit) -> Result<()> {
        let stage = Level::recorded(self.context, module)?;
        self.set_target(module, stage)?;
        self.run(module, stage, None)
    }

    /// What [`Self::run_pipeline`] would run, with the module made ready for it.
    pub(crate) fn remaining_pipeline(&mut self, module: &mut Unit) -> Result<Pipeline> {
        let stage = Level::recorded(self.context, module)?;
        self.set_target(module, stage)?;
        Ok(self
            .pipeline()
            .part(stage.and_then(|stage| stage.stop_in(self.pipeline())).unwrap_or(0)..usize::MAX))
    }

    /// Runs only the passes of [`CompileOptions::lowering`], unless the module records a stop.
    pub fn run_lowering(&mut self, module: &mut Unit) -> Result<()> {
        if self.lowering_passes == 0 {
            return Ok(());
        }
        let stage = Level::recorded(self.context, module)?;
        self.run(module, stage, Some(self.lowering_passes))
    }

    /// Encodes a module that is at the machine level for AMDGPU, and takes what is wanted of the result.
    pub fn encode<T>(&mut self, module: &Unit, take: impl FnOnce(&Program<'_>) -> T) -> Result<T> {
        self.encode_owned(module, |program| take(&program))
    }

    /// For a caller that need not free the program.
    pub(crate) fn encode_owned<T>(
        &mut self,
        module: &Unit,
        take: impl FnOnce(Program<'_>) -> T,
    ) -> Result<T> {
        let (context, pool) = (self.context, self.workers.pool_for(module.children().map(|(_, unit)| unit))?);
        timed(&mut self.timings, "emit", || {
            let program = match pool {
                Some(pool) => pool.install(|| Program::new(context, module, true)),
                None => Program::new(context, module, false),
            };
            program.map(take)
        })
    }

    /// The text of a module that is at the machine level for NVPTX.
    pub fn ptx(&mut self, module: &Unit) -> Result<String> {
        timed(&mut self.timings, "emit", || waveloom_nvptx::emit(self.context, module))
    }

    /// The name of a limit or an allocator that was asked for, if no pass before the stop at this level takes it.
    pub fn setting_unused_by(&self, level: Level) -> Option<&'static str> {
        self.setting_outside(0..level.stop_in(self.pipeline()).unwrap_or(usize::MAX))
    }

    fn setting_outside(&self, positions: std::ops::Range<usize>) -> Option<&'static str> {
        let takes = |name: &str| {
            let passes = self.pipeline().passes().into_iter().take(positions.end).skip(positions.start);
            // The loop transforms only plan by a limit. It takes a later pass to keep to it.
            let passes = passes.filter(|pass| pass.def.anchor != Some(waveloom_dialects::kernel::FUNC));
            passes.flat_map(|pass| pass.def.options).any(|option| option.name == name)
        };
        self.settings.iter().map(|&(name, _)| name).find(|name| !takes(name))
    }

    fn set_target(&mut self, module: &mut Unit, stage: Option<Level>) -> Result<()> {
        let context = self.context;
        if let Some(target) = &self.options.target {
            let own = module.attrs.string(context, attrs::TARGET);
            if let Some(own) = own.filter(|own| own != target && stage >= Some(Level::Dag)) {
                bail!(
                    module.loc,
                    "the input is already lowered for {own}, so it cannot be compiled for {target}"
                );
            }
            module.attrs.set_string(context, attrs::TARGET, target);
        }
        let target = module.attrs.string(context, attrs::TARGET).unwrap_or(Chip::GFX942.name);
        module.attrs.set_string(context, attrs::TARGET, targets::canonical_name(target, module.loc)?);
        self.choose_pipeline(Vendor::of_target(target))
    }

    fn run(&mut self, module: &mut Unit, stage: Option<Level>, stop: Option<usize>) -> Result<()> {
        self.run_observed(module, stage, stop, RunOptions::default())
    }

    fn run_observed(
        &mut self,
        module: &mut Unit,
        stage: Option<Level>,
        stop: Option<usize>,
        watching: RunOptions<'_>,
    ) -> Result<()> {
        let wanted =
            stage.and_then(|stage| stage.stop_in(self.pipeline())).unwrap_or(0)..stop.unwrap_or(usize::MAX);
        let is_whole = wanted.start == 0 && wanted.end >= self.pipeline().passes().len();
        let part = (!is_whole).then(|| self.pipeline().part(wanted.clone()));
        // What is past the passes that take an option stays as it is, whatever that says.
        if let Some(stage) = stage
            && let Some(name) = self.setting_outside(wanted.start..usize::MAX)
        {
            bail!(
                module.loc,
                "the input is at the {} level, past every pass that takes '{name}'",
                stage.name()
            );
        }
        let options = RunOptions {
            workers: Some(&self.workers),
            verify_each: self.options.verify_each || watching.observer_verifies,
            timing: self.options.timing,
            ..watching
        };
        let pipeline = part.as_ref().unwrap_or(&self.pipelines[self.vendor as usize]);
        self.timings.extend(self.reports.run(pipeline, self.context, module, options)?);
        Ok(())
    }
}

/// A pipeline as steps of one for the module.
fn steps_on_module(pipeline: &Pipeline) -> Vec<Step> {
    match pipeline.anchor {
        Some(builtin::MODULE) => pipeline.steps.clone(),
        _ => vec![Step::Nest(pipeline.clone())],
    }
}

impl Language {
    /// Reads a module from one part of a source.
    pub(crate) fn read(
        self,
        context: &Context,
        source: &Source,
        part: std::ops::Range<usize>,
        options: ParseOptions,
        vendor: Option<Vendor>,
    ) -> Result<Unit> {
        match self {
            Language::Mlir => Parser::new(context, source, part, options).file(),
            Language::LlvmIr => waveloom_import::import_part(context, source, part, vendor),
        }
    }
}

/// Does some work, and notes how long it took.
pub(crate) fn timed<T>(timings: &mut Vec<Timing>, name: &str, work: impl FnOnce() -> T) -> T {
    let (start, result) = (Instant::now(), work());
    timings.push(Timing { name: name.into(), time: start.elapsed() });
    result
}
