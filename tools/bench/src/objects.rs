//! Loadable code objects from either compiler, for the benchmarks that run them.

use crate::{Result, process};
use std::path::{Path, PathBuf};
use std::process::Command;
use waveloom_sim::CodeObject;

#[derive(clap::Args)]
pub struct Llvm {
    /// The chip to compile for
    #[arg(long, value_name = "CHIP", default_value = "gfx942")]
    pub target: String,
    /// LLVM's compiler
    #[arg(long, value_name = "PATH", default_value = "llc-22")]
    llc: PathBuf,
    /// LLVM's optimiser
    #[arg(long, value_name = "PATH", default_value = "opt-22")]
    opt: PathBuf,
    /// What links its objects
    #[arg(long, value_name = "PATH", default_value = "ld.lld-22")]
    linker: PathBuf,
}

/// A module's text, without the attributes that would silently override the choice of chip.
pub fn read_module(file: &Path) -> Result<String> {
    let text = std::fs::read_to_string(file)
        .map_err(|error| format!("cannot read `{}`: {error}", file.display()))?;
    Ok(regex::Regex::new(r#" "target-(cpu|features)"="[^"]*""#)?.replace_all(&text, "").into_owned())
}

impl Llvm {
    pub fn compile(&self, module: &str) -> Result<CodeObject> {
        Ok(CodeObject::parse(&self.object(module)?)?)
    }

    pub fn object(&self, module: &str) -> Result<Vec<u8>> {
        convert(module, |input, output| {
            let (chip, object) = (format!("-mcpu={}", self.target), output.with_extension("o"));
            check(
                Command::new(&self.llc)
                    .args(["-O3", &chip, "-filetype=obj"])
                    .arg(input)
                    .arg("-o")
                    .arg(&object),
            )?;
            check(Command::new(&self.linker).arg("-shared").arg(object).arg("-o").arg(output))
        })
    }

    /// The module with its vector operations split into scalar ones.
    pub fn scalarize(&self, module: &str) -> Result<String> {
        let bytes = convert(module, |input, output| {
            check(Command::new(&self.opt).args(["-S", "-passes=scalarizer"]).arg(input).arg("-o").arg(output))
        })?;
        Ok(String::from_utf8(bytes)?)
    }

    /// Our build for the same chip.
    pub fn compile_with(&self, waveloom: &Path, module: &str) -> Result<CodeObject> {
        compile(waveloom, module, &["--target".into(), self.target.clone()])
    }
}

/// Our build, with these options of `waveloom compile`.
pub fn compile(waveloom: &Path, module: &str, options: &[String]) -> Result<CodeObject> {
    let bytes = convert(module, |input, output| {
        check(Command::new(waveloom).arg("compile").arg(input).arg("-o").arg(output).args(options))
    })?;
    Ok(CodeObject::parse(&bytes)?)
}

fn convert(module: &str, run: impl Fn(&Path, &Path) -> Result<()>) -> Result<Vec<u8>> {
    let directory = tempfile::tempdir()?;
    let [input, output] = ["module.ll", "module.hsaco"].map(|name| directory.path().join(name));
    std::fs::write(&input, module)?;
    run(&input, &output)?;
    Ok(std::fs::read(output)?)
}

fn check(command: &mut Command) -> Result<()> {
    process::measure(command)?
        .map(drop)
        .map_err(|failure| format!("{}: {}", failure.status, failure.message).into())
}
