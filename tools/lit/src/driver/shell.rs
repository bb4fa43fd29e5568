//! Runs pipelines, with the commands that change what others see: `not`, `env`, `cd` and `export`.

use super::bless::Recorder;
use super::builtin::{self, Streams};
use super::command::{Command, Pipeline, Redirection, Stream, Word};
use super::job::{Ending, Job};
use super::process::Group;
use super::runner::Runner;
use super::suite::Suite;
use crate::filecheck::OPTIONS_VARIABLE;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How much of the end of a test's output is shown.
const LOG_LIMIT: u64 = 32 << 10;

/// Changes to the driver's own environment; `None` removes a variable.
type Environment = BTreeMap<String, Option<OsString>>;

/// The state that the commands of one test share. Dropping it stops whatever they left running.
pub struct Shell<'a> {
    program: &'a Path,
    suite: &'a Suite,
    directory: PathBuf,
    environment: Environment,
    /// Takes each pipeline's text, and whatever output is not redirected.
    log: File,
    time_limit: Duration,
    started: Instant,
    groups: Vec<Group>,
    pub recorder: Option<Recorder>,
}

/// A command of a pipeline, and what `not` expects of it.
struct Started {
    name: String,
    /// `None` for a command that only changed the shell.
    job: Option<Job>,
    expected: Ending,
}

impl<'a> Shell<'a> {
    pub fn new(runner: &'a Runner, suite: &'a Suite, directory: &Path) -> io::Result<Self> {
        let mut environment: Environment =
            suite.environment.iter().map(|(name, value)| (name.clone(), Some(value.into()))).collect();
        let inherited = value_of(&environment, "PATH").unwrap_or_default();
        let search = (runner.search_path.iter().chain(&suite.search_path).cloned())
            .chain(runner.program.parent().map(PathBuf::from))
            .chain(std::env::split_paths(&inherited));
        environment.insert("PATH".into(), Some(std::env::join_paths(search).map_err(io::Error::other)?));
        Ok(Shell {
            program: &runner.program,
            suite,
            directory: directory.into(),
            environment,
            log: tempfile::Builder::new().append(true).tempfile()?.into_file(),
            time_limit: runner.time_limit.unwrap_or(suite.time_limit),
            started: Instant::now(),
            groups: Vec::new(),
            recorder: None,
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
        for Started { name, job, expected } in jobs {
            let Some(job) = job else { continue };
            let Some(exit) = job.wait(self.time_limit.saturating_sub(self.started.elapsed()))? else {
                let seconds = self.time_limit.as_secs();
                return Err(io::Error::other(format!("`{name}` ran past the time limit of {seconds} s")));
            };
            let expectation = match expected {
                _ if exit.ending() == expected => continue,
                Ending::Success => "",
                Ending::Failure => ", but should have reported an error",
                Ending::Crash => ", but should have crashed",
            };
            complaints.push(format!("`{name}` {}{expectation}\n", exit.describe()));
        }
        self.log.write_all(complaints.concat().as_bytes())?;
        Ok(complaints.is_empty())
    }

    fn start(&mut self, command: &Command, mut streams: Streams) -> io::Result<Started> {
        for redirection in &command.redirections {
            self.redirect(redirection, &mut streams)?;
        }
        let words: Vec<String> = command.words.iter().flat_map(|word| self.expand(word)).collect();
        let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
        let mut environment = self.environment.clone();
        let mut expected = Ending::Success;
        // A tool's command is not looked up again, so it can hold its own name.
        let mut tools = Some(&self.suite.tools);
        let mut first = 0;
        let (name, arguments) = loop {
            let taken;
            (taken, expected) = match words[first..] {
                ["not", "--crash", ..] => (2, Ending::Crash),
                ["not", ..] if expected == Ending::Failure => (1, Ending::Success),
                ["not", ..] => (1, Ending::Failure),
                ["env", "-u", name, _, ..] => {
                    environment.insert(name.into(), None);
                    words[first + 2] = "env";
                    (2, expected)
                }
                ["env", next, ..] if !next.starts_with('-') => (1, expected),
                [word, _, ..] if assign(word, &mut environment) => (1, expected),
                [name, ..] => {
                    let Some(tool) = tools.take().and_then(|tools| tools.get(name)) else {
                        break (name, &words[first + 1..]);
                    };
                    words.splice(first..=first, tool.iter().map(String::as_str));
                    (0, expected)
                }
                [] => return Err(io::Error::other("a command names no program")),
            };
            first += taken;
        };
        let job = match (name, arguments) {
            (":" | "cd" | "export" | "unset", _) if expected != Ending::Success => {
                return Err(io::Error::other(format!("`not` cannot run `{name}`")));
            }
            (":", _) => None,
            ("cd", [path]) => {
                self.directory = self.directory.join(path).canonicalize().map_err(cannot("enter", path))?;
                None
            }
            ("export", _) if arguments.iter().all(|word| assign(word, &mut self.environment)) => None,
            ("unset", _) => {
                self.environment.extend(arguments.iter().map(|&name| (name.into(), None)));
                None
            }
            ("cd" | "export", _) => return Err(io::Error::other("expected `cd DIR` or `export NAME=VALUE`")),
            ("FileCheck", _) => Some(self.start_filecheck(arguments, &environment, expected, streams)?),
            (_, ["filecheck", arguments @ ..]) if self.recorder.is_some() && self.is_own(name) => {
                Some(self.start_filecheck(arguments, &environment, expected, streams)?)
            }
            ("count", _) => Some(builtin::count(arguments, streams)?),
            ("split-file", _) => Some(builtin::split_file(arguments, &self.directory, streams)?),
            _ => Some(self.spawn(name, arguments, &environment, streams).map_err(cannot("run", name))?),
        };
        Ok(Started { name: name.into(), job, expected })
    }

    fn is_own(&self, name: &str) -> bool {
        name == "waveloom" || self.program.file_name().is_some_and(|own| own == name)
    }

    fn start_filecheck(
        &self,
        arguments: &[&str],
        environment: &Environment,
        expected: Ending,
        streams: Streams,
    ) -> io::Result<Job> {
        let defaults = value_of(environment, OPTIONS_VARIABLE).unwrap_or_default();
        let recorder = self.recorder.clone().filter(|_| expected == Ending::Success);
        builtin::filecheck(&defaults.to_string_lossy(), arguments, self.directory.clone(), recorder, streams)
    }

    fn spawn(
        &mut self,
        name: &str,
        arguments: &[&str],
        environment: &Environment,
        streams: Streams,
    ) -> io::Result<Job> {
        // Given a whole path, the standard library starts a process without copying this one.
        let program = match name {
            _ if self.is_own(name) => self.program.into(),
            _ if name.contains('/') => self.directory.join(name),
            _ => which::which_in(name, value_of(environment, "PATH"), &self.directory)
                .map_err(|_| io::Error::other("it is not on the PATH"))?,
        };
        let mut process = std::process::Command::new(program);
        for (name, value) in environment {
            match value {
                Some(value) => process.env(name, value),
                None => process.env_remove(name),
            };
        }
        process.args(arguments).current_dir(&self.directory);
        let group = Group::spawn(process.stdin(streams.input).stdout(streams.output).stderr(streams.error))?;
        let job = Job::watch(group.leader());
        self.groups.push(group);
        job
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

fn value_of(environment: &Environment, name: &str) -> Option<OsString> {
    environment.get(name).cloned().unwrap_or_else(|| std::env::var_os(name))
}

/// If `word` is `NAME=VALUE`, sets the variable and returns true.
fn assign(word: &str, environment: &mut Environment) -> bool {
    let assignment = word.split_once('=').filter(|(name, _)| !name.is_empty() && !name.contains('/'));
    assignment.map(|(name, value)| environment.insert(name.into(), Some(value.into()))).is_some()
}

fn cannot(action: &str, name: &str) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::other(format!("cannot {action} `{name}`: {error}"))
}
