//! Making jumps of branches, and removing the jumps that a transformation leaves behind.

use smallvec::SmallVec;

use crate::{
    Block, Body, Build, Builder, Context, Cursor, Definition, Edge, Node, Op, Opcode, Region, Value,
};

type Values = SmallVec<[Value; 8]>;

/// Replaces a terminator with a jump, which is an op of this opcode.
pub fn replace_with_jump(
    context: &Context,
    body: &mut Body,
    op: Op,
    jump: Opcode,
    target: Block,
    args: &[Value],
) {
    let new = Builder::before(context, body, op).op(Node::new(jump, &[], &[]));
    body.add_edge(new, target, args);
    body.erase(op);
}

/// Replaces a terminator with a jump along one of its edges.
pub fn jump_along(context: &Context, body: &mut Body, edge: Edge, jump: Opcode) {
    let args = Values::from_slice(body.edge_args(edge));
    replace_with_jump(context, body, body.edge_op(edge), jump, body.edge_target(edge), &args);
}

/// Replaces the arguments of a block that only this edge leads to with the values that it passes.
pub fn forward_arguments(body: &mut Body, edge: Edge) {
    let block = body.edge_target(edge);
    for index in 0..body.args(block).len() {
        body.replace_all_uses(body.args(block)[index], body.edge_args(edge)[index]);
    }
}

/// Joins each block to a predecessor that only jumps to it, and drops empty blocks, which nothing may lead to.
/// Every other block must be reachable. It says whether anything changed.
pub fn join_blocks(body: &mut Body, region: Region, is_jump: impl Fn(Opcode) -> bool) -> bool {
    let blocks = body.blocks(region).to_vec();
    let is_only_way = |body: &Body, edge: Edge| {
        let target = body.edge_target(edge);
        body.incoming(target).len() == 1 && target != body.edge_source(edge) && target != blocks[0]
    };
    for &block in &blocks {
        // A chain is joined from its head, so that each op moves once.
        if matches!(*body.incoming(block), [edge] if is_only_way(body, edge) && is_jump(body.opcode(body.edge_op(edge))))
        {
            continue;
        }
        while let Some(edge) = jump(body, block, &is_jump).filter(|&edge| is_only_way(body, edge)) {
            let (next, op) = (body.edge_target(edge), body.edge_op(edge));
            forward_arguments(body, edge);
            body.erase(op);
            body.first_op(next).into_iter().for_each(|first| body.move_ops(first, Cursor::End(block)));
        }
    }
    drop_empty_blocks(body, region, blocks)
}

/// Leads edges past those of the blocks that do nothing but jump, and says whether it did. A block with several ways
/// in is where work-items meet, so it stays unless `may_part` says that nothing depends on that.
pub fn bypass_blocks(
    body: &mut Body,
    region: Region,
    candidates: impl Iterator<Item = Block>,
    is_jump: impl Fn(Opcode) -> bool,
    may_part: bool,
) -> bool {
    for block in candidates {
        if let Some(out) = jump(body, block, &is_jump).filter(|_| may_part || body.incoming(block).len() == 1)
        {
            bypass(body, block, out);
        }
    }
    drop_empty_blocks(body, region, body.blocks(region).to_vec())
}

fn drop_empty_blocks(body: &mut Body, region: Region, mut blocks: Vec<Block>) -> bool {
    blocks.retain(|&block| body.first_op(block).is_some());
    let has_any = blocks.len() < body.blocks(region).len();
    body.set_blocks(region, blocks);
    has_any
}

fn jump(body: &Body, block: Block, is_jump: impl Fn(Opcode) -> bool) -> Option<Edge> {
    body.last_op(block).filter(|&op| is_jump(body.opcode(op))).map(|op| body.edges(op)[0])
}

fn bypass(body: &mut Body, block: Block, out: Edge) {
    let (op, target) = (body.edge_op(out), body.edge_target(out));
    let only_passes_on = |&arg: &Value| body.users(arg).all(|user| user == op);
    if body.previous(op).is_some()
        || target == block
        || body.incoming(block).is_empty()
        || !body.args(block).iter().all(only_passes_on)
    {
        return;
    }
    while let Some(&into) = body.incoming(block).last() {
        let passed = |&value: &Value| match body.def(value) {
            Definition::Argument(owner, index) if owner == block => body.edge_args(into)[index],
            _ => value,
        };
        let args: Values = body.edge_args(out).iter().map(passed).collect();
        body.set_edge_target(into, target);
        body.set_edge_args(into, &args);
    }
    body.erase(op);
}
