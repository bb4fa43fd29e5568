//! The files that `test/corpus/build` makes.

use crate::Result;
use std::path::PathBuf;

const APPS: &str = "${XDG_CACHE_HOME:-~/.cache}/waveloom-corpus/amdgcn/apps";

/// The kernels of real applications, in order of name.
pub fn apps() -> Result<Vec<PathBuf>> {
    let directory = shellexpand::tilde(&shellexpand::env(APPS)?).into_owned();
    let entries = std::fs::read_dir(&directory)
        .map_err(|error| format!("cannot read `{directory}`: {error}; test/corpus/build makes it"))?;
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    files.sort();
    Ok(files)
}
