//! Removing branches, the cases of switches, and blocks.

use std::collections::VecDeque;

use waveloom_core::analysis::PostDominance;
use waveloom_core::entity::EntityRef;
use waveloom_core::transform::{
    Branch, all_regions, bypass_blocks, forward_arguments, jump_along, remove_unreachable_blocks_in,
};
use waveloom_core::{
    AttrData, Block, Body, Build, Builder, Context, Cursor, Edge, Op, Opcode, Region, Traits, Unit,
};

use super::Cut;
use super::symbols::without;

/// Which edge a branch keeps.
#[derive(Clone, Copy)]
pub enum Way {
    /// The shortest way to an exit, which skips an `if` and leaves a loop.
    Out,
    /// The first other one.
    In,
}

/// Whether an op does nothing but go to its one successor.
pub fn is_jump(context: &Context, opcode: Opcode) -> bool {
    let def = context.op_def(opcode);
    def.traits.contains(Traits::TERMINATOR)
        && def.successors.len() == 1
        && !def.successor_repeats(0)
        && def.operands.is_empty()
        && def.results.is_empty()
}

/// The jump that suits a branch: the one that it names, or else one that the body has, or else its dialect's.
fn jump_for(context: &Context, body: &Body, branch: Op) -> Option<Opcode> {
    let opcode = body.opcode(branch);
    if context.traits(opcode).contains(Traits::UNREGISTERED) {
        return None;
    }
    context.interface::<Branch>(opcode).map(|branch| branch.jump).or_else(|| {
        let blocks = body.blocks(body.region_of(body.block_of(branch)?));
        let present = blocks.iter().filter_map(|&block| body.last_op(block)).map(|op| body.opcode(op));
        present.chain(context.dialect(opcode.dialect()).opcodes()).find(|&it| is_jump(context, it))
    })
}

fn branching_regions(body: &Body) -> Vec<Region> {
    all_regions(body).filter(|&region| body.blocks(region).len() > 1).collect()
}

pub fn remove_unreachable(body: &mut Body) {
    for region in branching_regions(body).into_iter().rev() {
        remove_unreachable_blocks_in(body, region);
    }
}

/// For each block of a region, by its handle, how many edges lead from it to an exit.
fn distances_to_exit(body: &Body, region: Region) -> Vec<usize> {
    let mut distances = vec![usize::MAX; body.block_count()];
    let exits = body.blocks(region).iter().filter(|&&block| body.outgoing(block).is_empty());
    let mut pending: VecDeque<(Block, usize)> = exits.map(|&exit| (exit, 0)).collect();
    while let Some((block, distance)) = pending.pop_front() {
        if distances[block.index()] == usize::MAX {
            distances[block.index()] = distance;
            pending.extend(body.predecessors(block).map(|before| (before, distance + 1)));
        }
    }
    distances
}

/// Makes jumps of branches, unless that leaves a loop with no way out, on which each try would run out of time.
pub fn fold_branches(unit: &mut Unit, cut: &mut Cut<'_>, way: Way) {
    let (context, body) = (cut.context, &mut unit.body);
    for region in branching_regions(body) {
        let (distances, later) = (distances_to_exit(body, region), PostDominance::new(body, region));
        let kept_edge = |&block: &Block| {
            let branch = body.last_op(block).filter(|&op| !is_jump(context, body.opcode(op)))?;
            let mut edges = body.edges(branch).iter().copied();
            let out = edges.clone().min_by_key(|&edge| distances[body.edge_target(edge).index()])?;
            let is_other = |&edge: &Edge| {
                !go_the_same_way(body, edge, out) && !later.post_dominates(block, body.edge_target(edge))
            };
            if matches!(way, Way::Out) { Some(out) } else { edges.find(is_other) }
        };
        let chosen = cut.choose(body.blocks(region).iter().filter_map(kept_edge));
        if chosen.is_empty() {
            continue;
        }
        let mut folded = body.clone();
        for edge in chosen {
            let branch = folded.edge_op(edge);
            match jump_for(context, &folded, branch) {
                Some(jump) => jump_along(context, &mut folded, edge, jump),
                None => folded
                    .edges(branch)
                    .to_vec()
                    .into_iter()
                    .for_each(|other| redirect(&mut folded, other, edge)),
            }
        }
        remove_unreachable_blocks_in(&mut folded, region);
        let now = distances_to_exit(&folded, region);
        if folded
            .blocks(region)
            .iter()
            .all(|it| now[it.index()] < usize::MAX || distances[it.index()] == usize::MAX)
        {
            *body = folded;
        }
    }
}

fn go_the_same_way(body: &Body, first: Edge, second: Edge) -> bool {
    body.edge_target(first) == body.edge_target(second) && body.edge_args(first) == body.edge_args(second)
}

fn redirect(body: &mut Body, edge: Edge, model: Edge) {
    let arguments = body.edge_args(model).to_vec();
    body.set_edge_target(edge, body.edge_target(model));
    body.set_edge_args(edge, &arguments);
}

/// Removes edges from the ops that have any number of them after a default one.
pub fn remove_cases(unit: &mut Unit, cut: &mut Cut<'_>) {
    let (context, body) = (cut.context, &mut unit.body);
    let is_switch = |&op: &Op| context.traits(body.opcode(op)).contains(Traits::VARIADIC_SUCCESSORS);
    for op in body.walk(Body::ROOT).filter(is_switch).collect::<Vec<Op>>() {
        let Some((&default, cases)) =
            body.edges(op).split_first().map(|(first, rest)| (first, rest.to_vec()))
        else {
            continue;
        };
        let removed = cut.choose(0..cases.len());
        if removed.is_empty() {
            continue;
        }
        // The list with an entry for each case.
        let shortened = body.attrs(op).iter().find_map(|(name, attr)| match *context.attr_data(attr) {
            AttrData::DenseArray { element, ref bits } if bits.len() == cases.len() => {
                Some((name, AttrData::DenseArray { element, bits: without(bits, &removed).into() }))
            }
            _ => None,
        });
        let Some((name, list)) = shortened else {
            removed.into_iter().for_each(|case| redirect(body, cases[case], default));
            continue;
        };
        let (operands, mut attrs) = (body.operands(op).to_vec(), body.attrs(op).clone());
        let node = waveloom_core::Node::new(body.opcode(op), &operands, &[]).with_props(body.props(op));
        let new = Builder::before(context, body, op).op(node);
        attrs.set(context, context.text(name), list);
        *body.attrs_mut(new) = attrs;
        for edge in [default].into_iter().chain(without(&cases, &removed)) {
            let arguments = body.edge_args(edge).to_vec();
            body.add_edge(new, body.edge_target(edge), &arguments);
        }
        body.erase(op);
    }
    remove_unreachable(body);
}

/// Joins a block to the only one that leads to it, or leads edges past a block that only jumps.
pub fn remove_blocks(unit: &mut Unit, cut: &mut Cut<'_>) {
    let (context, body) = (cut.context, &mut unit.body);
    for region in branching_regions(body) {
        for block in cut.choose(body.blocks(region)[1..].iter().copied()) {
            let is_jump = |opcode| is_jump(context, opcode);
            match (body.incoming(block), body.first_op(block)) {
                (&[edge], Some(first))
                    if is_jump(body.opcode(body.edge_op(edge))) && body.edge_source(edge) != block =>
                {
                    let before = body.edge_source(edge);
                    forward_arguments(body, edge);
                    body.erase(body.edge_op(edge));
                    body.move_ops(first, Cursor::End(before));
                }
                _ => drop(bypass_blocks(body, region, [block].into_iter(), is_jump, true)),
            }
            remove_unreachable_blocks_in(body, region);
        }
    }
}
