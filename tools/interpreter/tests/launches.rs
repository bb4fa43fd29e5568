//! Every launch of the traps and of the conformance corpus, on the IR as it is imported.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};
use waveloom_core::Context;
use waveloom_interpreter::{Options, run};
use waveloom_launch::Launch;

/// These launches give a buffer that is shorter than what their kernel reads or writes.
const OUT_OF_BOUNDS: &str = include_str!("../../../test/corpus/overruns.txt");
/// These index a table with the conversion of an infinity or NaN, and then discard what they read.
const POISON_ADDRESS: &[&str] = &[
    "float-cosh.0",
    "float-cosh.2",
    "float-exp10.0",
    "float-exp10.2",
    "float-expm1.0",
    "float-expm1.2",
    "float-pown.0",
    "float-pown.2",
    "float-powr.0",
    "float-powr.2",
    "float-rootn.0",
    "float-rootn.2",
    "float-sinh.0",
    "float-sinh.2",
];

fn main() {
    let cache =
        env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    let conformance = cache.unwrap_or_default().join("waveloom-corpus/amdgcn/conformance");
    let skip = !conformance.is_dir() && env::var_os("WAVELOOM_NO_SKIP").is_none();
    let trials = vec![
        Trial::test("traps", || {
            run_directory(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test/traps"))
        }),
        Trial::test("conformance", move || run_directory(&conformance)).with_ignored_flag(skip),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// Runs each `NAME.N.launch.json` on `NAME.ll`.
fn run_directory(directory: &Path) -> Result<(), Failed> {
    let mut context = Context::new();
    waveloom_dialects::register(&mut context)?;
    let mut launches: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
    for file in fs::read_dir(directory)? {
        let path = file?.path();
        if let Some(numbered) = path.to_string_lossy().strip_suffix(".launch.json") {
            launches.entry(Path::new(numbered).with_extension("ll")).or_default().push(path.clone());
        }
    }
    assert!(!launches.is_empty());
    let mut failures = String::new();
    for (source, paths) in launches {
        let module =
            waveloom_import::import(&context, &source.to_string_lossy(), fs::read_to_string(&source)?);
        let check = |path: &Path, ignore_poison| -> Result<usize, Failed> {
            let launch = Launch::parse(&fs::read_to_string(path)?)?;
            let mut bindings = launch.bind();
            run(
                &context,
                module.as_ref()?,
                &launch,
                &mut bindings,
                &Options { ignore_poison, ..Options::default() },
            )?;
            Ok(launch.check(&bindings)?)
        };
        for path in paths {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_among = |list: &[&str]| list.iter().any(|entry| name.starts_with(&format!("{entry}.")));
            let faults_with = |cause| match check(&path, false) {
                Err(failure) if failure.message().is_some_and(|message| message.contains(cause)) => Ok(0),
                other => Err(format!("expected '{cause}', not {other:?}").into()),
            };
            let outcome = if is_among(&Vec::from_iter(OUT_OF_BOUNDS.lines())) {
                faults_with("is out of bounds")
            } else if is_among(POISON_ADDRESS) {
                faults_with("the address is poison").and_then(|_| check(&path, true))
            } else {
                check(&path, false)
            };
            if let Err(failure) = outcome {
                failures += &format!("{}: {}\n", path.display(), failure.message().unwrap_or_default());
            }
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.into()) }
}
