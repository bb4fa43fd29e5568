//! Making jumps of branches, and removing the jumps that a transformation leaves behind.

use smallvec::SmallVec;
pub(crate) use waveloom_core::transform::forward_arguments;
use waveloom_core::{Block, Body, Builder, Context, Edge, Op, Value, transform};
use waveloom_dialects::{arith, cfg};

pub(crate) type Values = SmallVec<[Value; 8]>;

pub(crate) fn replace_with_jump(context: &Context, body: &mut Body, op: Op, target: Block, args: &[Value]) {
    transform::replace_with_jump(context, body, op, cfg::BR, target, args);
}

pub(crate) fn jump_along(context: &Context, body: &mut Body, edge: Edge) {
    transform::jump_along(context, body, edge, cfg::BR);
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
    let blocks = body.blocks(Body::ROOT).to_vec();
    for &block in blocks.iter().skip(1) {
        if let [edge] = *body.incoming(block) {
            forward_arguments(body, edge);
            body.retain_args(block, |_, _| false);
        }
    }
    transform::bypass_blocks(body, Body::ROOT, blocks.into_iter().skip(1), |opcode| opcode == cfg::BR, false);
}

/// The first half of [`remove_jumps`].
pub(crate) fn join_blocks(body: &mut Body) {
    transform::join_blocks(body, Body::ROOT, |opcode| opcode == cfg::BR);
}
