//! The whole compiler on whole programs: the traps, the examples and the corpus.
//!
//! What needs the corpus or LLVM's tools is reported as ignored without them, unless `WAVELOOM_NO_SKIP` is set.

mod allocators;
mod encoding;
mod explained;
mod input;
mod launches;
mod ptx;
mod stages;

use std::path::Path;

use libtest_mimic::{Arguments, Failed, Trial};

use crate::input::Input;

type Check = fn(&Input) -> Result<(), Failed>;

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let corpus = shellexpand::env("${XDG_CACHE_HOME:-~/.cache}/waveloom-corpus").unwrap();
    let corpus = Path::new(&*shellexpand::tilde(&corpus)).to_owned();
    let [traps, examples] = ["test/traps", "docs/examples"].map(|path| root.join(path));
    let [apps, conformance] = ["apps", "conformance"].map(|suite| corpus.join("amdgcn").join(suite));
    let [ptx_apps, ptx_conformance] = ["apps", "conformance"].map(|suite| corpus.join("nvptx").join(suite));

    let checks: [(&str, Check, &[&Path], &[&str]); _] = [
        ("simulated", launches::simulate, &[&traps, &examples, &conformance], &[]),
        ("simulated_in_32_vgprs", launches::simulate_in_few_registers, &[&traps, &examples], &[]),
        ("interpreted", launches::interpret_each_level, &[&traps, &examples], &[]),
        ("checked_after_each_pass", launches::check_each_pass, &[&traps], &[]),
        ("resumed", stages::resume_at_each_level, &[&traps, &examples, &apps], &[]),
        ("threaded", stages::vary_threads, &[&apps], &[]),
        ("encoded", encoding::compare_with_llvm, &[&traps, &examples, &apps], &encoding::TOOLS),
        ("ptx_interpreted", ptx::interpret, &[&ptx_conformance], &[]),
        ("ptx_as_amdgpu", ptx::compare_with_amdgpu, &[&examples], &[]),
        ("ptx_resumed", ptx::resume_at_each_level, &[&examples], &[]),
        ("ptx_assembled", ptx::assemble, &[&examples, &ptx_apps, &ptx_conformance], &["ptxas"]),
    ];
    let (may_skip, mut trials) = (std::env::var_os("WAVELOOM_NO_SKIP").is_none(), Vec::new());
    for (name, check, suites, tools) in checks {
        for suite in suites {
            let (name, inputs) =
                (format!("{name}::{}", suite.file_name().unwrap().display()), Input::all_in(suite));
            if inputs.is_empty() {
                let missing = || Err("there is no such suite; test/corpus/build makes the corpus".into());
                trials.push(
                    Trial::test(&name, missing).with_ignored_flag(may_skip && suite.starts_with(&corpus)),
                );
            }
            let skips = may_skip && tools.iter().any(|tool| which::which(tool).is_err());
            trials.extend(inputs.into_iter().map(|input| {
                Trial::test(format!("{name}::{}", input.name), move || check(&input)).with_ignored_flag(skips)
            }));
        }
    }
    trials.extend(allocators::trials(&traps, 1).into_iter().chain(allocators::trials(&conformance, 10)));
    let small = Input::all_in(&traps).into_iter().find(|input| input.name == "phi-swap").unwrap();
    trials.push(Trial::test("allocated::from_outside", move || allocators::register_another(&small)));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
