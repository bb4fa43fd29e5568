//! `waveloom diff`.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use waveloom_core::pass::Registry;
use waveloom_core::{Context, Diagnostic, Loc, Result, bail};
use waveloom_diff::{Comparison, Verdict};
use waveloom_sim::CodeObject;

use super::progress::Progress;
use super::{Failure, Outcome, about, compile, files};

/// Run two builds of a module on the same generated inputs, and compare what they write
#[derive(clap::Args)]
pub struct Args {
    /// The build to trust: a code object (.hsaco, .co or .o), or anything that `compile` takes
    a: PathBuf,
    /// The build to check against it
    b: PathBuf,
    /// Compare only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Chooses the arguments and the contents of memory
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print the verdicts as JSON
    #[arg(long)]
    json: bool,
    /// Let floats differ by this much times the larger of 1 and their magnitudes
    #[arg(long, value_name = "X", value_parser = parse_tolerance)]
    tolerance: Option<f64>,
    #[command(flatten)]
    pub(super) options: compile::Options,
}

fn parse_tolerance(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|value| (0.0..1.0).contains(value))
        .ok_or("it must be at least 0 and less than 1")
}

pub fn run(context: &Context, passes: &Registry, args: &Args) -> Outcome {
    if files::is_standard_stream(&args.a) && files::is_standard_stream(&args.b) {
        return Err(Failure::Usage("only one of A and B can come from standard input".into()));
    }
    args.options.check_allocator(passes)?;
    if files::is_code_object(&args.a) && files::is_code_object(&args.b) && args.options.shapes_code() {
        return Err(Failure::Usage(
            "A and B are compiled already, so no option can change their code".into(),
        ));
    }
    let comparisons = compare(load(context, passes, args)?.each_ref(), args)?;
    let text = if args.json {
        format!("{}\n", comparisons.iter().map(Comparison::to_json).collect::<serde_json::Value>())
    } else {
        comparisons.iter().map(|comparison| format!("{comparison}\n")).collect()
    };
    files::print(text.as_bytes())?;
    match comparisons.iter().filter(|it| matches!(it.verdict, Verdict::Different(_))).count() {
        0 => Ok(()),
        1 => Err(Diagnostic::error(Loc::UNKNOWN, "1 kernel differs").into()),
        count => Err(Diagnostic::error(Loc::UNKNOWN, format!("{count} kernels differ")).into()),
    }
}

/// Source beside a code object is compiled for that object's chip, unless `--target` names one.
fn load(context: &Context, passes: &Registry, args: &Args) -> Result<[CodeObject; 2]> {
    let (mut options, mut paths) = (args.options.clone(), [&args.a, &args.b]);
    let b_goes_first = !files::is_code_object(&args.a) && files::is_code_object(&args.b);
    paths.rotate_left(b_goes_first.into());
    let mut read = |path: &PathBuf| {
        let object = options.code_object(context, passes, path)?;
        let chip = object.runnable_on().map_err(|error| about(path, error))?;
        if files::is_code_object(path) {
            options.target.get_or_insert(chip.name.to_owned());
        }
        Ok::<_, Diagnostic>(object)
    };
    let mut objects = [read(paths[0])?, read(paths[1])?];
    objects.rotate_left(b_goes_first.into());
    Ok(objects)
}

fn compare(objects: [&CodeObject; 2], args: &Args) -> Result<Vec<Comparison>> {
    let mut kernels = waveloom_diff::kernels(objects);
    kernels.retain(|name| args.kernel.as_ref().is_none_or(|wanted| wanted == name));
    match &args.kernel {
        Some(name) if kernels.is_empty() => bail!(Loc::UNKNOWN, "neither A nor B has a kernel {name:?}"),
        None if kernels.is_empty() => bail!(Loc::UNKNOWN, "neither A nor B has a kernel"),
        _ => {}
    }
    let (progress, done) = (Progress::new(kernels.len() as u64, "kernels"), AtomicU64::new(0));
    let compare = |kernel: &&str| {
        let options = waveloom_diff::Options { seed: args.seed, tolerance: args.tolerance };
        let comparison = waveloom_diff::compare(objects, kernel, options);
        progress.set(done.fetch_add(1, Ordering::Relaxed) + 1);
        comparison
    };
    let pool = super::threads::pool(args.options.threads, kernels.len())?;
    Ok(pool.install(|| kernels.par_iter().with_max_len(1).map(compare).collect()))
}
