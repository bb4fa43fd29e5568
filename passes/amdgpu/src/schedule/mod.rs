//! `schedule`: orders each block for occupancy first, and then for latency. docs/internals/scheduling.md gives the design.
//!
//! Requires a function in lane form, before allocation. Ensures the same results and the same control flow.

mod atoms;
mod facts;
mod frugal;
mod graph;
mod hoisting;
mod latency;
mod liveness;
mod memory;
mod queue;
mod read;
mod remaking;
mod sinking;
mod survey;

use waveloom_core::analysis::{Dominance, Frequencies, LayoutCycles};
use waveloom_core::pass::{Options, Pass, PassContext, PassDef, Preserved};
use waveloom_core::transform::{is_pure, remove_dead_code};
use waveloom_core::{Body, Result, Unit, bail};
use waveloom_dialects::machine;

use self::graph::{Pressure, SCALAR, VECTOR};
use self::hoisting::Hoister;
pub(crate) use self::hoisting::start_of_exit;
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

/// The registers that the earlier steps leave free if they can, for loads to start early in.
const VECTORS_FOR_LOADS: i32 = 12;
const SCALARS_FOR_LOADS: i32 = 8;
/// Where LDS holds the waves back, registers are free, but loads gain little from more than these.
const MOST_SPARE_VECTORS: i32 = 32;
/// More waves hide only part of a kernel's time, so they are worth this share of what they could at most.
const WORTH_OF_WAVES: f32 = 0.15;

struct Schedule(Limits);

impl Pass for Schedule {
    fn run(&self, function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
        let chip = chip_of(pass.context, pass.parent_attrs, function.loc)?;
        let budget = Budget::new(pass.context, function, chip, self.0)?;
        if function.attrs.has(pass.context, machine::attrs::WAVE_FORM) {
            bail!(function.loc, "'schedule' runs before 'lower-exec-masks'");
        }
        if function.body.blocks(Body::ROOT).len() > 1 {
            let dominance = pass.analysis::<Dominance>(function);
            sinking::sink(&mut function.body, &dominance);
        }
        let enough = beside_loads(room(budget, chip.waves_per_simd));
        let mut survey = Survey::new(&function.body, chip, enough);
        if remake(function, pass, budget, &survey) || hoist(function, pass, budget, &survey) {
            // The new one takes its memory.
            drop(survey);
            survey = Survey::new(&function.body, chip, enough);
        }
        survey.hide_latency(limit(budget, &survey));
        survey.apply(&mut function.body);
        Ok(Preserved::ControlFlow)
    }
}

/// The pressure that fits so many waves.
fn room(budget: Budget, waves: u32) -> Pressure {
    let vectors = budget.chip.vgprs_for_waves(waves).min(budget.vectors);
    [vectors as i32 - VECTORS_FOR_COPIES, budget.scalars as i32 - SCALARS_FOR_MASKS]
}

fn beside_loads(mut pressure: Pressure) -> Pressure {
    pressure[VECTOR] -= VECTORS_FOR_LOADS;
    pressure[SCALAR] -= SCALARS_FOR_LOADS;
    pressure
}

fn waves(budget: Budget, vectors: i32) -> u32 {
    budget.chip.waves_by_vgprs((vectors + VECTORS_FOR_COPIES) as u32)
}

/// The pressure that costs no wave.
fn limit(budget: Budget, survey: &Survey) -> Pressure {
    let peak = survey.peak()[VECTOR];
    let mut limit = room(budget, waves(budget, peak));
    limit[VECTOR] = limit[VECTOR].max(room(budget, budget.most_waves)[VECTOR].min(peak + MOST_SPARE_VECTORS));
    limit
}

fn remake(function: &mut Unit, pass: &mut PassContext<'_>, budget: Budget, survey: &Survey) -> bool {
    let (peak, floor) = (survey.peak()[VECTOR], room(budget, budget.most_waves)[VECTOR]);
    if peak <= floor {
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
        (plan.peak <= target && plan.cost <= work * gain * WORTH_OF_WAVES).then_some(plan)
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
    if survey.graph.stretches.len() < 2 {
        return false;
    }
    let cycles = pass.analysis::<LayoutCycles>(function);
    let limit = beside_loads(limit(budget, survey));
    !cycles.0.is_empty()
        && Hoister::new(&function.body, &cycles.0, survey, limit).run(&mut function.body, survey)
}
