//! The latency of the library on one small kernel, beside one run of llc.

use crate::Result;
use crate::harness::case::{self, Case};
use crate::harness::goals::{self, Goal};
use crate::harness::inputs;
use crate::harness::options::{CHIP, Llc};
use crate::harness::process::{self, Cost};
use crate::harness::report::{figure, most, table};
use cpu_time::ProcessTime;
use std::io::Write;
use std::path::Path;
use std::time::Instant;
use tempfile::TempDir;
use waveloom::dialects::cfg::Axis;
use waveloom::jit::{Error, Jit, Module};
use waveloom::{CodeObject, Language, Type};

/// How many compilations of saxpy are timed together, and how often.
pub const BATCH: u32 = 200;
const BATCHES: u32 = 10;

/// What clang makes of the kernel that [`saxpy`] builds.
const LLVM_IR: &str = r#"target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @saxpy(i64 %n, float %a, ptr addrspace(1) %x, ptr addrspace(1) %y) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %field = getelementptr inbounds i8, ptr addrspace(4) %hidden, i64 12
  %short = load i16, ptr addrspace(4) %field, align 4
  %size = zext i16 %short to i32
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %first = mul i32 %group, %size
  %global = add i32 %first, %local
  %i = zext i32 %global to i64
  %inside = icmp slt i64 %i, %n
  br i1 %inside, label %then, label %end
then:
  %from = getelementptr inbounds float, ptr addrspace(1) %x, i64 %i
  %to = getelementptr inbounds float, ptr addrspace(1) %y, i64 %i
  %xi = load float, ptr addrspace(1) %from
  %yi = load float, ptr addrspace(1) %to
  %sum = call float @llvm.fma.f32(float %xi, float %a, float %yi)
  store float %sum, ptr addrspace(1) %to
  br label %end
end:
  ret void
}

declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workitem.id.x()
declare float @llvm.fma.f32(float, float, float)
"#;

/// Time saxpy through the library, from builders and from text, beside one run of `llc -O3`
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    llc: Llc,
    /// How many compilations each of ten batches has; the best batch counts, and the best of ten runs of llc
    #[arg(long, value_name = "N", default_value_t = BATCH, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

type Compile<'a> = &'a dyn Fn() -> std::result::Result<CodeObject, Error>;

fn saxpy(module: &mut Module<'_>) {
    let floats = module.buffer(Type::F32);
    module.kernel("saxpy", [Type::INDEX, Type::F32, floats, floats], |k, [n, a, x, y]| {
        let i = k.global_id(Axis::X);
        k.when(i.lt(n), || y.store([i], x.load([i]).mul_add(a, y.load([i]))));
    });
}

pub struct Bench<'a> {
    jit: Jit,
    llc: &'a Llc,
    directory: TempDir,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let start = ProcessTime::now();
    let bench = Bench::new(&args.llc)?;
    bench.jit.build(saxpy)?;
    let (first, before) = (start.elapsed(), memory("VmRSS:")?);
    let cases = bench.saxpy(args.runs)?;
    let (after, count) = (memory("VmRSS:")?, cases.len() as u64 * u64::from(BATCHES) * u64::from(args.runs));

    writeln!(
        out,
        "Each pair is the library / one run of llc. Times are the least CPU time of {BATCHES} batches.\n"
    )?;
    writeln!(out, "{}\n", table(case::header("saxpy from", &[]), cases.iter().map(|case| case.row([]))))?;
    writeln!(out, "Making the compiler and its first object took {} ms.", figure(first.as_secs_f64() * 1e3))?;
    writeln!(out, "{} KiB resident before {count} more, and {} KiB after.\n", before >> 10, after >> 10)?;
    Ok(writeln!(out, "{}", goals::list(goal(&cases).as_slice()))?)
}

pub fn goal(saxpy: &[Case]) -> Option<Goal> {
    let slowest = most(saxpy, |it| -it.speed())?;
    let what = format!("Speed of the library over llc's on saxpy, by the slowest way, {}", slowest.name);
    Some(Goal::at_least(100.0, slowest.speed(), what))
}

impl<'a> Bench<'a> {
    pub fn new(llc: &'a Llc) -> Result<Self> {
        if cfg!(debug_assertions) {
            eprintln!(
                "warning: in a debug build of the benchmarks, the library's times and small peaks say little"
            );
        }
        Ok(Bench { jit: Jit::for_target(CHIP)?, llc, directory: tempfile::tempdir()? })
    }

    /// Each way to give the kernel, beside the same runs of llc.
    pub fn saxpy(&self, batch: u32) -> Result<Vec<Case>> {
        let (jit, file) = (&self.jit, self.directory.path().join("saxpy.ll"));
        std::fs::write(&file, LLVM_IR)?;
        let mlir = jit.print(saxpy)?;
        let ways: [(&str, Compile); 3] = [
            ("builders", &|| jit.build(saxpy)),
            ("MLIR text", &|| jit.compile("saxpy.mlir", &*mlir, Language::Mlir)),
            ("LLVM IR text", &|| jit.compile("saxpy.ll", LLVM_IR, Language::LlvmIr)),
        ];
        let costs: Vec<Cost> = process::least_of(BATCHES, || {
            ways.iter().map(|(_, compile)| cost_of(compile, batch)).chain([self.llc(&file)]).collect()
        })?;
        let llc = costs[ways.len()];
        Ok(ways
            .iter()
            .zip(costs)
            .map(|((name, _), ours)| Case { name: name.to_string(), costs: [ours, llc] })
            .collect())
    }

    /// A file of LLVM IR.
    pub fn file(&self, file: &Path, runs: u32) -> Result<Case> {
        let (name, text) = (inputs::name_of(file), inputs::read(file)?);
        let compile = || self.jit.compile(&name, &*text, Language::LlvmIr);
        let costs = process::least_of(runs, || Ok([cost_of(&compile, 1)?, self.llc(file)?]))?;
        Ok(Case { name, costs })
    }

    fn llc(&self, file: &Path) -> Result<Cost> {
        process::measure(&self.llc.compile(CHIP, file, &self.directory.path().join("llc.o")))
    }
}

/// The mean time of so many compilations, with the peak memory of this whole process.
fn cost_of(compile: Compile, count: u32) -> Result<Cost> {
    let (start, real_start) = (ProcessTime::now(), Instant::now());
    (0..count).try_for_each(|_| compile().map(drop))?;
    let (time, real_time) = (start.elapsed() / count, real_start.elapsed() / count);
    Ok(Cost { time, real_time, peak_bytes: memory("VmHWM:")? })
}

/// One of the sizes that Linux gives of this process, in bytes.
fn memory(label: &str) -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let field = status.lines().find_map(|line| line.strip_prefix(label)?.split_whitespace().next());
    Ok(field.ok_or("the process has no resident size")?.parse::<u64>()? << 10)
}
