//! What a whole process costs.

use crate::Result;
use std::io::Read;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use wait4::Wait4;

#[derive(Clone, Copy)]
pub struct Cost {
    /// User and system time together.
    pub time: Duration,
    /// The largest resident set.
    pub peak_bytes: u64,
}

impl Cost {
    /// Noise only ever adds, so the least of several runs is the best estimate.
    pub fn least(self, other: Cost) -> Cost {
        Cost { time: self.time.min(other.time), peak_bytes: self.peak_bytes.min(other.peak_bytes) }
    }
}

/// A run that did not succeed.
pub struct Failure {
    pub status: ExitStatus,
    /// The first line that it printed on standard error.
    pub message: String,
}

/// Runs `command` to its end. The outer error is a program that could not be started.
pub fn measure(command: &mut Command) -> Result<std::result::Result<Cost, Failure>> {
    let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
    let mut child =
        child.map_err(|error| format!("cannot run `{}`: {error}", command.get_program().display()))?;
    let mut errors = Vec::new();
    child.stderr.take().expect("it was piped").read_to_end(&mut errors)?;
    let wait4::ResUse { status, rusage } = child.wait4()?;
    if status.success() {
        return Ok(Ok(Cost { time: rusage.utime + rusage.stime, peak_bytes: rusage.maxrss }));
    }
    let message = String::from_utf8_lossy(&errors).trim().lines().next().unwrap_or_default().into();
    Ok(Err(Failure { status, message }))
}
