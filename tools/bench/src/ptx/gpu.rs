//! Everything that needs an NVIDIA GPU: the launches, and the times of our kernels beside those of other compilers.

use super::workloads;
use crate::Result;
use crate::harness::inputs::{self, files_in};
use crate::harness::options::{Clang, Llc};
use crate::harness::report::{mean_ratio, table};
use crate::harness::{launches, process};
use std::fs;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use waveloom::gpu::{self, Device};
use waveloom::{CompileOptions, Compiler, Context, Language, Level, Unit};
use waveloom_launch::Argument;

/// The IR of these does not compute what they expect, so they are left out.
const WRONG_INPUT: &str = include_str!("../../../../test/corpus/wrong-for-nvptx.txt");
/// A few launches read past the end of a buffer, and a fault would end all work on the GPU.
const PADDING: usize = 256;
/// The passes whose effect is measured.
const OPTIONAL_PASSES: &[&str] = &["merge-cfg", "meld"];

/// Run the conformance launches and the examples on an NVIDIA GPU, then time kernels beside llc's and nvcc's
#[derive(clap::Args)]
pub struct Args {
    /// Files whose launches are run [default: the examples, and the corpus's conformance suite]
    files: Vec<PathBuf>,
    #[command(flatten)]
    clang: Clang,
    #[command(flatten)]
    llc: Llc,
    /// NVIDIA's compiler, which is left out if it is missing
    #[arg(long, value_name = "PATH", default_value = "nvcc")]
    nvcc: PathBuf,
    /// Each timed launch has 2 to the power of this many threads
    #[arg(long, value_name = "N", default_value_t = 24, value_parser = clap::value_parser!(u32).range(16..=27))]
    size: u32,
    /// How often each kernel runs; the best run counts
    #[arg(long, value_name = "N", default_value = "10")]
    runs: NonZeroUsize,
}

/// A module at the machine level, and its text.
struct Compiled {
    context: Context,
    module: Unit,
    ptx: String,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let device = Device::open()?;
    let target = if device.generation()? >= 9 { "sm_90" } else { "sm_80" };
    writeln!(out, "{}, as {target}\n", device.name()?)?;
    let files = match args.files.is_empty() {
        true => [
            files_in(&inputs::in_repository("docs/examples"), ".mlir")?,
            inputs::corpus("nvptx/conformance")?,
        ]
        .concat(),
        false => args.files.clone(),
    };
    let (mut passed, mut failed) = (0, 0);
    for file in &files {
        let compiled = compile(file, target, None)?;
        for path in launches_of(file)? {
            let name = path.file_name().unwrap_or_default().display();
            match check(&device, &compiled, &path).map_err(|error| format!("{name}: {error}"))? {
                None => passed += 1,
                Some(mismatches) => {
                    writeln!(out, "FAILED {name}: {mismatches}")?;
                    failed += 1;
                }
            }
        }
    }
    writeln!(out, "{passed} launches passed, {failed} failed\n")?;
    time(args, &device, target, out)?;
    if failed == 0 { Ok(()) } else { Err("some launches failed".into()) }
}

/// Each `NAME.launch.json` and `NAME.N.launch.json` beside a file.
fn launches_of(file: &Path) -> Result<Vec<PathBuf>> {
    let file = std::path::absolute(file)?;
    let prefix = format!("{}.", file.with_extension("").display());
    let mut launches = files_in(file.parent().unwrap_or(&file), ".launch.json")?;
    launches.retain(|path| path.to_string_lossy().starts_with(&prefix));
    launches.retain(|path| !WRONG_INPUT.lines().any(|wrong| path.ends_with(format!("{wrong}.launch.json"))));
    Ok(launches)
}

fn compile(file: &Path, target: &str, without: Option<&str>) -> Result<Compiled> {
    let text = inputs::read(file)?;
    let language =
        if file.extension().is_some_and(|it| it == "ll") { Language::LlvmIr } else { Language::Mlir };
    let (context, disabled_passes) =
        (waveloom::standard_context(), without.map(String::from).into_iter().collect());
    let options = CompileOptions { target: Some(target.into()), disabled_passes, ..Default::default() };
    let lower = || -> waveloom::Result<_> {
        let mut compiler = Compiler::new(&context, &waveloom::standard_passes(), options)?;
        let mut module = compiler.read(context.add_source(file.display().to_string(), text)?, language)?;
        compiler.lower(&mut module, Level::Machine)?;
        Ok((compiler.ptx(&module)?, module))
    };
    let (ptx, module) = lower().map_err(|error| error.render(&context))?;
    Ok(Compiled { context, module, ptx })
}

/// What differs from the launch's expectations, if anything does.
fn check(
    device: &Device,
    Compiled { context, module, ptx }: &Compiled,
    path: &Path,
) -> Result<Option<String>> {
    let mut launch = launches::read(path)?;
    for argument in &mut launch.arguments {
        if let Argument::Buffer(buffer) = argument {
            buffer.bytes.extend([0; PADDING]);
        }
    }
    let mut bindings = launch.bind();
    gpu::run(context, module, &launch, &mut bindings, |call| device.load(ptx)?.run(call, NonZeroUsize::MIN))
        .map_err(|error| error.render(context))?;
    Ok(launch.check(&bindings).err().map(|mismatches| mismatches.to_string()))
}

fn time(args: &Args, device: &Device, target: &str, out: &mut dyn Write) -> Result<()> {
    let directory = tempfile::tempdir()?;
    let [source, ir, ptx] =
        ["cu", "ll", "ptx"].map(|it| directory.path().join("workloads").with_extension(it));
    fs::write(&source, workloads::SOURCE)?;
    let mut clang = Command::new(&args.clang.path);
    clang.args(workloads::CLANG_FLAGS.split(' ')).arg(format!("--offload-arch={target}"));
    process::run(clang.arg("-o").args([&ir, &source]))?;

    let ours = compile(&ir, target, None)?;
    let mut builds = vec![("waveloom".to_owned(), ours.ptx.clone())];
    for pass in OPTIONAL_PASSES {
        builds.push((format!("without {pass}"), compile(&ir, target, Some(pass))?.ptx));
    }
    process::run(&mut args.llc.compile(target, &ir, &ptx))?;
    builds.push(("llc".into(), fs::read_to_string(&ptx)?));
    if let Ok(nvcc) = which::which(&args.nvcc) {
        process::run(Command::new(nvcc).args(["-O3", "-ptx", "-arch", target, "-o"]).args([&ptx, &source]))?;
        builds.push(("nvcc".into(), fs::read_to_string(&ptx)?));
    }

    let (mut rows, mut times) = (Vec::new(), Vec::new());
    for kernel in workloads::KERNELS {
        let (launch, mut results, mut own) = (workloads::launch(kernel, 1 << args.size), None, Vec::new());
        for (name, text) in &builds {
            let mut bindings = launch.bind();
            let execute = |call| device.load(text)?.run(call, args.runs);
            let (_, time) = gpu::run(&ours.context, &ours.module, &launch, &mut bindings, execute)
                .map_err(|error| error.render(&ours.context))?;
            own.push(time.as_secs_f64() * 1e3);
            if *results.get_or_insert_with(|| bindings.contents(1).to_vec()) != bindings.contents(1) {
                return Err(
                    format!("{kernel}: the results of '{name}' differ from those of 'waveloom'").into()
                );
            }
        }
        rows.push([vec![kernel.into()], own.iter().map(|time| format!("{time:.3}")).collect()].concat());
        times.push(own);
    }
    let mean = |build| mean_ratio(times.iter().map(|own: &Vec<f64>| [own[build], own[0]])).unwrap_or(1.0);
    let means = (0..builds.len()).map(|build| format!("{:.3}", mean(build)));
    rows.push([vec!["Geometric mean, over ours".into()], means.collect()].concat());
    writeln!(out, "The least milliseconds of {} runs, with {} threads.\n", args.runs, 1_u32 << args.size)?;
    let header = ["Kernel"].into_iter().chain(builds.iter().map(|(name, _)| name.as_str()));
    Ok(writeln!(out, "{}", table(header, rows))?)
}
