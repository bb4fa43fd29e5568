//! Running programs, and what a whole process costs.

use crate::Result;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};
use wait4::Wait4;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Cost {
    /// User and system time together, with that of the processes that it waited for.
    pub time: Duration,
    /// By the clock on the wall.
    pub real_time: Duration,
    /// The largest resident set.
    pub peak_bytes: u64,
}

impl Cost {
    pub fn milliseconds(self) -> f64 {
        self.time.as_secs_f64() * 1e3
    }

    pub fn real_milliseconds(self) -> f64 {
        self.real_time.as_secs_f64() * 1e3
    }

    pub fn mebibytes(self) -> f64 {
        self.peak_bytes as f64 / f64::from(1 << 20)
    }

    /// The cost of one process and then another.
    pub fn then(self, next: Cost) -> Cost {
        Cost {
            time: self.time + next.time,
            real_time: self.real_time + next.real_time,
            peak_bytes: self.peak_bytes.max(next.peak_bytes),
        }
    }

    fn least(self, other: Cost) -> Cost {
        Cost {
            time: self.time.min(other.time),
            real_time: self.real_time.min(other.real_time),
            peak_bytes: self.peak_bytes.min(other.peak_bytes),
        }
    }
}

/// The error of a program that started, and did not succeed.
#[derive(Debug, thiserror::Error)]
#[error("`{}` ended with {status}: {message}", program.display())]
pub struct Failure {
    pub program: PathBuf,
    pub status: ExitStatus,
    /// The first line that it printed on standard error.
    pub message: String,
}

fn check(command: &Command, status: ExitStatus, errors: &[u8]) -> Result<()> {
    if status.success() {
        return Ok(());
    }
    let message = String::from_utf8_lossy(errors).trim().lines().next().unwrap_or_default().into();
    Err(Failure { program: command.get_program().into(), status, message }.into())
}

fn cannot_run(command: &Command, error: impl std::fmt::Display) -> String {
    format!("cannot run `{}`: {error}", command.get_program().display())
}

/// Runs a program that must succeed, and gives what it printed.
pub fn run(command: &mut Command) -> Result<Vec<u8>> {
    let Output { status, stdout, stderr } = command.output().map_err(|error| cannot_run(command, error))?;
    check(command, status, &stderr)?;
    Ok(stdout)
}

/// Runs a program that must succeed, through the [`Meter`]. Only the command's program and arguments count.
pub fn measure(command: &Command) -> Result<Cost> {
    let program = which::which(command.get_program()).map_err(|error| cannot_run(command, error))?;
    let mut meter = Command::new(std::env::current_exe()?);
    let output = meter.args(["meter", "--"]).arg(program).args(command.get_args()).output()?;
    check(command, output.status, &output.stderr)?;
    let (status, cost) = serde_json::from_slice(&output.stdout)?;
    check(command, ExitStatus::from_raw(status), &output.stderr)?;
    Ok(cost)
}

/// The least of each cost over so many rounds, since noise only ever adds. The rivals take turns within a round, so
/// that a change in the machine's load falls on all.
pub fn least_of<Costs: AsMut<[Cost]>>(
    rounds: u32,
    mut round: impl FnMut() -> Result<Costs>,
) -> Result<Costs> {
    let mut least = round()?;
    for _ in 1..rounds {
        for (least, cost) in least.as_mut().iter_mut().zip(round()?.as_mut()) {
            *least = least.least(*cost);
        }
    }
    Ok(least)
}

/// [`least_of`] for two programs.
pub fn in_turn(rounds: u32, [first, second]: &[Command; 2]) -> Result<[Cost; 2]> {
    least_of(rounds, || Ok([measure(first)?, measure(second)?]))
}

/// Run a program, and print its wait status and its cost as JSON
///
/// Linux counts the peak memory of a process from that of its parent. So what is measured is started by a fresh
/// copy of this program, which is small whatever the benchmark has read and compiled.
#[derive(clap::Args)]
pub struct Meter {
    program: PathBuf,
    arguments: Vec<OsString>,
}

impl Meter {
    pub fn run(&self, out: &mut dyn Write) -> Result<()> {
        let started = Instant::now();
        let child = Command::new(&self.program).args(&self.arguments).stdout(Stdio::null()).spawn()?;
        let wait4::ResUse { status, rusage } = child.wait4()?;
        let cost = Cost {
            time: rusage.utime + rusage.stime,
            real_time: started.elapsed(),
            peak_bytes: rusage.maxrss,
        };
        Ok(writeln!(out, "{}", serde_json::to_string(&(status.into_raw(), cost))?)?)
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn cost(milliseconds: u64, mebibytes: u64) -> Cost {
        let time = Duration::from_millis(milliseconds);
        Cost { time, real_time: time, peak_bytes: mebibytes << 20 }
    }

    #[test]
    fn each_rival_gets_the_least_of_its_own_rounds() {
        let mut rounds = [[cost(5, 2), cost(70, 9)], [cost(3, 4), cost(90, 8)], [cost(1, 1); 2]].into_iter();
        let least = least_of(2, || Ok(rounds.next().unwrap())).unwrap();
        assert_eq!(least.map(|it| (it.time.as_millis(), it.peak_bytes >> 20)), [(3, 2), (70, 8)]);
    }
}
