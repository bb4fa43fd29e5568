//! Runs pipelines, with the built-in commands `not`, `env`, `cd`, `export` and `FileCheck`.

use super::command::{Command, Pipeline, Redirection, Stream, Word};
use crate::filecheck;
use crate::source::Error;
use clap::Parser;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use wait_timeout::ChildExt;

/// The exit status of a Rust program that panicked. It counts as a crash, so `not` cannot hide it.
const PANIC_STATUS: i32 = 101;
/// How much of the end of a test's output is shown.
const LOG_LIMIT: u64 = 32 << 10;

/// The state that the commands of one test share.
pub struct Shell<'a> {
    program: &'a Path,
    directory: PathBuf,
    environment: Vec<(OsString, OsString)>,
    /// Takes each pipeline's text, and whatever output is not redirected.
    log: File,
    time_limit: Duration,
    started: Instant,
}

/// A command that has been started, and what `not` expects of it.
struct Job {
    name: String,
    work: Work,
    expected: Ending,
}

enum Work {
    Process(Child),
    /// Sends whether the check passed.
    FileCheck(Receiver<bool>),
    Finished,
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Success,
    Failure,
    Crash,
}

struct Streams {
    input: File,
    output: File,
    error: File,
}

impl<'a> Shell<'a> {
    /// `program` answers to `waveloom`, and its directory leads the `PATH`.
    pub fn new(program: &'a Path, directory: &Path, time_limit: Duration) -> io::Result<Self> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let search = program.parent().map(PathBuf::from).into_iter().chain(std::env::split_paths(&inherited));
        let environment = vec![("PATH".into(), std::env::join_paths(search).map_err(io::Error::other)?)];
        let log = tempfile::Builder::new().append(true).tempfile()?.into_file();
        Ok(Shell {
            program,
            directory: directory.into(),
            environment,
            log,
            time_limit,
            started: Instant::now(),
        })
    }

    /// Runs one RUN line and says whether it succeeded. An error is a command that could not start or finish.
    pub fn run(&mut self, pipelines: &[Pipeline]) -> io::Result<bool> {
        let mut success = true;
        for pipeline in pipelines {
            if pipeline.after.is_none_or(|wanted| wanted == success) {
                success = self.run_pipeline(pipeline)?;
            }
        }
        Ok(success)
    }

    /// What the last RUN line printed.
    pub fn take_log(&mut self) -> io::Result<String> {
        let omitted = self.log.metadata()?.len().saturating_sub(LOG_LIMIT);
        let mut bytes =
            if omitted > 0 { format!("[{omitted} bytes omitted]\n").into_bytes() } else { Vec::new() };
        self.log.seek(SeekFrom::Start(omitted))?;
        (&self.log).take(LOG_LIMIT).read_to_end(&mut bytes)?;
        self.log.set_len(0)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// A pipeline succeeds only if each of its commands does.
    fn run_pipeline(&mut self, pipeline: &Pipeline) -> io::Result<bool> {
        writeln!(self.log, "$ {}", pipeline.text)?;
        let mut jobs = Vec::new();
        let mut input = File::open("/dev/null")?;
        for (index, command) in pipeline.commands.iter().enumerate() {
            let (next_input, output) = if index + 1 < pipeline.commands.len() {
                let (reader, writer) = io::pipe()?;
                (OwnedFd::from(reader).into(), OwnedFd::from(writer).into())
            } else {
                (File::open("/dev/null")?, self.log.try_clone()?)
            };
            let streams = Streams {
                input: std::mem::replace(&mut input, next_input),
                output,
                error: self.log.try_clone()?,
            };
            jobs.push(self.start(command, streams)?);
        }
        let mut complaints = Vec::new();
        for job in &mut jobs {
            let Some((ending, how)) =
                job.work.wait(self.time_limit.saturating_sub(self.started.elapsed()))?
            else {
                let seconds = self.time_limit.as_secs();
                return Err(io::Error::other(format!(
                    "`{}` ran past the time limit of {seconds} s",
                    job.name
                )));
            };
            let expectation = match job.expected {
                _ if ending == job.expected => continue,
                Ending::Success => "",
                Ending::Failure => ", but should have reported an error",
                Ending::Crash => ", but should have crashed",
            };
            complaints.push(format!("`{}` {how}{expectation}\n", job.name));
        }
        self.log.write_all(complaints.concat().as_bytes())?;
        Ok(complaints.is_empty())
    }

    fn start(&mut self, command: &Command, mut streams: Streams) -> io::Result<Job> {
        for redirection in &command.redirections {
            self.redirect(redirection, &mut streams)?;
        }
        let words: Vec<String> = command.words.iter().flat_map(|word| self.expand(word)).collect();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let mut words = &words[..];
        let mut environment = self.environment.clone();
        let mut expected = Ending::Success;
        let work = loop {
            match words {
                ["not", "--crash", rest @ ..] => (expected, words) = (Ending::Crash, rest),
                ["not", rest @ ..] if expected == Ending::Failure => {
                    (expected, words) = (Ending::Success, rest)
                }
                ["not", rest @ ..] => (expected, words) = (Ending::Failure, rest),
                ["env", rest @ ..] if rest.first().is_some_and(|word| word.contains('=')) => {
                    words = assign(rest, &mut environment);
                }
                ["export", rest @ ..] if assign(rest, &mut self.environment).is_empty() => {
                    break Work::Finished;
                }
                ["cd", path] => {
                    self.directory =
                        self.directory.join(path).canonicalize().map_err(cannot("enter", path))?;
                    break Work::Finished;
                }
                ["FileCheck", ..] => break self.start_filecheck(words, streams)?,
                [name, arguments @ ..] => {
                    let program = if *name == "waveloom" { self.program } else { Path::new(name) };
                    let mut process = std::process::Command::new(program);
                    process.args(arguments).current_dir(&self.directory).envs(environment);
                    process.stdin(streams.input).stdout(streams.output).stderr(streams.error);
                    break Work::Process(process.spawn().map_err(cannot("run", name))?);
                }
                [] => return Err(io::Error::other("a command names no program")),
            }
        };
        Ok(Job { name: words[0].into(), work, expected })
    }

    fn start_filecheck(&self, words: &[&str], mut streams: Streams) -> io::Result<Work> {
        // LLVM's tools take a long option after one dash too, and tests written for them rely on it.
        let is_long =
            |word: &str| word.len() > 2 && word.starts_with('-') && word.as_bytes()[1].is_ascii_lowercase();
        let words = words.iter().map(|&word| if is_long(word) { format!("-{word}") } else { word.into() });
        let args = filecheck::Args::try_parse_from(words)
            .map_err(|error| io::Error::other(error.to_string().replacen("error:", "FileCheck:", 1)))?;
        let directory = self.directory.clone();
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            let result = filecheck::check_files(&args, &directory, &mut streams.input);
            let reported = |Error(report)| streams.error.write_all((report + "\n").as_bytes());
            // Both fail only if nobody is listening any more.
            let _ = sender.send(result.map_err(reported).is_ok());
        })?;
        Ok(Work::FileCheck(receiver))
    }

    fn redirect(&self, redirection: &Redirection, streams: &mut Streams) -> io::Result<()> {
        match redirection {
            Redirection::Read(path) => {
                streams.input = File::open(self.directory.join(path)).map_err(cannot("read", path))?
            }
            Redirection::Write { stream, path, append } => {
                let mut options = File::options();
                options.create(true).write(true).append(*append).truncate(!append);
                let file = options.open(self.directory.join(path)).map_err(cannot("write", path))?;
                match stream {
                    Stream::Output => streams.output = file,
                    Stream::Error => streams.error = file,
                }
            }
            Redirection::Merge(Stream::Output) => streams.output = streams.error.try_clone()?,
            Redirection::Merge(Stream::Error) => streams.error = streams.output.try_clone()?,
        }
        Ok(())
    }

    /// The files that a word matches, in order, or the word itself if there are none.
    fn expand(&self, word: &Word) -> Vec<String> {
        let pattern = word.glob.as_ref().map(|pattern| {
            Path::new(&glob::Pattern::escape(&self.directory.to_string_lossy()))
                .join(pattern)
                .display()
                .to_string()
        });
        let files = pattern.and_then(|pattern| glob::glob(&pattern).ok()).into_iter().flatten().flatten();
        let files: Vec<String> = files.map(|path| path.display().to_string()).collect();
        if files.is_empty() { vec![word.text.clone()] } else { files }
    }
}

impl Work {
    /// How the work ended, also in words, or `None` if it did not end in time.
    fn wait(&mut self, time: Duration) -> io::Result<Option<(Ending, String)>> {
        let code = match self {
            Work::Finished => 0,
            Work::FileCheck(receiver) => match receiver.recv_timeout(time) {
                Ok(passed) => i32::from(!passed),
                Err(RecvTimeoutError::Disconnected) => PANIC_STATUS,
                Err(RecvTimeoutError::Timeout) => return Ok(None),
            },
            Work::Process(child) => {
                let Some(status) = child.wait_timeout(time)? else { return Ok(None) };
                let Some(code) = status.code() else {
                    return Ok(Some((Ending::Crash, format!("ended with {status}"))));
                };
                code
            }
        };
        let ending = match code {
            0 => Ending::Success,
            PANIC_STATUS => Ending::Crash,
            _ => Ending::Failure,
        };
        Ok(Some((ending, format!("exited with status {code}"))))
    }
}

impl Drop for Work {
    /// Stops a process that ran past the limit, or whose pipeline could not be completed.
    fn drop(&mut self) {
        if let Work::Process(child) = self {
            // Both do nothing to a process that has been waited for.
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

/// Moves the leading `NAME=VALUE` words into `environment`, and returns the others.
fn assign<'a>(mut words: &'a [&'a str], environment: &mut Vec<(OsString, OsString)>) -> &'a [&'a str] {
    while let Some((name, value)) = words.first().and_then(|word| word.split_once('=')) {
        environment.push((name.into(), value.into()));
        words = &words[1..];
    }
    words
}

fn cannot(action: &str, name: &str) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::other(format!("cannot {action} `{name}`: {error}"))
}
