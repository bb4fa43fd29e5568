//! Kernels that mlir-opt lowers from linalg, compiled by us and by MLIR's own route through LLVM.

use crate::report::{mean_ratio, table};
use crate::subject::Subject;
use crate::{Result, process, resources};
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use waveloom_launch::Launch;
use waveloom_sim::CodeObject;

const CHIP: &str = "gfx942";
/// What the device library's functions need besides themselves. These settings ask for IEEE arithmetic, as we give.
const LIBRARIES: [&str; 8] = [
    "ocml",
    "ockl",
    "oclc_daz_opt_off",
    "oclc_finite_only_off",
    "oclc_unsafe_math_off",
    "oclc_correctly_rounded_sqrt_on",
    "oclc_wavefrontsize64_on",
    "oclc_isa_version_942",
];
/// Each route's time on this is what it takes to start.
const EMPTY: &str =
    "module {\n  gpu.module @m {\n    gpu.func @k() kernel {\n      gpu.return\n    }\n  }\n}\n";

/// Compile kernels from linalg beside MLIR's route through LLVM, and compare time, VGPRs and simulated cycles
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// The script that writes the cases
    #[arg(long, value_name = "PATH", default_value = "test/linalg/Inputs/prepare.py")]
    prepare: PathBuf,
    /// ROCm's device libraries
    #[arg(long, value_name = "DIRECTORY", default_value = "~/.cache/waveloom-rocm/lib/amdgcn/bitcode")]
    libraries: String,
    /// Only the cases whose names match this regular expression
    #[arg(long, value_name = "REGEX", default_value = "")]
    only: String,
    /// The side of a typical matrix, a multiple of 16
    #[arg(long, value_name = "N", default_value_t = 64)]
    size: u32,
    /// How often each route runs on each case; the best run counts
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,
    /// Keep the cases, and all that each route makes of them, in this directory
    #[arg(long, value_name = "DIRECTORY")]
    keep: Option<PathBuf>,
}

/// In every pair, ours comes first and MLIR's second.
struct Case {
    name: String,
    milliseconds: [f64; 2],
    vgprs: [f64; 2],
    cycles: [f64; 2],
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let temporary = tempfile::tempdir()?;
    let directory = args.keep.as_deref().unwrap_or(temporary.path());
    let options = [format!("--size={}", args.size), format!("--only={}", args.only)];
    time(Command::new("python3").arg(&args.prepare).arg(directory).args(options))?;
    let mut names = Vec::new();
    for entry in std::fs::read_dir(directory)? {
        names.extend(entry?.file_name().to_string_lossy().strip_suffix(".launch.json").map(String::from));
    }
    names.sort();
    let measure = |name: &String| measure(args, directory, name).map_err(|error| format!("{name}: {error}"));
    let cases = names.iter().map(measure).collect::<std::result::Result<Vec<Case>, _>>()?;
    std::fs::write(directory.join("empty.mlir"), EMPTY)?;
    let start = compile(args, &directory.join("empty"))?;

    let pair = |[ours, theirs]: [f64; 2], digits: usize| format!("{ours:.digits$} / {theirs:.digits$}");
    let header = ["Case", "Time, ms", "VGPRs", "Simulated cycles"].map(String::from).to_vec();
    let row =
        |it: &Case| vec![it.name.clone(), pair(it.milliseconds, 1), pair(it.vgprs, 0), pair(it.cycles, 0)];
    writeln!(out, "Each pair is waveloom / MLIR's route. Both gave the CPU's results in every case.\n")?;
    writeln!(out, "{}\n", table([header].into_iter().chain(cases.iter().map(row)).collect()))?;
    writeln!(out, "An empty kernel takes {} ms.\n", pair(start, 1))?;
    let mean = |figure: &dyn Fn(&Case) -> [f64; 2]| mean_ratio(cases.iter().map(figure)).unwrap_or(f64::NAN);
    let past_start = |side: usize| cases.iter().map(|it| it.milliseconds[side] - start[side]).sum::<f64>();
    writeln!(out, "Geometric means of {} cases, as multiples of MLIR's:", cases.len())?;
    writeln!(out, "  speed             {:>7.1}", mean(&|it| it.milliseconds).recip())?;
    writeln!(out, "  VGPRs             {:>7.3}", mean(&|it| it.vgprs))?;
    writeln!(out, "  simulated cycles  {:>7.3}", mean(&|it| it.cycles))?;
    Ok(writeln!(
        out,
        "Speed in all, less the time of the empty kernel: {:.1}",
        past_start(1) / past_start(0)
    )?)
}

fn file(stem: &Path, suffix: &str) -> PathBuf {
    stem.with_added_extension(suffix)
}

fn measure(args: &Args, directory: &Path, name: &str) -> Result<Case> {
    let stem = &directory.join(name);
    let milliseconds = compile(args, stem)?;
    time(
        Command::new("ld.lld-22").arg("-shared").arg(file(stem, "o")).arg("-o").arg(file(stem, "llvm.hsaco")),
    )?;
    let ours = simulate(&file(stem, "hsaco"), &file(stem, "launch.json"))?;
    let theirs = simulate(&file(stem, "llvm.hsaco"), &file(stem, "descriptors.json"))?;
    Ok(Case { name: name.into(), milliseconds, vgprs: [ours.0, theirs.0], cycles: [ours.1, theirs.1] })
}

/// The least CPU time of each route, in milliseconds. They take turns, so that a change in load falls on both.
fn compile(args: &Args, stem: &Path) -> Result<[f64; 2]> {
    let mut ours = Command::new(args.subject.path()?);
    ours.arg("compile")
        .arg(file(stem, "mlir"))
        .args(["--threads=1", "--target", CHIP, "-o"])
        .arg(file(stem, "hsaco"));
    (0..args.runs.get()).try_fold([f64::INFINITY; 2], |[best, their_best], _| {
        Ok([best.min(time(&mut ours)?), their_best.min(through_llvm(args, stem)?)])
    })
}

/// Makes an object that is not linked yet, and gives the CPU time of the tools.
fn through_llvm(args: &Args, stem: &Path) -> Result<f64> {
    let step = |program: &str, options: &[&str], input: &str, output: &str| {
        time(Command::new(program).args(options).arg(file(stem, input)).arg("-o").arg(file(stem, output)))
    };
    // With static shapes MLIR too can pass a pointer alone, which gives it its best code.
    let source = std::fs::read_to_string(file(stem, "mlir"))?;
    let is_static = !source.lines().any(|line| line.contains("gpu.func") && line.contains('?'));
    let pipeline = format!(
        "--pass-pipeline=builtin.module(gpu.module(convert-vector-to-scf{{full-unroll}},\
         expand-strided-metadata,lower-affine,convert-scf-to-cf,canonicalize,convert-vector-to-llvm,\
         convert-gpu-to-rocdl{{chipset={CHIP} use-bare-ptr-memref-call-conv={is_static}}},reconcile-unrealized-casts))"
    );
    let mut total = step("mlir-opt-22", &["--mlir-disable-threading", &pipeline], "mlir", "rocdl")?;

    // mlir-translate takes a builtin module.
    let lowered = std::fs::read_to_string(file(stem, "rocdl"))?;
    let device = lowered.split_once("  gpu.module").and_then(|(_, rest)| rest.split_once("\n  }\n"));
    let (device, _) = device.ok_or("mlir-opt left no gpu.module")?;
    std::fs::write(file(stem, "device"), format!("module{device}}}"))?;
    total += step("mlir-translate-22", &["--mlir-to-llvmir"], "device", "ll")?;

    let mut input = "ll";
    if lowered.contains("@__oc") {
        let directory = PathBuf::from(&*shellexpand::tilde(&args.libraries));
        let libraries = LIBRARIES.map(|name| directory.join(name).with_extension("bc"));
        let mut link = Command::new("llvm-link-22");
        link.args(["--only-needed", "--internalize"]).arg(file(stem, "ll")).args(libraries);
        total += time(link.arg("-o").arg(file(stem, "linked")))?;
        input = "linked";
    }
    let target = ["-O3", "-mtriple=amdgcn-amd-amdhsa", &format!("-mcpu={CHIP}")];
    total += step("opt-22", &target, input, "bc")?;
    Ok(total + step("llc-22", &[&target[..], &["-filetype=obj"]].concat(), "bc", "o")?)
}

/// A program's CPU time in milliseconds.
fn time(command: &mut Command) -> Result<f64> {
    match process::measure(command)? {
        Ok(cost) => Ok(cost.time.as_secs_f64() * 1e3),
        Err(failure) => {
            Err(format!("`{}` failed: {}", command.get_program().display(), failure.message).into())
        }
    }
}

/// The VGPRs and the cycles of a launch whose results are right.
fn simulate(object: &Path, launch: &Path) -> Result<(f64, f64)> {
    let code = CodeObject::parse(&std::fs::read(object)?)?;
    let launch = Launch::parse(&std::fs::read_to_string(launch)?).map_err(|error| error.message)?;
    let mut bindings = launch.bind();
    let stats = waveloom_sim::run(&code, &launch, &mut bindings, &Default::default())?;
    launch.check(&bindings).map_err(|mismatches| format!("`{}` is wrong: {mismatches}", object.display()))?;
    Ok((resources::of(&code)?.whole.vgprs.into(), stats.cycles as f64))
}
