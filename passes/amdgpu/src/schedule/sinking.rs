//! Moves what only one side of a branch uses into that side, where the wave may skip it.

use waveloom_core::analysis::Dominance;
use waveloom_core::{Block, Body, Cursor, Op, Value};
use waveloom_dialects::{gcn, machine};
use waveloom_gcn_isa::Unit;

use super::facts::{size_of, works_anywhere};
use super::graph::VECTOR;
use super::memory::Access;

/// A shorter arm is run without lanes and not skipped, so nothing is gained there.
const SHORTEST_ARM: usize = 8;
/// How many more vector registers may cross each branch.
const MOST_GROWTH: i32 = 3;

pub fn sink(body: &mut Body, dominance: &Dominance) {
    for position in 0..body.blocks(Body::ROOT).len() {
        let block = body.blocks(Body::ROOT)[position];
        let &[first, second] = body.outgoing(block) else { continue };
        let arms =
            [first, second].map(|edge| Some(body.edge_target(edge)).filter(|&arm| may_be_skipped(body, arm)));
        if arms != [None; 2] {
            sink_from(body, dominance, block, arms);
        }
    }
}

fn may_be_skipped(body: &Body, arm: Block) -> bool {
    let is_costly =
        |(index, op)| index == SHORTEST_ARM || body.edges(op).len() > 1 || Access::of(body, op).is_some();
    body.incoming(arm).len() == 1 && body.ops(arm).enumerate().any(is_costly)
}

#[inline]
fn only_arm_to_use(body: &Body, dominance: &Dominance, op: Op, arms: [Option<Block>; 2]) -> Option<Block> {
    let first = body.results(op).find_map(|result| body.users(result).find_map(|user| body.block_of(user)));
    let first = first.filter(|_| first != body.block_of(op))?;
    let arm = arms.into_iter().flatten().find(|&arm| dominance.dominates(arm, first))?;
    let mut users =
        body.results(op).flat_map(|result| body.users(result)).filter_map(|user| body.block_of(user));
    users.all(|user| dominance.dominates(arm, user)).then_some(arm)
}

fn sink_from(body: &mut Body, dominance: &Dominance, block: Block, arms: [Option<Block>; 2]) {
    let (mut next, mut growth, mut is_before_store) = (body.last_op(block), 0, false);
    while let Some(op) = next {
        next = body.previous(op);
        let access = Access::of(body, op);
        is_before_store |= access.as_ref().is_some_and(|access| !access.is_load());
        let Some(arm) = only_arm_to_use(body, dominance, op, arms) else { continue };
        let is_vector_load = |access: &Access| {
            access.is_load()
                && gcn::row(body.opcode(op)).is_some_and(|row| row.info().unit() == Unit::VectorMemory)
        };
        let reads_flag = body.operands(op).iter().any(|&value| body.ty(value) == machine::FLAG_TYPE);
        let may_move = access.map_or(works_anywhere(body, op), |it| is_vector_load(&it) && !is_before_store);
        let stays_here = |&value: &Value| body.users(value).all(|user| body.block_of(user) == Some(block));
        let crossing = body
            .operands(op)
            .iter()
            .copied()
            .filter(|&it| size_of(body, it)[VECTOR] > 0)
            .filter(stays_here)
            .map(|it| size_of(body, it)[VECTOR]);
        let change =
            crossing.sum::<i32>() - body.results(op).map(|it| size_of(body, it)[VECTOR]).sum::<i32>();
        if may_move && !reads_flag && growth + change <= MOST_GROWTH {
            growth += change;
            body.move_to(op, Cursor::start(body, arm));
        }
    }
}
