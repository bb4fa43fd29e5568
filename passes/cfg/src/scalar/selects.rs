//! The `form-selects` pass: a branch goes if its arms only compute a few cheap values.
//!
//! The arms' ops move in front of it, and selects pick what they would have passed on. Two branches that share a
//! target, as `a && b` gives, become one in the same way. Requires nothing. No convergent op moves.

use smallvec::SmallVec;
use waveloom_core::analysis::ReversePostOrder;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::transform::{Pinned, forward_arguments, remove_unreachable_blocks};
use waveloom_core::{Block, Body, Builder, Context, Cursor, Edge, Op, Result, Type, Unit, Value};
use waveloom_dialects::{arith, cfg, math};

use crate::jumps::{Values, join_blocks};

pub const FORM_SELECTS: PassDef = PassDef {
    name: "form-selects",
    summary: "Replaces the branches around a few cheap ops with selects",
    anchor: Some(cfg::FUNC),
    options: &[],
    create: |_| Box::new(form_selects),
};

/// The most ops and blocks of one arm, and the most selects for one branch. Masking lanes costs about as much.
const MAX_OPS: usize = 4;
const MAX_BLOCKS: usize = 4;
const MAX_SELECTS: usize = 4;

fn form_selects(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    if function.body.blocks(Body::ROOT).len() < 3 || Pinned::holds(pass.context, function) {
        return Ok(Preserved::Everything);
    }
    let (context, body, mut removed) = (pass.context, &mut function.body, 0);
    remove_unreachable_blocks(body);
    // Inner branches first, so that an arm is straight by the time its own branch is seen.
    for &block in ReversePostOrder::new(body, Body::ROOT).blocks().iter().rev() {
        while let Some(branch) = body.last_op(block).filter(|&op| body.opcode(op) == cfg::COND_BR)
            && (flatten(context, body, branch) || (0..2).any(|side| join_tests(context, body, branch, side)))
        {
            removed += 1;
        }
    }
    join_blocks(body);
    pass.count("branches", removed);
    Ok(Preserved::Nothing)
}

/// The blocks that follow an edge in a line and could run anyway, and the edge that leaves the last.
struct Arm {
    blocks: SmallVec<[Block; MAX_BLOCKS]>,
    end: Edge,
}

impl Arm {
    fn from(body: &Body, start: Edge) -> Arm {
        let (mut arm, mut budget) = (Arm { blocks: SmallVec::new(), end: start }, MAX_OPS);
        while let block = body.edge_target(arm.end)
            && let &[next] = body.outgoing(block)
            && body.opcode(body.edge_op(next)) == cfg::BR
            && arm.blocks.len() < MAX_BLOCKS
            && can_absorb(body, block, &mut budget)
        {
            arm.blocks.push(block);
            arm.end = next;
        }
        arm
    }
}

/// Whether a block has one way in, and only cheap ops within the budget before its terminator.
fn can_absorb(body: &Body, block: Block, budget: &mut usize) -> bool {
    let mut ops = body.ops_reversed(block).skip(1);
    body.incoming(block).len() == 1
        && ops.all(|op| is_cheap(body, op) && budget.checked_sub(1).map(|left| *budget = left).is_some())
}

#[rustfmt::skip]
fn is_cheap(body: &Body, op: Op) -> bool {
    use arith::*;
    matches!(
        body.opcode(op),
        CONSTANT | ADDI | SUBI | MULI | SHLI | SHRUI | SHRSI | ANDI | ORI | XORI | MINSI | MAXSI | MINUI | MAXUI
            | ADDF | SUBF | MULF | NEGF | MINNUMF | MAXNUMF | math::ABSF | math::FMA | CMPI | CMPF | SELECT
            | EXTUI | EXTSI | TRUNCI | BITCAST | cfg::PTR_ADD
    ) && !body.ty(body.result(op, 0)).is_vector()
}

/// Moves all but a block's terminator in front of a branch.
fn absorb(body: &mut Body, block: Block, branch: Op) {
    forward_arguments(body, body.incoming(block)[0]);
    while let Some(op) = body.first_op(block).filter(|&op| Some(op) != body.last_op(block)) {
        body.move_to(op, Cursor::Before(branch));
    }
}

/// Whether two edges lead to one block, with arguments that a few selects can pick from.
fn can_unite(body: &Body, edges: [Edge; 2]) -> bool {
    let pairs = body.edge_args(edges[0]).iter().zip(body.edge_args(edges[1]));
    let selects = pairs.filter(|(first, second)| first != second).map(|(&value, _)| body.ty(value).lanes());
    body.edge_target(edges[0]) == body.edge_target(edges[1]) && selects.sum::<u32>() as usize <= MAX_SELECTS
}

fn unite(b: &mut Builder<'_>, condition: Value, edges: [Edge; 2]) -> Values {
    let [if_true, if_false] = edges.map(|edge| Values::from_slice(b.body.edge_args(edge)));
    let pick =
        |(first, second)| if first == second { first } else { arith::select(b, condition, first, second) };
    if_true.into_iter().zip(if_false).map(pick).collect()
}

/// Makes a branch a jump, if its arms meet.
fn flatten(context: &Context, body: &mut Body, branch: Op) -> bool {
    let arms = [0, 1].map(|side| Arm::from(body, body.edges(branch)[side]));
    let ends = [arms[0].end, arms[1].end];
    if !can_unite(body, ends) {
        return false;
    }
    let blocks = || arms.iter().flat_map(|arm| arm.blocks.iter().copied());
    blocks().for_each(|block| absorb(body, block, branch));
    let (condition, target) = (body.operands(branch)[0], body.edge_target(ends[0]));
    let b = &mut Builder::before(context, body, branch);
    let arguments = unite(b, condition, ends);
    cfg::br(b, (target, &arguments));
    body.erase(branch);
    blocks().for_each(|block| body.erase(body.last_op(block).expect("its jump is left")));
    true
}

/// Takes in the branch that follows one side of this one, if that can go where the other side does.
fn join_tests(context: &Context, body: &mut Body, first: Op, side: usize) -> bool {
    let (block, shortcut) = (body.edge_target(body.edges(first)[side]), body.edges(first)[1 - side]);
    let second = body.last_op(block).expect("a block has a terminator");
    // A loop's own test stays apart, so that the loop keeps its shape.
    if body.opcode(second) != cfg::COND_BR
        || body.successors(block).any(|next| Some(next) == body.block_of(first))
        || !can_absorb(body, block, &mut { MAX_OPS })
    {
        return false;
    }
    let (late, onward) = (body.edges(second)[1 - side], body.edges(second)[side]);
    if !can_unite(body, [shortcut, late]) {
        return false;
    }
    absorb(body, block, first);
    let [outer, inner] = [first, second].map(|op| body.operands(op)[0]);
    let b = &mut Builder::before(context, body, first);
    // A select, since the second condition may be poison where the first decides.
    let decided = arith::int(b, Type::I1, side as i64);
    let (conditions, edges) =
        if side == 0 { ([inner, decided], [late, shortcut]) } else { ([decided, inner], [shortcut, late]) };
    let (condition, arguments) =
        (arith::select(b, outer, conditions[0], conditions[1]), unite(b, outer, edges));
    let others = Values::from_slice(b.body.edge_args(onward));
    let mut ways = [(b.body.edge_target(onward), &others[..]), (b.body.edge_target(late), &arguments[..])];
    ways.swap(0, side);
    cfg::cond_br(b, condition, ways[0], ways[1]);
    body.erase(first);
    body.erase(second);
    true
}
