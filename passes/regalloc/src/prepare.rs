//! Small changes to the IR that spare the later stages a special case each, or a register.

use waveloom_core::{Block, Body, Builder, Context, Cursor, Op};
use waveloom_dialects::machine;

use crate::agreeing::merge_agreeing_arguments;
use crate::target::{Scope, Target};

pub fn prepare(context: &Context, body: &mut Body, target: &dyn Target) {
    gather_live_ins(body);
    let scope = Scope::of(target);
    let own = own_arguments(body, scope);
    if own.iter().any(|&(block, index)| is_passed_foreign(body, scope, block, index)) {
        copy_foreign_edge_arguments(context, body, scope);
    }
    if !own.is_empty() {
        merge_agreeing_arguments(body, scope, &own);
    }
}

/// The block arguments of the file, each as its block and its place there.
fn own_arguments(body: &Body, scope: Scope) -> Vec<(Block, usize)> {
    let mut own = Vec::with_capacity(body.block_count());
    for &block in body.blocks(Body::ROOT) {
        let arguments = body.args(block).iter().enumerate().filter(|&(_, &it)| scope.has(body, it));
        arguments.for_each(|(index, _)| own.push((block, index)));
    }
    own
}

fn is_passed_foreign(body: &Body, scope: Scope, block: Block, index: usize) -> bool {
    body.incoming(block).iter().any(|&edge| !scope.has(body, body.edge_args(edge)[index]))
}

/// Nothing may overwrite a register before the op that names its first contents. Verified IR has these ops first, but a
/// target that pins an input puts another op among them.
fn gather_live_ins(body: &mut Body) {
    let Some(entry) = body.entry() else { return };
    let is_live_in = |body: &Body, op: Op| body.opcode(op) == machine::LIVE_IN;
    let Some(first_other) = body.ops(entry).find(|&op| !is_live_in(body, op)) else { return };
    let mut next = body.next(first_other);
    while let Some(op) = next {
        next = body.next(op);
        if is_live_in(body, op) {
            body.move_to(op, Cursor::Before(first_other));
        }
    }
}

/// A special register or a constant that is passed to an allocated block argument goes through a copy.
#[inline(never)]
fn copy_foreign_edge_arguments(context: &Context, body: &mut Body, scope: Scope) {
    for position in 0..body.blocks(Body::ROOT).len() {
        let block = body.blocks(Body::ROOT)[position];
        for number in 0..body.outgoing(block).len() {
            let edge = body.outgoing(block)[number];
            for (index, slot) in body.edge_uses(edge).enumerate() {
                let value = body.used_value(slot);
                if !scope.has(body, value)
                    && let Some(wanted) = scope.registers(body, body.args(body.edge_target(edge))[index])
                {
                    let mut builder = Builder::before(context, body, body.edge_op(edge));
                    let copy = machine::copy(&mut builder, &[value], &[wanted.class.sized(wanted.size)]);
                    body.set_use(slot, body.result(copy.0, 0));
                }
            }
        }
    }
}
