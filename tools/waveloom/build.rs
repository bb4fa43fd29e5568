//! Does ahead of time what every run of the command would otherwise do as it starts.

#[path = "src/pipelines/specs.rs"]
mod specs;

use std::{env, fs, path::Path};

use waveloom_core::Loc;
use waveloom_core::pass::syntax;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let parse = |spec| syntax::parse(spec, |_| Loc::UNKNOWN).expect("our pipelines are well formed");
    let tables = specs::ALL.map(|spec| format!("&{:?}", parse(spec)));
    let directory = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&directory).join("pipelines.rs"), format!("[{}]", tables.join(", ")))
        .expect("the build directory can be written");

    if env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        // Relocating the tables would take a quarter of a small compilation's time.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With its own copy of the unwinder, the command has one library fewer to load.
        println!("cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-l:libgcc_eh.a,--pop-state");
    }
}
