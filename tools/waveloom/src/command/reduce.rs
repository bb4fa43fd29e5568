//! `waveloom reduce`.

use std::ffi::OsString;
use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use clap::builder::PossibleValuesParser;
use regex::Regex;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use waveloom_core::diagnostic::Source;
use waveloom_core::pass::Registry;
use waveloom_core::text::ParseOptions;
use waveloom_core::verify::verify;
use waveloom_core::{Context, Diagnostic, Loc, Result, Unit, bail};
use waveloom_reduce::{self as reducer, Command, CommandTest, Lines, LlvmIr, Mlir, Run, Status, Test};

use super::{Failure, Outcome, about, clang, files, report};
use crate::Language;

/// How long it is from one line of progress to the next, at least.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);
/// How much of the command's output is shown if it does not fail as it should.
const SHOWN_LINES: usize = 10;

/// Shrink an input while a command still fails on it
#[derive(clap::Args)]
pub struct Args {
    /// A .mlir, .ll, .cl or .hip file, or `-` for MLIR on standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where the smallest input so far is kept [default: IN's stem with .reduced.mlir or .reduced.ll]
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Replace IN instead
    #[arg(long, conflicts_with = "output")]
    in_place: bool,
    /// The failure is the exit status and output that this matches [default: the status and the first error's words]
    #[arg(long = "match", value_name = "REGEX", allow_hyphen_values = true)]
    pattern: Option<Regex>,
    /// Instead of COMMAND: a script that gets a candidate's path, and exits with 0 if that is of interest
    #[arg(long, value_name = "SCRIPT", conflicts_with = "command", required_unless_present = "command")]
    test: Option<PathBuf>,
    /// An argument for that script, before the path; may be repeated
    #[arg(long, value_name = "ARG", requires = "test", allow_hyphen_values = true)]
    test_arg: Vec<OsString>,
    /// Stop a try after so long [default: ten times the latest failure's time, and at least 2]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How many tries run at once; the result does not depend on it
    #[arg(short = 'j', long, value_name = "N", default_value = "1")]
    threads: NonZeroUsize,
    /// Leave these reductions out
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = PossibleValuesParser::new(reducer::reduction_names()))]
    skip: Vec<String>,
    /// Only remove lines, of any text; the candidates need not be valid
    #[arg(long, conflicts_with = "skip")]
    lines: bool,
    #[command(flatten)]
    pub(super) rules: super::rules::RuleOptions,
    #[command(flatten)]
    clang: clang::Options,
    /// What fails. `{}`, or IN as a whole word, stands for a candidate's path; without either, that is added at the end
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a positive number")
}

pub fn run(context: &Context, _: &Registry, args: &Args) -> Outcome {
    let output = args.output()?;
    let (source, language) = files::read_input(context, &args.input, &args.clang, None)?;
    let hint = |error: Diagnostic| error.with_note(Loc::UNKNOWN, "--lines shrinks any text");
    let job = || Job::start(args, source, &output);
    match language {
        _ if args.lines => {
            let (lines, module) = Lines::read(&source.text);
            job()?.finish(&[&lines], module)
        }
        Language::LlvmIr => {
            let (llvm, module) = LlvmIr::read(source).map_err(hint)?;
            job()?.finish(&[&llvm], module)
        }
        Language::Mlir => {
            let (whole, options) = (0..source.text.len(), ParseOptions { allow_unregistered: true });
            let module = language.read(context, source, whole, options, None).map_err(hint)?;
            verify(context, &module).map_err(hint)?;
            let forms = Mlir::forms().map(|form| Mlir { context, form });
            job()?.finish(&forms.each_ref().map(|form| form as &dyn reducer::Language), module)
        }
    }
    .map_err(Failure::from)
}

impl Args {
    /// That of the candidates and of the result.
    fn extension(&self) -> OsString {
        match self.input.extension() {
            _ if clang::is_for_clang(&self.input) => "ll".into(),
            extension => extension.map_or("mlir".into(), Into::into),
        }
    }

    fn output(&self) -> Outcome<PathBuf> {
        let (is_piped, usage) =
            (files::is_standard_stream(&self.input), |text: &str| Err(Failure::Usage(text.into())));
        let output = match (&self.output, self.input.file_stem()) {
            _ if self.in_place && (is_piped || clang::is_for_clang(&self.input)) => {
                return usage("--in-place needs a file of MLIR or LLVM IR");
            }
            _ if self.in_place => return Ok(self.input.clone()),
            (Some(output), _) => output.clone(),
            (None, Some(stem)) if !is_piped => {
                [stem, ".reduced.".as_ref(), &self.extension()].join("".as_ref() as &std::ffi::OsStr).into()
            }
            (None, _) => "-".into(),
        };
        match files::are_the_same(&self.input, &output) {
            true => usage("the output would replace the input; --in-place allows that"),
            false => Ok(output),
        }
    }

    fn words(&self) -> Vec<OsString> {
        // A script in the current directory needs no `./`.
        let script =
            self.test.iter().map(|script| script.canonicalize().unwrap_or_else(|_| script.clone()).into());
        let words = script.chain(self.test_arg.iter().chain(&self.command).cloned());
        let is_input =
            |word: &OsString| *word == self.input || files::are_the_same(word.as_ref(), &self.input);
        words.map(|word| if is_input(&word) { reducer::PLACEHOLDER.into() } else { word }).collect()
    }
}

/// The reduction of an input that is known to fail.
struct Job<'a> {
    args: &'a Args,
    source: &'a Source,
    output: &'a Path,
    test: CommandTest,
    start: Instant,
    /// The smallest text so far, and when progress was last reported.
    best: Mutex<(String, Instant)>,
}

impl<'a> Job<'a> {
    fn start(args: &'a Args, source: &'a Source, output: &'a Path) -> Result<Job<'a>> {
        let (start, is_interrupted) = (Instant::now(), Arc::new(AtomicBool::new(false)));
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register(signal, is_interrupted.clone()).map_err(stopped)?;
        }
        let command = Command { words: args.words(), extension: args.extension(), is_interrupted };
        let first = command.run(&source.text, args.timeout, &|| false).map_err(stopped)?;
        let failure = failure_of(args, &first)?;
        report(&format!("keeping {failure}\n"));
        let test = CommandTest::new(command, failure, args.timeout, &first);
        Ok(Job { args, source, output, test, start, best: Mutex::new((String::new(), start)) })
    }

    /// Works in the first of these forms in which the module still fails.
    fn finish(self, forms: &[&dyn reducer::Language], module: Unit) -> Result<()> {
        for &form in forms {
            let Some(text) = form.text(&module) else { continue };
            if self.test.fails(&text, &|| false).map_err(stopped)? {
                self.keep("", &text).map_err(stopped)?;
                return self.reduce(form, module);
            }
        }
        let why =
            "the failure is gone once the input is read and printed again, or it does not come every time";
        Err(about(&self.args.input, why).with_note(Loc::UNKNOWN, "--lines keeps the text as it is written"))
    }

    fn reduce(&self, form: &dyn reducer::Language, module: Unit) -> Result<()> {
        let keep = |reduction: &str, text: &str| self.keep(reduction, text);
        let threads = self.args.threads.min(super::threads::fitting().unwrap_or(NonZeroUsize::MAX));
        let options = reducer::Options { threads, skipped: &self.args.skip, keep: &keep };
        let outcome = reducer::reduce(form, module, &self.test, &options);
        let (text, _) = &*self.best.lock().unwrap_or_else(PoisonError::into_inner);
        let mut place = self.output.display().to_string();
        if files::is_standard_stream(self.output) {
            files::write(self.output, text.as_bytes())?;
            place = "standard output".into();
        }
        let (before, after) = (self.source.text.lines().count(), text.lines().count());
        let summary = format!("{before} lines reduced to {after} in {place}, {}", self.effort());
        let module = outcome.map_err(|error| stopped(error).with_note(Loc::UNKNOWN, &summary))?;
        report(&format!("{summary}\n"));
        if module.body.ops_in(waveloom_core::Body::ROOT).next().is_none() {
            report("warning: nothing is left, so the command fails whatever the input\n");
        }
        Ok(())
    }

    fn keep(&self, reduction: &str, text: &str) -> io::Result<()> {
        if !files::is_standard_stream(self.output) {
            files::write(self.output, text.as_bytes()).map_err(io::Error::other)?;
        }
        let (best, reported) = &mut *self.best.lock().unwrap_or_else(PoisonError::into_inner);
        text.clone_into(best);
        if !reduction.is_empty() && reported.elapsed() > PROGRESS_INTERVAL {
            *reported = Instant::now();
            report(&format!("{} lines {} ({reduction})\n", text.lines().count(), self.effort()));
        }
        Ok(())
    }

    fn effort(&self) -> String {
        format!("after {} tries and {:.1} s", self.test.tries(), self.start.elapsed().as_secs_f64())
    }
}

/// The failure that the input's run shows.
fn failure_of(args: &Args, first: &Run) -> Result<reducer::Failure> {
    let (name, status) = (files::name_of(&args.input), first.status);
    let failure = match (&args.test, &args.pattern) {
        (None, _) if status == Status::Exited(0) => {
            bail!(
                Loc::UNKNOWN,
                "the command does not fail on {name}; for a script that exits with 0 on what is of interest, use --test"
            )
        }
        (None, None) => reducer::Failure::like(first),
        (None, pattern) => reducer::Failure::with(status, pattern.clone()),
        (Some(_), pattern) => reducer::Failure::with(Status::Exited(0), pattern.clone()),
    };
    if failure.is_shown_by(first) {
        return Ok(failure);
    }
    let error = Diagnostic::error(
        Loc::UNKNOWN,
        format!("expected {failure} from the run on {name}, which ended with {status}"),
    );
    Err(first
        .output
        .lines()
        .take(SHOWN_LINES)
        .fold(error, |error, line| error.with_note(Loc::UNKNOWN, format!("| {line}"))))
}

fn stopped(error: io::Error) -> Diagnostic {
    let is_interrupt = error.kind() == io::ErrorKind::Interrupted;
    Diagnostic::error(Loc::UNKNOWN, if is_interrupt { "interrupted".into() } else { error.to_string() })
}
