//! Asking NVIDIA's assembler what PTX needs.

use std::path::Path;
use std::process::{Command, Stdio};

/// What ptxas reports of one kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assembled {
    pub kernel: String,
    pub registers: u32,
    pub shared_bytes: u32,
    pub stack_bytes: u32,
    /// The bytes that its spill instructions store.
    pub spill_bytes: u32,
}

/// Assembles a file for a target such as `sm_80`: the kernels that `entries` name, or with none all.
pub fn assemble(
    program: &Path,
    target: &str,
    ptx: &[u8],
    entries: &[&str],
) -> Result<Vec<Assembled>, String> {
    let directory =
        tempfile::tempdir().map_err(|error| format!("cannot make a temporary directory: {error}"))?;
    let [input, output] = ["in.ptx", "out.cubin"].map(|name| directory.path().join(name));
    std::fs::write(&input, ptx).map_err(|error| format!("cannot write {}: {error}", input.display()))?;
    let mut command = Command::new(program);
    command.args(["-v", "-arch", target, "-o"]).args([output, input]).stdin(Stdio::null());
    if !entries.is_empty() {
        command.args(["--entry", &entries.join(",")]);
    }
    let output = command.output().map_err(|error| format!("cannot run `{}`: {error}", program.display()))?;
    let report = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        let error = report.lines().find(|line| !line.starts_with("ptxas info"));
        return Err(error.unwrap_or("ptxas failed").into());
    }
    let kernels: Option<_> = report.split("Compiling entry function '").skip(1).map(parse_entry).collect();
    kernels.ok_or_else(|| "ptxas reported no registers".into())
}

fn parse_entry(entry: &str) -> Option<Assembled> {
    let (kernel, rest) = entry.split_once('\'')?;
    let before = |words| rest.split_once(words)?.0.rsplit(' ').next()?.parse().ok();
    Some(Assembled {
        kernel: kernel.to_owned(),
        registers: before(" registers")?,
        shared_bytes: before(" bytes smem").unwrap_or(0),
        stack_bytes: before(" bytes stack frame").unwrap_or(0),
        spill_bytes: before(" bytes spill stores").unwrap_or(0),
    })
}
