//! The options that several benchmarks take, and the commands that they stand for.

use super::inputs;
use crate::Result;
use clap::builder::{PathBufValueParser, TypedValueParser};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The chip that the corpus is built for.
pub const CHIP: &str = "gfx942";

#[derive(clap::Args)]
pub struct Waveloom {
    /// The program to measure
    #[arg(id = "waveloom", long, value_name = "PATH", default_value_os_t = beside_us(), value_parser = built)]
    pub path: PathBuf,
}

fn beside_us() -> PathBuf {
    std::env::current_exe().unwrap_or_default().with_file_name("waveloom")
}

fn built(path: &str) -> std::result::Result<PathBuf, &'static str> {
    which::which(path).map_err(|_| "there is no such program; `cargo build --release -p waveloom` makes it")
}

impl Waveloom {
    pub fn command(&self, subcommand: &str) -> Command {
        let mut command = Command::new(&self.path);
        command.arg(subcommand);
        command
    }

    pub fn compile(&self, input: &Path, output: &Path) -> Command {
        let mut command = self.command("compile");
        command.arg(input).arg("-o").arg(output);
        command
    }

    /// As llc works: on one thread, for the chip that is named.
    pub fn compile_alone(&self, target: &str, input: &Path, output: &Path) -> Command {
        with(self.compile(input, output), ["--target", target, "--threads=1"])
    }
}

#[derive(clap::Args)]
pub struct Llc {
    /// LLVM's compiler
    #[arg(long, value_name = "PATH", default_value = "llc-22")]
    llc: PathBuf,
}

impl Llc {
    /// Writes an object that is not linked yet, or PTX.
    pub fn compile(&self, target: &str, input: &Path, output: &Path) -> Command {
        self.compile_at("-O3", target, input, output)
    }

    pub fn compile_at(&self, level: &str, target: &str, input: &Path, output: &Path) -> Command {
        let kind = if is_ptx(target) { "-filetype=asm" } else { "-filetype=obj" };
        let mut command = Command::new(&self.llc);
        command.args([level, "-mcpu", target, kind]).arg(input).arg("-o").arg(output);
        command
    }
}

pub fn is_ptx(target: &str) -> bool {
    waveloom_nvptx::TARGETS.contains(&target)
}

/// A command with further arguments, by value.
pub fn with(mut command: Command, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
    command.args(arguments);
    command
}

#[derive(clap::Args)]
pub struct Clang {
    /// LLVM's compiler of OpenCL and CUDA
    #[arg(id = "clang", long, value_name = "PATH", default_value = "clang-22")]
    pub path: PathBuf,
}

#[derive(clap::Args)]
pub struct MlirOpt {
    /// MLIR's driver of passes
    #[arg(id = "mlir-opt", long, value_name = "PATH", default_value = "mlir-opt-22")]
    pub path: PathBuf,
}

#[derive(clap::Args)]
pub struct Files {
    /// LLVM IR files [default: the corpus's apps]
    #[arg(value_parser = PathBufValueParser::new().try_map(existing))]
    files: Vec<PathBuf>,
}

/// A missing file must not count as one that we refuse, nor a name that starts with a dash become an option.
fn existing(file: PathBuf) -> std::io::Result<PathBuf> {
    std::fs::metadata(&file).and_then(|_| std::path::absolute(file))
}

impl Files {
    pub fn or_apps(&self) -> Result<Vec<PathBuf>> {
        self.or_suite(inputs::APPS)
    }

    pub fn or_suite(&self, suite: &str) -> Result<Vec<PathBuf>> {
        if self.files.is_empty() { inputs::corpus(suite) } else { Ok(self.files.clone()) }
    }
}

#[derive(clap::Args)]
pub struct Target {
    /// The chip to compile for
    #[arg(id = "target", long, value_name = "CHIP", default_value = CHIP)]
    pub name: String,
}

#[derive(clap::Args)]
pub struct Runs {
    /// How often each rival runs on each input, in turn; the best run counts
    #[arg(id = "runs", long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    pub count: u32,
}

#[derive(clap::Args)]
pub struct Generator {
    /// The program that prints a workload
    #[arg(long, value_name = "PATH", default_value_os_t = inputs::in_repository("test/workloads/generate"))]
    generator: PathBuf,
}

impl Generator {
    pub fn write(&self, shape: &str, size: usize, path: &Path) -> Result<()> {
        let text = super::process::run(Command::new(&self.generator).args([shape, &size.to_string()]))?;
        Ok(std::fs::write(path, text)?)
    }
}
