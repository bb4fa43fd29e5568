//! Kernels that mlir-opt lowers from linalg, compiled by us and by MLIR's own route through LLVM.

use crate::Result;
use crate::harness::case::{self, Case};
use crate::harness::objects::{self, Llvm};
use crate::harness::options::{CHIP, MlirOpt, Runs, Waveloom, with};
use crate::harness::process::{self, Cost};
use crate::harness::report::{figure, mean, mean_ratio, pair, table};
use crate::harness::{inputs, launches, resources};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const LIBRARY_DIRECTORY: &str = "~/.cache/waveloom-rocm/lib/amdgcn/bitcode";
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
    waveloom: Waveloom,
    #[command(flatten)]
    llvm: Llvm,
    #[command(flatten)]
    mlir_opt: MlirOpt,
    /// The script that writes the cases
    #[arg(long, value_name = "PATH", default_value_os_t = default_script())]
    prepare: PathBuf,
    /// ROCm's device libraries
    #[arg(long, value_name = "DIRECTORY", default_value = LIBRARY_DIRECTORY)]
    libraries: String,
    /// Only the cases whose names match this regular expression
    #[arg(long, value_name = "REGEX", default_value = "")]
    only: String,
    /// The side of a typical matrix, a multiple of 16
    #[arg(long, value_name = "N", default_value_t = 64)]
    size: u32,
    #[command(flatten)]
    runs: Runs,
    /// Keep the cases, and all that each route makes of them, in this directory
    #[arg(long, value_name = "DIRECTORY")]
    keep: Option<PathBuf>,
}

pub struct Bench<'a> {
    pub waveloom: &'a Waveloom,
    pub llvm: &'a Llvm,
    pub mlir_opt: &'a MlirOpt,
    pub libraries: &'a str,
    pub runs: u32,
}

struct Kernel {
    case: Case,
    vgprs: [f64; 2],
    cycles: [f64; 2],
}

pub fn default_script() -> PathBuf {
    inputs::in_repository("test/linalg/Inputs/prepare.py")
}

/// Writes the cases, and gives the stem that the files of each share.
pub fn prepare(script: &Path, directory: &Path, size: u32, only: &str) -> Result<Vec<PathBuf>> {
    let options = [format!("--size={size}"), format!("--only={only}")];
    process::run(Command::new("python3").args([script, directory]).args(options))?;
    let launches = inputs::files_in(directory, ".launch.json")?;
    let mut stems: Vec<_> = launches.iter().map(|it| it.with_extension("").with_extension("")).collect();
    stems.sort();
    Ok(stems)
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let temporary = tempfile::tempdir()?;
    let directory = args.keep.as_deref().unwrap_or(temporary.path());
    let Args { waveloom, llvm, mlir_opt, libraries, .. } = args;
    let bench = Bench { waveloom, llvm, mlir_opt, libraries, runs: args.runs.count };
    let mut kernels = Vec::new();
    for stem in prepare(&args.prepare, directory, args.size, &args.only)? {
        kernels.push(bench.measure(&stem).map_err(|error| format!("{}: {error}", name_of(&stem)))?);
    }
    std::fs::write(directory.join("empty.mlir"), EMPTY)?;
    let start = bench.compile(&directory.join("empty"))?.milliseconds();

    let rows = kernels.iter().map(|it| it.case.row([it.vgprs, it.cycles].map(pair)));
    writeln!(out, "{}", case::caption("MLIR's route", bench.runs))?;
    writeln!(out, "{}\n", table(case::header("Case", &["VGPRs", "Simulated cycles"]), rows))?;
    writeln!(out, "Both gave the CPU's results in every case.")?;
    writeln!(out, "An empty kernel takes {} ms.\n", pair(start.map(figure)))?;
    let speed = mean(kernels.iter().map(|it| it.case.speed())).unwrap_or(f64::NAN);
    let mean = |figure: fn(&Kernel) -> [f64; 2]| mean_ratio(kernels.iter().map(figure)).unwrap_or(f64::NAN);
    let past_start =
        |side: usize| kernels.iter().map(|it| it.case.milliseconds()[side] - start[side]).sum::<f64>();
    writeln!(out, "Geometric means of {} cases, as multiples of MLIR's:", kernels.len())?;
    writeln!(out, "  speed             {speed:>7.1}")?;
    writeln!(out, "  VGPRs             {:>7.3}", mean(|it| it.vgprs))?;
    writeln!(out, "  simulated cycles  {:>7.3}", mean(|it| it.cycles))?;
    Ok(writeln!(
        out,
        "Speed in all, less the time of the empty kernel: {:.1}",
        past_start(1) / past_start(0)
    )?)
}

fn name_of(stem: &Path) -> String {
    inputs::name_of(&file(stem, "mlir"))
}

fn file(stem: &Path, suffix: &str) -> PathBuf {
    stem.with_added_extension(suffix)
}

impl Bench<'_> {
    fn measure(&self, stem: &Path) -> Result<Kernel> {
        let case = self.compile(stem)?;
        self.llvm.link(&file(stem, "o"), &file(stem, "llvm.hsaco"))?;
        let ours = simulate(&file(stem, "hsaco"), &file(stem, "launch.json"))?;
        let theirs = simulate(&file(stem, "llvm.hsaco"), &file(stem, "descriptors.json"))?;
        Ok(Kernel { case, vgprs: [ours.0, theirs.0], cycles: [ours.1, theirs.1] })
    }

    pub fn compile(&self, stem: &Path) -> Result<Case> {
        let ours = self.waveloom.compile_alone(CHIP, &file(stem, "mlir"), &file(stem, "hsaco"));
        let costs =
            process::least_of(self.runs, || Ok([process::measure(&ours)?, self.through_llvm(stem)?]))?;
        Ok(Case { name: name_of(stem), costs })
    }

    /// Makes an object that is not linked yet, and gives the cost of the tools.
    fn through_llvm(&self, stem: &Path) -> Result<Cost> {
        let step = |program: &Path, options: &[&str], input: &str, output: &str| {
            process::measure(
                Command::new(program).args(options).arg(file(stem, input)).arg("-o").arg(file(stem, output)),
            )
        };
        // With static shapes MLIR too can pass a pointer alone, which gives it its best code.
        let source = inputs::read(&file(stem, "mlir"))?;
        let is_static = !source.lines().any(|line| line.contains("gpu.func") && line.contains('?'));
        let pipeline = format!(
            "--pass-pipeline=builtin.module(gpu.module(convert-vector-to-scf{{full-unroll}},\
             expand-strided-metadata,lower-affine,convert-scf-to-cf,canonicalize,convert-vector-to-llvm,\
             convert-gpu-to-rocdl{{chipset={CHIP} use-bare-ptr-memref-call-conv={is_static}}},reconcile-unrealized-casts))"
        );
        let mut steps =
            vec![step(&self.mlir_opt.path, &["--mlir-disable-threading", &pipeline], "mlir", "rocdl")?];

        // mlir-translate takes a builtin module.
        let lowered = inputs::read(&file(stem, "rocdl"))?;
        let device = lowered.split_once("  gpu.module").and_then(|(_, rest)| rest.split_once("\n  }\n"));
        let (device, _) = device.ok_or("mlir-opt left no gpu.module")?;
        std::fs::write(file(stem, "device"), format!("module{device}}}"))?;
        steps.push(step("mlir-translate-22".as_ref(), &["--mlir-to-llvmir"], "device", "ll")?);

        let mut input = "ll";
        if lowered.contains("@__oc") {
            let directory = PathBuf::from(&*shellexpand::tilde(self.libraries));
            let libraries = LIBRARIES.map(|name| directory.join(name).with_extension("bc"));
            let mut link = Command::new("llvm-link-22");
            link.args(["--only-needed", "--internalize"]).arg(file(stem, "ll")).args(libraries);
            steps.push(process::measure(link.arg("-o").arg(file(stem, "linked")))?);
            input = "linked";
        }
        let triple = "-mtriple=amdgcn-amd-amdhsa";
        steps.push(step(&self.llvm.opt, &["-O3", triple, "-mcpu", CHIP], input, "bc")?);
        steps.push(process::measure(&with(
            self.llvm.llc.compile(CHIP, &file(stem, "bc"), &file(stem, "o")),
            [triple],
        ))?);
        Ok(steps.into_iter().fold(Cost::default(), Cost::then))
    }
}

/// The VGPRs and the cycles of a launch whose results are right.
fn simulate(object: &Path, launch: &Path) -> Result<(f64, f64)> {
    let code = objects::read(object)?;
    let outcome = launches::simulate(&code, &launches::read(launch)?);
    let (stats, _) = outcome.map_err(|error| format!("`{}` is wrong: {error}", object.display()))?;
    Ok((resources::of(&code)?.whole.vgprs.into(), stats.cycles as f64))
}
