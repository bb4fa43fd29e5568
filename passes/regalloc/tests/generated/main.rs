//! The allocators and their checker, on generated functions. `WAVELOOM_SEEDS` sets how many.

mod execution;
mod generator;
mod toy;

use fastrand::Rng;
use toy::Toy;
use waveloom_core::analysis::{Cycles, Frequencies};
use waveloom_core::entity::EntityRef;
use waveloom_core::verify::verify;
use waveloom_core::{Body, Context, Op, Result, Unit};
use waveloom_dialects::machine::{self, File, Registers};
use waveloom_regalloc::{Allocator, Coalescing, Job, Outcome, Target, allocators, check};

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

/// Each that ships, and one that leaves everything to be spilled.
fn all_allocators() -> Vec<(&'static str, &'static Allocator)> {
    const IDLE: Allocator = Allocator::new(Coalescing::Copies, |_| {});
    let shipped = allocators::ALL.iter().map(|plugin| (plugin.name, plugin.value.downcast_ref().unwrap()));
    shipped.chain([("idle", &IDLE)]).collect()
}

/// The default allocator gets every seed, and the others take turns unless `WAVELOOM_SEEDS` is set.
fn allocators_for(seed: u64) -> Vec<(&'static str, &'static Allocator)> {
    let all = all_allocators();
    match std::env::var_os("WAVELOOM_SEEDS") {
        Some(_) => all,
        None => vec![all[0], all[1 + seed as usize % (all.len() - 1)]],
    }
}

fn allocate(
    context: &Context,
    function: &mut Unit,
    toy: &Toy,
    allocator: &Allocator,
    checked: bool,
) -> Result<Outcome> {
    let frequencies = Frequencies::estimate(&function.body, &Cycles::new(&function.body, Body::ROOT));
    Job::read(context, &mut function.body, toy, &frequencies)?.allocate(allocator, checked)
}

#[test]
fn allocated_functions_verify_pass_the_checker_and_run_alike() {
    let context = context();
    let (mut spilling, mut moving) = (0, 0);
    for seed in seeds().chain(REGRESSIONS) {
        let (original, toy) = generator::generate(&context, seed);
        verify(&context, &original).unwrap_or_else(|error| panic!("seed {seed}, before: {error}"));
        for (name, allocator) in allocators_for(seed) {
            let mut function = original.clone();
            let outcome = allocate(&context, &mut function, &toy, allocator, true)
                .unwrap_or_else(|error| panic!("seed {seed}, {name}: {error}"));
            verify(&context, &function).unwrap_or_else(|error| panic!("seed {seed}, {name}: {error}"));
            assert!(runs_alike(&original.body, &function.body, &toy), "seed {seed}, {name}");
            if name == "ssa" {
                spilling += u64::from(outcome.slots.min(1));
                moving += u64::from(outcome.moves.min(1));
            }
        }
    }
    assert!(spilling > seeds().end / 10 && moving > seeds().end / 2, "the generator has become too easy");
}

/// The shared walk could hide an allocator that decides badly, or not at all.
#[test]
fn the_allocators_on_ranges_seldom_need_repairs() {
    let context = context();
    for (name, allocator) in all_allocators().into_iter().skip(1) {
        let needs_repairs = |&seed: &u64| {
            let (mut function, toy) = generator::generate(&context, seed);
            allocate(&context, &mut function, &toy, allocator, false).unwrap().repairs > 0
        };
        let count = seeds().step_by(12).filter(needs_repairs).count();
        assert!(count <= seeds().step_by(12).count() / 10, "{name} needed repairs in {count} functions");
    }
}

#[test]
fn any_budget_is_met_or_refused() {
    let context = context();
    for seed in seeds() {
        let (original, mut toy) = generator::generate(&context, seed);
        toy.count = seed as u32 % 12;
        for (name, allocator) in allocators_for(seed) {
            if let Err(error) = allocate(&context, &mut original.clone(), &toy, allocator, true) {
                assert!(error.message().contains("budget"), "seed {seed}, {name}: {error}");
            }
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
        // The checker starts from the function as reading leaves it.
        let frequencies = Frequencies::estimate(&function.body, &Cycles::new(&function.body, Body::ROOT));
        Job::read(&context, &mut function.body, &toy, &frequencies).unwrap();
        let before = function.body.clone();
        allocate(&context, &mut function, &toy, all_allocators()[0].1, false).unwrap();
        let mut rng = Rng::with_seed(seed);
        for _ in 0..8 {
            let mut mutant = function.body.clone();
            mutate(&mut mutant, before.op_count(), &toy, &mut rng);
            let is_accepted =
                check(&before, &mutant, &toy).map_err(|error| assert!(error.is_internal())).is_ok();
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
