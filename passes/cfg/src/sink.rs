//! The `sink` pass: what only one arm of a branch needs is computed, or loaded, in that arm.
//!
//! Requires nothing, and keeps the blocks and their edges. Nothing leaves its loop.

use smallvec::SmallVec;
use waveloom_core::analysis::{Cycles, Dominance};
use waveloom_core::entity::EntityRef;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::{Block, Body, Cursor, Op, Result, Traits, Unit};
use waveloom_dialects::arith;
use waveloom_dialects::cfg::{self, Space};

pub const SINK: PassDef = PassDef {
    name: "sink",
    summary: "Moves arithmetic and loads into the only arm of a branch that uses them",
    anchor: Some(cfg::FUNC),
    options: &[],
    create: |_| Box::new(sink),
};

/// The most branches that an op passes, and the most uses that it may have.
const MOST_MOVES: u8 = 4;
const MOST_USES: usize = 8;

fn sink(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    if function.body.edge_count() == 0 {
        return Ok(Preserved::Everything);
    }
    let (dominance, cycles) = (pass.analysis::<Dominance>(function), pass.analysis::<Cycles>(function));
    let (body, mut has_changed) = (&mut function.body, false);
    let mut moves = vec![0; body.op_count()];
    for block in dominance.preorder() {
        let Some(branch) = body.last_op(block).filter(|&op| body.opcode(op) == cfg::COND_BR) else {
            continue;
        };
        let is_arm =
            |&arm: &Block| body.incoming(arm).len() == 1 && cycles.innermost(arm) == cycles.innermost(block);
        let arms: SmallVec<[Block; 2]> = body.successors(block).filter(is_arm).collect();
        let (mut next, mut has_passed_effect) = (body.previous(branch).filter(|_| !arms.is_empty()), false);
        while let Some(op) = next {
            next = body.previous(op);
            let traits = pass.context.traits(body.opcode(op));
            has_passed_effect |= traits.contains(Traits::WRITES_MEMORY);
            let can_move = match body.opcode(op) {
                cfg::LOAD => !has_passed_effect && is_lone_load(body, op),
                _ => {
                    traits.contains(Traits::PURE)
                        && !traits.contains(Traits::CONVERGENT)
                        && body.is_plain(op)
                        && !body.operands(op).is_empty()
                }
            };
            has_passed_effect |= body.opcode(op) == cfg::LOAD && !is_plain(body, op);
            let is_only_in = |&&arm: &&Block| {
                let mut users = body.results(op).flat_map(|result| body.users(result)).enumerate().peekable();
                let is_below =
                    |user| body.block_of(user).is_some_and(|block| dominance.dominates(arm, block));
                users.peek().is_some() && users.all(|(count, user)| count < MOST_USES && is_below(user))
            };
            if can_move
                && moves[op.index()] < MOST_MOVES
                && let Some(&arm) = arms.iter().find(is_only_in)
            {
                body.move_to(op, Cursor::start(body, arm));
                (moves[op.index()], has_changed) = (moves[op.index()] + 1, true);
            }
        }
    }
    Ok(if has_changed { Preserved::ControlFlow } else { Preserved::Everything })
}

fn is_plain(body: &Body, load: Op) -> bool {
    cfg::Access::from_bits(body.props(load)).is_plain()
}

/// A load that has no neighbour to merge with, from memory that is dear to read.
fn is_lone_load(body: &Body, load: Op) -> bool {
    let pointer = body.operands(load)[0];
    let is_indexed =
        |op| body.opcode(op) == cfg::PTR_ADD && arith::as_scalar(body, body.operands(op)[1]).is_none();
    is_plain(body, load)
        && body.ty(pointer) == Space::Global.ptr()
        && body.has_one_use(pointer)
        && body.defining_op(pointer).is_some_and(is_indexed)
}
