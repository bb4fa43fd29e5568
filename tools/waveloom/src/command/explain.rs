//! `waveloom explain`.

use std::path::{Path, PathBuf};

use waveloom_core::diagnostic::counted;
use waveloom_core::pass::Registry;
use waveloom_core::{Context, Diagnostic, Loc, Result};
use waveloom_dialects::cfg::attrs::processor;

use super::{Failure, Outcome, about, compile, files, report};
use crate::explain::{self, Baseline, Options, Report};

const ELF_MAGIC: &[u8] = b"\x7fELF";

/// Say why each kernel needs its registers, and what would gain a wave
#[derive(clap::Args)]
pub struct Args {
    /// Anything that `compile` takes, or anyone's code object (.hsaco, .co or .o)
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Explain only this kernel: its symbol, or its name as in the source
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Print the reports as JSON
    #[arg(long)]
    json: bool,
    /// Also write one page that links source, IR and assembly
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print what changed since a code object or a saved --json, and fail if a kernel lost a wave or began to spill
    #[arg(long, value_name = "OLD")]
    baseline: Option<PathBuf>,
    /// Do not compile again to test advice
    #[arg(long)]
    no_advice: bool,
    #[command(flatten)]
    pub(super) options: compile::Options,
}

pub fn run(context: &Context, passes: &Registry, args: &Args) -> Outcome {
    check_usage(passes, args)?;
    // A comparison shows neither passes nor advice.
    let is_whole = args.baseline.is_none() || args.json || args.html.is_some();
    let beside_input = args.input.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let options = Options {
        kernel: args.kernel.clone(),
        passes: is_whole,
        advice: is_whole && !args.no_advice,
        page: args.html.is_some(),
        ptxas: which::which("ptxas").ok(),
        source_directories: vec![beside_input.into()],
    };
    let baseline = args.baseline.as_deref().map(|path| read_baseline(context, path, &options)).transpose()?;
    let reports = explain_input(context, passes, args, &options)?;
    if reports.is_empty() {
        let name = args.kernel.as_ref().map(|name| format!(" {name:?}")).unwrap_or_default();
        return Err(about(&args.input, format!("there is no kernel{name}")).into());
    }
    if let Some(path) = &args.html {
        if reports[0].source_paths.iter().any(|source| files::are_the_same(source, path)) {
            return Err(Failure::Usage("the page would replace a source file of the input".into()));
        }
        files::write(path, explain::page(&reports).as_bytes())?;
    }
    let comparison = baseline.map(|baseline| baseline.compare(&reports, &options));
    let is_page_printed = args.html.as_deref().is_some_and(files::is_standard_stream);
    let printed = match &comparison {
        _ if args.json => serde_json::to_string_pretty(&reports).expect("a report has no map") + "\n",
        _ if is_page_printed => String::new(),
        Some(comparison) => comparison.to_string(),
        None => explain::text(&reports),
    };
    files::print(printed.as_bytes())?;
    let Some((comparison, path)) = comparison.zip(args.baseline.as_ref()) else { return Ok(()) };
    if args.json || is_page_printed {
        report(&comparison.to_string());
    }
    let failure = match comparison.regressed.len() {
        // The wrong file would otherwise pass for ever.
        _ if comparison.compared == 0 => about(path, "the baseline has none of these kernels"),
        0 => return Ok(()),
        count => Diagnostic::error(Loc::UNKNOWN, counted(count, "kernel") + " lost a wave or began to spill"),
    };
    Err(failure.into())
}

fn check_usage(passes: &Registry, args: &Args) -> Outcome {
    args.options.check_allocator(passes)?;
    let is_stream = |path: &Option<PathBuf>| path.as_deref().is_some_and(files::is_standard_stream);
    let inputs = || [&args.input].into_iter().chain(&args.baseline).chain(args.options.rules.paths());
    let fault = if files::is_code_object(&args.input) && args.options.shapes_code() {
        "IN is compiled already, so no option can change its code"
    } else if files::is_standard_stream(&args.input) && is_stream(&args.baseline) {
        "only one of IN and OLD can come from standard input"
    } else if args.json && is_stream(&args.html) {
        "the JSON and the page cannot both go to standard output"
    } else if args.html.iter().any(|page| inputs().any(|input| files::are_the_same(input, page))) {
        "the page would replace an input"
    } else {
        return Ok(());
    };
    Err(Failure::Usage(fault.into()))
}

fn explain_input(
    context: &Context,
    passes: &Registry,
    args: &Args,
    options: &Options,
) -> Result<Vec<Report>> {
    if files::is_code_object(&args.input) {
        let reports = explain_object(context, &args.input, &files::read(&args.input)?, options)?;

        return match reports.first().zip(args.options.target.as_ref()) {
            Some((own, target)) if processor(&own.target) != processor(target) => Err(about(
                &args.input,
                format!("the code object is for {}, not {target}", own.target.escape_debug()),
            )),
            _ => Ok(reports),
        };
    }
    let mut compiling = args.options.clone();
    compiling.clang.debug_info = true;
    let mut compiler = compiling.compiler(context, passes)?;
    let mut module = compile::read(context, &mut compiler, &args.input, &compiling)?;
    let reports = compiler.explain(passes, &mut module, options)?;
    args.options.report(context, &mut compiler)?;
    Ok(reports)
}

fn explain_object(context: &Context, path: &Path, bytes: &[u8], options: &Options) -> Result<Vec<Report>> {
    explain::code_object(context, bytes, options).map_err(|error| about(path, error.message()))
}

fn read_baseline(context: &Context, path: &Path, options: &Options) -> Result<Baseline> {
    let bytes = files::read(path)?;
    if bytes.starts_with(ELF_MAGIC) {
        let options = Options { page: false, ..options.clone() };
        return Ok(Baseline::from_reports(&explain_object(context, path, &bytes, &options)?));
    }
    Baseline::from_json(&bytes).map_err(|error| {
        about(path, format!("neither a code object nor what `explain --json` prints: {error}"))
    })
}
