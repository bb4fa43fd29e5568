//! Does ahead of time what every run of the command would otherwise do as it starts.

#[path = "link/options.rs"]
mod link;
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

    for option in link::options(Path::new(&directory)) {
        println!("cargo::rustc-link-arg-bin=waveloom={option}");
    }
}
