//! `interchange-loops`.
//!
//! Makes neighbouring accesses touch neighbouring memory, in two ways. `nest` exchanges two loops, so that the inner one
//! walks along the rows. `lanes` exchanges a loop with the work-items of the group, so that the lanes of a wave do.

mod lanes;
mod nest;

use waveloom_core::entity::SecondaryMap;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::{Op, Result, Unit};
use waveloom_dialects::kernel::{self, Variance};

use super::counted::Loop;
use super::{Tally, loops, require};

pub const PASS: PassDef = PassDef {
    name: "interchange-loops",
    summary: "Exchanges a loop with another, or with the work-items, so that accesses coalesce",
    anchor: Some(kernel::FUNC),
    options: &[],
    create: |_| Box::new(run),
};

fn run(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let (context, all, mut tally) = (pass.context, loops(&unit.body), Tally::new("interchanged"));
    if all.is_empty() {
        return Ok(Preserved::Everything);
    }
    // Every choice is made before any change, which the analysis would not know of.
    let variance = Variance::of(context, unit);
    let exchanges = all
        .iter()
        .filter_map(|&op| Some((op, lanes::plan(context, unit, &variance, Loop::of(&unit.body, op)?)?)));
    let mut done = rustc_hash::FxHashSet::default();
    for (op, plan) in exchanges.collect::<Vec<_>>() {
        let loc = unit.body.loc(op);
        if tally.note(pass, loc, plan.map(|plan| plan.apply(context, &mut unit.body))) {
            done.insert(op);
        }
    }
    let mut inner_loops = SecondaryMap::<Op, u32>::new();
    all.iter().filter_map(|&op| unit.body.parent_of(op)).for_each(|parent| inner_loops[parent] += 1);
    // From the outside in, so that a loop can sink several levels.
    for op in all.into_iter().filter(|op| !done.contains(op)) {
        let (body, loc) = (&unit.body, unit.body.loc(op));
        let outer = body
            .parent_of(op)
            .and_then(|parent| Loop::of(body, parent))
            .filter(|outer| !done.contains(&outer.op));
        if let Some((outer, inner)) = outer.zip(Loop::of(body, op)) {
            let is_alone = require(inner_loops[outer.op] == 1, "the loop around it holds others too");
            tally.note(pass, loc, is_alone.and_then(|()| nest::exchange(context, unit, outer, inner)));
        }
    }
    Ok(tally.finish(pass))
}
