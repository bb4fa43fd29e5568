//! Runs a kernel in another program, for one that is linked statically and so cannot load the driver.
//!
//! The two talk over a socket, which is the other's standard input. That leaves its output to the driver.

use std::io::{self, BufReader, BufWriter, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Call, Error, Report, Result};

/// As [`run`](crate::run), in a program that calls [`serve`].
pub fn run(program: &Path, ptx: &str, call: Call) -> Result<Report> {
    let ask = || {
        let (ours, theirs) = UnixStream::pair()?;
        let mut child = Command::new(program).stdin(OwnedFd::from(theirs)).spawn()?;
        let answer = send(&ours, (ptx, call)).and_then(|()| receive(&ours));
        drop(ours);
        let status = child.wait()?;
        answer.map_err(|_| io::Error::other(format!("it ended with {status}")))
    };
    ask().map_err(|error| Error::Unavailable(format!("cannot run {}: {error}", program.display())))?
}

/// Answers one [`run`].
pub fn serve() -> io::Result<()> {
    // Otherwise a kernel that never ends would keep the GPU after the program that asked was killed.
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (ptx, call): (String, Call) = receive(&socket)?;
    send(&socket, crate::run(&ptx, call))
}

fn send(socket: &UnixStream, message: impl Serialize) -> io::Result<()> {
    let mut writer = BufWriter::new(socket);
    rmp_serde::encode::write(&mut writer, &message).map_err(io::Error::other)?;
    writer.flush()
}

fn receive<T: DeserializeOwned>(socket: &UnixStream) -> io::Result<T> {
    rmp_serde::from_read(BufReader::new(socket)).map_err(io::Error::other)
}
