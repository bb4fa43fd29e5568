//! Small changes to the IR that spare the later stages a special case each, or a register.

use waveloom_core::{Body, Builder, Context, Cursor, Op};
use waveloom_dialects::machine;

use crate::agreeing::merge_agreeing_arguments;
use crate::target::{Scope, Target};

pub fn prepare(context: &Context, body: &mut Body, target: &dyn Target) {
    gather_live_ins(body);
    copy_foreign_edge_arguments(context, body, Scope::of(target));
    merge_agreeing_arguments(body, Scope::of(target));
}

/// Nothing may overwrite a register before the op that names its first contents.
fn gather_live_ins(body: &mut Body) {
    let Some(entry) = body.entry() else { return };
    let is_live_in = |op: &Op| body.opcode(*op) == machine::LIVE_IN;
    let Some(first_other) = body.ops(entry).find(|op| !is_live_in(op)) else { return };
    let late: Vec<Op> = body.ops(entry).skip_while(is_live_in).filter(is_live_in).collect();
    late.into_iter().for_each(|op| body.move_to(op, Cursor::Before(first_other)));
}

/// A special register or a constant that is passed to an allocated block argument goes through a copy.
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
