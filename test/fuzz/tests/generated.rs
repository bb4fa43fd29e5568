//! A quick slice of what `waveloom-fuzz` runs.

use std::ops::Range;

use clap::ValueEnum;
use waveloom_fuzz::{Case, Failure, Feature, Front, Recipe, Target};

fn generate(recipe: &Recipe, seed: u64) -> Case {
    recipe.generate(seed).expect("the options fit")
}

/// The results must not have collapsed, or a wrong one would seldom show. An arm that is not taken leaves zeros.
fn check(recipe: &Recipe, seeds: Range<u64>) {
    let (mut lively_values, mut values) = (0, 0);
    for seed in seeds {
        let mut case = generate(recipe, seed);
        let outcome = case.expected().and_then(|expected| {
            let [lively, all] = case.lively_values(&expected);
            (lively_values, values) = (lively_values + lively, values + all);
            case.check(&expected).map_err(|failure| failure.to_string())
        });
        outcome.unwrap_or_else(|failure| panic!("seed {seed}, {}: {failure}\n{}", case.settings, case.text));
    }
    assert!(8 * lively_values > values, "only {lively_values} of {values} values are neither 0 nor NaN");
}

#[test]
fn seeds_of_each_feature_alone() {
    for &feature in Feature::value_variants() {
        check(&Recipe { features: vec![feature], size: 8, ..Recipe::default() }, 0..5);
    }
}

#[test]
fn seeds_of_llvm_ir() {
    check(&Recipe { fronts: vec![Front::Llvm], size: 32, ..Recipe::default() }, 100..200);
}

#[test]
fn seeds_of_mlir() {
    check(&Recipe { fronts: vec![Front::Kernel, Front::Gpu], size: 24, ..Recipe::default() }, 200..230);
}

#[test]
fn seeds_of_control_flow_under_pressure() {
    use Feature::*;
    let (features, targets) = (vec![Control, Twins, Guards, Nests, Pressure], vec![Target::Gfx942]);
    let (fronts, regalloc) = (vec![Front::Llvm], Some("ssa".into()));
    check(&Recipe { fronts, features, targets, regalloc, size: 24, ..Recipe::default() }, 300..340);
}

#[test]
fn a_seed_always_gives_the_same_case() {
    for seed in 0..8 {
        let [first, second] = [0; 2].map(|_| generate(&Recipe::default(), seed));
        assert_eq!((first.text, first.launch, first.settings), (second.text, second.launch, second.settings));
    }
}

#[test]
fn a_wrong_result_and_a_refusal_are_failures() {
    let recipe =
        Recipe { fronts: vec![Front::Llvm], targets: vec![Target::Gfx942], size: 8, ..Recipe::default() };
    let mut case = generate(&recipe, 0);
    let expected = case.expected().unwrap();
    case.text = case.text.replace("%global = add", "%global = mul");
    assert!(matches!(case.check(&expected), Err(Failure::Wrong(_))));
    case.settings.min_waves = Some(99);
    assert!(matches!(case.check(&expected), Err(Failure::NoCode(_))));
}
