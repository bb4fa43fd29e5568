//! Testing a uniform condition once, before two copies of the code that tests it again and again: a loop that does not
//! change it, or a stretch of code that has it at several places.

use rustc_hash::FxHashMap;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::pass::PassContext;
use waveloom_core::transform::SsaUpdater;
use waveloom_core::{Block, Body, Builder, Context, Cursor, Edge, Unit, Value};
use waveloom_dialects::{alu, cfg};

use super::candidates::between;
use super::profit::Profit;
use super::{View, condition, size, terminator};
use crate::copying::Copy;
use crate::jumps::jump_along;

/// Fewer branches than this save too little outside a loop, where the new one runs as often as they do.
const LEAST_REPEATS: usize = 3;
const MAX_BLOCKS: usize = 128;

/// Blocks that are entered only at the first, with the branches among them that test one value from outside.
struct Region {
    blocks: Vec<Block>,
    branches: Vec<Block>,
}

pub(super) fn unswitch(
    unit: &mut Unit,
    pass: &PassContext<'_>,
    view: &View,
    max_size: usize,
    profit: &mut Profit,
) -> bool {
    let (context, body) = (pass.context, &unit.body);
    // The branches on each value within each loop, in the order of their first.
    let (mut groups, mut places): (Vec<(Value, Vec<Block>)>, _) = (Vec::new(), FxHashMap::default());
    for (branch, tested) in
        view.branches.iter().filter_map(|&branch| Some((branch, condition(body, branch)?)))
    {
        let place = *places.entry((tested, view.cycles.innermost(branch))).or_insert(groups.len());
        groups.extend((place == groups.len()).then(|| (tested, Vec::new())));
        groups[place].1.push(branch);
    }

    let (mut chosen, mut is_taken) = (Vec::new(), SecondaryMap::<Block, bool>::new());
    for (tested, branches) in groups {
        let (first, home) = (branches[0], body.defining_block(tested).expect("the value is in a block"));
        let cycle = view
            .cycles
            .innermost(first)
            .filter(|&cycle| view.cycles.is_reducible(cycle) && !view.cycles.contains(cycle, home));
        let is_divergent = |&branch: &Block| view.across_wave(context, unit).has_divergent_branch(branch);
        if cycle.is_none() && branches.len() < LEAST_REPEATS || branches.iter().any(is_divergent) {
            continue;
        }
        let found = match cycle {
            Some(cycle) => Some(view.cycles.blocks(cycle))
                .filter(|blocks| blocks.len() <= max_size)
                .map(|blocks| (blocks.to_vec(), branches)),
            None => stretch(body, view, home, &branches),
        };
        let verdict = found.ok_or("there is too much to copy").and_then(|(blocks, branches)| {
            let (ops, saved) = (size(body, &blocks), branches.len() - usize::from(cycle.is_none()));
            if ops > max_size * branches.len() {
                return Err("there is too much to copy");
            }
            let may_run_once = |cycle| {
                let header = view.cycles.header(cycle);
                match view.measured.as_ref().zip(view.dominance.immediate_dominator(header)) {
                    Some((measured, before)) => measured.of_block(header) < 2.0 * measured.of_block(before),
                    None => view.across_wave(context, unit).has_divergent_exit(header),
                }
            };
            if saved == 1 && cycle.is_some_and(may_run_once) {
                return Err("the loop may stride over the work-items and run only once");
            }
            view.forbids_copying(context, unit, &blocks, first).map_or(Ok(()), Err)?;
            if is_taken[home] || blocks.iter().any(|&block| is_taken[block]) {
                return Err("another condition is being taken out of the same code");
            }
            profit.pay(view, first, saved, ops)?;
            Ok((ops, Region { blocks, branches }))
        });
        let loc = body.loc(terminator(body, first));
        let Ok((ops, region)) = verdict.map_err(|reason| view.refuse(loc, "not unswitched", reason)) else {
            continue;
        };
        pass.remark(loc, || match cycle {
            Some(_) => format!("unswitched: this uniform condition is tested before two copies of its loop of {ops} ops"),
            None => format!("unswitched: {} branches on this uniform condition become one, before two copies of {ops} ops", region.branches.len()),
        });
        region.blocks.iter().for_each(|&block| is_taken[block] = true);
        is_taken[home] = true;
        chosen.push(region);
    }
    let mut updater = SsaUpdater::default();
    chosen.iter().for_each(|region| region.duplicate(context, &mut unit.body, view, &mut updater));
    !chosen.is_empty()
}

/// The blocks of one iteration that lead to as many of the branches as have a dominator below the value's own block.
fn stretch(body: &Body, view: &View, home: Block, branches: &[Block]) -> Option<(Vec<Block>, Vec<Block>)> {
    let (mut top, mut count) = (branches[branches.len() - 1], 0);
    for &branch in branches.iter().rev() {
        let above = view.dominance.common_dominator(top, branch);
        if above == home
            || view.cycles.innermost(above) != view.cycles.innermost(branch)
            || view.cycles.headed_by(above).is_some()
        {
            break;
        }
        (top, count) = (above, count + 1);
    }
    let branches =
        branches.get(branches.len() - count..).filter(|branches| branches.len() >= LEAST_REPEATS)?;
    let inner = between(body, top, branches, MAX_BLOCKS)?;
    let ends = branches.iter().copied().filter(|&branch| branch != top);
    Some(([top].into_iter().chain(inner).chain(ends).collect(), branches.to_vec()))
}

impl Region {
    fn duplicate(&self, context: &Context, body: &mut Body, view: &View, updater: &mut SsaUpdater) {
        let top = self.blocks[0];
        let is_entry = |&edge: &Edge| !self.blocks.contains(&body.edge_source(edge));
        let entries: Vec<Edge> = body.incoming(top).iter().copied().filter(is_entry).collect();
        let (copy, choice) = (Copy::of(body, &view.cycles, &self.blocks), body.add_block(Body::ROOT));
        let args = body.add_args_like(choice, top);
        entries.into_iter().for_each(|edge| body.set_edge_target(edge, choice));

        let first = terminator(body, self.branches[0]);
        let (tested, loc) = (body.operands(first)[0], body.loc(first));
        let builder = &mut Builder::new(context, body, Cursor::End(choice), loc);
        // Control might never have come to a branch on it, so it may be poison.
        let frozen = alu::freeze(builder, tested);
        cfg::cond_br(builder, frozen, (copy.block(top), &args), (top, &args));
        for &branch in &self.branches {
            for (side, block) in [copy.block(branch), branch].into_iter().enumerate() {
                jump_along(context, body, body.outgoing(block)[side]);
            }
        }
        copy.repair(context, body, updater);
    }
}
