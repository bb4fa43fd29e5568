//! The jobs that are one command on a file of kernels, each on samples of such files.

use super::findings::{Findings, Peer};
use super::{Args, LLC};
use crate::Result;
use crate::harness::case::Case;
use crate::harness::inputs::{self, LARGE, spread};
use crate::harness::options::{CHIP, is_ptx, with};
use crate::harness::process;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;
use waveloom::regalloc::allocators;
use waveloom_gcn_isa::Chip;

/// These launches fault, whichever compiler built them.
const OVERRUNS: &str = include_str!("../../../../test/corpus/overruns.txt");
/// llc refuses `-regalloc` for AMDGPU, and has these for its three kinds of register. `pbqp` is not among their values.
const LLC_ALLOCATOR_FLAGS: [&str; 3] = ["-sgpr-regalloc", "-wwm-regalloc", "-vgpr-regalloc"];
const LLC_ALLOCATORS: [&str; 3] = ["greedy", "basic", "fast"];
/// The kernels of `test/divergent` define the built-in functions that they use.
const OPENCL_FLAGS: [&str; 2] = ["-nogpulib", "-cl-no-stdinc"];

/// Files of one kind.
pub struct Sample {
    pub name: &'static str,
    pub files: Vec<PathBuf>,
}

pub struct KernelJobs<'a> {
    args: &'a Args,
    /// For the inputs that are made here, and all output.
    directory: TempDir,
    output: PathBuf,
}

impl<'a> KernelJobs<'a> {
    pub fn new(args: &'a Args) -> Result<Self> {
        let directory = tempfile::tempdir()?;
        Ok(KernelJobs { args, output: directory.path().join("output"), directory })
    }

    /// Kernels that no speed was tuned on.
    pub fn untuned(&self, findings: &mut Findings) -> Result<()> {
        let samples = [self.conformance(10)?, self.divergent(8)?];
        self.add(findings, "compile", &samples, LLC, |file| [self.compile(CHIP, file), self.llc(CHIP, file)])
    }

    pub fn opencl(&self, findings: &mut Findings) -> Result<()> {
        let sources = inputs::files_in(&inputs::in_repository("test/divergent"), ".cl")?;
        let sample = Sample { name: "divergent", files: self.choose(&sources, 2) };
        self.add(findings, "compile OpenCL", &[sample], Peer::rival("clang -O3"), |file| {
            let mut ours = with(self.compile(CHIP, file), OPENCL_FLAGS.map(|it| format!("--clang-arg={it}")));
            ours.arg("--clang").arg(&self.args.clang.path);
            let mut clang = Command::new(&self.args.clang.path);
            clang
                .args(["--target=amdgcn-amd-amdhsa", &format!("-mcpu={CHIP}"), "-O3", "-c"])
                .args(OPENCL_FLAGS);
            clang.arg(file).arg("-o").arg(&self.output);
            [ours, clang]
        })
    }

    /// The chips that the whole of the apps is not compiled for, and for that one llc at its fastest.
    pub fn targets(&self, findings: &mut Findings) -> Result<()> {
        self.add(findings, "compile", &self.apps(CHIP)?, Peer::rival("llc -O0"), |file| {
            [self.compile(CHIP, file), self.args.llvm.llc.compile_at("-O0", CHIP, file, &self.output)]
        })?;
        let targets = Chip::ALL.map(|chip| chip.name).into_iter().chain(waveloom_nvptx::TARGETS);
        for target in targets.filter(|&target| target != CHIP) {
            self.add(findings, &format!("--target {target}"), &self.apps(target)?, LLC, |file| {
                [self.compile(target, file), self.llc(target, file)]
            })?;
        }
        Ok(())
    }

    pub fn allocators(&self, findings: &mut Findings) -> Result<()> {
        let samples = self.apps(CHIP)?;
        for ours in allocators::ALL.iter().map(|allocator| allocator.name) {
            let theirs = if LLC_ALLOCATORS.contains(&ours) { ours } else { LLC_ALLOCATORS[0] };
            let peer = format!("llc, {theirs}");
            self.add(findings, &format!("--regalloc {ours}"), &samples, Peer::rival(&peer), |file| {
                let flags = LLC_ALLOCATOR_FLAGS.map(|flag| format!("{flag}={theirs}"));
                [with(self.compile(CHIP, file), ["--regalloc", ours]), with(self.llc(CHIP, file), flags)]
            })?;
        }
        Ok(())
    }

    pub fn run(&self, findings: &mut Findings) -> Result<()> {
        let samples = [(self.conformance(3)?, "0.launch.json"), (self.divergent(2)?, "launch.json")];
        for machine in ["simulator", "interpreter"] {
            for (sample, launch) in &samples {
                let job = format!("run, {machine}");
                self.add(findings, &job, std::slice::from_ref(sample), Peer::floor("llc -O3"), |file| {
                    let mut ours = self.ours("run", file);
                    ours.args(["--on", machine, "--launch"]).arg(file.with_extension(launch));
                    [ours, self.llc(CHIP, file)]
                })?;
            }
        }
        Ok(())
    }

    /// A file against itself, which is two compilations and their simulation.
    pub fn diff(&self, findings: &mut Findings) -> Result<()> {
        self.add(findings, "diff", &self.apps(CHIP)?, Peer::floor("llc -O3"), |file| {
            [with(self.ours("diff", file), [file]), self.llc(CHIP, file)]
        })
    }

    /// llc's remarks give a kernel's figures, though not their causes.
    pub fn explain(&self, findings: &mut Findings) -> Result<()> {
        self.add(findings, "explain", &self.apps(CHIP)?, Peer::floor("llc, remarks"), |file| {
            [
                self.ours("explain", file),
                with(self.llc(CHIP, file), ["-pass-remarks-analysis=kernel-resource-usage"]),
            ]
        })
    }

    fn add(
        &self,
        findings: &mut Findings,
        job: &str,
        samples: &[Sample],
        peer: Peer,
        commands: impl Fn(&Path) -> [Command; 2],
    ) -> Result<()> {
        let measure = |file: &PathBuf| {
            let (name, costs) =
                (inputs::name_of(file), process::in_turn(self.args.runs.count, &commands(file)));
            Ok(Case { costs: costs.map_err(|error| format!("{job} on {name}: {error}"))?, name })
        };
        for sample in samples {
            findings.add(job, sample.name, peer, sample.files.iter().map(measure).collect::<Result<_>>()?);
        }
        Ok(())
    }

    fn ours(&self, subcommand: &str, file: &Path) -> Command {
        with(self.args.waveloom.command(subcommand), [file.as_os_str(), "--threads=1".as_ref()])
    }

    fn compile(&self, target: &str, file: &Path) -> Command {
        self.args.waveloom.compile_alone(target, file, &self.output)
    }

    fn llc(&self, target: &str, file: &Path) -> Command {
        self.args.llvm.llc.compile(target, file, &self.output)
    }

    /// So many times the number of large files that a job gets.
    fn choose(&self, files: &[PathBuf], times: usize) -> Vec<PathBuf> {
        spread(files, times * usize::from(self.args.sample))
    }

    /// Small and large apps, spread over the sizes of each, as copies that name no chip.
    pub fn apps(&self, target: &str) -> Result<[Sample; 2]> {
        let files =
            if is_ptx(target) { inputs::corpus(inputs::NVPTX_APPS)? } else { self.args.files.or_apps()? };
        let sized = files.into_iter().map(|file| Ok((inputs::instructions(&file)?, file)));
        let mut sized = sized.collect::<Result<Vec<_>>>()?;
        sized.sort();
        let (sizes, files): (Vec<_>, Vec<_>) = sized.into_iter().unzip();
        let (small, large) = files.split_at(sizes.partition_point(|&size| size <= LARGE));
        let sample = |name, files, times| -> Result<Sample> {
            let directory = self.directory.path().join(target).join(name);
            std::fs::create_dir_all(&directory)?;
            let copy = |file: PathBuf| {
                let copy = directory.join(inputs::name_of(&file)).with_added_extension("ll");
                std::fs::write(&copy, inputs::read_module(&file)?)?;
                Ok(copy)
            };
            Ok(Sample {
                name,
                files: self.choose(files, times).into_iter().map(copy).collect::<Result<_>>()?,
            })
        };
        Ok([sample("small apps", small, 2)?, sample("large apps", large, 1)?])
    }

    /// Files whose first launch passes.
    fn conformance(&self, times: usize) -> Result<Sample> {
        let mut files = inputs::corpus("amdgcn/conformance")?;
        files.retain(|file| {
            let launch = format!("{}.0", inputs::name_of(file));
            file.with_extension("0.launch.json").exists() && !OVERRUNS.lines().any(|it| it == launch)
        });
        Ok(Sample { name: "conformance", files: self.choose(&files, times) })
    }

    fn divergent(&self, times: usize) -> Result<Sample> {
        let directory = self.directory.path().join("divergent");
        if !directory.exists() {
            let script = inputs::in_repository("test/divergent/build");
            process::run(Command::new("python3").arg("-B").args([&script, &directory]))?;
        }
        Ok(Sample { name: "divergent", files: self.choose(&inputs::files_in(&directory, ".ll")?, times) })
    }
}
