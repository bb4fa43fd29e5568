//! How the build script links the command, so that it starts quickly.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// What Rust's library asks the linker for, and the archive that stands for each.
const LIBRARIES: [(&str, &str); 7] = [
    ("c", "c"),
    ("m", "m"),
    ("dl", "dl"),
    ("rt", "rt"),
    ("util", "util"),
    ("pthread", "pthread"),
    ("gcc_s", "gcc_eh"),
];

pub fn options(scratch: &Path) -> Vec<String> {
    let variable = |name| env::var(name).expect("cargo sets it");
    let (target, flags) = (variable("TARGET"), variable("CARGO_ENCODED_RUSTFLAGS"));
    if !target.ends_with("-linux-gnu") {
        return Vec::new();
    }
    // Relocating the tables would take a quarter of a small compilation's time.
    let mut options = vec!["-no-pie".to_owned()];
    // mold and gold do not take the script that orders the code, and sanitisers need the dynamic loader.
    let has_own_ways = env::var_os("RUSTC_LINKER").is_some()
        || ["link", "sanitizer"].iter().any(|word| flags.contains(word));
    if variable("PROFILE") != "release" || has_own_ways {
        return options;
    }
    println!("cargo::rerun-if-changed=link/order.ld");
    options.push(format!("-T{}/link/order.ld", variable("CARGO_MANIFEST_DIR")));
    // Loading the C library would take a tenth. Only this target has been tried without.
    if target == "x86_64-unknown-linux-gnu"
        && let Some(archives) = gather_archives(&scratch.join("archives"))
    {
        let group = "-Wl,--start-group,-lc,-lgcc,-lgcc_eh,--end-group";
        options.extend(["-static".into(), format!("-L{}", archives.display()), group.into()]);
    }
    options
}

/// Fills a directory with the archives, which the linker then finds before the shared libraries. A package cannot ask
/// for `crt-static`. `None` on systems that ship the archives apart, if they are not installed.
fn gather_archives(directory: &Path) -> Option<&Path> {
    let _ = fs::remove_dir_all(directory);
    fs::create_dir(directory).expect("the build directory can be written");
    for (asked, archive) in LIBRARIES {
        let found = Command::new("cc").arg(format!("-print-file-name=lib{archive}.a")).output().ok()?;
        let path = PathBuf::from(String::from_utf8(found.stdout).ok()?.trim_end());
        let link = directory.join(format!("lib{asked}.a"));
        symlink(path.is_absolute().then_some(path)?, link).expect("the build directory can be written");
    }
    Some(directory)
}
