//! After an internal error, writing the IR that a pass failed on and the passes from there on.
//!
//! A command only notes how to read its input again, which costs nothing. All the work is done after a failure.

mod replay;
mod resource;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use waveloom_core::diagnostic::{LocKind, Source};
use waveloom_core::pass::{Pipeline, Registry};
use waveloom_core::{Context, Diagnostic, Loc, Result, Unit};

use self::replay::{Case, Fault, Replay};
pub(super) use self::resource::Resource;
use super::rules::RuleOptions;
use super::{files, report};

/// An attempt has so many times as long as the command took to fail, and some more.
const PATIENCE: u32 = 20;
const SPARE_TIME: Duration = Duration::from_secs(30);

/// It belongs to the process, as the panic hook does. Only [`Tool::main`](super::Tool::main) fills it.
static WATCH: Mutex<Option<Watch>> = Mutex::new(None);

#[derive(Clone, clap::Args)]
pub(super) struct ReproducerOptions {
    /// If a pass fails in any way, write a reproducer here [default: for an internal error, to a new temporary file]
    #[arg(long = "mlir-pass-pipeline-crash-reproducer", value_name = "FILE")]
    file: Option<PathBuf>,
    /// Give a reproducer only the pass that failed, and none after it
    #[arg(long = "mlir-pass-pipeline-local-reproducer")]
    is_local: bool,
}

/// The module as the first pass got it, and the passes, from a source.
type Restart = Box<dyn FnOnce(&Context, &Registry, &Source) -> Result<(Unit, Pipeline)> + Send>;

/// The work that a command is at.
pub(super) struct Job {
    /// The start of the input.
    pub source: Loc,
    pub restart: Restart,
    pub verify_each: bool,
    pub options: ReproducerOptions,
}

struct Watch {
    context: &'static Context,
    registry: &'static Registry,
    rules: RuleOptions,
    start: Instant,
    job: Option<Job>,
}

fn watch() -> MutexGuard<'static, Option<Watch>> {
    WATCH.lock().unwrap_or_else(PoisonError::into_inner)
}

/// From now on a panic writes a reproducer, after the message that it would have had.
pub(super) fn install(context: &'static Context, registry: &'static Registry, rules: &RuleOptions) {
    *watch() = Some(Watch { context, registry, rules: rules.clone(), start: Instant::now(), job: None });
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        replay::stop_attempt(panic);
        usual(panic);
        // Another thread that panics waits here, and so cannot end the process too soon.
        if let Some(watch) = &mut *watch() {
            let notes = watch.reproduce(Fault::of(panic), true);
            notes.iter().for_each(|note| report(&format!("note: {note}\n")));
        }
    }));
}

/// Says what a failure from now on comes from.
pub(super) fn set_job(job: Option<Job>) {
    if let Some(watch) = &mut *watch() {
        watch.job = job;
    }
}

/// Writes a reproducer if an error calls for one, and says so in its notes.
pub(super) fn after(error: Diagnostic) -> Diagnostic {
    let fault = Fault::Error(error.message().to_owned());
    // The lock is not held meanwhile, since a panic on this thread would wait for it.
    let mut taken = watch().take();
    let notes = taken.as_mut().map(|watch| watch.reproduce(fault, error.is_internal())).unwrap_or_default();
    *watch() = taken;
    notes.into_iter().fold(error, |error, note| error.with_note(Loc::UNKNOWN, note))
}

impl Watch {
    /// Gives what there is to tell the user.
    fn reproduce(&mut self, fault: Fault, is_internal: bool) -> Vec<String> {
        let (context, registry) = (self.context, self.registry);
        let is_usual = is_internal && std::env::var_os(waveloom_reduce::NO_REPRODUCER).is_none();
        let job = self.job.take().filter(|job| is_usual || job.options.file.is_some());
        let Some(Job { source, restart, verify_each, options }) = job else { return Vec::new() };
        let source = match source.kind() {
            LocKind::Position(position) => context.source_at(position).map(|(source, _)| source),
            _ => None,
        };
        let replay =
            Replay { context, fault, verify_each, patience: PATIENCE * self.start.elapsed() + SPARE_TIME };
        let start = source.and_then(|source| replay.attempt(move || restart(context, registry, source)).ok());
        let case = start.and_then(|(module, pipeline)| replay.find(&module, &pipeline, options.is_local));
        let (Some(source), Some(case)) = (source, case) else {
            let advice = "the passes alone do not fail like this, so there is no reproducer; 'waveloom reduce' can shrink the input";
            return is_internal.then(|| advice.to_owned()).into_iter().collect();
        };

        let resource =
            Resource { pipeline: case.pipeline.spec(context), disable_threading: true, verify_each };
        let text = case.text.clone() + &resource.text(context);
        let is_free = |path: &&Path| may_replace(path) && !files::are_the_same(path, Path::new(&source.name));
        let (wanted, mut notes) = (options.file.as_deref(), Vec::new());
        let written = match wanted.filter(is_free) {
            Some(path) => {
                files::write(path, text.as_bytes()).map(|()| path.to_owned()).map_err(io::Error::other)
            }
            None => {
                notes.extend(wanted.map(|path| {
                    format!("{} is left as it is, since it is the input or no reproducer", path.display())
                }));
                write_new(&text)
            }
        };
        match written {
            Ok(path) => notes.extend(self.directions(&path, &case)),
            Err(error) => notes.push(format!("there is no reproducer: {error}")),
        }
        notes
    }

    fn directions(&self, path: &Path, case: &Case) -> [String; 2] {
        let program = std::env::args_os().next().unwrap_or_else(|| "waveloom".into());
        let mut words = vec![program, "opt".into(), "--run-reproducer".into(), path.into()];
        words.extend(self.rules.paths().iter().flat_map(|rules| ["--rules".into(), rules.into()]));
        words.extend(case.has_unregistered.then(|| "--allow-unregistered-dialect".into()));
        let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
        let command = shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default();
        let holds = case
            .step
            .as_ref()
            .map_or("the input and all the passes".into(), |step| format!("the IR before '{step}'"));
        [format!("a reproducer with {holds} is in {}", path.display()), format!("to run it: {command}")]
    }
}

/// Whether nothing of the user's would be lost: there is no such file, or it is empty, or an earlier reproducer.
fn may_replace(path: &Path) -> bool {
    let is_spare =
        |text: String| text.is_empty() || text.trim_end().ends_with("#-}") && text.contains(resource::KEY);
    !path.is_file() || std::fs::read_to_string(path).is_ok_and(is_spare)
}

fn write_new(text: &str) -> io::Result<PathBuf> {
    let mut file = tempfile::Builder::new().prefix("waveloom-reproducer-").suffix(".mlir").tempfile()?;
    file.write_all(text.as_bytes())?;
    Ok(file.keep()?.1)
}
