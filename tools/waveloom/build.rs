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
        if env::var("PROFILE").is_ok_and(|profile| profile == "release") && has_usual_linker() {
            let package = env::var("CARGO_MANIFEST_DIR").expect("cargo sets it");
            println!("cargo::rerun-if-changed=link/order.ld");
            println!("cargo::rustc-link-arg-bins=-T{package}/link/order.ld");
        }
    }
}

/// lld and GNU ld take the script that orders the code. mold and gold do not.
fn has_usual_linker() -> bool {
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").expect("cargo sets it");
    env::var_os("RUSTC_LINKER").is_none() && !flags.contains("link")
}
