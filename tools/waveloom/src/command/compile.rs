//! `waveloom compile`.

use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use waveloom_core::pass::Registry;
use waveloom_core::text::{self, PrintOptions};
use waveloom_core::{Context, Loc, Result, Unit, heap};
use waveloom_dialects::cfg::Vendor;
use waveloom_regalloc::allocators;
use waveloom_sim::CodeObject;

use super::reports::ReportOptions;
use super::reproducer::{self, ReproducerOptions};
use super::{Failure, Outcome, about, clang, files, report, report_timings};
use crate::{CompileOptions, Compiler, Level, Profile, targets};

/// Compile kernels to an AMDGPU code object, or to PTX
#[derive(clap::Args)]
pub struct Args {
    /// A .mlir, .ll, .cl or .hip file, or `-` for MLIR on standard input
    #[arg(value_name = "IN", required_unless_present = "print_pipeline")]
    input: Option<PathBuf>,
    /// Where to write [default: standard output for text, and IN's stem with .hsaco or .ptx for an object]
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value_t = Emit::Object)]
    emit: Emit,
    /// Print the pipeline instead of compiling
    #[arg(long)]
    print_pipeline: bool,
    #[command(flatten)]
    pub(super) options: Options,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    /// A loadable code object, or PTX
    Object,
    /// Assembly text
    Asm,
    /// The IR just before it leaves the kernel level
    Kernel,
    /// The IR just before it leaves the cfg level
    Cfg,
    /// The IR just before instruction selection
    Dag,
    /// The IR after the last pass
    Machine,
}

/// The options that `run` and `diff` share.
#[derive(Clone, clap::Args)]
pub(super) struct Options {
    /// gfx942, gfx90a or gfx906, with any features, as in gfx90a:sramecc+:xnack-; or sm_80 or sm_90 [default: the one that the input names, or gfx942]
    #[arg(long, value_name = "CHIP", value_parser = |text: &str| targets::canonical_name(text, Loc::UNKNOWN))]
    pub target: Option<String>,
    /// Run these passes instead of the default ones; @FILE reads them from a file
    #[arg(short, long, value_name = "SPEC")]
    pub pass_pipeline: Option<String>,
    /// Run these passes before the others, to lower your own dialects
    #[arg(long, value_name = "SPEC")]
    lower_with: Option<String>,
    /// What stands for that before the default pipeline, in a program with dialects of its own.
    #[arg(skip)]
    pub usual_lowering: Option<String>,
    /// Leave a pass out; may be repeated
    #[arg(long, value_name = "NAME")]
    disable_pass: Vec<String>,
    /// The register allocator: ssa, fast, basic, linear-scan, greedy, coloring or pbqp [default: ssa]
    #[arg(long, value_name = "NAME")]
    regalloc: Option<String>,
    /// Use at most this many vector registers, and spill the rest
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_vgprs: Option<u32>,
    /// Leave room for this many waves on each SIMD, or for PTX warps on each scheduler
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    min_waves: Option<u32>,
    /// Optimise for the counts that `run --write-profile` recorded
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// How many threads may work [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Report the time that each step takes
    #[arg(long)]
    timing: bool,
    /// Verify the IR after each pass
    #[arg(long)]
    verify_each: bool,
    #[command(flatten)]
    pub rules: super::rules::RuleOptions,
    #[command(flatten)]
    reports: ReportOptions,
    #[command(flatten)]
    reproducer: ReproducerOptions,
    #[command(flatten)]
    pub clang: clang::Options,
}

impl Options {
    pub fn compiler<'a>(&self, context: &'a Context, passes: &Registry) -> Result<Compiler<'a>> {
        let spec = self.pass_pipeline.as_deref().map(|spec| files::read_spec(context, spec)).transpose()?;
        let profile = self.profile.as_deref().map(|path| Profile::parse(files::read_source(context, path)?));
        let options = CompileOptions {
            target: self.target.clone(),
            pipeline: spec.map(|spec| spec.text.clone()),
            lowering: self
                .lower_with
                .clone()
                .or(self.usual_lowering.clone().filter(|_| self.pass_pipeline.is_none())),
            disabled_passes: self.disable_pass.clone(),
            max_vgprs: self.max_vgprs,
            min_waves: self.min_waves,
            allocator: self.regalloc.clone(),
            profile: profile.transpose()?,
            threads: super::threads::limit(self.threads),
            verify_each: self.verifies_each(),
            timing: self.timing,
        };
        if self.clang.debug_info {
            context.keep_call_sites();
        }
        let mut compiler = Compiler::new(context, passes, options)?;
        compiler.reports = self.reports.start();
        Ok(compiler)
    }

    /// Nothing has tested a user's rules, and passes take valid IR for granted.
    fn verifies_each(&self) -> bool {
        self.verify_each || self.rules.are_given()
    }

    /// Whether an option besides the target would change the code.
    pub fn shapes_code(&self) -> bool {
        self.pass_pipeline.is_some()
            || self.lower_with.is_some()
            || !self.disable_pass.is_empty()
            || self.profile.is_some()
            || self.shapes_registers()
    }

    pub fn shapes_registers(&self) -> bool {
        self.max_vgprs.or(self.min_waves).is_some() || self.regalloc.is_some()
    }

    /// A name that no allocator has is bad usage, like a misspelt target.
    pub fn check_allocator(&self, passes: &Registry) -> Outcome {
        let known = self
            .regalloc
            .iter()
            .try_for_each(|name| passes.plugin(allocators::OPTION, name, Loc::UNKNOWN).map(drop));
        known.map_err(|error| Failure::Usage(error.message().to_owned()))
    }

    /// Reads a code object, or compiles one.
    pub fn code_object(&self, context: &Context, passes: &Registry, path: &Path) -> Result<CodeObject> {
        if files::is_code_object(path) {
            return CodeObject::parse(&files::read(path)?).map_err(|error| about(path, error));
        }
        let mut compiler = self.compiler(context, passes)?;
        let mut module = read(context, &mut compiler, path, self)?;
        self.lower_for_simulator(&mut compiler, &mut module, path)?;
        self.encode(context, &mut compiler, &module, path)
    }

    /// The next step of [`Self::code_object`], for a module that has been read.
    pub fn lower_for_simulator(
        &self,
        compiler: &mut Compiler<'_>,
        module: &mut Unit,
        path: &Path,
    ) -> Result<()> {
        if compiler.vendor_for(module) == Vendor::Nvidia {
            return Err(about(path, "the simulator runs AMDGPU code, and the target is NVPTX"));
        }
        compiler.lower(module, Level::Machine)
    }

    /// The last step.
    pub fn encode(
        &self,
        context: &Context,
        compiler: &mut Compiler<'_>,
        module: &Unit,
        path: &Path,
    ) -> Result<CodeObject> {
        let bytes = compiler.encode(module, |program| program.object())?;
        self.report(context, compiler)?;
        CodeObject::parse(&bytes).map_err(|error| about(path, error))
    }

    /// Gives the reports that were asked for.
    pub fn report(&self, context: &Context, compiler: &mut Compiler<'_>) -> Result<()> {
        if self.timing {
            report_timings(&compiler.take_timings());
        }
        self.reports.finish(context, &compiler.reports)
    }
}

/// The module is never freed: the end of the process does that faster.
pub(super) fn read(
    context: &Context,
    compiler: &mut Compiler<'_>,
    path: &Path,
    options: &Options,
) -> Result<ManuallyDrop<Unit>> {
    let (source, language) = files::read_input(context, path, &options.clang, options.target.as_deref())?;
    let again = options.clone();
    reproducer::set_job(Some(reproducer::Job {
        source: source.loc(0),
        restart: Box::new(move |context, passes, source| {
            let mut compiler = again.compiler(context, passes)?;
            let mut module = compiler.read(source, language)?;
            compiler.remaining_pipeline(&mut module).map(|pipeline| (module, pipeline))
        }),
        verify_each: options.verifies_each(),
        options: options.reproducer.clone(),
    }));
    let advise = |error| super::rules::with_advice(error, "--lower-with names the passes that lower it");
    compiler.read(source, language).map(ManuallyDrop::new).map_err(advise)
}

pub fn run(context: &Context, passes: &Registry, args: &Args) -> Outcome {
    heap::keep_freed_memory();
    args.options.check_allocator(passes)?;
    let mut compiler = args.options.compiler(context, passes)?;
    let standard_output = Path::new("-");
    if args.input.iter().zip(&args.output).any(|(input, output)| files::are_the_same(input, output)) {
        return Err(Failure::Usage("the output would replace the input".into()));
    }
    let mut module =
        args.input.as_deref().map(|input| read(context, &mut compiler, input, &args.options)).transpose()?;
    let vendor = match &module {
        Some(module) => compiler.vendor_for(module),
        None => args.options.target.as_deref().map(Vendor::of_target).unwrap_or_default(),
    };
    let (Some(input), Some(module), false) = (args.input.as_deref(), &mut module, args.print_pipeline) else {
        compiler.choose_pipeline(vendor)?;
        let output = args.output.as_deref().unwrap_or(standard_output);
        return Ok(files::write(output, (compiler.pipeline().spec(context) + "\n").as_bytes())?);
    };
    let output = match (&args.output, args.emit, input.file_name()) {
        (Some(output), ..) => output.clone(),
        (None, Emit::Object, Some(name)) if input != standard_output => {
            Path::new(name).with_extension(if vendor == Vendor::Nvidia { "ptx" } else { "hsaco" })
        }
        (None, Emit::Object, _) if vendor == Vendor::Amd => {
            return Err(Failure::Usage("say where the code object goes with -o".into()));
        }
        (None, ..) => standard_output.into(),
    };

    let level = match args.emit {
        Emit::Kernel => Level::Kernel,
        Emit::Cfg => Level::Cfg,
        Emit::Dag => Level::Dag,
        Emit::Machine | Emit::Asm | Emit::Object => Level::Machine,
    };
    compiler.lower(module, level)?;
    if let Some(name) = compiler.setting_unused_by(level) {
        report(&format!(
            "warning: '{name}' has no effect above the machine level; give it again when resuming\n"
        ));
    }
    let bytes = match args.emit {
        Emit::Object | Emit::Asm if vendor == Vendor::Nvidia => compiler.ptx(module)?.into_bytes(),
        Emit::Object => compiler.encode_owned(module, |program| ManuallyDrop::new(program).object())?,
        Emit::Asm => compiler.encode(module, |program| program.assembly())?.into_bytes(),
        _ => {
            let options =
                PrintOptions { locations: args.options.clang.debug_info, ..PrintOptions::default() };
            text::print(context, module, options).into_bytes()
        }
    };
    args.options.report(context, &mut compiler)?;
    Ok(files::write(&output, &bytes)?)
}
