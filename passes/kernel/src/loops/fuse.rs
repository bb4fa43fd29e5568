//! `fuse-loops`.
//!
//! Makes one loop of two neighbours with the same bounds, if no iteration of the second then runs before one of the
//! first that it depends on. A load in the result takes its value from an earlier access to the same element.

use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::rewrite::Parts;
use waveloom_core::{Body, Builder, Context, Cursor, Op, Result, Unit, Value};
use waveloom_dialects::kernel;

use super::counted::Loop;
use super::dependence::{Dependences, Direction, Level};
use super::footprint::{Access, Footprint};
use super::linear::Linear;
use super::pressure::{Limits, Pressure, registers};
use super::{Tally, Verdict, Words, is_movable, require};

pub const PASS: PassDef = PassDef {
    name: "fuse-loops",
    summary: "Makes one loop of neighbours that have the same bounds",
    anchor: Some(kernel::FUNC),
    options: Limits::OPTIONS,
    create: |options| {
        let limits = Limits::of(options);
        Box::new(move |unit: &mut Unit, pass: &mut PassContext<'_>| run(unit, pass, limits))
    },
};

fn run(unit: &mut Unit, pass: &mut PassContext<'_>, limits: Limits) -> Result<Preserved> {
    let (context, mut tally, mut pressure) = (pass.context, Tally::new("fused"), None);
    let budget = limits.budget(context, unit);
    // Outer loops first, since that makes neighbours of the loops in them.
    let mut blocks = Vec::from_iter(unit.body.entry());
    while let Some(block) = blocks.pop() {
        let mut previous: Option<(Loop, Option<u32>)> = None;
        for second in unit.body.ops(block).filter_map(|op| Loop::of(&unit.body, op)).collect::<Vec<_>>() {
            let Some((first, known)) = previous.replace((second, None)) else { continue };
            let (pressure, loc) =
                (pressure.get_or_insert_with(|| Pressure::of(context, unit)), unit.body.loc(second.op));
            // Each loop's own values now live beside what the other carries.
            let carried = |it: Loop| -> u32 {
                it.carried(&unit.body).iter().map(|&value| registers(context, unit.body.ty(value))).sum()
            };
            let apart = [known.unwrap_or(pressure.in_loop(first.op)), pressure.in_loop(second.op)];
            let needed = (apart[0] + carried(second)).max(apart[1] + carried(first));
            let verdict = check(context, unit, first, second).and_then(|between| {
                if needed > budget.max(apart[0]).max(apart[1]) {
                    return Err(format!(
                        "the two would need about {needed} registers, and the budget is {budget}"
                    )
                    .into());
                }
                let fused = fuse(context, &mut unit.body, first, &between, second);
                previous = Some((fused, Some(needed)));
                let how =
                    format!("with $, which saves {} of their loads", forward_loads(context, unit, fused));
                Ok(Words::about(how, &unit.body, &[fused.op]))
            });
            tally.note(pass, loc, verdict);
        }
        let body = &unit.body;
        blocks
            .extend(body.ops(block).flat_map(|op| body.regions(op)).flat_map(|&region| body.blocks(region)));
    }
    Ok(tally.finish(pass))
}

/// Gives the ops between the loops that must go before both.
fn check(context: &Context, function: &Unit, first: Loop, second: Loop) -> Verdict<Vec<Op>> {
    let body = &function.body;
    let is_same = |(one, other): (Value, Value)| {
        body.ty(one) == body.ty(other)
            && Linear::of(body, one).distance_from(&Linear::of(body, other)) == Some(0)
    };
    // The dependence test numbers iterations by a constant step, and must do so for both loops or for neither.
    let counts_alike = first.constant_step(body) == second.constant_step(body);
    require(
        counts_alike && first.bounds().into_iter().zip(second.bounds()).all(is_same),
        "the loop before it has other bounds",
    )?;
    let requested = |it: Loop| body.attrs(it.op).int(context, kernel::UNROLL);
    require(requested(first) == requested(second), "the loop before it asks to be unrolled differently")?;
    let [early, late] = [first, second].map(|it| Footprint::of(context, body, [it.op]));
    early.allow_reordering(body).and_then(|()| late.allow_reordering(body))?;

    // What follows from the first loop's results stays behind, and the second must not need it.
    let (mut awaited, mut movable) = (rustc_hash::FxHashSet::from_iter(body.results(first.op)), Vec::new());
    for op in
        std::iter::successors(body.next(first.op), |&op| body.next(op)).take_while(|&op| op != second.op)
    {
        if !(is_movable(context, body, op) || body.opcode(op) == kernel::ALLOC) {
            return Err(Words::about("$ stands between it and the loop before", body, &[op]));
        }
        match body.operands(op).iter().any(|operand| awaited.contains(operand)) {
            true => awaited.extend(body.results(op)),
            false => movable.push(op),
        }
    }
    let mut used =
        body.walk(body.region_of(second.block)).chain([second.op]).flat_map(|op| body.operands(op));
    require(!used.any(|value| awaited.contains(value)), "it needs a result of the loop before it")?;

    let overtaking = Level { loops: [first, second], direction: Direction::Later };
    Dependences { context, function }.exclude_all(&early.accesses, &late.accesses, &[overtaking])?;
    Ok(movable)
}

fn fuse(context: &Context, body: &mut Body, first: Loop, between: &[Op], second: Loop) -> Loop {
    between.iter().for_each(|&op| body.move_to(op, Cursor::Before(first.op)));
    let initial = [first.initial(body), second.initial(body)].concat();
    let fused = Loop::build(&mut Builder::before(context, body, first.op), first.bounds(), &initial);
    fused.inherit_locs(body, &[body.args(first.block), second.carried(body)].concat());
    *body.attrs_mut(fused.op) = body.attrs(first.op).clone();
    let (mut carried, mut results) = (fused.carried(body).to_vec().into_iter(), body.results(fused.op));
    let mut yielded = Parts::new();
    for old in [first, second] {
        body.replace_all_uses(old.counter, fused.counter);
        for (own, new) in old.carried(body).to_vec().into_iter().zip(&mut carried) {
            body.replace_all_uses(own, new);
        }
        old.ops(body).into_iter().for_each(|op| body.move_to(op, Cursor::End(fused.block)));
        yielded.extend_from_slice(body.operands(old.terminator(body)));
        let own: Parts = results.by_ref().take(body.results(old.op).len()).collect();
        body.replace(old.op, &own);
    }
    let loc = body.loc(fused.op);
    kernel::r#yield(&mut Builder::new(context, body, Cursor::End(fused.block), loc), &yielded);
    fused
}

/// Replaces each load of an element whose value the same iteration has at hand, and counts them.
fn forward_loads(context: &Context, function: &mut Unit, fused: Loop) -> usize {
    let (mut known, mut count) = (Vec::<(Access, Value)>::new(), 0);
    for op in fused.ops(&function.body) {
        let (body, dependences) = (&function.body, Dependences { context, function });
        for store in Footprint::of(context, body, [op]).accesses.iter().filter(|access| access.writes) {
            known.retain(|(held, _)| {
                dependences.exclude(held, store, &[Level::new(fused, Direction::Same)]).is_ok()
            });
        }
        let Some(access) = Access::of(context, body, op) else { continue };
        let value = if access.writes { body.operands(op)[0] } else { body.result(op, 0) };
        let is_equal = |(held, its_value): &&(Access, Value)| {
            let mut pairs = held.subscripts.iter().zip(&access.subscripts);
            (held.target, body.ty(*its_value)) == (access.target, body.ty(value))
                && pairs.all(|(one, other)| one.distance_from(other) == Some(0))
        };
        match known.iter().find(is_equal).filter(|_| !access.writes) {
            Some(&(_, held)) => {
                function.body.replace(op, &[held]);
                count += 1;
            }
            None => known.push((access, value)),
        }
    }
    count
}
