//! What the prover takes for granted: that the solver is told what the evaluator computes, and that instructions do
//! what `gcn.loom` says. Without z3 the first is reported as ignored, unless `WAVELOOM_NO_SKIP` is set.

mod encoding;
mod instructions;

use libtest_mimic::{Arguments, Trial};

fn main() {
    let skips = std::env::var_os("WAVELOOM_NO_SKIP").is_none() && which::which("z3").is_err();
    let trials = vec![
        Trial::test("primitives_are_encoded_as_they_evaluate", encoding::agrees).with_ignored_flag(skips),
        Trial::test("instructions_mean_what_the_simulator_does", instructions::agree),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
