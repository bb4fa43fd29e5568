//! LLVM's code for a kernel.

use std::error::Error;
use std::fs::{self, File};
use std::process::Command;
use std::time::Duration;

use wait_timeout::ChildExt;

/// llc loops for ever on a few generated kernels.
const TIME_LIMIT: Duration = Duration::from_secs(10);

pub fn compile(ir: &str, chip: &str) -> Result<Vec<u8>, Box<dyn Error>> {
    // With xnack, llc's long clauses of loads overwrite their own addresses, which the simulator refuses.
    let options = ["-O3", "-mattr=-xnack", "-mtriple=amdgcn-amd-amdhsa", "-mcpu", chip, "-filetype=obj"];
    convert("ld.lld-22", &["-shared"], &convert("llc-22", &options, ir.as_bytes())?)
}

fn convert(tool: &str, options: &[&str], input: &[u8]) -> Result<Vec<u8>, Box<dyn Error>> {
    let directory = tempfile::tempdir()?;
    let (from, to) = (directory.path().join("in"), directory.path().join("out"));
    fs::write(&from, input)?;
    let log = directory.path().join("log");
    let child =
        Command::new(tool).args(options).arg(from).arg("-o").arg(&to).stderr(File::create(&log)?).spawn();
    let mut child = child.map_err(|error| format!("cannot run {tool}: {error}"))?;
    let Some(status) = child.wait_timeout(TIME_LIMIT)? else {
        child.kill()?;
        child.wait()?;
        return Err(format!("{tool} did not finish").into());
    };
    if !status.success() {
        return Err(format!(
            "{tool} failed: {}",
            fs::read_to_string(log)?.lines().next().unwrap_or_default()
        )
        .into());
    }
    Ok(fs::read(to)?)
}
