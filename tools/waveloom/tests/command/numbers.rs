//! Launch files and profiles with extreme numbers in any place: they are refused, or all that follows copes.

use regex::{Captures, Regex};
use waveloom::launch::Launch;
use waveloom::{CompileOptions, Compiler, Language, Profile, standard_context, standard_passes};

const EXTREMES: &str =
    "0 1 2 -1 255 1024 65536 4294967295 9007199254740992 18446744073709551615 1e400 0.5 null [] \"nan\"";

/// The text, with about one of its numbers in `odds` replaced.
fn vary(text: &str, odds: u8, random: &mut fastrand::Rng) -> String {
    let extremes: Vec<&str> = EXTREMES.split(' ').collect();
    let replace = |old: &Captures| match random.u8(..odds) {
        0 => extremes[random.usize(..extremes.len())].to_owned(),
        _ => old[0].to_owned(),
    };
    thread_local!(static NUMBER: Regex = Regex::new(r"\b[0-9]+\b").unwrap());
    NUMBER.with(|number| number.replace_all(text, replace).into_owned())
}

#[test]
fn a_launch_that_is_accepted_can_be_bound_and_written_again() {
    let sample = r#"{"version": 1, "kernel": "k", "grid": [2, 1, 1], "block": [4, 1, 1], "args": [
        {"type": "f16", "buffer": [1, 2], "expect": [1, 3], "ulp": 1}, {"type": "i8", "value": [1, 2]},
        {"type": "u64", "buffer": [5], "expect": [7], "tolerance": 1}, {"type": "u8", "count": 3}, {"local_bytes": 8}]}"#;
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..500 {
        let text = vary(sample, 10, &mut random);
        let Ok(launch) = Launch::parse(&text) else { continue };
        let bindings = launch.bind();
        let again = Launch::parse(&launch.to_json(&bindings)).unwrap();
        assert_eq!(again, launch, "{text}");
        let verdict = |launch: &Launch| launch.check(&bindings).map_err(|mismatches| mismatches.to_string());
        assert_eq!(verdict(&again), verdict(&launch));
        assert_eq!(launch.packet(0, 0, 0).len(), 64);
        assert_eq!(launch.group(launch.group_count() - 1), launch.grid.map(|size| size - 1));
        accepted += 1;
    }
    assert!(accepted > 100, "{accepted}");
}

#[test]
fn a_profile_that_is_accepted_does_not_change_a_result() {
    let (context, passes) = (standard_context(), standard_passes());
    let kernel = include_str!("../../../../docs/examples/spmv.mlir");
    let launch = Launch::parse(include_str!("../../../../docs/examples/spmv.launch.json")).unwrap();
    let mut compiler = Compiler::new(&context, &passes, CompileOptions::default()).unwrap();
    let module = compiler.read(context.add_source("k", kernel.into()).unwrap(), Language::Mlir).unwrap();
    let recorded = compiler.record_profile(&module, &launch, Default::default()).unwrap().to_json();
    let mut random = fastrand::Rng::with_seed(1);
    let sources = (0..2000).map(|_| context.add_source("profile", vary(&recorded, 3, &mut random)).unwrap());
    let profiles: Vec<Profile> = sources.filter_map(|source| Profile::parse(source).ok()).take(12).collect();
    assert_eq!(profiles.len(), 12);
    for profile in profiles {
        let options = CompileOptions { profile: Some(profile), ..CompileOptions::default() };
        let object = Compiler::new(&context, &passes, options).unwrap().compile("k", kernel, Language::Mlir);
        let object = waveloom_sim::CodeObject::parse(&object.unwrap().bytes).unwrap();
        let mut bindings = launch.bind();
        waveloom_sim::run(&object, &launch, &mut bindings, &Default::default()).unwrap();
        assert!(launch.check(&bindings).unwrap() > 0);
    }
}
