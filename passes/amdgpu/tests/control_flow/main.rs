//! Random control flow gives each lane the same trace as written, after `structurize`, and as a wave under exec masks.
//!
//! `WAVELOOM_SEEDS` sets the number of programs.

mod generate;
mod lane;
mod select;
mod wave;

use fastrand::Rng;
use waveloom_amdgpu::LOWER_EXEC_MASKS;
use waveloom_cfg::{STRUCTURIZE, check_structurized};
use waveloom_core::analysis::ReversePostOrder;
use waveloom_core::pass::{Analyses, Options, PassContext, PassDef};
use waveloom_core::verify::verify;
use waveloom_core::{Attributes, Body, Context, SymbolTable, Unit};

const LANES: usize = 8;
/// Each program runs with this many uniform inputs.
const GROUPS: u32 = 4;
/// These give an empty block that would overwrite a uniform argument, a side entry that looks like the end of a
/// closed range, and a constant that lanes take out of a cycle.
const RARE_SEEDS: [u64; 3] = [1356, 5675, 5743];

/// The values that one lane stores, in order.
type Trace = Vec<u32>;

fn run_pass(context: &Context, pass: &PassDef, unit: &mut Unit) {
    let symbols = SymbolTable::default();
    let state = &mut PassContext::new(context, &symbols, Attributes::EMPTY);
    (pass.create)(&Options::defaults(pass)).run(unit, state).unwrap();
    verify(context, unit).unwrap();
    assert_eq!(ReversePostOrder::new(&unit.body, Body::ROOT).len(), unit.body.blocks(Body::ROOT).len());
}

fn traces(context: &Context, unit: &Unit, group: u32, blocks: usize) -> Option<Vec<Trace>> {
    (0..LANES as u32).map(|lane| lane::run(context, &unit.body, group, lane, blocks)).collect()
}

/// Returns the number of runs that were compared.
fn check(context: &Context, seed: u64) -> usize {
    let rng = &mut Rng::with_seed(seed);
    let mut unit = generate::kernel(context, rng);
    let defined: Vec<_> =
        (0..GROUPS).filter_map(|group| Some((group, traces(context, &unit, group, 100)?))).collect();

    run_pass(context, &STRUCTURIZE, &mut unit);
    check_structurized(context, &unit, &mut Analyses::default()).unwrap();
    for (group, expected) in &defined {
        assert_eq!(traces(context, &unit, *group, 1000).as_ref(), Some(expected), "seed {seed}");
    }
    let once = format!("{:?}", unit.body);
    run_pass(context, &STRUCTURIZE, &mut unit);
    assert!(once == format!("{:?}", unit.body), "seed {seed}");

    select::to_lane_form(context, &mut unit, rng);
    run_pass(context, &LOWER_EXEC_MASKS, &mut unit);
    for (group, expected) in &defined {
        assert_eq!(&wave::run(&unit.body, *group, rng), expected, "seed {seed}");
    }
    defined.len()
}

#[test]
fn each_lane_keeps_its_trace() {
    let seeds = std::env::var("WAVELOOM_SEEDS").map_or(1000, |count| count.parse().unwrap());
    let mut context = Context::new();
    waveloom_dialects::register(&mut context).unwrap();
    let compared: usize = (0..seeds).chain(RARE_SEEDS).map(|seed| check(&context, seed)).sum();
    assert!(compared > 2 * seeds as usize, "only {compared} runs ended");
}
