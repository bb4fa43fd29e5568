//! `waveloom run`.

use std::path::PathBuf;

use waveloom_core::pass::Registry;
use waveloom_core::{Context, Diagnostic, Result, Unit};
use waveloom_dialects::cfg::{Vendor, attrs};
use waveloom_dialects::gcn::isa::{Chip, Usage};
use waveloom_dialects::machine;
use waveloom_launch::{Bindings, Launch, Stats};
use waveloom_sim::{CodeObject, KernelMetadata};

use super::progress::Progress;
use super::{Failure, Outcome, about, compile, files, report};
use crate::{Compiler, Level, check, gpu};

/// Run a kernel, and check its results against a launch file
#[derive(clap::Args)]
pub struct Args {
    /// A .mlir, .ll, .cl or .hip file, a code object (.hsaco, .co or .o), or `-` for MLIR on standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The kernel's grid, arguments and expected results, as JSON
    #[arg(long, value_name = "FILE")]
    launch: PathBuf,
    /// What runs the kernel [default: the simulator, or for PTX the interpreter on the selected instructions]
    #[arg(long, value_enum)]
    on: Option<Executor>,
    /// Write the launch file again, with the final contents of its buffers
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the counts of cycles, instructions and branches, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Interpret the launch too, and write what its waves did at each branch, for --profile
    #[arg(long, value_name = "FILE")]
    write_profile: Option<PathBuf>,
    /// Execute the launch after every pass, and name the first that changes its result
    #[arg(long)]
    check_each: bool,
    /// Stop a work-group that takes more steps than this
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    /// In the interpreter, let arithmetic that would give poison give a value
    #[arg(long)]
    ignore_poison: bool,
    /// On the simulator, let waves synchronise through LDS without barriers
    #[arg(long)]
    allow_races: bool,
    /// See [`Tool::cuda_through`](super::Tool::cuda_through).
    #[arg(skip)]
    pub(super) cuda_program: Option<&'static str>,
    #[command(flatten)]
    pub(super) options: compile::Options,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Executor {
    /// Compile the input, and execute the bytes of its code object
    Simulator,
    /// Execute the IR as it stands, or as --lower-with and --pass-pipeline leave it
    Interpreter,
    /// Compile the input to PTX, and run that on an NVIDIA GPU
    Cuda,
}

/// One launch of one input.
struct Job<'a> {
    context: &'a Context,
    passes: &'a Registry,
    args: &'a Args,
    launch: &'a Launch,
}

pub fn run(context: &Context, passes: &Registry, args: &Args) -> Outcome {
    args.options.check_allocator(passes)?;
    if let Some(fault) = args.misuse() {
        return Err(Failure::Usage(fault.into()));
    }
    let source = files::read_source(context, &args.launch)?;
    let launch =
        Launch::parse(&source.text).map_err(|it| Diagnostic::error(source.loc(it.offset), it.message))?;
    let (bindings, (stats, details)) = Job { context, passes, args, launch: &launch }.execute()?;

    // These are written even if the check fails, since they show what went wrong.
    if let Some(path) = &args.output {
        files::write_with(path, |out| launch.write_json(&bindings, out))?;
    }
    if let Some(path) = &args.stats {
        files::write(path, stats.to_json().as_bytes())?;
    }
    let verdict = match launch.check(&bindings).map_err(|mismatches| about(&args.launch, mismatches))? {
        0 => "ran to its end; the launch expects no values".to_owned(),
        1 => "ok, 1 value matches".to_owned(),
        count => format!("ok, {count} values match"),
    };
    let summary = format!("{}: {verdict}\n{details}", launch.kernel);
    if [&args.output, &args.stats, &args.write_profile]
        .into_iter()
        .flatten()
        .any(|path| files::is_standard_stream(path))
    {
        report(&summary);
    } else {
        files::print(summary.as_bytes())?;
    }
    Ok(())
}

impl Args {
    /// What is wrong with these options together, as far as that shows before the input is read.
    fn misuse(&self) -> Option<&'static str> {
        let (options, is_compiled) = (&self.options, files::is_code_object(&self.input));
        let is_read = |path: &PathBuf| {
            [&self.input, &self.launch].into_iter().any(|read| files::are_the_same(read, path))
        };
        Some(match self.on {
            Some(Executor::Interpreter) if is_compiled => "the interpreter runs IR, not a code object",
            Some(Executor::Cuda) if is_compiled => "an NVIDIA GPU cannot run an AMDGPU code object",
            Some(Executor::Cuda) if options.target.as_deref().map(Vendor::of_target) == Some(Vendor::Amd) => {
                "--on cuda needs the target sm_80 or sm_90"
            }
            Some(Executor::Cuda) if self.stats.is_some() => "a GPU gives a time, and no counts for --stats",
            Some(Executor::Interpreter)
                if options.shapes_registers() && options.pass_pipeline.is_none() && !self.check_each =>
            {
                "the interpreter runs the IR as it stands, which has no registers"
            }
            _ if is_compiled && options.shapes_code() => {
                "a code object is compiled already, so no option can change its code"
            }
            _ if is_compiled && self.write_profile.is_some() => {
                "a profile is recorded on IR, not on a code object"
            }
            _ if is_compiled && self.check_each => {
                "a code object is compiled already, so it has no passes to check"
            }
            _ if self.write_profile.as_ref().is_some_and(is_read) => {
                "the profile would replace the input or the launch file"
            }
            _ => return None,
        })
    }
}

impl Job<'_> {
    fn bind(&self) -> Result<Bindings> {
        self.launch.try_bind().map_err(|error| about(&self.args.launch, error))
    }

    fn execute(&self) -> Outcome<(Bindings, (Stats, String))> {
        let Job { context, passes, args, .. } = *self;
        if files::is_code_object(&args.input) {
            self.refuse_ignored_poison()?;
            let mut bindings = self.bind()?;
            let counts = self.run_code_object(&mut bindings)?;
            return Ok((bindings, counts));
        }
        let compiler = &mut args.options.compiler(context, passes)?;
        let module = &mut *compile::read(context, compiler, &args.input, &args.options)?;
        let vendor = compiler.vendor_for(module);
        if args.on.map_or(vendor == Vendor::Amd, |on| on != Executor::Interpreter) {
            self.refuse_ignored_poison()?;
        }
        if args.on == Some(Executor::Cuda) && !module.attrs.has(context, attrs::TARGET) {
            module.attrs.set_string(context, attrs::TARGET, waveloom_nvptx::TARGETS[0]);
        }
        if let Some(path) = &args.write_profile {
            let profile = compiler.record_profile(module, self.launch, self.interpreter_options(vendor))?;
            files::write(path, profile.to_json().as_bytes())?;
        }
        let checked = if args.check_each { self.check_each(compiler, module)? } else { String::new() };
        // Only now, since the profile and the check have had copies of their own.
        let mut bindings = self.bind()?;
        let (stats, details) = self.run_module(compiler, module, &mut bindings)?;
        Ok((bindings, (stats, details + &checked)))
    }

    /// For a launch whose last run is not in the interpreter.
    fn refuse_ignored_poison(&self) -> Outcome {
        if self.args.ignore_poison && !self.args.check_each && self.args.write_profile.is_none() {
            let uses = "--on interpreter, --check-each or --write-profile";
            return Err(Failure::Usage(format!(
                "instructions have no poison, so --ignore-poison needs {uses}"
            )));
        }
        Ok(())
    }

    fn run_code_object(&self, bindings: &mut Bindings) -> Result<(Stats, String)> {
        let Job { context, passes, args, .. } = *self;
        let object = args.options.code_object(context, passes, &args.input)?;
        if let Some((chip, target)) = object.chip().zip(args.options.target.as_deref())
            && attrs::processor(target) != chip.name
        {
            return Err(about(&args.input, format!("the code object is for {}, not {target}", chip.name)));
        }
        self.simulate(&object, bindings)
    }

    /// Runs the pipeline, and gives a line on what was checked.
    fn check_each(&self, compiler: &mut Compiler<'_>, module: &mut Unit) -> Result<String> {
        let Job { context, args, launch, .. } = *self;
        let options = check::Options {
            interpreter: self.interpreter_options(compiler.vendor_for(module)),
            simulates: args.on != Some(Executor::Interpreter),
            allow_races: args.allow_races,
        };
        let check::Report { culprit, passes, executed, values, open_values, gaps } =
            compiler.check_each(module, launch, options)?;
        for gap in gaps {
            report(&format!("{}warning: {}\n", context.message_prefix(gap.loc()), gap.message()));
        }
        if let Some(culprit) = culprit {
            report(&culprit.dumps());
            return Err(culprit.diagnostic(context));
        }
        let compared = match open_values {
            0 => format!("all {values} values"),
            _ => format!("{} values; the kernel leaves {open_values} more open", values - open_values),
        };
        Ok(format!(
            "  checked {passes} passes, executing the {executed} that changed the IR, on {compared}\n"
        ))
    }

    fn run_module(
        &self,
        compiler: &mut Compiler<'_>,
        module: &mut Unit,
        bindings: &mut Bindings,
    ) -> Result<(Stats, String)> {
        let (context, args, vendor) = (self.context, self.args, compiler.vendor_for(module));
        let is_finished = |(_, unit): (_, &Unit)| unit.attrs.has(context, machine::attrs::WAVE_FORM);
        match (args.on, vendor) {
            (Some(Executor::Cuda), _) => return self.run_on_gpu(compiler, module, bindings),
            // The check has run the pipeline, which need not lead to a code object.
            (Some(Executor::Interpreter), _) if args.check_each => {}
            (None, _) if args.check_each && !module.children().any(is_finished) => {}
            (Some(Executor::Simulator), _) | (None, Vendor::Amd) => {
                if !args.check_each || vendor == Vendor::Nvidia {
                    args.options.lower_for_simulator(compiler, module, &args.input)?;
                }
                return self
                    .simulate(&args.options.encode(context, compiler, module, &args.input)?, bindings);
            }
            (None, Vendor::Nvidia) => compiler.lower(module, Level::Machine)?,
            (Some(Executor::Interpreter), _) if args.options.pass_pipeline.is_some() => {
                compiler.run_pipeline(module)?
            }
            (Some(Executor::Interpreter), _) => compiler.make_interpretable(module)?,
        }
        args.options.report(context, compiler)?;
        self.interpret(module, vendor, bindings)
    }

    fn run_on_gpu(
        &self,
        compiler: &mut Compiler<'_>,
        module: &mut Unit,
        bindings: &mut Bindings,
    ) -> Result<(Stats, String)> {
        let Job { context, args, launch, .. } = *self;
        if compiler.vendor_for(module) == Vendor::Amd {
            return Err(about(
                &args.input,
                "it is for AMDGPU, and --on cuda needs the target sm_80 or sm_90",
            ));
        }
        if !args.check_each {
            compiler.lower(module, Level::Machine)?;
        }
        let text = compiler.ptx(module)?;
        args.options.report(context, compiler)?;
        let relay = args.cuda_program.map(|name| std::env::current_exe().map(|own| own.with_file_name(name)));
        let relay = relay.transpose().map_err(|error| about(&args.input, error))?;
        let (name, time) = gpu::run(context, module, launch, bindings, |call| match relay {
            Some(program) => waveloom_cuda::relay::run(&program, &text, call),
            None => waveloom_cuda::run(&text, call),
        })?;
        Ok((Stats::default(), format!("  {:.3} ms on {name}\n", time.as_secs_f64() * 1e3)))
    }

    fn interpreter_options(&self, vendor: Vendor) -> waveloom_interpreter::Options {
        let usual = waveloom_interpreter::Options::default();
        waveloom_interpreter::Options {
            wave_size: vendor.wave_size(),
            step_limit: self.args.max_steps.unwrap_or(usual.step_limit),
            ignore_poison: self.args.ignore_poison,
            ..usual
        }
    }

    fn interpret(&self, module: &Unit, vendor: Vendor, bindings: &mut Bindings) -> Result<(Stats, String)> {
        let Job { context, launch, .. } = *self;
        let options = self.interpreter_options(vendor);
        let stats = waveloom_interpreter::run(context, module, launch, bindings, &options)?;
        Ok((stats, format!("  interpreted {} ops, {} branches\n", stats.instructions, stats.branches)))
    }

    fn simulate(&self, object: &CodeObject, bindings: &mut Bindings) -> Result<(Stats, String)> {
        let input = &self.args.input;
        let progress = Progress::new(self.launch.group_count(), "groups");
        let show = |done| progress.set(done);
        let mut options = waveloom_sim::Options {
            threads: super::threads::limit(self.args.options.threads),
            allow_races: self.args.allow_races,
            progress: Some(&show),
            ..Default::default()
        };
        options.step_limit = self.args.max_steps.unwrap_or(options.step_limit);
        let stats =
            waveloom_sim::run(object, self.launch, bindings, &options).map_err(|it| about(input, it))?;
        let kernel = object.kernel(&self.launch.kernel).zip(object.chip());
        let resources =
            kernel.map(|(kernel, chip)| self.resources(&kernel.metadata, chip)).unwrap_or_default();
        let Stats { cycles, instructions, branches } = stats;
        Ok((
            stats,
            format!(
                "{resources}  {cycles} simulated cycles, {instructions} instructions, {branches} branches\n"
            ),
        ))
    }

    fn resources(&self, kernel: &KernelMetadata, chip: &Chip) -> String {
        let KernelMetadata { vgprs, sgprs, lds_bytes, scratch_bytes, .. } = *kernel;
        let waves = chip.occupancy(Usage { vgprs, sgprs, lds_bytes, group_size: self.launch.group_size() });
        format!(
            "  {vgprs} VGPRs, {sgprs} SGPRs, {lds_bytes} bytes of LDS, {scratch_bytes} bytes of scratch, \
             {waves} waves per SIMD on {}\n",
            chip.name
        )
    }
}
