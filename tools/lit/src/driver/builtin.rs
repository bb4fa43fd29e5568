//! LLVM's small test utilities, which run on a thread of the driver: `FileCheck`, `count` and `split-file`.

use super::bless::{Recorder, Recording};
use super::job::{Exit, Job};
use crate::Error;
use crate::filecheck::{self, Invocation};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

pub struct Streams {
    pub input: File,
    pub output: File,
    pub error: File,
}

fn start(
    mut streams: Streams,
    work: impl FnOnce(&mut Streams) -> Result<(), Error> + Send + 'static,
) -> io::Result<Job> {
    Job::start(move || {
        let Err(Error(report)) = work(&mut streams) else { return Ok(Exit::Status(0)) };
        // The status stands even if the reader of the report has gone.
        let _ = streams.error.write_all((report + "\n").as_bytes());
        Ok(Exit::Status(1))
    })
}

/// With a recorder, a check of its test against its own directives is noted, and succeeds whatever its verdict.
pub fn filecheck(
    defaults: &str,
    words: &[&str],
    directory: PathBuf,
    recorder: Option<Recorder>,
    streams: Streams,
) -> io::Result<Job> {
    let invocation = Invocation::from_words(defaults, words)
        .map_err(|error| io::Error::other(error.to_string().replacen("error:", "FileCheck:", 1)))?;
    let recorder = recorder.filter(|recorder| recorder.is_for(&directory.join(&invocation.check_file)));
    start(streams, move |streams| {
        let (checks, input) = invocation.read(&directory, &mut streams.input)?;
        let recorder = recorder.map(|recorder| (recorder, input.text.clone()));
        let verdict = filecheck::check_sources(&checks, input, &invocation.options, &mut streams.error);
        let Some((recorder, output)) = recorder else { return verdict };
        recorder.add(Recording { options: invocation.options, output, passed: verdict.is_ok() });
        Ok(())
    })
}

/// `count N` succeeds if its input has N lines.
pub fn count(words: &[&str], streams: Streams) -> io::Result<Job> {
    let expected: Option<usize> = if let [word] = words { word.parse().ok() } else { None };
    let expected = expected.ok_or_else(|| io::Error::other("expected `count N`"))?;
    start(streams, move |streams| {
        let mut bytes = Vec::new();
        streams.input.read_to_end(&mut bytes).map_err(Error::new)?;
        match memchr::memchr_iter(b'\n', &bytes).count() {
            found if found == expected => Ok(()),
            found => Err(Error::new(format!("expected {expected} lines, but found {found}"))),
        }
    })
}

/// `split-file FILE DIRECTORY` writes each part that starts with a line `//--- NAME` to a file of that name.
pub fn split_file(words: &[&str], directory: &Path, streams: Streams) -> io::Result<Job> {
    let (options, paths): (Vec<&str>, Vec<&str>) = words.iter().partition(|word| word.starts_with('-'));
    let (keeps_line_numbers, [file, target]) = match (&options[..], &paths[..]) {
        ([] | ["--no-leading-lines"], &[file, target]) => (false, [file, target]),
        (["--leading-lines"], &[file, target]) => (true, [file, target]),
        _ => return Err(io::Error::other("expected `split-file [--leading-lines] FILE DIRECTORY`")),
    };
    let (file, target) = (directory.join(file), directory.join(target));
    start(streams, move |_| {
        let bytes = fs::read(&file).map_err(|error| Error::io("read", &file, error))?;
        let mut parts: Vec<(&str, Vec<u8>)> = Vec::new();
        for (line, number) in bytes.split_inclusive(|&byte| byte == b'\n').zip(1..) {
            let Some(name) = part_name(line) else {
                parts.last_mut().into_iter().for_each(|(_, text)| text.extend(line));
                continue;
            };
            let stays_inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
            if name.is_empty() || !stays_inside || parts.iter().any(|&(other, _)| other == name) {
                let place = file.display();
                return Err(Error::new(format!("{place}:{number}: a part needs a relative name of its own")));
            }
            parts.push((name, vec![b'\n'; if keeps_line_numbers { number } else { 0 }]));
        }
        parts.iter().try_for_each(|(name, text)| {
            let path = target.join(name);
            let written =
                fs::create_dir_all(path.parent().unwrap_or(&target)).and_then(|()| fs::write(&path, text));
            written.map_err(|error| Error::io("write", &path, error))
        })
    })
}

/// The marker follows `//` or any one character.
fn part_name(line: &[u8]) -> Option<&str> {
    let marker = line.strip_prefix(b"//").or(line.get(1..))?;
    Some(str::from_utf8(marker.strip_prefix(b"--- ")?).ok()?.trim())
}
