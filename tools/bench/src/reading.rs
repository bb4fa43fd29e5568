//! Whether `waveloom opt` reads MLIR files as mlir-opt does.

use crate::Result;
use crate::harness::options::{MlirOpt, Waveloom};
use rayon::prelude::*;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

const SPLIT: &str = "// -----\n";
const GENERIC: &str = "--mlir-print-op-generic";
/// What our refusal of an op in an unknown custom form says.
const REFUSALS: [&str; 2] = ["can be read only in generic form", "unknown op"];

/// Check that mlir-opt prints the same generic form from each file as from both forms that `waveloom opt` prints of it
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    waveloom: Waveloom,
    #[command(flatten)]
    mlir_opt: MlirOpt,
    /// Start from mlir-opt's generic form of the parts of each file that it accepts
    #[arg(long)]
    generic: bool,
    /// Files, and directories to search for .mlir files
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Correct,
    Refused,
    Rejected,
    Changed,
    Skipped,
}

const VERDICTS: [(Verdict, &str); 5] = [
    (Verdict::Correct, "read correctly"),
    (Verdict::Refused, "refused by name"),
    (Verdict::Rejected, "wrongly rejected"),
    (Verdict::Changed, "changed"),
    (Verdict::Skipped, "not accepted by mlir-opt"),
];

/// What a program printed, and the first error if it failed.
struct Run {
    text: Vec<u8>,
    error: Option<String>,
}

fn opt(command: &mut Command, input: &[u8], flags: &[&str]) -> std::io::Result<Run> {
    let mut file = tempfile::Builder::new().suffix(".mlir").tempfile()?;
    file.write_all(input)?;
    let output = command
        .arg(file.path())
        .args(["--split-input-file", "--allow-unregistered-dialect"])
        .args(flags)
        .output()?;
    let errors = String::from_utf8_lossy(&output.stderr).replace(&*file.path().to_string_lossy(), "");
    let first =
        errors.lines().find(|line| line.contains("error")).map_or(output.status.to_string(), str::to_owned);
    Ok(Run { text: output.stdout, error: (!output.status.success()).then_some(first) })
}

fn judge(args: &Args, file: &Path) -> std::io::Result<(Verdict, String)> {
    let theirs = |input: &[u8]| opt(&mut Command::new(&args.mlir_opt.path), input, &[GENERIC]);
    let mut input = std::fs::read(file)?;
    if args.generic {
        input = theirs(&input)?.text;
        if !input.contains(&b'"') {
            return Ok((Verdict::Skipped, String::new()));
        }
    }
    let Run { text: wanted, error: None } = theirs(&input)? else {
        return Ok((Verdict::Skipped, String::new()));
    };
    let mut forms = Vec::new();
    for flags in [&[][..], &[GENERIC]] {
        match opt(&mut args.waveloom.command("opt"), &input, flags)? {
            Run { text, error: None } => forms.push(text),
            Run { error: Some(error), .. } => {
                let is_refusal = REFUSALS.iter().any(|words| error.contains(words));
                return Ok((if is_refusal { Verdict::Refused } else { Verdict::Rejected }, error));
            }
        }
    }
    let Run { text, error } = theirs(&forms.join(SPLIT.as_bytes()))?;
    let (found, wanted) = (String::from_utf8_lossy(&text), String::from_utf8_lossy(&wanted));
    let wanted = [&*wanted; 2].join(SPLIT);
    let difference = || {
        let mut pairs = wanted.lines().zip(found.lines().chain(std::iter::repeat("")));
        let (wanted, found) = pairs.find(|(wanted, found)| wanted != found).unwrap_or_default();
        format!("expected `{:.300}`, found `{:.300}`", wanted.trim(), found.trim())
    };
    Ok(match error.or_else(|| (found != wanted).then(difference)) {
        Some(reason) => (Verdict::Changed, reason),
        None => (Verdict::Correct, String::new()),
    })
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let mut files = Vec::new();
    which::which(&args.mlir_opt.path)
        .map_err(|error| format!("`{}`: {error}", args.mlir_opt.path.display()))?;
    for path in &args.paths {
        if path.is_dir() {
            let pattern = format!("{}/**/*.mlir", glob::Pattern::escape(&path.to_string_lossy()));
            files.extend(glob::glob(&pattern)?.collect::<std::result::Result<Vec<_>, _>>()?);
        } else {
            files.push(path.clone());
        }
    }
    let judged = files
        .par_iter()
        .map(|file| judge(args, file).map_err(|error| format!("{}: {error}", file.display())));
    let verdicts = judged.collect::<std::result::Result<Vec<_>, _>>()?;
    for (file, (verdict, reason)) in files.iter().zip(&verdicts).filter(|(_, (_, reason))| !reason.is_empty())
    {
        writeln!(out, "{}: {}: {reason}", file.display(), VERDICTS[*verdict as usize].1)?;
    }
    let count = |wanted| verdicts.iter().filter(|(verdict, _)| *verdict == wanted).count();
    let counts = VERDICTS.map(|(verdict, words)| format!("{} {words}", count(verdict)));
    writeln!(out, "{} files: {}", files.len(), counts.join(", "))?;
    match count(Verdict::Rejected) + count(Verdict::Changed) {
        0 => Ok(()),
        _ => Err("some files were not read correctly".into()),
    }
}
