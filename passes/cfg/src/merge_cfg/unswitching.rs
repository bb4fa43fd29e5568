//! Taking a branch on a uniform condition that a loop does not change out of it, into a choice between two copies.

use waveloom_core::analysis::Cycle;
use waveloom_core::pass::PassContext;
use waveloom_core::transform::SsaUpdater;
use waveloom_core::{Block, Body, Builder, Context, Cursor, Edge, Unit};
use waveloom_dialects::{alu, cfg};

use super::copying::Copy;
use super::{View, condition, size, terminator};
use crate::jumps::jump_along;

pub(super) fn unswitch_loops(
    unit: &mut Unit,
    pass: &PassContext<'_>,
    view: &View,
    max_size: usize,
    growth: &mut usize,
) -> bool {
    let (context, body, cycles) = (pass.context, &unit.body, &view.cycles);
    let mut chosen: Vec<(Cycle, Block)> = Vec::new();
    for &branch in &view.branches {
        let Some(cycle) = cycles.innermost(branch).filter(|&cycle| cycles.is_reducible(cycle)) else {
            continue;
        };
        let tested = condition(body, branch).and_then(|tested| body.defining_block(tested));
        // The chosen loops follow each other in the order, and none holds another.
        let is_apart =
            chosen.last().is_none_or(|&(last, _)| cycles.span(last).end <= cycles.span(cycle).start);
        if !is_apart
            || tested.is_none_or(|block| cycles.contains(cycle, block))
            || view.across_wave(context, unit).has_divergent_branch(branch)
        {
            continue;
        }
        let blocks = cycles.blocks(cycle);
        let ops = (blocks.len() <= max_size)
            .then(|| size(body, blocks))
            .filter(|&ops| ops <= max_size.min(*growth));
        let verdict = match ops.map(|ops| (ops, view.forbids_copying(context, unit, blocks, branch))) {
            None => Err("the loop is too large to copy"),
            Some((_, Some(reason))) => Err(reason),
            Some((ops, None)) => Ok(ops),
        };
        pass.remark(body.loc(terminator(body, branch)), || match verdict {
            Ok(ops) => format!(
                "unswitched: this uniform branch now stands before two copies of its loop of {ops} ops"
            ),
            Err(reason) => format!("not unswitched: {reason}"),
        });
        if let Ok(ops) = verdict {
            *growth -= ops;
            chosen.push((cycle, branch));
        }
    }
    let mut updater = SsaUpdater::default();
    chosen
        .iter()
        .rev()
        .for_each(|&(cycle, branch)| unswitch(context, &mut unit.body, view, cycle, branch, &mut updater));
    !chosen.is_empty()
}

fn unswitch(
    context: &Context,
    body: &mut Body,
    view: &View,
    cycle: Cycle,
    branch: Block,
    updater: &mut SsaUpdater,
) {
    let (header, op) = (view.cycles.header(cycle), terminator(body, branch));
    let is_entry = |&edge: &Edge| !view.cycles.contains(cycle, body.edge_source(edge));
    let entries: Vec<Edge> = body.incoming(header).iter().copied().filter(is_entry).collect();
    let (copy, choice) = (Copy::of(body, view, view.cycles.blocks(cycle)), body.add_block(Body::ROOT));
    let args: Vec<_> = (0..body.args(header).len())
        .map(|index| body.add_arg(choice, body.ty(body.args(header)[index])))
        .collect();
    entries.into_iter().for_each(|edge| body.set_edge_target(edge, choice));

    let (tested, loc) = (body.operands(op)[0], body.loc(op));
    let builder = &mut Builder::new(context, body, Cursor::End(choice), loc);
    // The loop might never have come to the branch, so the condition may be poison.
    let frozen = alu::freeze(builder, tested);
    cfg::cond_br(builder, frozen, (copy.block(header), &args), (header, &args));
    for (side, block) in [copy.block(branch), branch].into_iter().enumerate() {
        jump_along(context, body, body.outgoing(block)[side]);
    }
    copy.repair(context, body, updater);
}
