//! The core's helpers for jumps, with `cfg.br` as the jump.

use smallvec::SmallVec;
pub(crate) use waveloom_core::transform::forward_arguments;
use waveloom_core::{Block, Body, Context, Edge, Op, Value, transform};
use waveloom_dialects::cfg;

pub(crate) type Values = SmallVec<[Value; 8]>;

pub(crate) fn replace_with_jump(context: &Context, body: &mut Body, op: Op, target: Block, args: &[Value]) {
    transform::replace_with_jump(context, body, op, cfg::BR, target, args);
}

pub(crate) fn jump_along(context: &Context, body: &mut Body, edge: Edge) {
    transform::jump_along(context, body, edge, cfg::BR);
}

/// Joins each block to a predecessor that only jumps to it, and leads edges past the blocks that do nothing but jump.
/// Every block must be reachable.
pub(crate) fn remove_jumps(body: &mut Body) {
    join_blocks(body);
    let blocks = body.blocks(Body::ROOT).to_vec();
    transform::bypass_blocks(body, Body::ROOT, blocks.into_iter().skip(1), |opcode| opcode == cfg::BR, false);
}

/// The first half of [`remove_jumps`].
pub(crate) fn join_blocks(body: &mut Body) {
    transform::join_blocks(body, Body::ROOT, |opcode| opcode == cfg::BR);
}
