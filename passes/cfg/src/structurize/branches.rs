//! Leaves only `br`, `cond_br` to two different blocks, and one `return`, all of them reachable.

use smallvec::SmallVec;
use waveloom_core::analysis::Cycles;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::pass::{PassContext, Preserved};
use waveloom_core::transform::remove_unreachable_blocks;
use waveloom_core::{Block, Body, Builder, Context, Cursor, Edge, Op, Result, Traits, Unit, bail};
use waveloom_dialects::{arith, cfg};

use super::switches;
use crate::jumps::{Values, jump_along, remove_empty_branches, replace_with_jump};

/// It leaves the cached analyses right.
pub(super) fn simplify(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let context = pass.context;
    check_ops(context, &unit.body)?;
    // Each change to the branches makes an op.
    let mut op_count = unit.body.op_count();
    let mut after_step = |body: &Body, pass: &mut PassContext<'_>| {
        let has_changed = std::mem::replace(&mut op_count, body.op_count()) != body.op_count();
        let preserved = if has_changed { Preserved::Nothing } else { Preserved::Everything };
        pass.analyses.invalidate(preserved);
        preserved
    };
    lower_branches(context, &mut unit.body);
    let mut preserved = after_step(&unit.body, pass);
    let block_count = unit.body.blocks(Body::ROOT).len();
    if block_count > 1 && pass.analysis::<Cycles>(unit).order().len() < block_count {
        remove_unreachable_blocks(&mut unit.body);
        preserved = Preserved::Nothing;
        pass.analyses.invalidate(preserved);
    }
    unify_returns(context, unit);
    remove_empty_branches(context, &mut unit.body);
    Ok(preserved.min(after_step(&unit.body, pass)))
}

fn lower_branches(context: &Context, body: &mut Body) {
    let dead_ends = dead_ends(context, body);
    for index in 0..body.blocks(Body::ROOT).len() {
        let op = terminator(body, body.blocks(Body::ROOT)[index]);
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
}

pub(super) fn terminator(body: &Body, block: Block) -> Op {
    body.last_op(block).expect("each block has a terminator")
}

fn check_ops(context: &Context, body: &Body) -> Result<()> {
    let is_unknown = |&op: &Op| {
        !matches!(body.opcode(op), cfg::BR | cfg::COND_BR | cfg::SWITCH | cfg::RETURN | cfg::UNREACHABLE)
    };
    let fault = body.blocks(Body::ROOT).iter().find_map(|&block| {
        let mut ops = body.ops(block).take_while(|_| body.region_count() > 1);
        ops.find(|&op| !body.regions(op).is_empty()).or(body.last_op(block).filter(is_unknown))
    });
    if let Some(op) = fault {
        let name = context.op_name(body.opcode(op));
        bail!(body.loc(op), "cannot structurize '{name}': lower it to cfg branches first");
    }
    Ok(())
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
fn unify_returns(context: &Context, Unit { attrs, body, .. }: &mut Unit) {
    let results = || attrs.signature(context).map_or(&[][..], |(_, results)| results);
    let blocks = body.blocks(Body::ROOT).iter().copied();
    let ends: SmallVec<[Block; 4]> = blocks.filter(|&block| body.outgoing(block).is_empty()).collect();
    for &block in &ends {
        let op = terminator(body, block);
        if body.opcode(op) == cfg::UNREACHABLE {
            let builder = &mut Builder::before(context, body, op);
            let values: Values = results().iter().map(|&ty| cfg::poison(builder, ty)).collect();
            cfg::r#return(builder, &values);
            body.erase(op);
        }
    }
    let [_, .., last] = ends[..] else { return };

    let exit = body.add_block(Body::ROOT);
    let loc = body.loc(terminator(body, last));
    let values: Values = results().iter().map(|&ty| body.add_arg_at(exit, ty, loc)).collect();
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
