//! Processes, each leading a group of its own, so that it can be stopped together with all that it started.

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitIdStatus, kill_process_group, waitid};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, Once, PoisonError, RwLock};
use std::time::{Duration, Instant};

/// How long a process has between the request to end and its death. A driver needs it to stop its own groups.
const GRACE: Duration = Duration::from_secs(1);

static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());
/// Held for reading while a process has started but is not yet among the groups.
static STARTING: RwLock<()> = RwLock::new(());

/// Dropping it stops the group. The leader is not reaped before then, so its number cannot pass to a stranger.
pub struct Group(Child);

impl Group {
    /// Starts a group that ends with this process if that is interrupted.
    pub fn spawn(command: &mut Command) -> io::Result<Group> {
        forward_signals()?;
        Group::start(command)
    }

    /// The same, for a caller that handles signals itself.
    pub fn start(command: &mut Command) -> io::Result<Group> {
        let _starting = STARTING.read();
        let group = Group(command.process_group(0).spawn()?);
        groups().push(group.leader());
        Ok(group)
    }

    pub fn leader(&self) -> Pid {
        Pid::from_child(&self.0)
    }

    /// How the leader ended; `None` while it runs.
    pub fn status(&self) -> io::Result<Option<WaitIdStatus>> {
        status_of(self.leader(), WaitIdOptions::NOHANG)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let leader = self.leader();
        let is_running = || matches!(self.status(), Ok(None));
        if is_running() && kill_process_group(leader, Signal::TERM).is_ok() {
            let asked = Instant::now();
            while is_running() && asked.elapsed() < GRACE {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        // These fail only if there is nothing left to stop. The leader itself may have moved to another group.
        let _ = (kill_process_group(leader, Signal::KILL), self.0.kill());
        groups().retain(|&other| other != leader);
        let _ = self.0.wait();
    }
}

/// Waits until the leader of a group has ended.
pub fn wait(leader: Pid) -> io::Result<WaitIdStatus> {
    status_of(leader, WaitIdOptions::empty())?.ok_or_else(|| io::Error::other("the process has no status"))
}

fn status_of(leader: Pid, options: WaitIdOptions) -> io::Result<Option<WaitIdStatus>> {
    let options = options | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    Ok(rustix::io::retry_on_intr(|| waitid(WaitId::Pid(leader), options))?)
}

fn groups() -> MutexGuard<'static, Vec<Pid>> {
    GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ctrl-C reaches only the driver's own group, so the driver ends the others before it dies.
fn forward_signals() -> io::Result<()> {
    static ONCE: Once = Once::new();
    let listen = || {
        let mut signals = Signals::new([SIGINT, SIGTERM])?;
        let forward = move || {
            for signal in signals.forever() {
                let (_nothing_starts, groups) = (STARTING.write(), groups());
                for &leader in groups.iter() {
                    let _ = kill_process_group(leader, Signal::TERM);
                }
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        };
        std::thread::Builder::new().spawn(forward).map(drop)
    };
    let mut result = Ok(());
    ONCE.call_once(|| result = listen());
    result
}
