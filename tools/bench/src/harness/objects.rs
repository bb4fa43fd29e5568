//! Loadable code objects from either compiler, for the benchmarks that run them.

use super::options::{Llc, Waveloom};
use super::process;
use crate::Result;
use std::path::{Path, PathBuf};
use std::process::Command;
use waveloom_sim::CodeObject;

#[derive(clap::Args)]
pub struct Llvm {
    #[command(flatten)]
    pub llc: Llc,
    /// LLVM's optimiser
    #[arg(long, value_name = "PATH", default_value = "opt-22")]
    pub opt: PathBuf,
    /// What links its objects
    #[arg(long, value_name = "PATH", default_value = "ld.lld-22")]
    linker: PathBuf,
}

impl Llvm {
    pub fn compile(&self, target: &str, module: &str) -> Result<CodeObject> {
        Ok(CodeObject::parse(&self.object(target, module)?)?)
    }

    pub fn object(&self, target: &str, module: &str) -> Result<Vec<u8>> {
        convert(module, |input, output| {
            let object = output.with_extension("o");
            process::run(&mut self.llc.compile(target, input, &object))?;
            self.link(&object, output)
        })
    }

    pub fn link(&self, object: &Path, output: &Path) -> Result<()> {
        process::run(Command::new(&self.linker).arg("-shared").arg(object).arg("-o").arg(output)).map(drop)
    }

    /// The module with its vector operations split into scalar ones.
    pub fn scalarize(&self, module: &str) -> Result<String> {
        let bytes = convert(module, |input, output| {
            let mut opt = Command::new(&self.opt);
            process::run(opt.args(["-S", "-passes=scalarizer"]).arg(input).arg("-o").arg(output)).map(drop)
        })?;
        Ok(String::from_utf8(bytes)?)
    }
}

/// Our build, with these options of `waveloom compile`.
pub fn compile(
    waveloom: &Waveloom,
    module: &str,
    options: &[impl AsRef<std::ffi::OsStr>],
) -> Result<CodeObject> {
    let run =
        |input: &Path, output: &Path| process::run(waveloom.compile(input, output).args(options)).map(drop);
    Ok(CodeObject::parse(&convert(module, run)?)?)
}

pub fn read(path: &Path) -> Result<CodeObject> {
    Ok(CodeObject::parse(&std::fs::read(path)?)?)
}

fn convert(module: &str, run: impl Fn(&Path, &Path) -> Result<()>) -> Result<Vec<u8>> {
    let directory = tempfile::tempdir()?;
    let [input, output] = ["module.ll", "module.hsaco"].map(|name| directory.path().join(name));
    std::fs::write(&input, module)?;
    run(&input, &output)?;
    Ok(std::fs::read(output)?)
}
