//! `waveloom opt`.

mod dumps;
mod expectations;
mod flags;

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;

use clap::builder::{BoolishValueParser, NonEmptyStringValueParser};
use waveloom_core::diagnostic::Source;
use waveloom_core::pass::{Event, Observer, Pipeline, Registry, RunOptions, Statistics, Timing, Workers};
use waveloom_core::text::{self, ParseOptions, PrintOptions};
use waveloom_core::verify::verify;
use waveloom_core::{Context, Result, Unit, bail};

use self::dumps::{DumpOptions, Dumps};
use self::expectations::Strictness;
pub use self::flags::arrange;
pub(super) use self::flags::pass_options;
use super::reports::ReportOptions;
use super::reproducer::{self, ReproducerOptions, Resource};
use super::{Failure, Outcome, files, report, report_timings};
use crate::Reports;
use crate::compiler::{Language, timed};

const SPLIT_MARKER: &str = "// -----";
const LLVM_SPLIT_MARKER: &str = "; -----";

/// Read IR, run passes on it, and print it
#[derive(clap::Args)]
#[command(args_override_self = true, version)]
pub struct Args {
    /// A .mlir, .ll, .cl or .hip file, or `-` for MLIR on standard input
    #[arg(value_name = "IN", default_value = "-")]
    input: PathBuf,
    /// Where to print
    #[arg(short, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// The passes to run, such as 'builtin.module(cfg.func(structurize))', or @FILE
    #[arg(short, long, value_name = "SPEC")]
    pass_pipeline: Option<String>,
    /// What `arrange` makes of each option that is not one of these.
    #[arg(long = flags::PASS_FLAG, hide = true)]
    pass_flags: Vec<String>,
    /// Run the passes that the input, a reproducer, ends with
    #[arg(long, conflicts_with_all = ["pass_pipeline", "pass_flags", "split_input_file"])]
    run_reproducer: bool,
    /// Print the pipeline to standard error before running it
    #[arg(long)]
    dump_pass_pipeline: bool,
    /// Print the passes and pipelines with their options, and stop
    #[arg(long)]
    list_passes: bool,
    /// Print the dialects, and stop
    #[arg(long)]
    show_dialects: bool,
    /// How many threads may run passes [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// The same as --threads 1
    #[arg(long)]
    mlir_disable_threading: bool,
    /// Report the time that each pass takes
    #[arg(long, visible_alias = "mlir-timing")]
    timing: bool,
    /// Report what each pass counted
    #[arg(long)]
    mlir_pass_statistics: bool,
    /// Print every op in generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print each op's location
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Print every attribute in place, with no aliases
    #[arg(long)]
    mlir_print_local_scope: bool,
    /// Accept ops, types and attributes of unknown dialects
    #[arg(long)]
    allow_unregistered_dialect: bool,
    /// Treat each part between `// -----` lines (`; -----` in LLVM IR) as a file of its own
    #[arg(long, value_name = "MARKER", require_equals = true, value_parser = NonEmptyStringValueParser::new())]
    split_input_file: Option<Option<String>>,
    /// The line between the outputs of those parts
    #[arg(long, value_name = "MARKER", default_value = SPLIT_MARKER)]
    output_split_marker: String,
    /// Succeed only if the diagnostics are those that comments such as `expected-error` name
    #[arg(long, value_name = "WHICH", require_equals = true, num_args = 0..=1, default_missing_value = "all")]
    verify_diagnostics: Option<Strictness>,
    /// Verify the IR after each pass [default: true]
    #[arg(long, value_name = "BOOL", require_equals = true, value_parser = BoolishValueParser::new())]
    verify_each: Option<Option<bool>>,
    /// Check that the input prints, in both forms, as text that reads back the same
    #[arg(long)]
    verify_roundtrip: bool,
    #[command(flatten)]
    pub(super) rules: super::rules::RuleOptions,
    #[command(flatten)]
    dumps: DumpOptions,
    #[command(flatten)]
    reports: ReportOptions,
    #[command(flatten)]
    reproducer: ReproducerOptions,
    #[command(flatten)]
    clang: super::clang::Options,
}

/// What the parts of one input share.
struct Session<'a> {
    context: &'a Context,
    args: &'a Args,
    pipeline: Pipeline,
    source: &'a Source,
    language: Language,
    verify_each: bool,
    workers: Workers,
    dumps: Option<Dumps<'a>>,
    reports: Reports,
    statistics: Option<Statistics>,
    timings: Vec<Timing>,
}

pub fn run(context: &Context, registry: &Registry, args: &Args) -> Outcome {
    let mut pipeline = args.pipeline(context, registry)?;
    if let Some(listing) = args.listing(context, registry) {
        return Ok(files::print(listing.as_bytes())?);
    }
    if args.print_options().locations {
        context.keep_call_sites();
    }
    let dumps = args.dumps.start(context, registry, args.print_options())?;
    let (source, language) = files::read_input(context, &args.input, &args.clang, None)?;
    let (mut is_serial, mut verify_each) = (args.mlir_disable_threading, true);
    if args.run_reproducer {
        let resource = Resource::read(context, source)?;
        pipeline = Pipeline::parse(context, registry, &resource.pipeline)?;
        (is_serial, verify_each) = (is_serial || resource.disable_threading, resource.verify_each);
    }
    let verify_each = args.verify_each.map_or(verify_each, |given| given != Some(false));
    if args.dump_pass_pipeline {
        report(&format!("Pass Manager with {} passes:\n{}\n", pipeline.steps.len(), pipeline.spec(context)));
    }
    let workers =
        Workers::new(super::threads::limit(is_serial.then_some(NonZeroUsize::MIN).or(args.threads)));
    let (reports, statistics) = (args.reports.start(), args.mlir_pass_statistics.then(Statistics::default));
    let timings = Vec::new();
    Session {
        context,
        args,
        pipeline,
        source,
        language,
        verify_each,
        workers,
        dumps,
        reports,
        statistics,
        timings,
    }
    .run()
}

impl Args {
    fn pipeline(&self, context: &Context, registry: &Registry) -> Outcome<Pipeline> {
        let from_flags = flags::spec(context, registry, &self.pass_flags)?;
        let source = match (&self.pass_pipeline, self.pass_flags.first()) {
            (Some(_), Some(flag)) => {
                return Err(Failure::Usage(format!("'{flag}' cannot be used with '--pass-pipeline'")));
            }
            (Some(spec), None) => files::read_spec(context, spec)?,
            (None, _) => context.add_source("<pipeline>", from_flags)?,
        };
        Ok(Pipeline::read(context, registry, source)?)
    }

    fn listing(&self, context: &Context, registry: &Registry) -> Option<String> {
        if self.show_dialects {
            let mut names: Vec<&str> = context.dialects().iter().map(|dialect| &*dialect.name).collect();
            names.sort_unstable();
            return Some(format!("Available Dialects: {}\n", names.join(",")));
        }
        self.list_passes.then(|| registry.describe(context))
    }

    fn print_options(&self) -> PrintOptions {
        PrintOptions {
            generic: self.mlir_print_op_generic,
            locations: self.mlir_print_debuginfo || self.clang.debug_info,
            local_scope: self.mlir_print_local_scope,
        }
    }

    fn parse_options(&self) -> ParseOptions {
        ParseOptions { allow_unregistered: self.allow_unregistered_dialect }
    }
}

impl Session<'_> {
    fn run(mut self) -> Outcome {
        let Session { context, args, source, .. } = self;
        let usual = if self.language == Language::LlvmIr { LLVM_SPLIT_MARKER } else { SPLIT_MARKER };
        let marker = args.split_input_file.as_ref().map(|marker| marker.as_deref().unwrap_or(usual));
        let (mut modules, mut errors) = (Vec::new(), Vec::new());
        for part in parts(&source.text, marker) {
            // A reproducer that fails has done its job.
            reproducer::set_job((!args.run_reproducer).then(|| self.job(part.clone())));
            let error = self.transform(part.clone()).map(|module| modules.push(module)).err();
            match args.verify_diagnostics {
                Some(strictness) => {
                    errors.extend(expectations::check(
                        context,
                        source,
                        part,
                        strictness,
                        error,
                        &self.reports,
                    ));
                }
                None => errors.extend(error.map(reproducer::after)),
            }
        }
        reproducer::set_job(None);
        // The parts that are right are still printed, but a file is written only if it is whole.
        if errors.is_empty() || files::is_standard_stream(&args.output) {
            timed(&mut self.timings, "print", || write(context, args, &modules))?;
        }
        // The process is about to end, which frees them faster.
        std::mem::forget(modules);
        args.reports.finish(context, &self.reports)?;
        if let Some(statistics) = &self.statistics {
            report(&format!("Pass statistics report\n{}", statistics.report(&self.pipeline)));
        }
        if args.timing {
            report_timings(&self.timings);
        }
        if errors.is_empty() { Ok(()) } else { Err(Failure::Input(errors)) }
    }

    fn job(&self, part: Range<usize>) -> reproducer::Job {
        let (language, options, pipeline) = (self.language, self.args.parse_options(), self.pipeline.clone());
        reproducer::Job {
            source: self.source.loc(0),
            restart: Box::new(move |context, _, source| {
                let module = language.read(context, source, part, options, None)?;
                verify(context, &module).map(|()| (module, pipeline))
            }),
            verify_each: self.verify_each,
            options: self.args.reproducer.clone(),
        }
    }

    fn transform(&mut self, part: Range<usize>) -> Result<Unit> {
        let Session { context, args, source, language, .. } = *self;
        let read = || language.read(context, source, part, args.parse_options(), None);
        let advise = |error| {
            super::rules::with_advice(error, "--allow-unregistered-dialect accepts any in generic form")
        };
        let mut module = timed(&mut self.timings, "read", read).map_err(advise)?;
        timed(&mut self.timings, "verify", || verify(context, &module))?;
        if args.verify_roundtrip {
            verify_round_trip(context, &module, args.parse_options())?;
        }
        let dump = |event: Event<'_>| {
            self.dumps.iter().for_each(|dumps| dumps.observe(event));
            Ok(())
        };
        let options = RunOptions {
            workers: Some(&self.workers),
            verify_each: self.verify_each,
            observer: self.dumps.is_some().then_some(&dump as Observer),
            timing: args.timing,
            statistics: self.statistics.as_ref(),
            ..RunOptions::default()
        };
        self.timings.extend(self.reports.run(&self.pipeline, context, &mut module, options)?);
        Ok(module)
    }
}

fn parts(text: &str, marker: Option<&str>) -> Vec<Range<usize>> {
    let markers = marker.into_iter().flat_map(|marker| text.match_indices(marker));
    let lines = markers.filter_map(|(at, _)| {
        let before = text[..at].trim_end_matches([' ', '\t']);
        let end = text[at..].find('\n').map_or(text.len(), |length| at + length);
        (before.is_empty() || before.ends_with('\n')).then_some((before.len(), end))
    });
    let mut start = 0;
    lines.chain([(text.len(), 0)]).map(|(cut, end)| std::mem::replace(&mut start, end)..cut).collect()
}

fn write(context: &Context, args: &Args, modules: &[Unit]) -> Result<()> {
    files::write_with(&args.output, |out| {
        modules.iter().enumerate().try_for_each(|(index, module)| {
            if index > 0 {
                writeln!(out, "{}", args.output_split_marker)?;
            }
            text::write(context, module, args.print_options(), out)
        })
    })
}

fn verify_round_trip(context: &Context, module: &Unit, options: ParseOptions) -> Result<()> {
    let print =
        |unit: &Unit, generic| text::print(context, unit, PrintOptions { generic, ..Default::default() });
    for (generic, form) in [(false, "custom"), (true, "generic")] {
        let again = text::parse_with(context, &format!("<{form} form>"), print(module, generic), options)?;
        if print(&again, true) != print(module, true) {
            bail!(module.loc, "the {form} form does not read back as the same IR");
        }
    }
    Ok(())
}
