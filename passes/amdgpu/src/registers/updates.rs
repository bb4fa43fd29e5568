//! In `next = i + 1; more = i < n`, both `i` and `next` are live, so the back edge needs a copy. With the update after
//! the last use of the old value, the two can share a register.

use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Body, Cursor, Edge, Op};
use waveloom_dialects::gcn::{self, isa};
use waveloom_dialects::machine::{Class, Registers};

/// An update is not moved past more ops than this, as its other operands then live longer.
const REACH: usize = 16;

/// Requires lane form. It moves only vector instructions, since the scalar ones write the flag that the branch reads.
pub fn put_updates_last(body: &mut Body) {
    let mut is_seen = SecondaryMap::with_capacity(body.block_count());
    for position in 0..body.blocks(Body::ROOT).len() {
        let block = body.blocks(Body::ROOT)[position];
        is_seen[block] = true;
        for number in 0..body.outgoing(block).len() {
            let edge = body.outgoing(block)[number];
            if !is_seen[body.edge_target(edge)] {
                continue;
            }
            for index in 0..body.edge_args(edge).len() {
                if let Some((update, last_use)) = early_update(body, edge, index) {
                    body.move_to(update, Cursor::after(body, last_use));
                }
            }
        }
    }
}

/// The op that makes an edge's argument, and the last use of the value that it replaces, if it can go after that.
fn early_update(body: &Body, edge: Edge, index: usize) -> Option<(Op, Op)> {
    let (new, old) = (body.edge_args(edge)[index], body.args(body.edge_target(edge))[index]);
    let update = body.defining_op(new)?;
    let info = gcn::row(body.opcode(update))?.info();
    let is_plain = info.unit() == isa::Unit::Vector && info.effects.is_empty() && info.shape.is_none();
    if !is_plain || body.results(update).len() > 1 || Registers::of(body.ty(new))?.class != Class::Vector {
        return None;
    }
    let later = std::iter::successors(body.next(update), |&op| body.next(op)).take(REACH);
    let passable = later.take_while(|&op| body.next(op).is_some() && !body.operands(op).contains(&new));
    Some((update, passable.filter(|&op| body.operands(op).contains(&old)).last()?))
}
