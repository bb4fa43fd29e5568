//! Finding and reading inputs: the files that `test/corpus/build` makes, and those of the repository.

use crate::Result;
use std::path::{Path, PathBuf};

const CORPUS: &str = "${XDG_CACHE_HOME:-~/.cache}/waveloom-corpus";
/// The kernels of real applications.
pub const APPS: &str = "amdgcn/apps";
pub const NVPTX_APPS: &str = "nvptx/apps";
/// A file of more instructions than this is large.
pub const LARGE: usize = 2000;

/// The files of a suite, in order of name.
pub fn corpus(suite: &str) -> Result<Vec<PathBuf>> {
    Ok(files_in(&in_cache(suite)?, ".ll").map_err(|error| format!("{error}; test/corpus/build makes it"))?)
}

/// A directory in the corpus's cache.
pub fn in_cache(name: &str) -> Result<PathBuf> {
    Ok(format!("{}/{name}", shellexpand::tilde(&shellexpand::env(CORPUS)?)).into())
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this is tools/bench").join(path)
}

/// The files of a directory whose names end so, in order of name.
pub fn files_in(directory: &Path, suffix: &str) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(directory).map_err(|error| cannot_read(directory, error))?;
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|path| path.to_string_lossy().ends_with(suffix));
    files.sort();
    Ok(files)
}

/// What a table calls a file.
pub fn name_of(file: &Path) -> String {
    file.file_stem().unwrap_or_default().display().to_string()
}

pub fn cannot_read(path: &Path, error: impl std::fmt::Display) -> String {
    format!("cannot read `{}`: {error}", path.display())
}

pub fn read(file: &Path) -> Result<String> {
    Ok(std::fs::read_to_string(file).map_err(|error| cannot_read(file, error))?)
}

/// A module's text, without the attributes that would silently override the choice of chip.
pub fn read_module(file: &Path) -> Result<String> {
    Ok(regex::Regex::new(r#" "target-(cpu|features)"="[^"]*""#)?.replace_all(&read(file)?, "").into_owned())
}

/// How many instructions a file of LLVM IR has. LLVM indents each by two, and the cases of a `switch` by four.
pub fn instructions(file: &Path) -> Result<usize> {
    let starts_one = |first: char| first == '%' || first.is_ascii_lowercase();
    Ok(read(file)?
        .lines()
        .filter_map(|line| line.strip_prefix("  "))
        .filter(|it| it.starts_with(starts_one))
        .count())
}

/// The middle one of each of `count` equal parts, or all if there are no more.
pub fn spread<T: Clone>(items: &[T], count: usize) -> Vec<T> {
    let count = count.min(items.len());
    (0..count).map(|part| items[(2 * part + 1) * items.len() / (2 * count)].clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_is_spread_evenly() {
        assert_eq!(spread(&[0, 1, 2, 3, 4, 5, 6, 7, 8], 3), [1, 4, 7]);
        assert_eq!(spread(&[0, 1], 5), [0, 1]);
    }

    #[test]
    fn a_switch_is_one_instruction() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let module = "define void @f(i8 %a) {\n  %b = add i8 %a, 1\n  ; a comment\n  switch i8 %b, label %end [\n    \
                      i8 0, label %end\n  ]\nend:\n  ret void\n}\n";
        std::fs::write(&file, module).unwrap();
        assert_eq!(instructions(file.path()).unwrap(), 3);
    }
}
