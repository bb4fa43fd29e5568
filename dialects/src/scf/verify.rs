//! What the declarations of the `scf` dialect cannot say. The `kernel` dialect shares `for`, `while` and `if`.

use waveloom_core::{
    Block, Body, Context, Diagnostic, Loc, Op, Opcode, Region, Result, Type, Value, bail, builtin,
};

use super::syntax::yield_of;
use super::*;
use crate::{arith, kernel};

pub(crate) fn for_loop(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (view, loc, results) = (ForOp(op), body.loc(op), body.result_types(op));
    let (block, end) = ending(context, body, body.regions(op)[0], yield_of(body.opcode(op)), loc)?;
    agree(
        body,
        view.init_args(body),
        &results,
        loc,
        "the initial values must have the types of the results",
    )?;
    let arguments = [&[body.ty(view.lower_bound(body))], &results[..]].concat();
    agree(body, body.args(block), &arguments, loc, "the body must take the counter and the carried values")?;
    agree(
        body,
        body.operands(end),
        &results,
        body.loc(end),
        "this must yield the types that the loop carries",
    )
}

pub(crate) fn while_loop(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (loc, results) = (body.loc(op), body.result_types(op));
    let test = if body.opcode(op) == WHILE { CONDITION } else { kernel::CONDITION };
    let (before, condition) = ending(context, body, body.regions(op)[0], test, loc)?;
    let (after, end) = ending(context, body, body.regions(op)[1], yield_of(body.opcode(op)), loc)?;
    let carried: Vec<Type> = body.operands(op).iter().map(|&value| body.ty(value)).collect();
    let passed = ConditionOp(condition).args(body);
    agree(body, body.args(before), &carried, loc, "the first region must take the initial values")?;
    agree(body, passed, &results, body.loc(condition), "this must pass on the types of the loop's results")?;
    agree(body, body.args(after), &results, loc, "the second region must take the types of the results")?;
    agree(
        body,
        body.operands(end),
        &carried,
        body.loc(end),
        "this must yield the types of the initial values",
    )
}

pub(crate) fn conditional(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (loc, results, regions) = (body.loc(op), body.result_types(op), body.regions(op));
    let has_else = !body.blocks(regions[1]).is_empty();
    if !has_else && !results.is_empty() {
        bail!(loc, "an 'if' with results needs an 'else'");
    }
    for &region in if has_else { regions } else { &regions[..1] } {
        let (block, end) = ending(context, body, region, yield_of(body.opcode(op)), loc)?;
        agree(body, body.args(block), &[], loc, "the regions of an 'if' take no arguments")?;
        agree(body, body.operands(end), &results, body.loc(end), "this must yield the types of the results")?;
    }
    Ok(())
}

pub(super) fn index_switch(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (view, loc, results) = (IndexSwitchOp(op), body.loc(op), body.result_types(op));
    let mut cases = view.cases(context, body).to_vec();
    if cases.len() != view.case_regions(body).len() {
        bail!(loc, "'scf.index_switch' needs one region for each case, and one for the default");
    }
    cases.sort_unstable();
    if let Some(pair) = cases.windows(2).find(|pair| pair[0] == pair[1]) {
        bail!(loc, "the case {} is given twice", pair[0] as i64);
    }
    body.regions(op).iter().try_for_each(|&region| {
        let (block, end) = ending(context, body, region, YIELD, loc)?;
        agree(body, body.args(block), &[], loc, "the regions of a switch take no arguments")?;
        agree(body, body.operands(end), &results, body.loc(end), "this must yield the types of the results")
    })
}

pub(super) fn execute_region(_: &Context, body: &Body, op: Op) -> Result<()> {
    let (blocks, results) = (body.blocks(ExecuteRegionOp(op).region(body)), body.result_types(op));
    if blocks.first().is_none_or(|&entry| !body.args(entry).is_empty()) {
        bail!(body.loc(op), "'scf.execute_region' needs an entry block with no arguments");
    }
    let ends = blocks.iter().filter_map(|&block| body.last_op(block));
    ends.filter(|&end| body.opcode(end) == YIELD).try_for_each(|end| {
        agree(body, body.operands(end), &results, body.loc(end), "this must yield the types of the results")
    })
}

pub(super) fn parallel(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (view, loc, results) = (ParallelOp(op), body.loc(op), body.result_types(op));
    let steps = view.step(body);
    if steps.is_empty()
        || view.lower_bound(body).len() != steps.len()
        || view.upper_bound(body).len() != steps.len()
    {
        bail!(loc, "'scf.parallel' needs two bounds and a step for each of its one or more counters");
    }
    if steps.iter().any(|&step| arith::as_scalar(body, step).is_some_and(|step| step.signed() <= 0)) {
        bail!(loc, "the step of a loop must be positive");
    }
    let (block, end) = ending(context, body, view.region(body), REDUCE, loc)?;
    agree(
        body,
        body.args(block),
        &vec![Type::INDEX; steps.len()],
        loc,
        "the body must take one index for each step",
    )?;
    agree(
        body,
        view.init_vals(body),
        &results,
        loc,
        "the initial values must have the types of the results",
    )?;
    agree(body, body.operands(end), &results, body.loc(end), "this must reduce the types of the results")
}

pub(super) fn reduce(context: &Context, body: &Body, op: Op) -> Result<()> {
    let loc = body.loc(op);
    region_end(context, body, op)?;
    if body.operands(op).len() != body.regions(op).len() {
        bail!(loc, "'scf.reduce' needs one region for each operand");
    }
    body.operands(op).iter().zip(body.regions(op)).try_for_each(|(&operand, &region)| {
        let (ty, (block, end)) = (body.ty(operand), ending(context, body, region, REDUCE_RETURN, loc)?);
        agree(body, body.args(block), &[ty, ty], loc, "a reduction takes two values of its operand's type")?;
        agree(body, body.operands(end), &[ty], body.loc(end), "this must return the type that is reduced")
    })
}

pub(super) fn forall(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (view, loc, results) = (ForallOp(op), body.loc(op), body.result_types(op));
    let lists = view.bounds(context, body);
    let rank = lists[0].0.len();
    let dynamic = |numbers: &[u64]| numbers.iter().filter(|&&number| number == builtin::DYNAMIC).count();
    if lists.iter().any(|(numbers, values)| numbers.len() != rank || dynamic(numbers) != values.len()) {
        bail!(loc, "'scf.forall' needs two bounds and a step for each counter");
    }
    agree(body, view.outputs(body), &results, loc, "the outputs must have the types of the results")?;
    let (block, _) = ending(context, body, view.region(body), FORALL_IN_PARALLEL, loc)?;
    let arguments = [&vec![Type::INDEX; rank], &results[..]].concat();
    agree(body, body.args(block), &arguments, loc, "the body must take the counters and the outputs")
}

/// A terminator of a region. The op that has the region checks the rest.
pub(super) fn region_end(context: &Context, body: &Body, op: Op) -> Result<()> {
    let parents: &[Opcode] = match body.opcode(op) {
        YIELD => &[FOR, WHILE, IF, INDEX_SWITCH, EXECUTE_REGION],
        CONDITION => &[WHILE],
        REDUCE => &[PARALLEL],
        REDUCE_RETURN => &[REDUCE],
        _ => &[FORALL],
    };
    if body.parent_of(op).is_some_and(|parent| parents.contains(&body.opcode(parent))) {
        return Ok(());
    }
    let names: Vec<String> = parents.iter().map(|&parent| format!("'{}'", context.op_name(parent))).collect();
    bail!(body.loc(op), "this can only end a region of {}", names.join(" or "))
}

/// The one block of a region, and its last op.
pub(crate) fn ending(
    context: &Context,
    body: &Body,
    region: Region,
    terminator: Opcode,
    loc: Loc,
) -> Result<(Block, Op)> {
    let &[block] = body.blocks(region) else {
        bail!(loc, "each region of this op has exactly one block");
    };
    match body.last_op(block) {
        Some(last) if body.opcode(last) == terminator => Ok((block, last)),
        last => {
            let loc = last.map_or(loc, |last| body.loc(last));
            bail!(loc, "this region must end with '{}'", context.op_name(terminator))
        }
    }
}

fn agree(body: &Body, values: &[Value], types: &[Type], loc: Loc, message: &str) -> Result<()> {
    match values.iter().map(|&value| body.ty(value)).eq(types.iter().copied()) {
        true => Ok(()),
        false => Err(Diagnostic::error(loc, message)),
    }
}
