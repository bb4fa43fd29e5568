//! The files that `test/corpus/build` makes.

use crate::Result;
use std::path::{Path, PathBuf};

const CORPUS: &str = "${XDG_CACHE_HOME:-~/.cache}/waveloom-corpus";

/// The kernels of real applications, in order of name.
pub fn apps() -> Result<Vec<PathBuf>> {
    files_of("amdgcn/apps")
}

/// The files that the user named, or with none the apps.
pub fn given_or_apps(files: &[PathBuf]) -> Result<Vec<PathBuf>> {
    if files.is_empty() { apps() } else { Ok(files.to_vec()) }
}

/// One of the suites for NVPTX, in order of name.
pub fn nvptx(suite: &str) -> Result<Vec<PathBuf>> {
    files_of(&format!("nvptx/{suite}"))
}

/// A directory in the corpus's cache.
pub fn directory(name: &str) -> Result<PathBuf> {
    Ok(format!("{}/{name}", shellexpand::tilde(&shellexpand::env(CORPUS)?)).into())
}

fn files_of(suite: &str) -> Result<Vec<PathBuf>> {
    Ok(modules_in(&directory(suite)?).map_err(|error| format!("{error}; test/corpus/build makes it"))?)
}

/// The LLVM IR files in a directory, in order of name.
pub fn modules_in(directory: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(directory)
        .map_err(|error| format!("cannot read `{}`: {error}", directory.display()))?;
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    files.sort();
    Ok(files)
}
