//! The control-flow graph with its divergent regions, and each block's DAG. The page lays them out.

use serde::Serialize;
use waveloom_cfg::Uniformity;
use waveloom_core::analysis::{Cycles, PostDominance};
use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Block, Body, Context, Op, Unit};
use waveloom_dialects::{dag, machine};

use crate::flow::{Bank, is_name};
use crate::peak::Survey;
use crate::watch::Trace;

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct BlockView {
    successors: Vec<usize>,
    /// Whether it ends in a divergent branch.
    divergent: bool,
    /// Whether it lies between a divergent branch and the block where the lanes meet again.
    masked: bool,
    depth: u32,
    instructions: usize,
    peak: u32,
    /// The rows of the DAG's listing that are its nodes.
    nodes: Vec<usize>,
    /// From one of `nodes` to another, by their positions.
    edges: Vec<(usize, usize, EdgeKind)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum EdgeKind {
    Data,
    Chain,
    Glue,
}

pub(super) fn of_function(
    context: &Context,
    function: &Unit,
    survey: &Survey,
    trace: &Trace,
) -> Vec<BlockView> {
    // PTX has one kind of branch. Selection keeps the blocks, so those before it tell which are divergent.
    let generic =
        trace.generic_dag.as_ref().filter(|it| it.body.blocks(Body::ROOT).len() == survey.flow.blocks.len());
    let generic =
        generic.map(|it| (&it.body, Uniformity::new(context, it, &Cycles::new(&it.body, Body::ROOT))));
    let body = &function.body;
    blocks(body, survey, |position| {
        match body.last_op(survey.flow.blocks[position].block).map(|op| body.opcode(op)) {
            Some(opcode) if opcode.dialect() == machine::TAG => opcode == machine::DIVERGENT_BR,
            _ => generic
                .as_ref()
                .is_some_and(|(body, it)| it.has_divergent_branch(body.blocks(Body::ROOT)[position])),
        }
    })
}

pub(super) fn blocks(body: &Body, survey: &Survey, is_divergent: impl Fn(usize) -> bool) -> Vec<BlockView> {
    let flow = &survey.flow;
    let view = |(position, block): (usize, &crate::flow::FlowBlock)| BlockView {
        successors: block.successors.clone(),
        divergent: is_divergent(position),
        depth: flow.cycles.depth(block.block),
        instructions: flow.steps[block.steps.clone()].iter().filter(|step| step.is_instruction()).count(),
        peak: block
            .steps
            .clone()
            .map(|step| survey.liveness.pressure[step][Bank::Vector as usize])
            .max()
            .unwrap_or(0),
        ..BlockView::default()
    };
    let mut views: Vec<BlockView> = flow.blocks.iter().enumerate().map(view).collect();
    if views.is_empty() {
        return views;
    }
    let joins = PostDominance::new(body, Body::ROOT);
    for position in 0..views.len() {
        // The region of a branch within a region adds nothing to that.
        if !views[position].divergent || views[position].masked {
            continue;
        }
        let join =
            joins.immediate_post_dominator(flow.blocks[position].block).map(|block| flow.position(block));
        let mut pending = views[position].successors.clone();
        while let Some(next) = pending.pop() {
            if Some(next) != join && !std::mem::replace(&mut views[next].masked, true) {
                pending.extend(&views[next].successors);
            }
        }
    }
    views
}

/// The passes after selection keep its blocks, and may add others. Constants are no nodes here.
pub(super) fn add_dags(
    context: &Context,
    selected: &Unit,
    rows: &[(String, Option<Op>)],
    survey: &Survey,
    views: &mut [BlockView],
) {
    let (body, mut positions) = (&selected.body, SecondaryMap::<Block, Option<usize>>::new());
    survey
        .flow
        .blocks
        .iter()
        .enumerate()
        .for_each(|(position, block)| positions[block.block] = Some(position));
    let mut nodes = SecondaryMap::<Op, Option<(usize, usize)>>::new();
    let is_shown = |op: Op| {
        !is_name(context, body, op)
            && (body.results(op).len() == 0 || body.results(op).any(|it| body.is_used(it)))
    };
    let ops =
        || rows.iter().enumerate().filter_map(|(row, (_, op))| Some((row, op.filter(|&op| is_shown(op))?)));
    for (row, op) in ops() {
        if let Some(position) = body.block_of(op).and_then(|block| positions[block]) {
            nodes[op] = Some((position, views[position].nodes.len()));
            views[position].nodes.push(row);
        }
    }
    for (op, (position, to)) in ops().filter_map(|(_, op)| Some((op, nodes[op]?))) {
        for value in body.all_operands(op) {
            let kind = match body.ty(value) {
                dag::CHAIN_TYPE => EdgeKind::Chain,
                dag::GLUE_TYPE => EdgeKind::Glue,
                _ => EdgeKind::Data,
            };
            let source =
                body.defining_op(value).and_then(|source| nodes[source]).filter(|it| it.0 == position);
            let edge = source
                .map(|(_, from)| (from, to, kind))
                .filter(|edge| views[position].edges.last() != Some(edge));
            views[position].edges.extend(edge);
        }
    }
}
