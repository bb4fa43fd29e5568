//! Joining a nest of short divergent branches into straight code.
//!
//! Each block of a nest costs instructions that set the exec mask. Flattened, its arithmetic runs for all lanes and is
//! selected, and each block that accesses memory or may trap keeps one guard, on all the conditions that led to it. Each
//! work-item loads and stores what it did, in the same order.

mod cost;
mod nest;
mod plan;
mod rewrite;

use std::cell::LazyCell;

use waveloom_core::Unit;
use waveloom_core::pass::PassContext;

use self::cost::Balance;
use self::nest::Nest;
use self::plan::Plan;
use super::{View, terminator};
use crate::meld::Kinds;

pub(super) fn flatten(unit: &mut Unit, pass: &PassContext<'_>, view: &View) -> bool {
    let (context, body) = (pass.context, &unit.body);
    if !view.cycles.are_reducible() {
        return false;
    }
    let kinds = LazyCell::new(|| Kinds { context, body, uniformity: view.across_wave(context, unit) });
    let balance = LazyCell::new(|| Balance::of(&kinds, &view.cycles));
    // Inner nests come first, and give way to one around them that saves more than they do together.
    let mut chosen = Vec::<(Plan, i64)>::new();
    for nest in view.branches.iter().rev().filter_map(|&head| Nest::below(context, body, view, head)) {
        let Some(plan) = Plan::of(&kinds, nest) else { continue };
        let is_vector_bound = || balance.is_vector_bound(&view.cycles, plan.nest.head);
        let is_within = |(other, _): &&(Plan, i64)| plan.nest.place(other.nest.head).is_some();
        let within = chosen.iter().rev().take_while(is_within);
        match cost::saving(&kinds, &view.dominance, &plan, is_vector_bound) {
            Ok(saved) if saved > within.clone().map(|&(_, saved)| saved).sum() => {
                chosen.truncate(chosen.len() - within.count());
                chosen.push((plan, saved));
            }
            Ok(_) => {}
            Err(reason) => view.refuse(body.loc(terminator(body, plan.nest.head)), "not flattened", reason),
        }
    }
    for (plan, saved) in chosen.iter().rev() {
        pass.remark(unit.body.loc(terminator(&unit.body, plan.nest.head)), || {
            let (blocks, guards) = (plan.nest.inner.len(), plan.nest.guarded().count());
            format!("flattened: blocks {blocks}, guards left {guards}, cycles saved {saved}")
        });
        rewrite::apply(context, &mut unit.body, plan);
    }
    !chosen.is_empty()
}
