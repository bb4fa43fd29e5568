//! Checks that all of a group reaches each barrier and each group op, across the functions of a module.

use std::collections::HashMap;

use waveloom_core::{Body, Context, Diagnostic, Name, Op, Result, Unit, Value, bail};

use super::variance::{Outputs, Sources, Variance, deciding_values};
use super::*;

/// What callers need to know of a function.
#[derive(Default)]
struct Summary {
    outputs: Outputs,
    /// If it holds a barrier: one of them, and the arguments that decide whether any runs.
    barrier: Option<(waveloom_core::Loc, Sources)>,
}

/// Takes each callee before its callers, and so also finds recursion.
pub(super) fn module(context: &Context, module: &Unit) -> Result<()> {
    let units = || module.children().map(|(_, unit)| unit).filter(|unit| unit.opcode == FUNC);
    let name = |unit: &Unit| context.name(unit.name(context));
    let functions: HashMap<Name, &Unit> = units().map(|unit| (name(unit), unit)).collect();
    // `None` while a function's callees are being checked.
    let mut summaries: HashMap<Name, Option<Summary>> = HashMap::new();
    for root in units() {
        if summaries.contains_key(&name(root)) {
            continue;
        }
        summaries.insert(name(root), None);
        let mut path = vec![(root, calls(&root.body))];
        while let Some((caller, rest)) = path.last_mut() {
            let Some(call) = rest.next() else {
                let summary = check(context, caller, &summaries)?;
                summaries.insert(name(caller), Some(summary));
                path.pop();
                continue;
            };
            let callee = CallOp(call).callee(&caller.body);
            match (summaries.get(&callee), functions.get(&callee)) {
                (Some(None), _) => {
                    let (loc, name) = (caller.body.loc(call), context.text(callee));
                    bail!(loc, "recursion is not supported: '@{name}' is called while it runs")
                }
                (None, Some(unit)) => {
                    summaries.insert(callee, None);
                    path.push((unit, calls(&unit.body)));
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn calls(body: &Body) -> impl Iterator<Item = Op> {
    body.walk(Body::ROOT).filter(|&op| body.opcode(op) == CALL)
}

fn check(context: &Context, function: &Unit, summaries: &HashMap<Name, Option<Summary>>) -> Result<Summary> {
    let body = &function.body;
    let callee = |call: Op| summaries.get(&CallOp(call).callee(body))?.as_ref();
    let barrier_in = |op: Op| match body.opcode(op) {
        BARRIER | GROUP_REDUCE | GROUP_SCAN => Some((op, (body.loc(op), Sources::default()))),
        CALL => Some((op, callee(op)?.barrier?)),
        _ => None,
    };
    let barriers: Vec<_> = body.walk(Body::ROOT).filter_map(barrier_in).collect();
    if barriers.is_empty() && !function.attrs.has(context, DEVICE) {
        return Ok(Summary::default());
    }
    let variance = Variance::with_callees(context, function, |call| Some(&callee(call)?.outputs));
    let mut deciding = Sources::default();
    for &(op, (barrier, arguments)) in &barriers {
        let explain = |error: Diagnostic, value: Value, role: &str| {
            let loc = body.defining_op(value).map_or(body.loc(op), |source| body.loc(source));
            let loc = body.value_loc(value).or(loc);
            let advice = "if it is the same throughout the group, pass it through 'kernel.assume_uniform'";
            let error = error.with_note(loc, format!("this {role} depends on the work-item's id; {advice}"));
            if body.opcode(op) == CALL {
                error.with_note(barrier, "the call waits for the group here")
            } else {
                error
            }
        };
        let name = context.op_name(body.opcode(op));
        if variance.of_control(body, op).has_id() {
            let around = body.ancestors(op);
            let varying =
                |owner| Some((owner, *deciding_values(body, owner).iter().find(|&&it| variance.varies(it))?));
            let (owner, value) =
                around.filter_map(varying).last().expect("control varies only by a condition");
            let (place, role) = match body.opcode(owner) {
                FOR => ("in a loop whose bounds depend", "bound"),
                WHILE => ("in a loop whose condition depends", "condition"),
                _ => ("under a condition that depends", "condition"),
            };
            let message =
                format!("all of the group must reach this '{name}', but it is {place} on the work-item's id");
            let error = Diagnostic::error(body.loc(op), message)
                .with_note(body.loc(owner), "work-items part ways here");
            return Err(explain(error, value, role));
        }
        deciding.add(variance.of_control(body, op));
        for argument in arguments.among(body.operands(op)) {
            if variance.varies(argument) {
                let message = "an argument that decides whether the callee waits for the group depends on the work-item's id";
                return Err(explain(Diagnostic::error(body.loc(op), message), argument, "argument"));
            }
            deciding.add(variance.of_value(argument));
        }
    }
    let barrier = barriers.first().map(|&(_, (loc, _))| (loc, deciding));
    Ok(Summary { outputs: variance.outputs(body), barrier })
}
