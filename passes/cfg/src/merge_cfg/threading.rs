//! Merging two branches: what lies between them is copied for one side, after which neither copy needs the second.

use waveloom_core::analysis::PostDominance;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::pass::PassContext;
use waveloom_core::transform::SsaUpdater;
use waveloom_core::{Block, Body, Context, Traits, Unit};

use super::candidates::{self, Blocks, Candidate};
use super::facts::Facts;
use super::motion::{Hoisted, Motion};
use super::profit::Profit;
use super::{View, size, terminator};
use crate::copying::Copy;
use crate::jumps::jump_along;

/// A candidate whose middle may be copied.
struct Merge {
    candidate: Candidate,
    middle: Blocks,
    /// The blocks that lead to the join.
    sources: Blocks,
    is_divergent: bool,
}

pub(super) fn merge_branches(
    unit: &mut Unit,
    pass: &PassContext<'_>,
    view: &View,
    facts: &Facts,
    max_copy: usize,
    profit: &mut Profit,
) -> bool {
    let context = pass.context;
    let decline =
        |body: &Body, branch, reason| view.refuse(body.loc(terminator(body, branch)), "not merged", reason);
    let found = view.branches.iter().filter_map(|&branch| candidates::find(&unit.body, view, facts, branch));
    let judged = found.filter_map(|candidate| {
        let branch = candidate.branch;
        judge(context, unit, view, candidate, max_copy)
            .map_err(|reason| decline(&unit.body, branch, reason))
            .ok()
    });
    let merges: Vec<Merge> = judged.collect();
    let after =
        merges.iter().any(|merge| merge.is_divergent).then(|| PostDominance::new(&unit.body, Body::ROOT));

    // From the last, so that a copy's edges lead where the later merges have sent the original's.
    let (mut is_copied, mut hoisted, mut updater) =
        (SecondaryMap::<Block, bool>::new(), Hoisted::default(), SsaUpdater::default());
    let mut has_changed = false;
    for Merge { candidate, middle, sources, is_divergent } in merges.into_iter().rev() {
        // What is known of the edges into the join must still cover them all.
        if middle.iter().chain(&sources).any(|&block| is_copied[block]) {
            continue;
        }
        let rejoin = after
            .as_ref()
            .and_then(|after| after.immediate_post_dominator(candidate.branch))
            .filter(|&block| !is_copied[block]);
        let motion =
            is_divergent.then(|| Motion::plan(context, unit, view, &candidate, rejoin, &hoisted)).transpose();
        let copied = size(&unit.body, &middle) - 1;
        let motion = motion.and_then(|motion| {
            profit.pay_for_merge(view, candidate.branch, copied, candidate.is_total).map(|()| motion)
        });
        let (body, Candidate { fork, branch, .. }) = (&mut unit.body, &candidate);
        let Ok(motion) = motion.map_err(|reason| decline(body, *branch, reason)) else { continue };
        let moved = motion.map_or(0, |motion| motion.apply(body, &mut hoisted));
        let (copied, first) = (copied - moved, body.loc(terminator(body, *fork)));
        pass.remark(body.loc(terminator(body, *branch)), || {
            let first =
                context.position(first).map_or("above".to_owned(), |at| format!("at line {}", at.line));
            let (kind, paths) = (
                if is_divergent { "divergent" } else { "uniform" },
                if candidate.is_total { "" } else { " on some paths" },
            );
            format!("merged{paths} with the {kind} branch {first}, moving {moved} ops and copying {copied}")
        });
        thread(context, body, view, &candidate, &middle, &mut updater);
        middle.iter().for_each(|&block| is_copied[block] = true);
        has_changed = true;
    }
    has_changed
}

/// What can be settled before anything changes.
fn judge(
    context: &Context,
    unit: &Unit,
    view: &View,
    mut candidate: Candidate,
    max_copy: usize,
) -> Result<Merge, &'static str> {
    let Some(middle) = candidate.middle.take().filter(|middle| size(&unit.body, middle) <= max_copy) else {
        return Err("too much code lies between this branch and the one that it repeats");
    };
    view.forbids_copying(context, unit, &middle, candidate.branch).map_or(Ok(()), Err)?;
    let uniformity = view.across_wave(context, unit);
    let is_divergent = uniformity.has_divergent_branch(candidate.branch);
    if !candidate.is_total {
        // The work-items must all come by one edge, or they would be split between the copies.
        let has_convergent_op = middle
            .iter()
            .flat_map(|&block| unit.body.ops(block))
            .any(|op| context.traits(unit.body.opcode(op)).contains(Traits::CONVERGENT));
        let stays_together = |arms: &Blocks| {
            arms.iter().chain([&candidate.fork]).all(|&block| !uniformity.has_divergent_branch(block))
        };
        if is_divergent || has_convergent_op || !candidate.first_arms.as_ref().is_some_and(stays_together) {
            return Err(
                "the condition is known on only some paths, and the work-items may take different ones",
            );
        }
    }
    if is_divergent && middle.len() > 1 {
        return Err("the branches between would run twice");
    }
    Ok(Merge { sources: unit.body.predecessors(candidate.join).collect(), candidate, middle, is_divergent })
}

fn thread(
    context: &Context,
    body: &mut Body,
    view: &View,
    candidate: &Candidate,
    middle: &[Block],
    updater: &mut SsaUpdater,
) {
    let copy = Copy::of(body, &view.cycles, middle);
    candidate.edges.iter().for_each(|&edge| body.set_edge_target(edge, copy.block(candidate.join)));
    let mut go = |block, holds: bool| jump_along(context, body, body.outgoing(block)[usize::from(!holds)]);
    go(copy.block(candidate.branch), candidate.value);
    if candidate.is_total {
        go(candidate.branch, !candidate.value);
    }
    copy.repair(context, body, updater);
}
