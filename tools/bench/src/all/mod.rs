//! One command for everything that users call: each job beside its peer on small and large inputs, and every goal.
//!
//! The measuring is the other benchmarks'. This chooses inputs that fit in about two minutes.

mod findings;
mod kernel_jobs;

use self::findings::{Findings, Peer};
use self::kernel_jobs::KernelJobs;
use crate::harness::case::Case;
use crate::harness::inputs::{self, LARGE};
use crate::harness::objects::Llvm;
use crate::harness::options::{CHIP, Clang, Files, Generator, MlirOpt, Runs, Waveloom};
use crate::harness::process;
use crate::{Result, compile, library, lit, mlir, opt, program, quality, scaling, threads};
use clap::ValueEnum;
use std::io::Write;
use std::time::Instant;

const LLC: Peer = Peer::rival("llc -O3");
/// The sizes of the larger inputs, in ops and in tests.
const OPS: usize = 30_000;
const TESTS: usize = 30;
/// Two forms of a matrix product and two of a reduction, none of which needs a device library.
const LINALG_CASES: &str = r"^(matmul|row_sums)\.(static|dynamic-tiled)$";

/// Set everything that users call beside its peer, name the worst gap, and check every goal
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Measure only these
    #[arg(long, value_name = "PARTS", value_delimiter = ',')]
    only: Vec<Part>,
    /// Add `quality` and `build`, which can take minutes each
    #[arg(long, conflicts_with = "only")]
    slow: bool,
    /// How many large files a job gets; it gets more of the smaller kinds
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u16).range(1..))]
    sample: u16,
    #[command(flatten)]
    runs: Runs,
    #[command(flatten)]
    waveloom: Waveloom,
    #[command(flatten)]
    llvm: Llvm,
    #[command(flatten)]
    clang: Clang,
    #[command(flatten)]
    mlir_opt: MlirOpt,
    #[command(flatten)]
    lit: lit::Tools,
    #[command(flatten)]
    generator: Generator,
}

/// The library is first, because its memory is that of this whole process.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Library,
    Apps,
    Untuned,
    Scaling,
    Sources,
    Targets,
    Allocators,
    Run,
    Diff,
    Explain,
    Opt,
    Lit,
    Threads,
    Size,
    Quality,
    Build,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let is_wanted = |part: &&Part| match args.only.is_empty() {
        true => args.slow || !matches!(part, Part::Quality | Part::Build),
        false => args.only.contains(part),
    };
    let (jobs, mut findings, mut failures) = (KernelJobs::new(args)?, Findings::default(), Vec::new());
    for &part in Part::value_variants().iter().filter(is_wanted) {
        let (started, name) = (Instant::now(), part.to_possible_value().expect("none is hidden"));
        if let Err(error) = args.measure(part, &jobs, &mut findings) {
            failures.push(format!("FAILED {}: {error}", name.get_name()));
        }
        eprintln!("{} took {:.1} s", name.get_name(), started.elapsed().as_secs_f64());
    }
    findings.print(args.runs.count, out)?;
    failures.iter().try_for_each(|failure| writeln!(out, "{failure}"))?;
    if failures.is_empty() { Ok(()) } else { Err("some parts were not measured".into()) }
}

impl Args {
    fn measure(&self, part: Part, jobs: &KernelJobs, findings: &mut Findings) -> Result<()> {
        match part {
            Part::Library => self.library(jobs, findings)?,
            Part::Apps => self.apps(findings)?,
            Part::Untuned => jobs.untuned(findings)?,
            Part::Scaling => self.scaling(findings)?,
            Part::Sources => {
                jobs.opencl(findings)?;
                self.linalg(findings)?;
            }
            Part::Targets => jobs.targets(findings)?,
            Part::Allocators => jobs.allocators(findings)?,
            Part::Run => jobs.run(findings)?,
            Part::Diff => jobs.diff(findings)?,
            Part::Explain => jobs.explain(findings)?,
            Part::Opt => self.opt(findings)?,
            Part::Lit => self.lit(findings)?,
            Part::Threads => {
                // Real time is noisier than CPU time.
                let runs = self.runs.count.saturating_mul(3);
                let costs = threads::measure(&self.waveloom, &self.generator, threads::KERNELS, runs)?;
                findings.goals.push(threads::goal(costs, threads::KERNELS));
            }
            Part::Size => findings.goals.push(program::size(&self.waveloom)?),
            Part::Quality => {
                let cache = quality::default_cache()?;
                let (waveloom, llvm) = (&self.waveloom, &self.llvm);
                let bench = quality::Bench { waveloom, options: &[], llvm, target: CHIP, cache: &cache };
                let (kernels, failures) = bench.measure(&self.files.or_apps()?);
                failures.into_iter().next().map_or(Ok(()), Err)?;
                findings.goals.extend(quality::goals(&kernels));
            }
            Part::Build => findings.goals.push(program::build_time()?),
        }
        Ok(())
    }

    fn library(&self, jobs: &KernelJobs, findings: &mut Findings) -> Result<()> {
        let bench = library::Bench::new(&self.llvm.llc)?;
        let saxpy = bench.saxpy(library::BATCH)?;
        findings.goals.extend(library::goal(&saxpy));
        findings.add("library", "saxpy", LLC, saxpy);
        let [_, large] = jobs.apps(CHIP)?;
        let cases = large.files.iter().map(|file| bench.file(file, self.runs.count));
        findings.add("library", large.name, LLC, cases.collect::<Result<_>>()?);
        Ok(())
    }

    fn apps(&self, findings: &mut Findings) -> Result<()> {
        let mut compared = Vec::new();
        for file in self.files.or_apps()? {
            let comparison = compile::compare(&self.waveloom, &self.llvm.llc, self.runs.count, &file);
            compared.push(comparison.map_err(|error| format!("{}: {error}", inputs::name_of(&file)))?);
        }
        for (name, is_large) in
            [(format!("apps up to {LARGE}"), false), (format!("apps above {LARGE}"), true)]
        {
            let cases = compared.iter().filter(|it| it.is_large == is_large).map(|it| it.case.clone());
            findings.add("compile", &name, LLC, cases.collect());
        }
        findings.goals.extend(compile::goals(&compared));
        Ok(())
    }

    fn scaling(&self, findings: &mut Findings) -> Result<()> {
        let bench = scaling::Bench {
            waveloom: &self.waveloom,
            options: &[],
            llc: &self.llvm.llc,
            llc_at: scaling::LlcAt::Smaller,
            generator: &self.generator,
            runs: self.runs.count,
        };
        let measured = bench.measure(&scaling::SHAPES)?;
        findings.add("compile", "workloads", LLC, measured.iter().filter_map(|it| it.beside_llc()).collect());
        findings.goals.extend(scaling::goals(&measured));
        Ok(())
    }

    fn linalg(&self, findings: &mut Findings) -> Result<()> {
        let directory = tempfile::tempdir()?;
        let (waveloom, llvm, mlir_opt) = (&self.waveloom, &self.llvm, &self.mlir_opt);
        let bench = mlir::Bench {
            waveloom,
            llvm,
            mlir_opt,
            libraries: mlir::LIBRARY_DIRECTORY,
            runs: self.runs.count,
        };
        let stems = mlir::prepare(&mlir::default_script(), directory.path(), 16, LINALG_CASES)?;
        let cases = stems.iter().map(|stem| bench.compile(stem)).collect::<Result<_>>()?;
        findings.add("compile MLIR", "linalg", Peer::rival("MLIR and LLVM"), cases);
        Ok(())
    }

    fn opt(&self, findings: &mut Findings) -> Result<()> {
        let (bench, peer) = (opt::Bench::new(&self.waveloom, &self.mlir_opt)?, Peer::rival("mlir-opt"));
        findings.add("opt", "4 ops", peer, vec![bench.tiny(self.runs.count)?]);
        let mut cases = Vec::new();
        for shape in opt::SHAPES {
            self.generator.write(shape, OPS, &bench.input())?;
            for (work, flags) in opt::WORK {
                let costs = process::in_turn(self.runs.count, &bench.commands(flags))?;
                cases.push(Case { name: format!("{shape}, {work}"), costs });
            }
        }
        findings.add("opt", &format!("{OPS} ops"), peer, cases);
        Ok(())
    }

    fn lit(&self, findings: &mut Findings) -> Result<()> {
        for (name, tests) in [("1 test".into(), 1), (format!("{TESTS} tests"), TESTS)] {
            let case = self.lit.drivers(&self.waveloom, tests, self.runs.count)?;
            findings.add("lit", &name, Peer::rival("lit"), vec![case]);
        }
        for ops in [lit::FUNCTION_SIZE, OPS] {
            let cases = self.lit.checkers(&self.waveloom, ops, self.runs.count)?;
            findings.add("filecheck", &format!("{ops} ops"), Peer::rival("FileCheck"), cases);
        }
        Ok(())
    }
}
