//! `waveloom opt`.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;

use waveloom_core::diagnostic::Source;
use waveloom_core::pass::{Observer, Pipeline, Registry, RunOptions, Timing, Workers};
use waveloom_core::text::{self, ParseOptions, PrintOptions};
use waveloom_core::verify::verify;
use waveloom_core::{Context, Result, Unit};

use super::reports::ReportOptions;
use super::{Failure, Outcome, expectations, files, report, report_timings};
use crate::Reports;
use crate::compiler::{Language, timed};

const SPLIT_MARKER: &str = "// -----";
const LLVM_SPLIT_MARKER: &str = "; -----";

/// Read IR, run passes on it, and print it
#[derive(clap::Args)]
pub struct Args {
    /// A .mlir, .ll, .cl or .hip file, or `-` for MLIR on standard input
    #[arg(value_name = "IN", default_value = "-")]
    input: PathBuf,
    /// Where to print
    #[arg(short, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// The passes to run, such as 'builtin.module(cfg.func(structurize))'
    #[arg(long, value_name = "SPEC", default_value = "builtin.module()")]
    pass_pipeline: String,
    /// How many threads may run passes [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Report the time that each pass takes
    #[arg(long)]
    timing: bool,
    /// Print every op in generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print each op's location
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Print the IR to standard error after each pass
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    /// Accept ops, types and attributes of unknown dialects
    #[arg(long)]
    allow_unregistered_dialect: bool,
    /// Treat each part between `// -----` lines (`; -----` in LLVM IR) as a file of its own
    #[arg(long)]
    split_input_file: bool,
    /// Succeed only if the errors are those that `expected-error` comments name
    #[arg(long)]
    verify_diagnostics: bool,
    #[command(flatten)]
    reports: ReportOptions,
    #[command(flatten)]
    clang: super::clang::Options,
}

pub fn run(context: &Context, registry: &Registry, args: &Args) -> Outcome {
    let pipeline = Pipeline::parse(context, registry, &args.pass_pipeline)?;
    let (source, language) = files::read_input(context, &args.input, &args.clang, None)?;
    let marker = if language == Language::LlvmIr { LLVM_SPLIT_MARKER } else { SPLIT_MARKER };
    let (mut outputs, mut errors, mut timings) = (Vec::new(), Vec::new(), Vec::new());
    let reports = args.reports.start();
    for part in parts(&source.text, args.split_input_file.then_some(marker)) {
        let error = match transform(
            context,
            &pipeline,
            (language, source),
            part.clone(),
            args,
            &reports,
            &mut timings,
        ) {
            Ok(output) => {
                outputs.push(output);
                None
            }
            Err(error) => Some(error),
        };
        match args.verify_diagnostics {
            true => errors.extend(expectations::check(context, source, part, error)),
            false => errors.extend(error),
        }
    }
    // The parts that are right are still printed, but a file is written only if it is whole.
    if errors.is_empty() || files::is_standard_stream(&args.output) {
        let output = outputs.into_iter().reduce(|all, next| all + SPLIT_MARKER + "\n" + &next);
        files::write(&args.output, output.unwrap_or_default().as_bytes())?;
    }
    args.reports.finish(context, &reports)?;
    if args.timing {
        report_timings(&timings);
    }
    if errors.is_empty() { Ok(()) } else { Err(Failure::Input(errors)) }
}

fn parts(text: &str, marker: Option<&str>) -> Vec<Range<usize>> {
    let markers = marker.into_iter().flat_map(|marker| text.match_indices(marker)).map(|(at, _)| at);
    let cuts: Vec<usize> = markers.filter(|&at| at == 0 || text[..at].ends_with('\n')).collect();
    let starts = [0].into_iter().chain(cuts.iter().copied());
    starts.zip(cuts.iter().copied().chain([text.len()])).map(|(start, end)| start..end).collect()
}

fn transform(
    context: &Context,
    pipeline: &Pipeline,
    (language, source): (Language, &Source),
    part: Range<usize>,
    args: &Args,
    reports: &Reports,
    timings: &mut Vec<Timing>,
) -> Result<String> {
    let options = ParseOptions { allow_unregistered: args.allow_unregistered_dialect };
    let mut module = timed(timings, "read", || language.read(context, source, part, options, None))?;
    timed(timings, "verify", || verify(context, &module))?;

    let options = PrintOptions { generic: args.mlir_print_op_generic, locations: args.mlir_print_debuginfo };
    let dump = |pass: &str, unit: &Unit| {
        report(&format!(
            "// -----// IR Dump After {pass} //----- //\n{}\n",
            text::print(context, unit, options)
        ));
    };
    let workers = Workers::new(args.threads);
    let after_pass = args.mlir_print_ir_after_all.then_some(&dump as Observer);
    timings.extend(reports.run(
        pipeline,
        context,
        &mut module,
        RunOptions { workers: Some(&workers), verify_each: true, after_pass, remarks: None },
    )?);
    let output = timed(timings, "print", || text::print(context, &module, options));
    if !args.split_input_file {
        // The process is about to end, which frees it faster.
        std::mem::forget(module);
    }
    Ok(output)
}
