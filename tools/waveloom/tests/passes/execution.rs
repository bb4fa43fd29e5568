//! The general passes must not change what a generated program stores. `WAVELOOM_SEEDS` sets how many are tried.

use waveloom::pass::{Pipeline, RunOptions};
use waveloom::text::{self, PrintOptions};
use waveloom::verify::verify;
use waveloom::{Context, Result, Unit, standard_context, standard_passes};
use waveloom_launch::Launch;

use crate::programs::{Dialects, LANES, SLOTS, program};

const GENERAL: &[&str] = &[
    "canonicalize{test-convergence max-iterations=100}",
    "canonicalize{top-down=false max-iterations=1}",
    "canonicalize{region-simplify=disabled}",
    "cse",
    "sccp",
    "dce",
    "inline",
    "inline{default-pipeline=''}",
    "symbol-dce",
    "loop-invariant-code-motion",
];

fn stored(context: &Context, module: &Unit, launch: &Launch) -> Result<Vec<u8>> {
    let mut bindings = launch.bind();
    waveloom_interpreter::run(context, module, launch, &mut bindings, &Default::default())?;
    Ok(bindings.contents(0).to_vec())
}

/// Runs passes in a random order, with a lowering to blocks somewhere among them, and executes the IR after each.
fn check(dialects: Dialects, lowering: &str) {
    let (context, registry) = (standard_context(), standard_passes());
    let seeds = std::env::var("WAVELOOM_SEEDS").map_or(20, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut module = text::parse(&context, "in.mlir", program(&mut random, dialects)).unwrap();
        verify(&context, &module).unwrap_or_else(|error| panic!("seed {seed}: {}", error.render(&context)));
        let contents: Vec<u32> = (0..LANES * SLOTS).map(|_| random.u32(..) >> random.u32(..32)).collect();
        let launch = format!(
            r#"{{"kernel": "k", "grid": [1, 1, 1], "block": [{LANES}, 1, 1],
                "args": [{{"type": "u32", "buffer": {contents:?}}}, {{"type": "u32", "value": {}}}]}}"#,
            random.u32(..9)
        );
        let launch = Launch::parse(&launch).unwrap();
        let wanted = stored(&context, &module, &launch).unwrap();

        let mut steps: Vec<&str> = (0..6).map(|_| GENERAL[random.usize(..GENERAL.len())]).collect();
        steps.insert(random.usize(..steps.len()), lowering);
        for step in steps {
            let (before, options) = (module.clone(), RunOptions { verify_each: true, ..Default::default() });
            let pipeline = Pipeline::parse(&context, &registry, step).unwrap();
            let result =
                pipeline.run(&context, &mut module, options).and_then(|_| stored(&context, &module, &launch));
            let fault = match result {
                Ok(bytes) if bytes == wanted => continue,
                Ok(_) => "it stores other values".to_owned(),
                Err(error) => error.render(&context),
            };
            panic!(
                "seed {seed}: after {step} on this, {fault}\n{}",
                text::print(&context, &before, PrintOptions::default())
            );
        }
    }
}

#[test]
fn passes_keep_the_meaning_of_mlirs_dialects() {
    check(Dialects::Mlir, "convert-scf-to-cf");
}

#[test]
fn passes_keep_the_meaning_of_kernels() {
    check(Dialects::Kernel, "convert-kernel-to-cfg");
}
