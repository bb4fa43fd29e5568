//! Making jumps of branches, and removing the jumps that a transformation leaves behind.

use smallvec::SmallVec;
use waveloom_core::{Block, Body, Builder, Context, Cursor, Edge, Op, Value};
use waveloom_dialects::{arith, cfg};

pub(crate) type Values = SmallVec<[Value; 8]>;

/// Replaces a terminator with a jump.
pub(crate) fn replace_with_jump(context: &Context, body: &mut Body, op: Op, target: Block, args: &[Value]) {
    cfg::br(&mut Builder::before(context, body, op), (target, args));
    body.erase(op);
}

/// Replaces a terminator with a jump along one of its edges.
pub(crate) fn jump_along(context: &Context, body: &mut Body, edge: Edge) {
    let args = Values::from_slice(body.edge_args(edge));
    replace_with_jump(context, body, body.edge_op(edge), body.edge_target(edge), &args);
}

/// Makes each `cond_br` with one target a jump, with selects for its arguments. Tells whether there were any.
pub(crate) fn remove_empty_branches(context: &Context, body: &mut Body) -> bool {
    let mut has_changed = false;
    for index in 0..body.blocks(Body::ROOT).len() {
        let &[if_true, if_false] = body.outgoing(body.blocks(Body::ROOT)[index]) else { continue };
        let (op, target) = (body.edge_op(if_true), body.edge_target(if_true));
        if body.opcode(op) != cfg::COND_BR || target != body.edge_target(if_false) {
            continue;
        }
        let condition = cfg::CondBrOp(op).condition(body);
        let mut args = Values::from_slice(body.edge_args(if_true));
        for (index, arg) in args.iter_mut().enumerate() {
            let other = body.edge_args(if_false)[index];
            if other != *arg {
                *arg = arith::select(&mut Builder::before(context, body, op), condition, *arg, other);
            }
        }
        replace_with_jump(context, body, op, target, &args);
        has_changed = true;
    }
    has_changed
}

/// Joins each block to a predecessor that only jumps to it, and leads edges past the blocks that do nothing but jump.
/// Every block must be reachable.
pub(crate) fn remove_jumps(body: &mut Body) {
    join_blocks(body);
    let mut blocks = body.blocks(Body::ROOT).to_vec();
    for &block in blocks.iter().skip(1) {
        if let [edge] = *body.incoming(block) {
            forward_arguments(body, edge);
            body.retain_args(block, |_, _| false);
        }
        bypass(body, block);
    }
    blocks.retain(|&block| body.first_op(block).is_some());
    body.set_blocks(Body::ROOT, blocks);
}

/// The first half of [`remove_jumps`]. It also drops empty blocks, which nothing may lead to.
pub(crate) fn join_blocks(body: &mut Body) {
    let mut blocks = body.blocks(Body::ROOT).to_vec();
    for &block in &blocks {
        while let Some(edge) = jump(body, block).filter(|&edge| is_only_way(body, edge)) {
            let (next, op) = (body.edge_target(edge), body.edge_op(edge));
            forward_arguments(body, edge);
            body.erase(op);
            body.move_ops(body.first_op(next).expect("each block has a terminator"), Cursor::End(block));
        }
    }
    blocks.retain(|&block| body.first_op(block).is_some());
    body.set_blocks(Body::ROOT, blocks);
}

/// Replaces the arguments of a block that only this edge leads to with the values that it passes.
pub(crate) fn forward_arguments(body: &mut Body, edge: Edge) {
    let block = body.edge_target(edge);
    for index in 0..body.args(block).len() {
        body.replace_all_uses(body.args(block)[index], body.edge_args(edge)[index]);
    }
}

fn jump(body: &Body, block: Block) -> Option<Edge> {
    body.last_op(block).filter(|&op| body.opcode(op) == cfg::BR).map(|op| body.edges(op)[0])
}

fn is_only_way(body: &Body, edge: Edge) -> bool {
    let target = body.edge_target(edge);
    body.incoming(target).len() == 1 && target != body.edge_source(edge) && Some(target) != body.entry()
}

/// A block with several ways in stays, since that is where work-items meet.
fn bypass(body: &mut Body, block: Block) {
    let (Some(out), &[into]) = (jump(body, block), body.incoming(block)) else { return };
    let (op, target) = (body.edge_op(out), body.edge_target(out));
    if body.previous(op).is_some() || target == block {
        return;
    }
    let args = Values::from_slice(body.edge_args(out));
    body.erase(op);
    body.set_edge_target(into, target);
    body.set_edge_args(into, &args);
}
