//! A quick slice of what `waveloom-fuzz` runs.

use clap::ValueEnum;
use waveloom_fuzz::{Backend, Feature, generate};

fn check(features: &[Feature], seeds: u64, size: u32) {
    for seed in 0..seeds {
        let case = generate(seed, features, size);
        case.check(Backend::Waveloom).unwrap_or_else(|failure| panic!("{failure}\n{}", case.ir));
    }
}

#[test]
fn each_feature_alone() {
    Feature::value_variants().iter().for_each(|&feature| check(&[feature], 40, 12));
}

#[test]
fn features_together() {
    check(Feature::value_variants(), 200, 48);
}

#[test]
fn each_allocator() {
    for (seed, allocator) in (0..21).zip(waveloom::regalloc::allocators::ALL.iter().cycle()) {
        let mut case = generate(seed, Feature::value_variants(), 32);
        case.allocator = Some(allocator.name.into());
        case.check(Backend::Waveloom)
            .unwrap_or_else(|failure| panic!("{}: {failure}\n{}", allocator.name, case.ir));
    }
}

#[test]
fn with_the_scalar_passes() {
    for seed in 200..240 {
        let case = generate(seed, Feature::value_variants(), 48).unoptimized();
        assert!(case.ir.contains("optnone"));
        case.check(Backend::Waveloom).unwrap_or_else(|failure| panic!("{failure}\n{}", case.ir));
    }
}

#[test]
fn with_profiles_that_lie() {
    for seed in 240..256 {
        let mut case = generate(seed, Feature::value_variants(), 48);
        case.forged_profile = Some(seed);
        case.check(Backend::Waveloom).unwrap_or_else(|failure| panic!("{failure}\n{}", case.ir));
    }
}

#[test]
fn hundreds_of_masks_fit_a_small_budget() {
    use Feature::*;
    let features = [Integers, Floats, Vectors, Memory, Atomics, Control, Twins, Waves, Pressure];
    let case = generate(7456, &features, 64);
    assert_eq!(case.max_vgprs, Some(20));
    case.check(Backend::Waveloom).unwrap();
}

#[test]
fn as_ptx() {
    for seed in 0..60 {
        let case = generate(seed, Feature::value_variants(), 32);
        case.check(Backend::Ptx).unwrap_or_else(|failure| panic!("{failure}\n{}", case.ir));
    }
}

#[test]
fn a_seed_always_gives_the_same_case() {
    let [first, second] = [0; 2].map(|_| generate(7, Feature::value_variants(), 64));
    assert_eq!((first.ir, first.launch), (second.ir, second.launch));
}

#[test]
fn a_case_that_cannot_run_fails() {
    let mut case = generate(0, &[Feature::Integers], 8);
    case.max_vgprs = Some(1);
    assert!(case.check(Backend::Waveloom).unwrap_err().contains("too small"));
}
