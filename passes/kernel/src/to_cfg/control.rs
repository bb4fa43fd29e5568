//! Regions become blocks.
//!
//! A block is made only once all that comes before it has been converted, which lays them out in the order of the
//! source. So each branch is built last, at a place that was left open for it.

use waveloom_core::rewrite::Parts;
use waveloom_core::{Block, Body, Build, Cursor, Op, Result, Value};
use waveloom_dialects::arith::{self, IntPredicate, Overflow};
use waveloom_dialects::cfg;
use waveloom_dialects::kernel::{CallOp, ForOp, IfOp};

use super::{Lowering, promising};

/// The blocks that a region became.
struct Inlined {
    first: Block,
    /// The end of the last, which has no terminator yet.
    end: Cursor,
    /// The operands of the region's terminator.
    values: Parts,
}

/// Converts one of an op's regions into new blocks. The first takes the region's arguments.
fn inline(c: &mut Lowering, op: Op, region: usize) -> Result<Inlined> {
    let (source, first) = (c.source, new_block(c));
    let block = source.blocks(source.regions(op)[region])[0];
    c.convert_arguments(block, first)?;
    c.at = Cursor::End(first);
    let terminator = c.inline_block(block)?;
    Ok(Inlined { first, end: c.at, values: c.all_parts(source.operands(terminator)) })
}

pub(super) fn new_block(c: &mut Lowering) -> Block {
    let region = c.body().region_of(c.current_block());
    c.body_mut().add_block(region)
}

/// The block where control goes on after an op. Its arguments are the op's results.
fn exit_block(c: &mut Lowering, op: Op) -> Result<Block> {
    let (exit, results) = (new_block(c), c.source.results(op));
    let types = c.convert_types(results.clone())?;
    let arguments: Parts = types.iter().map(|&ty| c.add_arg(exit, ty)).collect();
    c.map_each(results, &arguments)?;
    Ok(exit)
}

/// The test is at the bottom of the loop, with a copy before it unless the bounds show that the loop runs.
pub(super) fn for_loop(c: &mut Lowering, op: Op) -> Result<()> {
    let (source, view, start) = (c.source, ForOp(op), c.at);
    let [lower, upper, step] =
        [view.lower(source), view.upper(source), view.step(source)].map(|bound| c.part(bound));
    let initial = c.all_parts(view.initial(source));
    let (body, exit) = (inline(c, op, 0)?, exit_block(c, op)?);
    let counts = c.context.counts(c.loc).map(|counts| counts.rotated());
    // The op's own location would name the counter's step and its tests after the op's result.
    let own_loc = c.loc;
    let counter = c.body().args(body.first)[0];
    let counter_loc = c.body().value_loc(counter).or(own_loc);
    let test = |c: &mut Lowering, which: usize, counter: Value, carried: &[Value]| {
        c.loc = counter_loc;
        let goes_on = arith::cmpi(c, counter, upper, IntPredicate::Slt);
        c.loc = counts.map_or(own_loc, |counts| c.context.with_counts(own_loc, counts[which]));
        cfg::cond_br(c, goes_on, (body.first, &[&[counter], carried].concat()), (exit, carried));
    };

    c.at = start;
    if is_less(c.body(), lower, upper) {
        cfg::br(c, (body.first, &[&[lower], &initial[..]].concat()));
    } else {
        test(c, 0, lower, &initial);
    }
    (c.at, c.loc) = (body.end, counter_loc);
    let next = promising(c, arith::ADDI, [counter, step], Overflow::NSW);
    test(c, 1, next, &body.values);
    c.at = Cursor::End(exit);
    Ok(())
}

fn is_less(body: &Body, lower: Value, upper: Value) -> bool {
    let constants = arith::as_scalar(body, lower).zip(arith::as_scalar(body, upper));
    constants.is_some_and(|(lower, upper)| lower.signed() < upper.signed())
}

pub(super) fn while_loop(c: &mut Lowering, op: Op) -> Result<()> {
    let (start, initial) = (c.at, c.all_parts(c.source.operands(op)));
    let (before, after, exit) = (inline(c, op, 0)?, inline(c, op, 1)?, exit_block(c, op)?);
    let (condition, passed) = (before.values[0], &before.values[1..]);

    c.at = start;
    cfg::br(c, (before.first, &initial));
    c.at = before.end;
    cfg::cond_br(c, condition, (after.first, passed), (exit, passed));
    c.at = after.end;
    cfg::br(c, (before.first, &after.values));
    c.at = Cursor::End(exit);
    Ok(())
}

pub(super) fn conditional(c: &mut Lowering, op: Op) -> Result<()> {
    let (source, start) = (c.source, c.at);
    let then = inline(c, op, 0)?;
    let otherwise =
        if source.blocks(source.regions(op)[1]).is_empty() { None } else { Some(inline(c, op, 1)?) };
    let (condition, exit) = (c.part(IfOp(op).condition(source)), exit_block(c, op)?);

    c.at = start;
    cfg::cond_br(c, condition, (then.first, &[]), (otherwise.as_ref().map_or(exit, |arm| arm.first), &[]));
    for arm in [then].into_iter().chain(otherwise) {
        c.at = arm.end;
        cfg::br(c, (exit, &arm.values));
    }
    c.at = Cursor::End(exit);
    Ok(())
}

pub(super) fn call(c: &mut Lowering, op: Op) -> Result<()> {
    let source = c.source;
    let (arguments, types) = (c.all_parts(source.operands(op)), c.convert_types(source.results(op))?);
    let call = cfg::call(c, &arguments, &types, CallOp(op).callee(source)).0;
    let results: Parts = c.body().results(call).collect();
    c.map_each(source.results(op), &results)
}

pub(super) fn leave(c: &mut Lowering, op: Op) -> Result<()> {
    let values = c.all_parts(c.source.operands(op));
    cfg::r#return(c, &values);
    Ok(())
}
