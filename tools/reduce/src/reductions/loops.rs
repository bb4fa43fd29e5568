//! The values that decide when loops end. Changing one often makes a try run until it is stopped, which costs as much
//! as a hundred others, so they are spared for as long as their loops may yet go whole.

use waveloom_core::analysis::Cycles;
use waveloom_core::entity::EntityRef;
use waveloom_core::transform::{Flow, all_regions};
use waveloom_core::{Block, Body, Context, Definition, Op, Value};

/// By value: whether the exit of a loop depends on it.
pub fn deciding_values(context: &Context, body: &Body) -> Vec<bool> {
    let mut pending: Vec<Value> = Vec::new();
    for region in all_regions(body).filter(|&region| body.blocks(region).len() > 1) {
        let cycles = Cycles::new(body, region);
        let leaves = |&&block: &&Block| {
            cycles
                .innermost(block)
                .is_some_and(|cycle| body.successors(block).any(|next| !cycles.contains(cycle, next)))
        };
        let exits = cycles.order().iter().filter(leaves).filter_map(|&block| body.last_op(block));
        pending.extend(exits.flat_map(|exit| body.operands(exit)));
    }
    for flow in body.walk(Body::ROOT).filter_map(|op| Flow::of(context, body, op)).filter(Flow::is_loop) {
        pending.extend(
            flow.passages.iter().flat_map(|it| &body.operands(it.source)[..it.transfer.skipped_operands]),
        );
    }

    let mut decides = vec![false; body.value_count()];
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut decides[value.index()], true) {
            continue;
        }
        let (op, target, position): (Option<Op>, _, _) = match body.def(value) {
            Definition::Result(op, position) if body.regions(op).is_empty() => {
                pending.extend(body.operands(op));
                (None, None, position)
            }
            Definition::Result(op, position) => (Some(op), None, position),
            Definition::Argument(block, position) => {
                pending.extend(
                    body.incoming(block).iter().filter_map(|&edge| body.edge_args(edge).get(position)),
                );
                (body.region_parent(body.region_of(block)), Some(block), position)
            }
        };
        if let Some(flow) = op.and_then(|op| Flow::of(context, body, op)) {
            let passed = flow
                .entering(target)
                .filter_map(|it| it.values(body).get(position.checked_sub(it.transfer.skipped_arguments)?));
            pending.extend(passed);
        }
    }
    decides
}
