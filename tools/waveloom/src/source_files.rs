//! Finding the text of the files that locations name.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};

use waveloom_core::Context;
use waveloom_core::diagnostic::File;

/// Larger files are taken not to be sources.
const LARGEST: u64 = 16 << 20;

/// The text of a file that an [`Origin`](waveloom_core::diagnostic::Origin) names, with `\n` ending its lines.
///
/// IR may come from anyone and name any file, and what is read may end up on a page that is passed on. So beyond what
/// the context holds, a file is read only if its MD5 is the one that the debug information gives, which shows that the
/// IR's author had it. Where there is no checksum, it must lie within one of the `trusted` directories. Those are also
/// searched for a source that has moved. Each call reads anew.
pub fn source_text<'a>(context: &'a Context, file: File<'_>, trusted: &[PathBuf]) -> Option<Cow<'a, str>> {
    if let Some(text) = context.text_of(file) {
        return Some(text.into());
    }
    let trusted: Vec<PathBuf> =
        trusted.iter().filter_map(|directory| directory.canonicalize().ok()).collect();
    let bytes = possible_paths(file, &trusted).find_map(|path| {
        let path = path.canonicalize().ok()?;
        match file.md5 {
            Some(sum) => read(&path).filter(|it| format!("{:x}", md5::compute(it)).eq_ignore_ascii_case(sum)),
            None => trusted.iter().find(|directory| path.starts_with(directory)).and_then(|_| read(&path)),
        }
    })?;
    let text = String::from_utf8_lossy(&bytes);
    Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n").into())
}

/// Where the debug information says that a file is, and then where it may have moved to in some directories.
pub(crate) fn possible_paths(file: File<'_>, directories: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let name = Path::new(file.name);
    let tails = [name].into_iter().chain(name.file_name().map(Path::new));
    let moved = directories.iter().flat_map(move |directory| tails.clone().map(|tail| directory.join(tail)));
    [Path::new(file.directory).join(name)].into_iter().chain(moved)
}

/// Opening a pipe or a device may block or do harm, and so may reading the files of `/proc`, whose size is given as 0.
fn read(path: &Path) -> Option<Vec<u8>> {
    let size = path.metadata().ok().filter(|it| it.is_file() && (1..=LARGEST).contains(&it.len()))?.len();
    let mut bytes = Vec::new();
    std::fs::File::open(path).ok()?.take(size).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
