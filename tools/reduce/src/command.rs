//! Running the user's command on a candidate.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use waveloom_lit::driver::Group;

use crate::{Failure, Status, Test};

/// In a word of a command: the candidate's path.
pub const PLACEHOLDER: &str = "{}";
/// The variable that keeps `waveloom` from writing a reproducer, which a try has no use for.
pub const NO_REPRODUCER: &str = "WAVELOOM_NO_REPRODUCER";

const MAX_OUTPUT_BYTES: u64 = 256 << 20;
/// By default a try may take so many times as long as the latest that failed, or else the least time.
const PATIENCE: u32 = 10;
const LEAST_TIME: Duration = Duration::from_secs(2);

pub struct Command {
    /// The program and its arguments. If none holds [`PLACEHOLDER`], the candidate's path follows them.
    pub words: Vec<OsString>,
    /// That of the candidates' names.
    pub extension: OsString,
    /// Once this is set, each run ends with [`io::ErrorKind::Interrupted`].
    pub is_interrupted: Arc<AtomicBool>,
}

pub struct Run {
    pub status: Status,
    /// Standard output and standard error together.
    pub output: String,
    pub time: Duration,
}

impl Command {
    /// Runs on a text in a directory of its own. Whatever the command started is stopped before this returns.
    pub fn run(
        &self,
        text: &str,
        limit: Option<Duration>,
        is_needless: &dyn Fn() -> bool,
    ) -> io::Result<Run> {
        let directory = tempfile::Builder::new().prefix("waveloom-reduce-").tempdir()?;
        let (candidate, log) = (
            directory.path().join("candidate").with_extension(&self.extension),
            directory.path().join("output"),
        );
        fs::write(&candidate, text)?;
        let output = File::create(&log)?;

        let filled = |word: &OsString| {
            let parts = word.to_str().filter(|word| word.contains(PLACEHOLDER))?.split(PLACEHOLDER);
            Some(parts.map(AsRef::as_ref).collect::<Vec<&std::ffi::OsStr>>().join(candidate.as_os_str()))
        };
        let mut command = std::process::Command::new(&self.words[0]);
        command.args(self.words[1..].iter().map(|word| filled(word).unwrap_or_else(|| word.clone())));
        if self.words[1..].iter().all(|word| filled(word).is_none()) {
            command.arg(&candidate);
        }
        command.env("TMPDIR", directory.path()).env(NO_REPRODUCER, "1");
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?);

        let (start, program) = (Instant::now(), self.words[0].display());
        let group = Group::start(&mut command)
            .map_err(|error| io::Error::new(error.kind(), format!("cannot run {program}: {error}")))?;
        let status = loop {
            match group.status()? {
                _ if self.is_interrupted.load(Ordering::Relaxed) => {
                    return Err(io::ErrorKind::Interrupted.into());
                }
                Some(end) => {
                    let signal = || Status::Killed(end.terminating_signal().unwrap_or_default());
                    break end.exit_status().map_or_else(signal, Status::Exited);
                }
                None if is_needless() || limit.is_some_and(|limit| start.elapsed() > limit) => {
                    break Status::TimedOut;
                }
                None if output.metadata()?.len() > MAX_OUTPUT_BYTES => break Status::Flooded,
                None => std::thread::sleep(
                    (start.elapsed() / 16).clamp(Duration::from_millis(1), Duration::from_millis(50)),
                ),
            }
        };
        let time = start.elapsed();
        drop(group);
        Ok(Run { status, output: String::from_utf8_lossy(&fs::read(log)?).into_owned(), time })
    }
}

/// Keeps the candidates on which a command has one failure.
pub struct CommandTest {
    command: Command,
    failure: Failure,
    limit: Option<Duration>,
    /// How long the latest run that failed took.
    microseconds: AtomicU64,
    tries: AtomicUsize,
}

impl CommandTest {
    /// With no `limit`, a try has ten times as long as the latest that failed, at first `first`.
    pub fn new(command: Command, failure: Failure, limit: Option<Duration>, first: &Run) -> CommandTest {
        let microseconds = (first.time.as_micros() as u64).into();
        CommandTest { command, failure, limit, microseconds, tries: 1.into() }
    }

    /// How often the command has run.
    pub fn tries(&self) -> usize {
        self.tries.load(Ordering::Relaxed)
    }
}

impl Test for CommandTest {
    fn fails(&self, text: &str, is_needless: &dyn Fn() -> bool) -> io::Result<bool> {
        let usual = Duration::from_micros(self.microseconds.load(Ordering::Relaxed));
        let limit = self.limit.unwrap_or(LEAST_TIME.max(PATIENCE * usual));
        self.tries.fetch_add(1, Ordering::Relaxed);
        let run = self.command.run(text, Some(limit), is_needless)?;
        let fails = self.failure.is_shown_by(&run);
        if fails {
            self.microseconds.store(run.time.as_micros() as u64, Ordering::Relaxed);
        }
        Ok(fails)
    }
}
