//! Removing what no effect depends on, cycles of block arguments included.

use cranelift_entity::EntityRef;

use crate::pass::{PassContext, PassDef, Preserved};
use crate::{Body, Context, Definition, Op, Result, Traits, Unit, Value};

pub const DCE: PassDef = PassDef {
    name: "dce",
    summary: "Removes the pure ops and the block arguments that no effect depends on",
    anchor: None,
    options: &[],
    create: |_| Box::new(run),
};

fn run(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    remove_dead_code(&mut unit.body, |body, op| is_pure(pass.context, body, op));
    Ok(Preserved::ControlFlow)
}

#[inline]
pub fn is_pure(context: &Context, body: &Body, op: Op) -> bool {
    context.traits(body.opcode(op)).contains(Traits::PURE)
}

/// Which values something needs, if the ops that `is_optional` accepts matter only for their results.
pub fn needed_values(body: &Body, is_optional: impl Fn(&Body, Op) -> bool) -> Vec<bool> {
    let mut needed = vec![false; body.value_count()];
    let mut pending: Vec<Value> = Vec::new();
    let mut need = |pending: &mut Vec<Value>, value: Value| {
        if !std::mem::replace(&mut needed[value.index()], true) {
            pending.push(value);
        }
    };
    for op in body.walk(Body::ROOT).filter(|&op| !is_optional(body, op)) {
        body.results(op).chain(body.operands(op).iter().copied()).for_each(|value| need(&mut pending, value));
        // An op that no dialect declares may pass its successors' arguments among its operands.
        for &edge in body.edges(op).iter().filter(|&&edge| body.edge_args(edge).is_empty()) {
            body.args(body.edge_target(edge)).iter().for_each(|&arg| need(&mut pending, arg));
        }
    }
    while let Some(value) = pending.pop() {
        match body.def(value) {
            Definition::Result(op, _) => {
                body.operands(op).iter().for_each(|&operand| need(&mut pending, operand))
            }
            Definition::Argument(block, position) => {
                let incoming =
                    body.incoming(block).iter().filter_map(|&edge| body.edge_args(edge).get(position));
                incoming.for_each(|&arg| need(&mut pending, arg));
            }
        }
    }
    needed
}

/// Erases the optional ops with no needed result, and the arguments that are not needed, but for an entry block's.
pub fn remove_dead_code(body: &mut Body, is_optional: impl Fn(&Body, Op) -> bool) {
    let needed = needed_values(body, &is_optional);
    let mut blocks = body.blocks(Body::ROOT).iter().skip(1).copied().collect::<Vec<_>>();
    let mut dead = Vec::new();
    for op in body.walk(Body::ROOT) {
        blocks.extend(body.regions(op).iter().flat_map(|&region| body.blocks(region).iter().skip(1)));
        if body.results(op).all(|result| !needed[result.index()])
            && body.regions(op).is_empty()
            && is_optional(body, op)
        {
            dead.push(op);
        }
    }
    dead.into_iter().for_each(|op| body.erase(op));
    blocks.into_iter().for_each(|block| body.retain_args(block, |_, arg| needed[arg.index()]));
}

/// Erases the blocks of the root region that no path from the entry leads to.
pub fn remove_unreachable_blocks(body: &mut Body) {
    let order = crate::analysis::ReversePostOrder::new(body, Body::ROOT);
    let kept = body.blocks(Body::ROOT).iter().copied().filter(|&block| order.is_reachable(block)).collect();
    body.set_blocks(Body::ROOT, kept);
}
