//! Testing a uniform condition once, before two copies of the code that tests it again and again: a loop that does not
//! change it, or a stretch of code that has it at several places.

use rustc_hash::FxHashMap;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::pass::PassContext;
use waveloom_core::transform::SsaUpdater;
use waveloom_core::{Block, Body, Builder, Context, Cursor, Edge, Unit, Value};
use waveloom_dialects::{alu, arith, cfg};

use super::candidates::{Blocks, between};
use super::profit::Profit;
use super::{View, condition, size, terminator};
use crate::copying::Copy;
use crate::jumps::jump_along;

/// Fewer branches than this save too little outside a loop, where the new one runs as often as they do.
const LEAST_REPEATS: usize = 3;
const MAX_BLOCKS: usize = 128;

/// Blocks that are entered only at the first, with the branches among them that test one value. If the first
/// defines that value, only its terminator is copied.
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
    if view.cycles.is_empty() && view.branches.len() < LEAST_REPEATS {
        return false;
    }
    // The branches on each value within each loop, in the order of their first.
    let mut groups = Vec::<(Value, Blocks)>::with_capacity(view.branches.len());
    let mut places = FxHashMap::with_capacity_and_hasher(view.branches.len(), Default::default());
    for (branch, tested) in
        view.branches.iter().filter_map(|&branch| Some((branch, condition(body, branch)?)))
    {
        let place = *places.entry((tested, view.cycles.innermost(branch))).or_insert(groups.len());
        groups.extend((place == groups.len()).then(|| (tested, Blocks::new())));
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
                .map(|blocks| (blocks.to_vec(), branches.to_vec())),
            None => stretch(body, view, &branches),
        };
        let verdict = found.ok_or("there is too much to copy").and_then(|(blocks, branches)| {
            let copied = blocks.strip_prefix(&[home]).unwrap_or(&blocks);
            let (ops, saved) = (size(body, copied), branches.len() - usize::from(cycle.is_none()));
            if ops > max_size * branches.len() {
                return Err("there is too much to copy");
            }
            let may_run_once = |cycle| {
                let header = view.cycles.header(cycle);
                match view.measured.as_ref().zip(view.dominance.immediate_dominator(header)) {
                    Some((measured, before)) => measured.of_block(header) < 2.0 * measured.of_block(before),
                    None => view.across_wave(context, unit).has_divergent_exit(header) && !counts_by_one(body, header),
                }
            };
            if saved == 1 && cycle.is_some_and(may_run_once) {
                return Err("the loop may stride over the work-items and run only once");
            }
            view.forbids_copying(context, unit, copied, first).map_or(Ok(()), Err)?;
            if is_taken[home] || blocks.iter().any(|&block| is_taken[block]) {
                return Err("another condition is being taken out of the same code");
            }
            // A uniform branch within a divergent guard also makes the wave test that guard for lanes.
            let is_guarded = |&&branch: &&Block| {
                matches!(*body.incoming(branch), [edge] if cycle.is_none() && is_divergent(&body.edge_source(edge)))
            };
            let tests = branches.iter().filter(is_guarded).count();
            profit.pay(view, first, saved + tests, growth(body, view, copied, &branches))?;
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
    let (mut updater, has_changed) = (SsaUpdater::default(), !chosen.is_empty());
    chosen.into_iter().for_each(|region| region.duplicate(context, &mut unit.body, view, &mut updater));
    has_changed
}

/// The ops that both copies keep. Each drops the branches, and the arms that it never takes.
fn growth(body: &Body, view: &View, blocks: &[Block], branches: &[Block]) -> usize {
    let is_arm = |&arm: &Block| body.incoming(arm).len() == 1;
    let arms: Vec<Block> =
        branches.iter().flat_map(|&branch| body.successors(branch)).filter(is_arm).collect();
    let is_in_both = |&&block: &&Block| !arms.iter().any(|&arm| view.dominance.dominates(arm, block));
    let kept: usize = blocks.iter().filter(is_in_both).map(|&block| body.ops(block).count()).sum();
    kept.saturating_sub(branches.len())
}

/// Whether a loop's test is of a counter that rises or falls by 1, and so does not stride over the work-items.
fn counts_by_one(body: &Body, header: Block) -> bool {
    body.incoming(header).iter().any(|&edge| {
        let test = condition(body, body.edge_source(edge)).and_then(|tested| body.defining_op(tested));
        body.args(header).iter().zip(body.edge_args(edge)).any(|(&counter, &next)| {
            let sum = body.defining_op(next).filter(|&op| body.opcode(op) == arith::ADDI);
            let is_unit = |step| arith::as_scalar(body, step).is_some_and(|it| matches!(it.signed(), 1 | -1));
            test.is_some_and(|test| body.operands(test).iter().any(|&it| it == counter || it == next))
                && sum.is_some_and(
                    |sum| matches!(*body.operands(sum), [from, by] if from == counter && is_unit(by)),
                )
        })
    })
}

/// The blocks of one iteration that lead to as many of the branches as have a dominator within it.
fn stretch(body: &Body, view: &View, branches: &[Block]) -> Option<(Vec<Block>, Vec<Block>)> {
    let (mut top, mut count) = (branches[branches.len() - 1], 0);
    for &branch in branches.iter().rev() {
        let above = view.dominance.common_dominator(top, branch);
        if view.cycles.innermost(above) != view.cycles.innermost(branch)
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
    fn duplicate(mut self, context: &Context, body: &mut Body, view: &View, updater: &mut SsaUpdater) {
        let (home, tested) = (self.blocks[0], body.operands(terminator(body, self.branches[0]))[0]);
        if body.defining_block(tested) == Some(home) {
            let end = terminator(body, home);
            let (loc, rest) = (context.without_counts(body.loc(end)), body.split_block(end));
            cfg::br(&mut Builder::new(context, body, Cursor::End(home), loc), (rest, &[]));
            self.blocks
                .iter_mut()
                .chain(&mut self.branches)
                .filter(|it| **it == home)
                .for_each(|it| *it = rest);
        }
        let top = self.blocks[0];
        let is_entry = |&edge: &Edge| !self.blocks.contains(&body.edge_source(edge));
        let entries: Vec<Edge> = body.incoming(top).iter().copied().filter(is_entry).collect();
        let (copy, choice) = (Copy::of(body, &view.cycles, &self.blocks), body.add_block(Body::ROOT));
        let args = body.add_args_like(choice, top);
        entries.into_iter().for_each(|edge| body.set_edge_target(edge, choice));

        let loc = body.loc(terminator(body, self.branches[0]));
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
