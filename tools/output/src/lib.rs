//! Writes a file so that it is never seen half written. Every subcommand's files go through here.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

/// Linux follows no more.
const MOST_LINKS: usize = 40;

/// Replaces a regular file at once, and keeps its permissions and any symbolic links to it. If `fill` or the disk
/// fails, the file stays as it was. A device, a pipe or an open descriptor is written to directly.
pub fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // Opening these again would lose their place in a file that they are redirected to.
    match path.to_str() {
        Some("/dev/stdout") => return fill(&mut io::stdout()).and_then(|()| io::stdout().flush()),
        Some("/dev/stderr") => return fill(&mut io::stderr()),
        _ => {}
    }
    let existing = fs::metadata(path).ok();
    let target = link_target(path).filter(|_| existing.as_ref().is_none_or(fs::Metadata::is_file));
    let Some(target) = target else { return fill(&mut File::options().append(true).open(path)?) };
    // Opened like any new file, so that its permissions follow the umask.
    let directory = target.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().make_in(directory, |path| File::create_new(path))?;
    if let Some(existing) = existing {
        // Only root may give a file away.
        let _ = fchown(file.as_file(), Some(existing.uid()), Some(existing.gid()));
        file.as_file().set_permissions(existing.permissions())?;
    }
    fill(file.as_file_mut())?;
    file.persist(target).map(drop).map_err(|failure| failure.error)
}

/// Where a path leads, which need not exist yet. `None` for a cycle, and for the links of `/proc`, which stand for
/// open files and not for names.
fn link_target(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..=MOST_LINKS {
        let Ok(next) = fs::read_link(&path) else { return Some(path) };
        let directory = path.parent()?;
        if directory.canonicalize().is_ok_and(|directory| directory.starts_with("/proc")) {
            break;
        }
        path = directory.join(next);
    }
    None
}
