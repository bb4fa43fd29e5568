//! What a build script calls. Each call writes `NAME.rs` files in `OUT_DIR`, which modules take in with
//! [`waveloom_core::include_loom`]. An error ends the build with its message.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::{env, fs, process};

use waveloom_core::Context;

use crate::{Declarations, LoomFile, RuleSet, rust};

/// Generates the API of the dialect in each `NAME.loom`, and gives a context with them all for [`rules`].
/// A dialect may use the enums and records of those before it, if their modules are siblings.
pub fn dialects(paths: &[&str]) -> Context {
    let mut all = Vec::new();
    for path in paths {
        let declared = or_exit(Declarations::read(&load(path), &all));
        write(Path::new(path).file_stem().unwrap_or_default(), &rust::dialect(&declared));
        all.push(declared);
    }
    let mut context = Context::new();
    all.into_iter().for_each(|declared| or_exit(context.register(declared.dialect)));
    context
}

/// Generates one table, `RULES`, from the rules in these files.
pub fn rules(name: &str, paths: &[&str], context: &Context) {
    let files: Vec<LoomFile> = paths.iter().map(|path| load(path)).collect();
    write(name, &rust::rules(&or_exit(RuleSet::read(&files, context))));
}

fn load(path: &str) -> LoomFile {
    println!("cargo::rerun-if-changed={path}");
    let text = or_exit(fs::read_to_string(path).map_err(|error| format!("cannot read {path}: {error}")));
    or_exit(LoomFile::parse(path, text))
}

fn write(name: impl AsRef<Path>, source: &str) {
    let directory = PathBuf::from(or_exit(env::var("OUT_DIR")));
    or_exit(fs::write(directory.join(name).with_extension("rs"), source));
}

fn or_exit<T>(result: Result<T, impl Display>) -> T {
    result.unwrap_or_else(|error| {
        eprintln!("error:\n{error}");
        process::exit(1)
    })
}
