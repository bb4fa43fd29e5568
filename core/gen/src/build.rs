//! What a build script calls. Each file `NAME.loom` becomes `NAME.rs` in `OUT_DIR`, which a module takes in with
//! [`waveloom_core::include_loom`].

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, process};

use crate::{Declarations, LoomFile, rust};

/// Generates the API of each dialect. A dialect may use the enums and records of those before it, if their modules
/// are siblings.
pub fn dialects(paths: &[&str]) {
    let mut earlier = Vec::new();
    for path in paths {
        generate(path, |file| {
            earlier.push(Declarations::read(file, &earlier)?);
            Ok(rust::dialect(&earlier[earlier.len() - 1]))
        });
    }
}

/// Writes what `translate` makes of a file, or ends the build with the error.
fn generate(path: &str, translate: impl FnOnce(&LoomFile) -> crate::error::Result<String>) {
    println!("cargo::rerun-if-changed={path}");
    let attempt = || -> Result<(), Box<dyn Error>> {
        let source = translate(&LoomFile::parse(path, fs::read_to_string(path)?)?)?;
        let name = Path::new(path).file_stem().ok_or("the path names no file")?;
        Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join(name).with_extension("rs"), source)?)
    };
    if let Err(error) = attempt() {
        eprintln!("error in {path}:\n{error}");
        process::exit(1);
    }
}
