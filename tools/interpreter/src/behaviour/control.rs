//! Branches, calls and barriers.

use waveloom_core::meaning::Scalar;
use waveloom_core::{Op, Result, Value};
use waveloom_dialects::cfg::{BrOp, CallOp, CondBrOp};

use crate::{Decoder, Target};

pub(super) fn jump(d: &mut Decoder, op: Op) -> Result<()> {
    let target = d.target(BrOp(op).target(d.body));
    d.jump(target);
    Ok(())
}

pub(super) fn conditional_branch(d: &mut Decoder, op: Op) -> Result<()> {
    let (body, branch) = (d.body, CondBrOp(op));
    let (if_true, if_false) = (d.target(branch.if_true(body)), d.target(branch.if_false(body)));
    branch_on(d, branch.condition(body), if_true, if_false);
    Ok(())
}

pub(super) fn branch_on(d: &mut Decoder, condition: Value, if_true: Target, if_false: Target) {
    let condition = d.slot(condition);
    d.branch(vec![if_false, if_true], move |step, lane| {
        Ok(step.defined(condition, lane, "the condition")? as usize)
    });
}

pub(super) fn switch(d: &mut Decoder, op: Op) -> Result<()> {
    let (body, value) = (d.body, d.operand(op, 0));
    let cases = body.attrs(op).ints(d.context, "cases").unwrap_or_default();
    // The default is the first edge.
    let mut cases: Vec<(u128, usize)> =
        cases.iter().map(|&case| Scalar::new(value.ty(), case as i64 as u128).bits).zip(1..).collect();
    cases.sort_unstable();
    let targets = body.edges(op).iter().map(|&edge| d.target(edge)).collect();
    d.branch(targets, move |step, lane| {
        let bits = step.defined(value, lane, "the value of the switch")?;
        Ok(cases.binary_search_by_key(&bits, |&(case, _)| case).map_or(0, |at| cases[at].1))
    });
    Ok(())
}

pub(super) fn call(d: &mut Decoder, op: Op) -> Result<()> {
    let body = d.body;
    let (arguments, results) =
        (d.slots(body.operands(op)), body.results(op).map(|result| d.slot(result)).collect());
    d.call(CallOp(op).callee(body), arguments, results);
    Ok(())
}

pub(super) fn leave(d: &mut Decoder, op: Op) -> Result<()> {
    let values = d.slots(d.body.operands(op));
    d.return_values(values);
    Ok(())
}

pub(super) fn unreachable(d: &mut Decoder, _: Op) -> Result<()> {
    d.per_lane(|_, _| Err("an unreachable op is reached".into()));
    Ok(())
}

pub(super) fn barrier(d: &mut Decoder, _: Op) -> Result<()> {
    d.barrier();
    Ok(())
}
