//! Runs many seeds, and reports those that fail.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fs, io, panic};

use clap::Parser;
use waveloom_fuzz::{Case, Failure, Recipe, Target};
use waveloom_launch::Bindings;

/// Compare compiled code with the interpreter on generated kernels
#[derive(Parser)]
struct Args {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many seeds to run
    #[arg(long, default_value_t = 1000)]
    count: u64,
    #[command(flatten)]
    recipe: Recipe,
    /// Also run llc-22's code. The kernels are then LLVM IR for AMDGPU
    #[arg(long)]
    llc: bool,
    /// Run llc-22's code instead of ours
    #[arg(long, conflicts_with_all = ["llc", "regalloc", "profile"])]
    only_llc: bool,
    /// The same as --targets sm_80,sm_90
    #[arg(long, conflicts_with_all = ["llc", "only_llc", "regalloc", "targets"])]
    ptx: bool,
    /// Write each kernel that fails to DIR, with its launch file, instead of printing the shortest
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Write those that pass too
    #[arg(long, requires = "keep")]
    keep_all: bool,
}

/// A release build ends at a panic, so the message has to say whose it is.
static SEED: AtomicU64 = AtomicU64::new(0);

#[derive(Default)]
struct Tally {
    failed: u64,
    llc_agreed: u64,
    llc_differed: u64,
    llc_gave_no_code: u64,
    lively_values: usize,
    values: usize,
}

impl Tally {
    /// Says what went wrong, and whether anything did.
    fn run(&mut self, args: &Args, seed: u64, case: &mut Case, expected: &Result<Bindings, String>) -> bool {
        let lines = case.text.lines().count();
        let ours = match expected {
            Ok(_) if args.only_llc => Ok(()),
            Ok(expected) => case.check(expected).map_err(|failure| failure.to_string()),
            Err(error) => Err(error.trim_end().to_owned()),
        };
        if let Err(failure) = &ours {
            self.failed += 1;
            println!("seed {seed} ({lines} lines, {}): {failure}", case.settings);
        }
        let Ok(expected) = expected else { return true };
        let [lively, all] = case.lively_values(expected);
        (self.lively_values, self.values) = (self.lively_values + lively, self.values + all);
        if !args.recipe.for_llc {
            return ours.is_err();
        }
        let theirs = case.check_llc(expected);
        match &theirs {
            Ok(()) => self.llc_agreed += 1,
            Err(Failure::NoCode(_)) => self.llc_gave_no_code += 1,
            Err(Failure::Wrong(_)) => self.llc_differed += 1,
        }
        if let Err(failure) = &theirs {
            println!("seed {seed} ({lines} lines, llc for {}): {failure}", case.settings.target.name());
        }
        ours.is_err() || theirs.is_err()
    }
}

/// The text under a comment that says how to run it.
fn with_command(seed: u64, case: &Case) -> String {
    let (extension, settings) = (case.extension(), &case.settings);
    let comment = if extension == "ll" { ";" } else { "//" };
    let profile =
        settings.forged_profile.map(|_| format!(" --profile {seed}.profile.json")).unwrap_or_default();
    let alias =
        case.alias.map(|(alias, original)| format!(", but with buffer {original} as argument {alias} too"));
    let command = format!("waveloom run {seed}.{extension} --launch {seed}.launch.json {settings}{profile}");
    // At the end, so that the lines are those that errors and profiles name.
    format!("{}{comment} {command}{}\n", case.text, alias.unwrap_or_default())
}

fn keep(directory: &Path, seed: u64, case: &Case, expected: Option<&Bindings>) -> io::Result<()> {
    fs::create_dir_all(directory)?;
    let files = [
        (case.extension(), Some(with_command(seed, case))),
        ("reference.mlir", case.reference.clone()),
        ("launch.json", Some(case.launch_file(expected))),
        ("profile.json", case.profile().and_then(Result::ok)),
    ];
    let write = |(extension, text): (&str, Option<String>)| {
        text.map_or(Ok(()), |text| fs::write(directory.join(format!("{seed}.{extension}")), text))
    };
    files.into_iter().try_for_each(write)
}

fn main() -> io::Result<ExitCode> {
    let mut args = Args::parse();
    args.recipe.for_llc = args.llc || args.only_llc;
    if args.ptx {
        args.recipe.targets = vec![Target::Sm80, Target::Sm90];
    }
    panic::set_hook(Box::new(|panic| println!("seed {}: {panic}", SEED.load(Ordering::Relaxed))));
    let (mut tally, mut shortest) = (Tally::default(), None::<String>);
    for seed in args.seed..args.seed.saturating_add(args.count) {
        SEED.store(seed, Ordering::Relaxed);
        let Some(mut case) = args.recipe.generate(seed) else {
            eprintln!("error: no kernel fits all of these options");
            return Ok(ExitCode::from(2));
        };
        let expected = case.expected();
        let has_failed = tally.run(&args, seed, &mut case, &expected);
        match &args.keep {
            Some(directory) if has_failed || args.keep_all => {
                keep(directory, seed, &case, expected.as_ref().ok())?
            }
            None if has_failed && shortest.as_ref().is_none_or(|it| case.text.len() < it.len()) => {
                shortest = Some(with_command(seed, &case));
            }
            _ => {}
        }
    }
    if let Some(text) = shortest {
        println!("\n{text}");
    }
    let Tally { failed, llc_agreed, llc_differed, llc_gave_no_code, lively_values, values } = tally;
    println!("{}% of {values} values were neither 0 nor NaN", 100 * lively_values / values.max(1));
    if args.recipe.for_llc {
        println!("llc: {llc_agreed} agreed, {llc_differed} differed, {llc_gave_no_code} gave no code");
    }
    if !args.only_llc {
        println!("{} passed, {failed} failed", args.count - failed);
    }
    Ok(if failed + llc_differed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
