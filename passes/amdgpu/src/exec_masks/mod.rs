//! `lower-exec-masks`: takes a `machine.func` from lane form to wave form. docs/internals/control-flow.md gives the design.
//!
//! Requires blocks laid out as `structurize` leaves them, with edges split in place; vector values allocated, with each
//! vector edge argument in the registers of its block argument; and scalar values still virtual. An argument of class
//! `sreg` must be uniform, and a `mask` may leave a cycle with a divergent exit only as the argument of an edge.
//!
//! Ensures that the only terminators are `br`, `cond_br`, `active_br` and `return`; that exec holds exactly the lanes
//! that run each block; that nothing runs without lanes unless that is harmless; that no block has a vector argument;
//! and that each value dominates its uses on the new edges.

mod gathering;
mod idling;
mod lane_graph;
mod mask_code;
mod repair;
mod skipping;
mod variables;
mod waiting;
mod wave_graph;

use waveloom_core::analysis::{Cycles, LayoutCycles};
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::{AttrData, Block, Body, Result, Unit, bail};
use waveloom_dialects::machine;

use lane_graph::LaneGraph;

pub const LOWER_EXEC_MASKS: PassDef = PassDef {
    name: "lower-exec-masks",
    summary: "Turns divergent branches into scalar code on the exec mask",
    anchor: Some(machine::FUNC),
    options: &[],
    create: |_| Box::new(lower),
};

/// In lane form, the blocks where lanes may be waiting while one of the `chosen` blocks runs.
pub(crate) fn waiting_places(
    body: &Body,
    cycles: &Cycles,
    chosen: impl Fn(Block) -> bool,
) -> Result<Vec<Block>> {
    let mut ends = body.blocks(Body::ROOT).iter().filter_map(|&block| body.last_op(block));
    if !ends.any(|op| body.opcode(op) == machine::DIVERGENT_BR) {
        return Ok(Vec::new());
    }
    let lanes = LaneGraph::new(body, cycles)?;
    let (frontiers, mut is_place) = (waiting::Frontiers::new(&lanes), vec![false; lanes.positions().len()]);
    for at in lanes.positions().filter(|&at| chosen(lanes.block(at))) {
        frontiers.during(at).iter().for_each(|place| is_place[place as usize] = true);
    }
    Ok(lanes.positions().filter(|&at| is_place[at as usize]).map(|at| lanes.block(at)).collect())
}

fn lower(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let context = pass.context;
    if unit.attrs.has(context, machine::attrs::WAVE_FORM) {
        return Ok(Preserved::Everything);
    }
    let body = &unit.body;
    let mut diverges = false;
    for op in body.blocks(Body::ROOT).iter().filter_map(|&block| body.last_op(block)) {
        match body.opcode(op) {
            machine::BR | machine::COND_BR | machine::RETURN => {}
            machine::DIVERGENT_BR => diverges = true,
            other => bail!(body.loc(op), "'{}' may not end a block in lane form", context.op_name(other)),
        }
    }
    repair::drop_vector_arguments(context, &mut unit.body)?;
    if diverges {
        let cycles = pass.analysis::<LayoutCycles>(unit);
        let lanes = LaneGraph::new(&unit.body, &cycles.0)?;
        wave_graph::build(context, &mut unit.body, &lanes);
        repair::restore_dominance(context, &mut unit.body)?;
        repair::drop_passed_arguments(&mut unit.body);
    }
    unit.attrs.set(context, machine::attrs::WAVE_FORM, AttrData::Unit);
    Ok(if diverges { Preserved::Nothing } else { Preserved::ControlFlow })
}
