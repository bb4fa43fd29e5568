//! Putting blocks on edges.

use crate::{Block, Body, Cursor, Edge, Node, Opcode};

/// Whether code for this edge alone can stand neither in its source nor in its target.
pub fn is_critical(body: &Body, edge: Edge) -> bool {
    body.edges(body.edge_op(edge)).len() > 1 && body.incoming(body.edge_target(edge)).len() > 1
}

/// Leads an edge through a new block, which takes all the target's arguments and passes them on with a `branch`.
/// The block is last in its region; the caller lays it out.
pub fn split_edge(body: &mut Body, edge: Edge, branch: Opcode) -> Block {
    let target = body.edge_target(edge);
    let block = body.add_block(body.region_of(target));
    let args = body.add_args_like(block, target);
    let jump = body.create(Node::new(branch, &[], &[]), body.loc(body.edge_op(edge)));
    body.insert(jump, Cursor::End(block));
    body.add_edge(jump, target, &args);
    body.set_edge_target(edge, block);
    block
}
