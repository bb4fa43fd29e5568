//! Every trap and corpus file imports, verifies and survives printing, and `inline` and `promote-allocas` break none
//! of its launches. Which launches pass as imported is pinned by the interpreter's tests.

mod common;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};
use waveloom_core::text;

fn main() -> ExitCode {
    let corpus = PathBuf::from(&*shellexpand::tilde(
        &shellexpand::env("${XDG_CACHE_HOME:-~/.cache}/waveloom-corpus/amdgcn").unwrap(),
    ));
    let traps = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test/traps");
    let may_skip = std::env::var_os("WAVELOOM_NO_SKIP").is_none();
    let suites =
        [("traps", traps), ("apps", corpus.join("apps")), ("conformance", corpus.join("conformance"))];
    let trials = suites.map(|(name, directory)| {
        let is_skipped = may_skip && !directory.exists();
        Trial::test(name, move || check_suite(&directory)).with_ignored_flag(is_skipped)
    });
    libtest_mimic::run(&Arguments::from_args(), trials.into()).exit_code()
}

fn check_suite(directory: &Path) -> Result<(), Failed> {
    let mut files =
        fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.sort();
    let modules = files.iter().filter(|file| file.extension().is_some_and(|extension| extension == "ll"));
    assert_ne!(modules.clone().count(), 0, "{} has no LLVM IR", directory.display());
    let faults: Vec<_> = modules
        .filter_map(|file| {
            Some(format!("{}: {}", file.display(), check_file(file, &files).err()?.message()?))
        })
        .collect();
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
}

fn check_file(file: &Path, neighbours: &[PathBuf]) -> Result<(), Failed> {
    let context = common::context();
    let modules = common::import_and_transform(&context, "input", &fs::read_to_string(file)?)?;
    let printed = text::print(&context, &modules[0], Default::default());
    if text::print(&context, &text::parse(&context, "printed", &*printed)?, Default::default()) != printed {
        return Err("it changes when it is printed and read back".into());
    }
    if text::print(&context, &modules[1], Default::default()) == printed {
        return Ok(());
    }
    // The launches of `NAME.ll` are `NAME.N.launch.json`.
    let prefix = file.with_extension("").display().to_string() + ".";
    for launch in neighbours {
        let number =
            launch.to_str().and_then(|name| name.strip_prefix(&prefix)?.strip_suffix(".launch.json"));
        if let Some(number) = number.filter(|number| number.parse::<u32>().is_ok()) {
            let launch = fs::read_to_string(launch)?;
            let [before, after] =
                modules.each_ref().map(|module| common::check_launch(&context, module, &launch));
            if let (Ok(()), Err(error)) = (before, after) {
                return Err(format!("launch {number}, after the passes: {error}").into());
            }
        }
    }
    Ok(())
}
