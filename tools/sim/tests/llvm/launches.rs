//! llc's code for the traps and the conformance suite must give the expected results, with no false alarm.
//!
//! A sample of the suite runs by default, and all of it with `WAVELOOM_WHOLE_CORPUS` set.

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::Trial;
use waveloom_launch::{Argument, Launch};
use waveloom_sim::{FaultKind, Options, RunError, run};

use crate::{tools, trial};

pub const CHIPS: [&str; 3] = ["-mcpu=gfx942", "-mcpu=gfx90a", "-mcpu=gfx906"];

/// One file in this many, for each chip.
const SAMPLE: usize = 24;

/// Launches whose kernels really access memory past the end of a buffer. They must fault as they are, and pass
/// once their buffers are longer.
const OVERRUNS: &str = include_str!("../../../../test/corpus/overruns.txt");

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for module in traps() {
        for chip in CHIPS {
            let builds = ["-O3", "-O0", "-mattr=-xnack,-sramecc"];
            trials.extend(builds.map(|option| launches("traps", &module, [chip, option])));
        }
    }
    let suite = conformance();
    trials.push(
        Trial::test("conformance::is_built", {
            let is_built = !suite.is_empty();
            move || is_built.then_some(()).ok_or("build it with test/corpus/build".into())
        })
        .with_ignored_flag(suite.is_empty()),
    );
    for (index, module) in suite.iter().enumerate() {
        let name = stem(module);
        for (turn, chip) in CHIPS.into_iter().enumerate() {
            if is_whole_corpus()
                || index % SAMPLE == turn
                || OVERRUNS.lines().any(|launch| launch.starts_with(name))
            {
                trials.push(launches("conformance", module, [chip, "-O3"]));
            }
        }
        // This makes llc add across the lanes with DPP.
        if name.contains("atomic_add") {
            trials.extend(CHIPS.map(|chip| {
                launches("conformance", module, [chip, "-amdgpu-atomic-optimizer-strategy=DPP"])
            }));
        }
    }
    trials
}

pub fn is_whole_corpus() -> bool {
    std::env::var_os("WAVELOOM_WHOLE_CORPUS").is_some()
}

pub fn traps() -> Vec<PathBuf> {
    modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test/traps"))
}

pub fn conformance() -> Vec<PathBuf> {
    let cache =
        std::env::var("XDG_CACHE_HOME").unwrap_or_else(|_| shellexpand::tilde("~/.cache").into_owned());
    modules(&Path::new(&cache).join("waveloom-corpus/amdgcn/conformance"))
}

/// A module's launches with their names, in order of name.
pub fn launches_of(module: &Path) -> Vec<(String, Launch)> {
    let launch = |entry: std::io::Result<fs::DirEntry>| {
        let path = entry.unwrap().path();
        let name = path.file_name()?.to_str()?.strip_suffix(".launch.json")?;
        (name.rsplit_once('.')?.0 == stem(module))
            .then(|| (name.to_owned(), Launch::parse(&fs::read_to_string(&path).unwrap()).unwrap()))
    };
    let mut launches: Vec<_> = fs::read_dir(module.parent().unwrap()).unwrap().filter_map(launch).collect();
    launches.sort_by(|a, b| a.0.cmp(&b.0));
    launches
}

fn modules(directory: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(directory).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut modules: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|extension| extension == "ll")).collect();
    modules.sort();
    modules
}

fn stem(module: &Path) -> &str {
    module.file_stem().unwrap().to_str().unwrap()
}

/// Runs every launch of a module.
fn launches(suite: &str, module: &Path, options: [&'static str; 2]) -> Trial {
    let module = module.to_owned();
    trial(format!("{suite}::{} {}", stem(&module), options.join(" ")), move || {
        let object = tools::compile(&fs::read_to_string(&module).unwrap(), &options);
        for (name, mut launch) in launches_of(&module) {
            if OVERRUNS.lines().any(|launch| launch == name) {
                let outcome = run(&object, &launch, &mut launch.bind(), &Options::default());
                assert!(
                    matches!(outcome, Err(RunError::Fault(fault)) if fault.kind == FaultKind::OutOfBounds),
                    "{name}"
                );
                for argument in &mut launch.arguments {
                    if let Argument::Buffer(buffer) = argument {
                        buffer.bytes.extend([0; 256]);
                    }
                }
            }
            let mut bindings = launch.bind();
            run(&object, &launch, &mut bindings, &Options::default())
                .unwrap_or_else(|error| panic!("{name}: {error}"));
            launch.check(&bindings).unwrap_or_else(|error| panic!("{name}: {error}"));
        }
    })
}
