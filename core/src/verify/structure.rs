//! Checking blocks, terminators and edges.

use super::{is_in_unregistered, same_types};
use crate::{Body, Context, Diagnostic, Op, Region, Result, Traits, Unit, Value, bail};

/// The traits of the op that owns a region.
pub(super) fn owner_traits(context: &Context, unit: &Unit, region: Region) -> Traits {
    context.traits(unit.body.region_parent(region).map_or(unit.opcode, |owner| unit.body.opcode(owner)))
}

pub(super) fn region(context: &Context, unit: &Unit, region: Region) -> Result<()> {
    let body = &unit.body;
    let needs_terminators =
        !owner_traits(context, unit, region).intersects(Traits::NO_TERMINATOR | Traits::UNREGISTERED);
    let owner_loc = body.region_parent(region).map_or(unit.loc, |owner| body.loc(owner));
    for (position, &block) in body.blocks(region).iter().enumerate() {
        for op in body.ops(block) {
            let (traits, is_last) = (context.traits(body.opcode(op)), body.next(op).is_none());
            let name = || context.op_name(body.unit(op).map_or(body.opcode(op), |nested| nested.opcode));
            if !is_last && (traits.contains(Traits::TERMINATOR) || !body.edges(op).is_empty()) {
                bail!(body.loc(op), "'{}' must be the last op of its block", name());
            }
            if is_last && needs_terminators && !traits.intersects(Traits::TERMINATOR | Traits::UNREGISTERED) {
                bail!(body.loc(op), "a block must end with a terminator, and '{}' is not one", name());
            }
            if body.unit(op).is_some()
                && context.traits(unit.opcode).contains(Traits::FUNCTION)
                && !is_in_unregistered(context, body, op)
            {
                bail!(body.loc(op), "'{}' cannot stand inside a function", name());
            }
        }
        match body.last_op(block) {
            Some(last) => edges(context, body, last, region)?,
            None if needs_terminators => {
                bail!(owner_loc, "block number {position} is empty: it needs a terminator")
            }
            None => {}
        }
    }
    Ok(())
}

fn edges(context: &Context, body: &Body, op: Op, region: Region) -> Result<()> {
    let loc = body.loc(op);
    for (index, &edge) in body.edges(op).iter().enumerate() {
        let target = body.edge_target(edge);
        if body.region_of(target) != region
            || body.first_op(target).is_none() && !body.blocks(region).contains(&target)
        {
            bail!(loc, "successor number {index} is not a block of this region");
        }
        if body.blocks(region)[0] == target {
            bail!(loc, "the entry block of a region cannot be a successor");
        }
        if !context.traits(body.opcode(op)).contains(Traits::UNREGISTERED) {
            let ty = |&value: &Value| body.ty(value);
            let (passed, wanted) = (body.edge_args(edge).iter().map(ty), body.args(target).iter().map(ty));
            same_types(context, loc, ("the values passed", passed), ("the successor's arguments", wanted))
                .map_err(|error| match body.first_op(target) {
                    Some(first) => Diagnostic::with_note(error, body.loc(first), "the successor starts here"),
                    None => error,
                })?;
        }
    }
    Ok(())
}
