//! The latency of the library on one small kernel, beside one run of llc.

use crate::report::table;
use crate::{Result, process};
use cpu_time::ProcessTime;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use waveloom::dialects::cfg::Axis;
use waveloom::jit::{Error, Jit, Module};
use waveloom::{CodeObject, Language, Type};

const TARGET: &str = "gfx942";
const BATCHES: usize = 10;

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
    /// The program to compare with
    #[arg(long, value_name = "PATH", default_value = "llc-22")]
    llc: PathBuf,
    /// How many compilations each of ten batches has; the best batch counts, and the best of ten runs of llc
    #[arg(long, value_name = "N", default_value = "200")]
    runs: NonZeroUsize,
}

type Compile<'a> = &'a dyn Fn() -> std::result::Result<CodeObject, Error>;

fn saxpy(module: &mut Module<'_>) {
    let floats = module.buffer(Type::F32);
    module.kernel("saxpy", [Type::INDEX, Type::F32, floats, floats], |k, [n, a, x, y]| {
        let i = k.global_id(Axis::X);
        k.when(i.lt(n), || y.store([i], x.load([i]).mul_add(a, y.load([i]))));
    });
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let (llc, start) = (time_llc(args)?, ProcessTime::now());
    let jit = Jit::for_target(TARGET)?;
    let set_up = start.elapsed();
    let mlir = jit.print(saxpy)?;
    let ways: [(&str, Compile); 3] = [
        ("builders", &|| jit.build(saxpy)),
        ("MLIR text", &|| jit.compile("saxpy.mlir", &*mlir, Language::Mlir)),
        ("LLVM IR text", &|| jit.compile("saxpy.ll", LLVM_IR, Language::LlvmIr)),
    ];
    let row = |name: &str, time: Duration| {
        vec![
            name.into(),
            format!("{:.1}", time.as_secs_f64() * 1e6),
            format!("{:.1}", llc.div_duration_f64(time)),
        ]
    };
    let mut rows = vec![["saxpy", "CPU µs", "llc's time over it"].map(String::from).to_vec()];
    ways.iter().try_for_each(|(_, compile)| compile().map(drop))?;
    let before = resident_kibibytes()?;
    for (name, compile) in ways {
        let mut least = Duration::MAX;
        for _ in 0..BATCHES {
            let start = ProcessTime::now();
            (0..args.runs.get()).try_for_each(|_| compile().map(drop))?;
            least = least.min(start.elapsed().div_f64(args.runs.get() as f64));
        }
        rows.push(row(name, least));
    }
    let (after, count) = (resident_kibibytes()?, ways.len() * BATCHES * args.runs.get());
    rows.extend([row("making the compiler, once", set_up), row("llc, the whole process", llc)]);
    writeln!(out, "{}\n", table(rows))?;
    Ok(writeln!(out, "{before} KiB resident before {count} compilations, and {after} KiB after")?)
}

fn time_llc(args: &Args) -> Result<Duration> {
    let directory = tempfile::tempdir()?;
    std::fs::write(directory.path().join("saxpy.ll"), LLVM_IR)?;
    let mut command = Command::new(&args.llc);
    command.args(["-O3", "-mcpu", TARGET, "-filetype=obj"]).arg(directory.path().join("saxpy.ll"));
    (0..BATCHES).try_fold(Duration::MAX, |least, _| {
        Ok(least.min(
            process::measure(&mut command)?
                .map_err(|failure| format!("llc failed: {}", failure.message))?
                .time,
        ))
    })
}

fn resident_kibibytes() -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let field = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next());
    Ok(field.ok_or("the process has no resident size")?.parse()?)
}
