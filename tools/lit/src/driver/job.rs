//! A command that has been started, and how it ends.

use super::process;
use rustix::process::Pid;
use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

/// The exit status of a Rust program that panicked. It counts as a crash, so `not` cannot hide it.
const PANIC_STATUS: i32 = 101;

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Success,
    Failure,
    Crash,
}

pub enum Exit {
    Status(i32),
    Signal(i32),
}

impl Exit {
    pub fn ending(&self) -> Ending {
        match self {
            Exit::Status(0) => Ending::Success,
            Exit::Status(PANIC_STATUS) | Exit::Signal(_) => Ending::Crash,
            Exit::Status(_) => Ending::Failure,
        }
    }

    pub fn describe(&self) -> String {
        match *self {
            Exit::Status(status) => format!("exited with status {status}"),
            Exit::Signal(signal) => {
                let name = signal_hook::low_level::signal_name(signal).unwrap_or("unknown");
                format!("ended with signal: {signal} ({name})")
            }
        }
    }
}

/// Each job has a thread, which does a built-in command's work or waits for a process.
pub struct Job(Receiver<io::Result<Exit>>);

impl Job {
    pub fn start(work: impl FnOnce() -> io::Result<Exit> + Send + 'static) -> io::Result<Job> {
        let (sender, receiver) = mpsc::channel();
        // Sending fails only after the time limit, when nobody waits any more.
        std::thread::Builder::new().spawn(move || drop(sender.send(work())))?;
        Ok(Job(receiver))
    }

    pub fn watch(leader: Pid) -> io::Result<Job> {
        Job::start(move || {
            let status = process::wait(leader)?;
            let signal = || Exit::Signal(status.terminating_signal().unwrap_or_default());
            Ok(status.exit_status().map_or_else(signal, Exit::Status))
        })
    }

    /// `None` if it did not end in time.
    pub fn wait(&self, time: Duration) -> io::Result<Option<Exit>> {
        match self.0.recv_timeout(time) {
            Ok(exit) => exit.map(Some),
            Err(RecvTimeoutError::Disconnected) => Ok(Some(Exit::Status(PANIC_STATUS))),
            Err(RecvTimeoutError::Timeout) => Ok(None),
        }
    }
}
