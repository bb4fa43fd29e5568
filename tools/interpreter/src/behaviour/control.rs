//! Branches, calls and barriers.

use waveloom_core::meaning::Scalar;
use waveloom_core::transform::Call;
use waveloom_core::{Op, Result, Value};
use waveloom_dialects::{cf, cfg};

use crate::{Decoder, Target};

pub(super) fn jump(d: &mut Decoder, op: Op) -> Result<()> {
    let target = d.target(d.body.edges(op)[0]);
    d.jump(target);
    Ok(())
}

pub(super) fn conditional_branch(d: &mut Decoder, op: Op) -> Result<()> {
    let [if_true, if_false] = [0, 1].map(|index| d.target(d.body.edges(op)[index]));
    let condition = d.body.operands(op)[0];
    if d.body.opcode(op) != cfg::COND_BR || cfg::CondBrOp(op).divergent(d.body) || !d.follows_marks() {
        branch_on(d, condition, if_true, if_false);
        return Ok(());
    }
    let condition = d.slot(condition);
    d.branch(vec![if_false, if_true], move |step, lane| {
        let way = step.defined(condition, lane, "the condition")?;
        match way == step.registers.bits(condition, step.active.first()) {
            true => Ok(way as usize),
            false => Err("the lanes part at a branch that is not marked 'divergent'".into()),
        }
    });
    Ok(())
}

pub(super) fn branch_on(d: &mut Decoder, condition: Value, if_true: Target, if_false: Target) {
    let condition = d.slot(condition);
    d.branch(vec![if_false, if_true], move |step, lane| {
        Ok(step.defined(condition, lane, "the condition")? as usize)
    });
}

pub(super) fn switch(d: &mut Decoder, op: Op) -> Result<()> {
    let targets = d.body.edges(op).iter().map(|&edge| d.target(edge)).collect();
    switch_among(d, op, targets);
    Ok(())
}

/// The first target is the default, and the others are for the op's cases.
pub(super) fn switch_among(d: &mut Decoder, op: Op, targets: Vec<Target>) {
    let (context, body, value) = (d.context, d.body, d.operand(op, 0));
    let cases = match body.attrs(op).ints(context, "cases") {
        _ if body.opcode(op) == cf::SWITCH => cf::SwitchOp(op).cases(context, body),
        cases => cases.unwrap_or_default().iter().map(|&case| case.into()).collect(),
    };
    let mut cases: Vec<(u128, usize)> =
        cases.into_iter().map(|case| Scalar::new(value.ty(), case).bits).zip(1..).collect();
    cases.sort_unstable();
    d.branch(targets, move |step, lane| {
        let bits = step.defined(value, lane, "the value of the switch")?;
        Ok(cases.binary_search_by_key(&bits, |&(case, _)| case).map_or(0, |at| cases[at].1))
    });
}

pub(super) fn call(d: &mut Decoder, op: Op) -> Result<()> {
    let body = d.body;
    let (arguments, results) =
        (d.slots(body.operands(op)), body.results(op).map(|result| d.slot(result)).collect());
    let Call(callee) = d.context.interface(body.opcode(op)).expect("it is a call");
    d.call(callee(d.context, body, op), arguments, results);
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

pub(super) fn assert(d: &mut Decoder, op: Op) -> Result<()> {
    let (condition, message) =
        (d.operand(op, 0), d.body.attrs(op).bytes(d.context, "msg").unwrap_or_default());
    d.per_lane(move |step, lane| match step.defined(condition, lane, "the condition")? {
        0 => Err(format!("an assertion fails: {}", String::from_utf8_lossy(message))),
        _ => Ok(()),
    });
    Ok(())
}

pub(super) fn barrier(d: &mut Decoder, _: Op) -> Result<()> {
    d.barrier();
    Ok(())
}
