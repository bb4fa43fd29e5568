//! LLVM's code for a kernel.

use std::error::Error;
use std::fs;
use std::process::Command;

pub fn compile(ir: &str, chip: &str) -> Result<Vec<u8>, Box<dyn Error>> {
    let options = ["-O3", "-mtriple=amdgcn-amd-amdhsa", "-mcpu", chip, "-filetype=obj"];
    convert("ld.lld-22", &["-shared"], &convert("llc-22", &options, ir.as_bytes())?)
}

fn convert(tool: &str, options: &[&str], input: &[u8]) -> Result<Vec<u8>, Box<dyn Error>> {
    let directory = tempfile::tempdir()?;
    let (from, to) = (directory.path().join("in"), directory.path().join("out"));
    fs::write(&from, input)?;
    let output = Command::new(tool).args(options).arg(from).arg("-o").arg(&to).output();
    let output = output.map_err(|error| format!("cannot run {tool}: {error}"))?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(fs::read(to)?)
}
