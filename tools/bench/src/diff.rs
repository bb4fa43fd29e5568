//! Our results and simulated cycles beside llc's, on kernels that come with no inputs.
//!
//! Two compilers may rightly differ where the IR grants float freedom. So results are compared on copies without
//! it, and cycles are taken from the originals.

use crate::Result;
use crate::harness::inputs::{name_of, read_module};
use crate::harness::objects::{self, Llvm};
use crate::harness::options::{Files, Target, Waveloom};
use crate::harness::report::mean_ratio;
use rayon::prelude::*;
use regex::Regex;
use std::collections::HashSet;
use std::io::Write;
use std::path::Path;
use waveloom_diff::{Comparison, Options, Verdict, compare};
use waveloom_sim::CodeObject;

/// For modules that use `exp`, `log`, `sin` and their kin, whose last bits no compiler promises.
const TOLERANCE: f64 = 1e-4;
const TOLERATED: &str = "with a tolerance";
/// llc 22 drops the `fneg` of a bitcast `select` of integer vectors, which libclc's `sin` has. It keeps a scalar one.
const SCALARIZED: &str = "once scalarized for llc";

/// Compare results and simulated cycles with `llc -O3`, as `waveloom diff` does
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    waveloom: Waveloom,
    #[command(flatten)]
    llvm: Llvm,
    /// Chooses the arguments and the contents of memory
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Also list the kernels that are the same
    #[arg(long)]
    kernels: bool,
}

/// A is llc's build and B is ours.
struct Row {
    comparison: Comparison,
    /// What it took for the two to agree.
    allowance: Option<&'static str>,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let files = args.files.or_apps()?;
    let outcomes: Vec<_> = files
        .par_iter()
        .with_max_len(1)
        .map(|file| compare_file(file, args).map_err(|it| it.to_string()))
        .collect();
    let (mut rows, mut unbuilt) = (Vec::new(), 0);
    for (file, outcome) in files.iter().zip(outcomes) {
        let name = name_of(file);
        if let Err(error) = &outcome {
            unbuilt += 1;
            writeln!(out, "{name} was not built: {error}")?;
        }
        for row in outcome.into_iter().flatten() {
            if args.kernels || row.allowance.is_some() || row.comparison.verdict != Verdict::Same {
                let note = row.allowance.map(|allowance| format!(", {allowance}")).unwrap_or_default();
                writeln!(out, "{name} {}{note}", row.comparison)?;
            }
            rows.push(row);
        }
    }

    let count = |name| rows.iter().filter(|row| row.comparison.verdict.name() == name).count();
    let [same, different, inconclusive] = ["same", "different", "inconclusive"].map(count);
    let [tolerated, scalarized] =
        [TOLERATED, SCALARIZED].map(|it| rows.iter().filter(|row| row.allowance == Some(it)).count());
    writeln!(
        out,
        "\n{} kernels: {same} same ({tolerated} {TOLERATED}, {scalarized} {SCALARIZED}), \
         {different} different, {inconclusive} inconclusive; {unbuilt} files not built",
        rows.len()
    )?;
    let conclusive = rows.iter().map(|row| &row.comparison).filter(|it| it.verdict == Verdict::Same);
    let cycles: Vec<_> =
        conclusive.filter_map(|it| it.cycles).map(|[theirs, ours]| [ours as f64, theirs as f64]).collect();
    if let Some(mean) = mean_ratio(cycles.iter().copied()) {
        let worst = cycles.iter().map(|[ours, theirs]| ours / theirs).fold(0.0, f64::max);
        writeln!(
            out,
            "Simulated cycles of {} kernels, as multiples of llc's: geometric mean {mean:.3}, worst {worst:.2}",
            cycles.len()
        )?;
    }
    if different + unbuilt == 0 { Ok(()) } else { Err("some kernels differ or were not built".into()) }
}

fn compare_file(file: &Path, args: &Args) -> Result<Vec<Row>> {
    let target = &args.target.name;
    let build = |module: &str| -> Result<_> {
        let ours = objects::compile(&args.waveloom, module, &["--target", target])?;
        Ok([args.llvm.compile(target, module)?, ours])
    };
    let original = read_module(file)?;
    let exact = without_float_freedom(&original)?;
    let (exacts, originals) = (build(&exact)?, (exact != original).then(|| build(&original)).transpose()?);
    let approximates = Regex::new(r"@llvm\.(amdgcn\.)?(exp|log|sin|cos|tan|pow)")?.is_match(&exact);
    let row = |kernel| -> Result<Row> {
        let with = |theirs: &CodeObject, tolerance| {
            compare([theirs, &exacts[1]], kernel, Options { seed: args.seed, tolerance })
        };
        let mut row = Row { comparison: with(&exacts[0], None), allowance: None };
        if let Verdict::Different(_) = row.comparison.verdict {
            let scalarized = args.llvm.compile(target, &args.llvm.scalarize(&exact)?)?;
            let retries = [(&scalarized, None, SCALARIZED), (&exacts[0], Some(TOLERANCE), TOLERATED)];
            let retries = retries.into_iter().filter(|(_, tolerance, _)| approximates || tolerance.is_none());
            let mut retries = retries.map(|(theirs, tolerance, allowance)| Row {
                comparison: with(theirs, tolerance),
                allowance: Some(allowance),
            });
            row = retries.find(|row| row.comparison.verdict == Verdict::Same).unwrap_or(row);
        }
        if let (Some(originals), Some(inputs), Some(_)) =
            (&originals, &row.comparison.inputs, row.comparison.cycles)
        {
            let [theirs, ours] = originals.each_ref().map(|object| inputs.cycles(object));
            row.comparison.cycles =
                theirs.as_ref().ok().zip(ours.as_ref().ok()).map(|(&theirs, &ours)| [theirs, ours]);
            if let (Verdict::Same, Ok(_), Err(error)) = (&row.comparison.verdict, theirs, ours) {
                row.comparison.verdict =
                    Verdict::Different(format!("our build of the original does not run: {error}"));
            }
        }
        Ok(row)
    };
    waveloom_diff::kernels(exacts.each_ref()).into_iter().map(row).collect()
}

/// Removes fast-math flags and `!fpmath`, makes `fmuladd` an `fma`, and pins the `undef` that pads a float vector.
fn without_float_freedom(module: &str) -> Result<String> {
    let freedom = Regex::new(
        r" (fast|nnan|ninf|nsz|arcp|contract|afn|reassoc)\b| nofpclass\([a-z ]*\)|, !fpmath ![0-9]+",
    )?;
    let module = freedom
        .replace_all(module, "")
        .replace("@llvm.fmuladd.", "@llvm.fma.")
        .replace("float undef>", "float 0.0>");
    let mut declared = HashSet::new();
    let is_kept = |line: &&str| {
        !line.starts_with("declare")
            || declared
                .insert(line.split('@').nth(1).and_then(|rest| rest.split('(').next()).map(str::to_owned))
    };
    Ok(module.split_inclusive('\n').filter(is_kept).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn float_freedom_is_removed() {
        let module = "%a = fdiv nnan afn float %fast, 2.0, !fpmath !7\n%b = call fast float @llvm.fmuladd.f32(float nofpclass(nan inf) %a)\n\
                      declare float @llvm.fma.f32(float)\ndeclare float @llvm.fmuladd.f32(float) #1\n";
        let exact = "%a = fdiv float %fast, 2.0\n%b = call float @llvm.fma.f32(float %a)\ndeclare float @llvm.fma.f32(float)\n";
        assert_eq!(super::without_float_freedom(module).unwrap(), exact);
    }
}
