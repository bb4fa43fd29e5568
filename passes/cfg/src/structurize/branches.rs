//! Leaves only `br`, `cond_br` to two different blocks, and one `return`, all of them reachable.

use smallvec::SmallVec;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::transform::remove_unreachable_blocks;
use waveloom_core::{Block, Body, Builder, Context, Cursor, Edge, Op, Result, Traits, Type, Unit, bail};
use waveloom_dialects::{arith, cfg};

use super::switches;
use crate::jumps::{Values, jump_along, remove_empty_branches, replace_with_jump};

pub(super) fn simplify(context: &Context, unit: &mut Unit) -> Result<()> {
    let body = &mut unit.body;
    check_ops(context, body)?;
    separate_entry(context, body);
    let dead_ends = dead_ends(context, body);
    for block in body.blocks(Body::ROOT).to_vec() {
        let op = terminator(body, block);
        match body.opcode(op) {
            cfg::SWITCH => switches::lower(context, body, op, &dead_ends),
            cfg::COND_BR => {
                if let Some(edge) = only_possible_edge(body, op, &dead_ends) {
                    jump_along(context, body, edge);
                }
            }
            _ => {}
        }
    }
    if body.blocks(Body::ROOT).len() > 1 {
        remove_unreachable_blocks(body);
    }
    let results = unit.attrs.signature(context).map_or(&[][..], |(_, results)| results);
    unify_returns(context, body, results);
    remove_empty_branches(context, body);
    Ok(())
}

pub(super) fn terminator(body: &Body, block: Block) -> Op {
    body.last_op(block).expect("each block has a terminator")
}

fn check_ops(context: &Context, body: &Body) -> Result<()> {
    for op in body.ops_in(Body::ROOT) {
        let opcode = body.opcode(op);
        let is_known =
            matches!(opcode, cfg::BR | cfg::COND_BR | cfg::SWITCH | cfg::RETURN | cfg::UNREACHABLE);
        if !body.regions(op).is_empty() || body.next(op).is_none() && !is_known {
            bail!(
                body.loc(op),
                "cannot structurize '{}': lower it to cfg branches first",
                context.op_name(opcode)
            );
        }
    }
    Ok(())
}

/// Adds a block that takes the same arguments as another and jumps to it.
pub(super) fn add_forwarder(context: &Context, body: &mut Body, target: Block) -> Block {
    let block = body.add_block(Body::ROOT);
    let args = body.add_args_like(block, target);
    let loc = body.loc(terminator(body, target));
    cfg::br(&mut Builder::new(context, body, Cursor::End(block), loc), (target, &args));
    block
}

fn separate_entry(context: &Context, body: &mut Body) {
    if let Some(entry) = body.entry().filter(|&entry| !body.incoming(entry).is_empty()) {
        add_forwarder(context, body, entry);
        let mut order = body.blocks(Body::ROOT).to_vec();
        order.rotate_right(1);
        body.set_blocks(Body::ROOT, order);
    }
}

/// The blocks from which every path reaches `unreachable` without an effect, such as a call that never returns.
fn dead_ends(context: &Context, body: &Body) -> SecondaryMap<Block, bool> {
    let has_effect =
        |op| context.traits(body.opcode(op)).intersects(Traits::WRITES_MEMORY | Traits::UNREGISTERED);
    let blocks = body.blocks(Body::ROOT).iter().copied();
    let mut pending: Vec<Block> =
        blocks.filter(|&block| body.opcode(terminator(body, block)) == cfg::UNREACHABLE).collect();
    let (mut dead_ends, mut dead_edges) = (SecondaryMap::new(), SecondaryMap::<Block, usize>::new());
    while let Some(block) = pending.pop() {
        if !body.ops(block).any(has_effect) {
            dead_ends[block] = true;
            for source in body.predecessors(block) {
                dead_edges[source] += 1;
                pending.extend((dead_edges[source] == body.outgoing(source).len()).then_some(source));
            }
        }
    }
    dead_ends
}

fn only_possible_edge(body: &Body, op: Op, dead_ends: &SecondaryMap<Block, bool>) -> Option<Edge> {
    let branch = cfg::CondBrOp(op);
    let (if_true, if_false) = (branch.if_true(body), branch.if_false(body));
    match arith::as_scalar(body, branch.condition(body)) {
        Some(condition) => Some(if condition.bits != 0 { if_true } else { if_false }),
        None if dead_ends[body.edge_target(if_false)] => Some(if_true),
        None => dead_ends[body.edge_target(if_true)].then_some(if_false),
    }
}

/// An `unreachable` that is still there may as well return.
fn unify_returns(context: &Context, body: &mut Body, results: &[Type]) {
    let blocks = body.blocks(Body::ROOT).iter().copied();
    let ends: SmallVec<[Block; 4]> = blocks.filter(|&block| body.outgoing(block).is_empty()).collect();
    for &block in &ends {
        let op = terminator(body, block);
        if body.opcode(op) == cfg::UNREACHABLE {
            let builder = &mut Builder::before(context, body, op);
            let values: Values = results.iter().map(|&ty| cfg::poison(builder, ty)).collect();
            cfg::r#return(builder, &values);
            body.erase(op);
        }
    }
    let [_, .., last] = ends[..] else { return };

    let exit = body.add_block(Body::ROOT);
    let loc = body.loc(terminator(body, last));
    let values: Values = results.iter().map(|&ty| body.add_arg_at(exit, ty, loc)).collect();
    cfg::r#return(&mut Builder::new(context, body, Cursor::End(exit), loc), &values);
    for block in ends {
        let op = terminator(body, block);
        let values = Values::from_slice(body.operands(op));
        if body.previous(op).is_none() && body.args(block).is_empty() {
            // The block is left unreachable, and the layout drops it.
            while let Some(&edge) = body.incoming(block).last() {
                body.set_edge_target(edge, exit);
                body.set_edge_args(edge, &values);
            }
        } else {
            replace_with_jump(context, body, op, exit, &values);
        }
    }
}
