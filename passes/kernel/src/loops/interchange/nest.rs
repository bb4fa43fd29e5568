//! Exchanging a loop with the one around it. The accesses that then step by one element are made wide by unrolling.

use waveloom_core::rewrite::Parts;
use waveloom_core::transform::is_pure;
use waveloom_core::{Body, Builder, Context, Cursor, Op, Unit, Value};
use waveloom_dialects::arith::{self, FastMath, IntPredicate};
use waveloom_dialects::kernel;

use crate::loops::counted::Loop;
use crate::loops::dependence::{Dependences, Direction, Level};
use crate::loops::footprint::{Access, Footprint};
use crate::loops::{Verdict, Words, cost, require};

/// The most iterations that the new outer loop may spend around an inner one that is empty.
const MAX_IDLE_TRIPS: u64 = 1 << 16;

pub fn exchange(context: &Context, function: &mut Unit, outer: Loop, inner: Loop) -> Verdict<Words> {
    let body = &function.body;
    let footprint = Footprint::of(context, body, [outer.op]);
    let [now, then] = [inner, outer].map(|innermost| traffic(context, body, &footprint, outer, innermost));
    require(then < now, "its accesses would be no closer together with the loop around it inside")?;

    footprint.allow_reordering(body)?;
    let others: Vec<Op> = outer.ops(body).into_iter().filter(|&op| op != inner.op).collect();
    if let Some(&op) = others.iter().find(|&&op| !is_pure(context, body, op) || !body.regions(op).is_empty())
    {
        return Err(Words::about("$ stands between it and the loop around it", body, &[op]));
    }
    require(
        !inner.bounds().iter().any(|&bound| outer.defines(body, bound)),
        "its bounds change in the loop around it",
    )?;
    require(inner.constant_step(body).is_some(), "its step is not a constant")?;
    require(body.ty(outer.counter) == body.ty(inner.counter), "the loop around it counts in another type")?;
    let reductions = reductions(body, outer, inner)?;
    let reversed = [Level::new(outer, Direction::Earlier), Level::new(inner, Direction::Later)];
    Dependences { context, function }.exclude_all(&footprint.accesses, &footprint.accesses, &reversed)?;

    let may_be_empty = outer.trips(body).is_none_or(|trips| trips == 0);
    if may_be_empty && inner.trips(body).is_none_or(|trips| trips > MAX_IDLE_TRIPS) {
        skip_if_empty(context, &mut function.body, outer);
    }
    swap(&mut function.body, outer, inner, &others, &reductions);
    Ok(Words::about("with $", &function.body, &[outer.op]))
}

/// How long the nest's accesses take in each iteration, if one of its two loops is the inner.
fn traffic(context: &Context, body: &Body, footprint: &Footprint, outer: Loop, innermost: Loop) -> u64 {
    let rate_of = |term: Value| match Loop::counting(body, term) {
        _ if term == innermost.counter => innermost.constant_step(body),
        Some(_) => Some(0),
        None => (!outer.defines(body, term)).then_some(0),
    };
    let trips = innermost.likely_trips(context, body).unwrap_or(u64::MAX).max(1);
    let shared_by = |access: &Access| match access.rate(rate_of) {
        Some(0) => u64::from(cost::WIDEST_ACCESS / 4),
        rate => cost::merged_copies(access, rate).into(),
    };
    footprint.accesses.iter().map(|access| cost::latency(access) / shared_by(access).min(trips)).sum()
}

/// The op that accumulates each carried value. They must give the same in any order, or be allowed to differ.
fn reductions(body: &Body, outer: Loop, inner: Loop) -> Verdict<Vec<Op>> {
    let (passed, results) = (outer.carried(body), body.results(inner.op));
    let is_threaded = *inner.initial(body) == *passed
        && results.clone().eq(body.operands(outer.terminator(body)).iter().copied())
        && passed.iter().copied().chain(results).all(|value| body.has_one_use(value));
    require(is_threaded, "it and the loop around it carry different values")?;
    let reduction = |(&so_far, &next): (&Value, &Value)| {
        let is_chain = |&op: &Op| {
            body.has_one_use(so_far) && body.has_one_use(next) && body.operands(op).contains(&so_far)
        };
        let op = body.defining_op(next).filter(is_chain).ok_or("it carries a value that is no reduction")?;
        match body.opcode(op) {
            arith::ADDI | arith::MULI | arith::ANDI | arith::ORI | arith::XORI => Ok(op),
            arith::MINSI | arith::MAXSI | arith::MINUI | arith::MAXUI | arith::MINIMUMF | arith::MAXIMUMF => {
                Ok(op)
            }
            arith::ADDF | arith::MULF | arith::MINNUMF | arith::MAXNUMF => {
                let may_regroup = arith::AddfOp(op).fastmath(body).contains(FastMath::REASSOC);
                let reason = || Words::about("$ would round differently, and lacks 'reassoc'", body, &[op]);
                may_regroup.then_some(op).ok_or_else(reason)
            }
            _ => Err("it carries a value that is no reduction".into()),
        }
    };
    inner.carried(body).iter().zip(body.operands(inner.terminator(body))).map(reduction).collect()
}

/// Puts a loop under the condition that it runs. Where it does not, the bounds of the one inside may be anything.
fn skip_if_empty(context: &Context, body: &mut Body, counted: Loop) {
    let (initial, types) = (counted.initial(body), body.result_types(counted.op));
    let results: Parts = body.results(counted.op).collect();
    let b = &mut Builder::before(context, body, counted.op);
    let runs = arith::cmpi(b, counted.lower, counted.upper, IntPredicate::Slt);
    let guard = kernel::r#if(b, runs, &types).0;
    for (old, new) in results.iter().zip(b.body.results(guard)) {
        b.body.replace_all_uses(*old, new);
    }
    let arms = [0, 1].map(|arm| b.body.add_block(b.body.regions(guard)[arm]));
    b.body.move_to(counted.op, Cursor::End(arms[0]));
    for (arm, values) in arms.into_iter().zip([results, initial]) {
        b.at = Cursor::End(arm);
        kernel::r#yield(b, &values);
    }
}

/// The ops stay where they are, and exchange their bounds, their attributes and the uses of their counters.
fn swap(body: &mut Body, outer: Loop, inner: Loop, between: &[Op], reductions: &[Op]) {
    let start = Cursor::start(body, inner.block);
    between.iter().for_each(|&op| body.move_to(op, start));
    let [outer_uses, inner_uses] = [outer, inner].map(|it| body.uses(it.counter).collect::<Vec<_>>());
    let [outer_attrs, inner_attrs] = [outer, inner].map(|it| body.attrs(it.op).clone());
    for (own, other, uses, attrs) in
        [(outer, inner, inner_uses, inner_attrs), (inner, outer, outer_uses, outer_attrs)]
    {
        uses.into_iter().for_each(|slot| body.set_use(slot, own.counter));
        other.bounds().into_iter().enumerate().for_each(|(at, bound)| body.set_operand(own.op, at, bound));
        *body.attrs_mut(own.op) = attrs;
    }
    let [outer_loc, inner_loc] = [outer, inner].map(|it| body.value_loc(it.counter));
    body.set_value_loc(outer.counter, inner_loc);
    body.set_value_loc(inner.counter, outer_loc);
    // The partial results are new, and may overflow where the old ones did not.
    for &op in reductions {
        if matches!(body.opcode(op), arith::ADDI | arith::MULI) {
            body.set_props(op, 0);
        }
    }
}
