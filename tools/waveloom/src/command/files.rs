//! Reading a command's input and writing its output. The path `-` is the standard stream.

use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use waveloom_core::diagnostic::Source;
use waveloom_core::{Context, Diagnostic, Loc, Result, bail};

use super::clang;
use crate::Language;

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn are_the_same(first: &Path, second: &Path) -> bool {
    // This takes one system call, and resolving a path one for each directory in it.
    let inode = |path| fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|file| file.ino());
    inode(first).is_some_and(|first| inode(second) == Some(first))
        && matches!([first, second].map(fs::canonicalize), [Ok(first), Ok(second)] if first == second)
}

/// In lower case, since `K.LL` is LLVM IR too.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

pub fn is_code_object(path: &Path) -> bool {
    matches!(&*extension(path), "hsaco" | "co" | "o")
}

/// An input as text that the compiler reads, which clang makes of OpenCL and HIP.
pub(super) fn read_input<'c>(
    context: &'c Context,
    path: &Path,
    clang: &clang::Options,
    target: Option<&str>,
) -> Result<(&'c Source, Language)> {
    let language = match &*extension(path) {
        _ if clang::is_for_clang(path) => {
            let name = format!("<LLVM IR of {}>", name_of(path));
            return Ok((source_of(context, name, clang.translate(path, target)?)?, Language::LlvmIr));
        }
        "ll" | "bc" => Language::LlvmIr,
        kind if is_code_object(path) => {
            bail!(Loc::UNKNOWN, "{}: the input must be .mlir, .ll, .cl or .hip, not .{kind}", name_of(path))
        }
        "cu" => bail!(
            Loc::UNKNOWN,
            "{}: CUDA source is not read; give the .ll that 'clang --cuda-device-only -S -emit-llvm' makes of it",
            name_of(path)
        ),
        _ => Language::Mlir,
    };
    Ok((read_source(context, path)?, language))
}

/// What messages call an input.
pub fn name_of(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let result = match is_standard_stream(path) {
        true => io::stdin().read_to_end(&mut bytes),
        false => fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    match result {
        Ok(_) => Ok(bytes),
        Err(error) => bail!(Loc::UNKNOWN, "cannot read {}: {error}", name_of(path)),
    }
}

pub fn read_source<'c>(context: &'c Context, path: &Path) -> Result<&'c Source> {
    source_of(context, name_of(path), read(path)?)
}

/// The text of `--pass-pipeline`, which is in a file if it is written `@FILE`.
pub(super) fn read_spec<'c>(context: &'c Context, spec: &str) -> Result<&'c Source> {
    match spec.strip_prefix('@') {
        Some(path) => read_source(context, Path::new(path)),
        None => context.add_source("<pipeline>", spec.to_owned()),
    }
}

fn source_of(context: &Context, name: String, bytes: Vec<u8>) -> Result<&Source> {
    let text = String::from_utf8(bytes).or_else(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let source = context.add_source(name.clone(), String::from_utf8_lossy(valid).into_owned())?;
        if error.as_bytes().starts_with(b"BC\xc0\xde") {
            bail!(source.loc(0), "LLVM bitcode is not supported: turn it into text with llvm-dis");
        }
        bail!(source.loc(valid.len()), "the input is not text: this byte is not valid UTF-8")
    })?;
    context.add_source(name, text)
}

/// Replaces a regular file at once, so that it is never seen half written. Anything else is written to directly.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |out| out.write_all(bytes))
}

/// The same, for contents that are made piece by piece.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let (name, result) = match is_standard_stream(path) {
        true => ("to standard output".into(), fill(&mut io::stdout()).and_then(|()| io::stdout().flush())),
        false => (path.display().to_string(), waveloom_output::write(path, fill)),
    };
    result.map_err(|error| Diagnostic::error(Loc::UNKNOWN, format!("cannot write {name}: {error}")))
}

/// Writes to standard output.
pub fn print(bytes: &[u8]) -> Result<()> {
    write(Path::new("-"), bytes)
}
