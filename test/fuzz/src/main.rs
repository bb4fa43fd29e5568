//! Runs many seeds, and reports those that fail.

use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, io};

use clap::{Parser, ValueEnum};
use waveloom_fuzz::{Backend, Case, Feature, generate};

/// Compare compiled code with the interpreter on generated kernels
#[derive(Parser)]
struct Args {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many seeds to run
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// What the kernels may contain [default: everything]
    #[arg(long, value_enum, value_delimiter = ',')]
    features: Vec<Feature>,
    /// The most statements in a kernel; fewer make a failure easier to read
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u32).range(1..))]
    size: u32,
    /// The register allocator
    #[arg(long, value_name = "NAME", conflicts_with_all = ["only_llc", "ptx"])]
    regalloc: Option<String>,
    /// Also run llc-22's code for each kernel that fails
    #[arg(long)]
    llc: bool,
    /// Run llc-22's code instead of ours, to test the simulator and the interpreter
    #[arg(long, conflicts_with = "llc")]
    only_llc: bool,
    /// Select PTX instructions instead, and run them in the interpreter
    #[arg(long, conflicts_with_all = ["llc", "only_llc"])]
    ptx: bool,
    /// Mark each kernel as unoptimised, so that it gets the scalar passes
    #[arg(long)]
    unoptimized: bool,
    /// Compile each kernel with a profile of random counts
    #[arg(long, conflicts_with_all = ["only_llc", "ptx"])]
    profile: bool,
    /// Write each kernel that fails to DIR/SEED.ll and DIR/SEED.launch.json, instead of printing the shortest
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

fn main() -> io::Result<ExitCode> {
    let args = Args::parse();
    let features = if args.features.is_empty() { Feature::value_variants() } else { &args.features };
    let backend = match (args.only_llc, args.ptx) {
        (true, _) => Backend::Llc,
        (_, true) => Backend::Ptx,
        _ => Backend::Waveloom,
    };
    let (mut failures, mut shortest) = (0, None::<Case>);
    for seed in args.seed..args.seed.saturating_add(args.count) {
        let case = generate(seed, features, args.size);
        let mut case = if args.unoptimized { case.unoptimized() } else { case };
        case.allocator.clone_from(&args.regalloc);
        case.forged_profile = args.profile.then_some(seed);
        let Err(failure) = case.check(backend) else {
            continue;
        };
        failures += 1;
        println!("seed {seed} ({} lines): {}", case.ir.lines().count(), failure.trim_end());
        if args.llc {
            println!("  llc's code: {}", case.check(Backend::Llc).err().as_deref().unwrap_or("passes"));
        }
        if let Some(directory) = &args.keep {
            fs::create_dir_all(directory)?;
            fs::write(directory.join(format!("{seed}.ll")), &case.ir)?;
            fs::write(
                directory.join(format!("{seed}.launch.json")),
                case.launch.to_json(&case.launch.bind()),
            )?;
        } else if shortest.as_ref().is_none_or(|shortest| case.ir.len() < shortest.ir.len()) {
            shortest = Some(case);
        }
    }
    if let Some(case) = shortest {
        println!("\n{}", case.ir);
    }
    println!("{} passed, {failures} failed", args.count - failures);
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
