//! `schedule`: orders each block for occupancy first, and then for latency. docs/scheduling.md gives the design.
//!
//! Requires a function in lane form, before allocation. Ensures the same results and the same control flow.

mod atoms;
mod frugal;
mod graph;
mod hoisting;
mod latency;
mod memory;
mod remaking;
mod survey;

use waveloom_core::analysis::{Frequencies, LayoutCycles};
use waveloom_core::pass::{Options, Pass, PassContext, PassDef, Preserved};
use waveloom_core::transform::{is_pure, remove_dead_code};
use waveloom_core::{Result, Unit, bail};
use waveloom_dialects::machine;

use self::graph::{Pressure, SCALAR, VECTOR};
use self::hoisting::Hoister;
use self::remaking::Remaker;
use self::survey::Survey;
use crate::chip_of;
use crate::registers::{Budget, Limits};

pub const SCHEDULE: PassDef = PassDef {
    name: "schedule",
    summary: "Orders the instructions of each block, to hide latency in the registers that occupancy allows",
    anchor: Some(machine::FUNC),
    options: &[Limits::MAX_VGPRS, Limits::MAX_SGPRS, Limits::MIN_WAVES],
    create: |options: &Options| Box::new(Schedule(Limits::of(options))),
};

/// The scalar registers that are left to masks and their code, which does not exist yet.
const SCALARS_FOR_MASKS: i32 = 24;
/// The vector registers that are left to the allocator, for alignment and copies.
const VECTORS_FOR_COPIES: i32 = 2;

struct Schedule(Limits);

pub fn knob(name: &str, default: i32) -> i32 {
    std::env::var(name).map_or(default, |it| it.parse().unwrap())
}

impl Pass for Schedule {
    fn run(&self, function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
        let chip = chip_of(pass.context, pass.parent_attrs, function.loc)?;
        let budget = Budget::new(pass.context, function, chip, self.0)?;
        if function.attrs.has(pass.context, machine::attrs::WAVE_FORM) {
            bail!(function.loc, "'schedule' runs before 'lower-exec-masks'");
        }
        let enough = beside_loads(room(budget, chip.waves_per_simd));
        let mut survey = Survey::new(&function.body, chip, enough);
        if remake(function, pass, budget, &survey) || hoist(function, pass, budget, &survey) {
            survey = Survey::new(&function.body, chip, enough);
        }
        if knob("SHOW", 0) == 1 {
            eprintln!("{} {:?} {:?}", function.name(pass.context), survey.peak(), limit(budget, &survey));
        }
        survey.hide_latency(limit(budget, &survey));
        survey.apply(&mut function.body);
        Ok(Preserved::ControlFlow)
    }
}

/// The pressure that fits so many waves.
fn room(budget: Budget, waves: u32) -> Pressure {
    let vectors = budget.chip.vgprs_for_waves(waves).min(budget.vectors);
    [vectors as i32 - VECTORS_FOR_COPIES, budget.scalars as i32 - SCALARS_FOR_MASKS, 0]
}

fn beside_loads(mut pressure: Pressure) -> Pressure {
    pressure[VECTOR] -= knob("ROOM", 16);
    pressure
}

fn waves(budget: Budget, vectors: i32) -> u32 {
    budget.chip.waves_by_vgprs((vectors + VECTORS_FOR_COPIES) as u32)
}

/// The pressure that costs no wave.
fn limit(budget: Budget, survey: &Survey) -> Pressure {
    let peak = survey.peak()[VECTOR];
    let mut limit = room(budget, waves(budget, peak + knob("HEAD", 0)));
    // Where LDS holds the waves back, registers are free, but loads need only so many.
    limit[VECTOR] = limit[VECTOR].max(room(budget, budget.most_waves)[VECTOR].min(peak + knob("SPARE", 32)));
    limit
}

fn remake(function: &mut Unit, pass: &mut PassContext<'_>, budget: Budget, survey: &Survey) -> bool {
    let (peak, floor) = (survey.peak()[VECTOR], room(budget, budget.most_waves)[VECTOR]);
    if peak <= floor || knob("REMAKE", 1) == 0 {
        return false;
    }
    let (frequencies, body) = (pass.analysis::<Frequencies>(function), &mut function.body);
    let remaker = Remaker::new(body, budget.chip, survey, &frequencies, floor);
    let stretches = survey.graph.stretches.iter();
    let work: f32 = stretches.map(|it| frequencies.of_block(it.block) * it.nodes.len() as f32).sum();
    let (present, spill_free) = (waves(budget, peak), room(budget, 1)[VECTOR]);
    let for_waves = (present + 1..=budget.most_waves).rev().find_map(|waves| {
        let target = room(budget, waves)[VECTOR];
        let (plan, gain) = (remaker.plan(target), 1.0 - present as f32 / waves as f32);
        (plan.peak <= target && plan.cost <= work * gain * knob("WORTH", 15) as f32 / 100.0).then_some(plan)
    });
    let Some(plan) = for_waves.or_else(|| (peak > spill_free).then(|| remaker.plan(spill_free))) else {
        return false;
    };
    if plan.is_empty() {
        return false;
    }
    survey.apply(body);
    remaker.carry_out(body, &plan);
    remove_dead_code(body, |body, op| is_pure(pass.context, body, op) && body.opcode(op) != machine::LIVE_IN);
    true
}

fn hoist(function: &mut Unit, pass: &mut PassContext<'_>, budget: Budget, survey: &Survey) -> bool {
    let cycles = pass.analysis::<LayoutCycles>(function);
    let mut limit = beside_loads(limit(budget, survey));
    limit[SCALAR] -= knob("SROOM", 8);
    !cycles.0.is_empty()
        && knob("HOIST", 1) == 1
        && Hoister::new(&function.body, &cycles.0, survey, limit).run(&mut function.body, survey)
}
