//! The allocator and its checker, on generated functions. `WAVELOOM_SEEDS` sets how many.

mod execution;
mod generator;
mod toy;

use fastrand::Rng;
use toy::Toy;
use waveloom_core::entity::EntityRef;
use waveloom_core::verify::verify;
use waveloom_core::{Body, Context, Op};
use waveloom_dialects::machine::{self, File, Registers};
use waveloom_regalloc::{Target, allocate, check};

fn context() -> Context {
    let mut context = Context::new();
    waveloom_dialects::register(&mut context).unwrap();
    context
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("WAVELOOM_SEEDS").map_or(240, |count| count.parse().unwrap())
}

/// Seeds that once found a fault. This one borrows a register on an edge into an irreducible cycle.
const REGRESSIONS: [u64; 1] = [11534];

fn runs_alike(before: &Body, after: &Body, toy: &Toy) -> bool {
    (0..3).all(|path| {
        execution::agree(
            &execution::run(before, before, toy, path),
            &execution::run(after, before, toy, path),
        )
    })
}

#[test]
fn allocated_functions_verify_pass_the_checker_and_run_alike() {
    let context = context();
    let (mut spilling, mut moving) = (0, 0);
    for seed in seeds().chain(REGRESSIONS) {
        let (mut function, toy) = generator::generate(&context, seed);
        verify(&context, &function).unwrap_or_else(|error| panic!("seed {seed}, before: {error}"));
        let before = function.body.clone();
        let outcome = allocate(&context, &mut function, &toy, true)
            .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        verify(&context, &function).unwrap_or_else(|error| panic!("seed {seed}, after: {error}"));
        assert!(runs_alike(&before, &function.body, &toy), "seed {seed}");
        spilling += u64::from(outcome.slots.min(1));
        moving += u64::from(outcome.moves.min(1));
    }
    assert!(spilling > seeds().end / 10 && moving > seeds().end / 2, "the generator has become too easy");
}

#[test]
fn any_budget_is_met_or_refused() {
    let context = context();
    for seed in seeds() {
        let (mut function, mut toy) = generator::generate(&context, seed);
        toy.count = seed as u32 % 12;
        if let Err(error) = allocate(&context, &mut function, &toy, true) {
            assert!(error.message().contains("budget"), "seed {seed}: {error}");
        }
    }
}

/// Moves one result to other registers, along with all its uses; changes one slot; or drops one store.
fn mutate(body: &mut Body, original_ops: usize, toy: &Toy, rng: &mut Rng) {
    let ops: Vec<Op> = body.ops_in(Body::ROOT).collect();
    let op = ops[rng.usize(..ops.len())];
    if op.index() >= original_ops && toy.spill_access(body, op).is_some() && rng.bool() {
        if body.opcode(op) == toy.store && rng.bool() {
            body.erase(op)
        } else {
            body.set_props(op, body.props(op) ^ 1)
        }
    } else if let Some(result) = rng.choice(body.results(op)).filter(|_| body.opcode(op) != machine::REG)
        && let Some(old) = Registers::of(body.ty(result)).filter(|it| it.file() == File::Scalar)
    {
        let alignment = toy.alignment(old.size);
        body.set_type(
            result,
            old.placed(rng.u32(..(toy.count - old.size).min(12)) / alignment * alignment).ty(),
        );
    }
}

#[test]
fn the_checker_rejects_every_mutant_that_runs_differently() {
    let context = context();
    let (mut wrong, mut harmless) = (0, 0);
    for seed in seeds().step_by(4) {
        let (mut function, toy) = generator::generate(&context, seed);
        let before = function.body.clone();
        allocate(&context, &mut function, &toy, false).unwrap();
        let mut rng = Rng::with_seed(seed);
        for _ in 0..8 {
            let mut mutant = function.body.clone();
            mutate(&mut mutant, before.op_count(), &toy, &mut rng);
            let is_accepted = check(&before, &mutant, &toy).is_ok();
            if !runs_alike(&before, &mutant, &toy) {
                assert!(!is_accepted, "seed {seed}");
                wrong += 1;
            } else if is_accepted {
                harmless += 1;
            }
        }
    }
    assert!(wrong > seeds().end / 4 && harmless > 0, "{wrong} wrong and {harmless} harmless mutants");
}
