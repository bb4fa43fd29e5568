//! The `rotate-loops` pass: a loop with its test at the top gets it at the bottom, and a copy in front.
//!
//! An iteration then takes one branch, and what the body always does is sure to happen once the loop is entered,
//! which `promote-loop-memory` needs. Requires nothing. The work-items that ran a convergent op together still do.

use waveloom_core::analysis::{Cycle, Cycles};
use waveloom_core::entity::SecondaryMap;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::transform::{Pinned, SsaUpdater, remove_unreachable_blocks};
use waveloom_core::{Block, Body, Context, Edge, Result, Traits, Unit};
use waveloom_dialects::cfg;

use super::{Touch, loops};
use crate::copying::Copy;
use crate::jumps::join_blocks;

pub const ROTATE_LOOPS: PassDef = PassDef {
    name: "rotate-loops",
    summary: "Moves each loop's test from its top to its bottom",
    anchor: Some(cfg::FUNC),
    options: &[],
    create: |_| Box::new(rotate_loops),
};

/// The most ops that are copied for one loop.
const MAX_TEST: usize = 24;

fn rotate_loops(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    if function.body.entry().is_none() || Pinned::holds(pass.context, function) {
        return Ok(Preserved::Everything);
    }
    let (context, cycles, body) = (pass.context, pass.analysis::<Cycles>(function), &mut function.body);
    let chosen = choose(context, body, &cycles);
    if chosen.is_empty() {
        return Ok(Preserved::Everything);
    }
    remove_unreachable_blocks(body);
    let mut updater = SsaUpdater::default();
    // Outer loops first: a copy is in no cycle, which is then true of each that it leads into.
    for &cycle in &chosen {
        let header = cycles.header(cycle);
        let is_entering = |&edge: &Edge| !cycles.contains(cycle, body.edge_source(edge));
        let entering: Vec<Edge> = body.incoming(header).iter().copied().filter(is_entering).collect();
        let copy = Copy::of(body, &cycles, &[header]);
        entering.into_iter().for_each(|edge| body.set_edge_target(edge, copy.block(header)));
        copy.repair(context, body, &mut updater);
    }
    join_blocks(body);
    pass.count("rotated", chosen.len());
    Ok(Preserved::Nothing)
}

/// The loops to rotate, outer ones first.
///
/// If a header leads straight to that of an inner loop which stays as it is, rotation makes the two loops one. Lanes then
/// no longer wait for each other after the inner loop, which a convergent op anywhere in the outer one would show.
/// So would an atomic or volatile access, with which one lane may wait for another.
fn choose(context: &Context, body: &Body, cycles: &Cycles) -> Vec<Cycle> {
    let synchronises = |op| {
        context.traits(body.opcode(op)).contains(Traits::CONVERGENT)
            || matches!(Touch::of(context, body, op), Touch::Anything)
    };
    let mut must_meet = SecondaryMap::<Cycle, bool>::new();
    for &block in cycles.order().iter() {
        if let Some(cycle) = cycles.innermost(block) {
            must_meet[cycle] |= body.ops(block).any(synchronises);
        }
    }
    let mut is_chosen = SecondaryMap::<Cycle, bool>::new();
    for cycle in cycles.iter().rev() {
        let meets = must_meet[cycle];
        if let Some(parent) = cycles.parent(cycle) {
            must_meet[parent] |= meets;
        }
        let merges = body
            .successors(cycles.header(cycle))
            .filter_map(|next| cycles.headed_by(next))
            .any(|inner| cycles.parent(inner) == Some(cycle) && !is_chosen[inner]);
        is_chosen[cycle] = !(merges && meets) && tests_first(context, body, cycles, cycle);
    }
    cycles.iter().filter(|&cycle| is_chosen[cycle]).collect()
}

/// Whether the header can leave the loop and be copied, and no latch can leave.
fn tests_first(context: &Context, body: &Body, cycles: &Cycles, cycle: Cycle) -> bool {
    let header = cycles.header(cycle);
    let leaves = |block: Block| body.successors(block).any(|next| !cycles.contains(cycle, next));
    let can_copy = |(index, op)| {
        let opcode = body.opcode(op);
        index < MAX_TEST && opcode != cfg::ALLOCA && !context.traits(opcode).contains(Traits::CONVERGENT)
    };
    cycles.is_reducible(cycle)
        && body.outgoing(header).len() == 2
        && leaves(header)
        && !loops::latches(body, cycles, cycle).any(leaves)
        && body.ops(header).enumerate().all(can_copy)
}
