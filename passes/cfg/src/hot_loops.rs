//! `unroll-hot-loops`: runs several iterations as one, in the counted loops that a profile shows to be long.
//!
//! Requires nothing, and does nothing without a profile. A new loop of copies runs for as long as all of them are
//! sure to, so they need no tests between them. The old loop runs any iterations that are left.
//! A loop with a convergent op is left alone, since its lanes might pass to the old loop at different times.
//! So is one that uses what an atomic or volatile access gives, since a lane may be waiting for another's iteration,
//! and one that the input asks to keep rolled.

use std::cmp::Reverse;

use waveloom_core::analysis::{Cycle, Cycles};
use waveloom_core::diagnostic::BranchCounts;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::transform::SsaUpdater;
use waveloom_core::{Block, Body, Builder, Context, Cursor, Edge, Result, Traits, Type, Unit, Value};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg;

use crate::copying::Copy;
use crate::jumps::{Values, join_blocks, jump_along};
use crate::scalar::Touch;

pub const UNROLL_HOT_LOOPS: PassDef = PassDef {
    name: "unroll-hot-loops",
    summary: "Unrolls the counted loops that a profile shows to be long",
    anchor: Some(cfg::FUNC),
    options: &[],
    create: |_| Box::new(run),
};

const FACTORS: [u64; 3] = [8, 4, 2];
/// How often the new loop must be expected to run.
const LEAST_ROUNDS: u64 = 2;
/// The most ops in all the copies of a loop.
const MAX_SIZE: u64 = 512;
/// No multiple of such a step overflows a counter.
const MAX_STEP: i128 = 1 << 24;

/// An innermost loop whose only exit is at its bottom, where it goes on while a rising counter is short of a bound.
struct HotLoop {
    blocks: Vec<Block>,
    back: Edge,
    /// The counter's place among the header's arguments.
    counter: usize,
    step: i64,
    bound: Value,
    /// Whether the test is of the counter before its step.
    is_tested_early: bool,
    /// `Ne`, `Slt` or `Ult`.
    goes_on: IntPredicate,
    trips: u64,
    factor: u64,
}

fn run(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let context = pass.context;
    // The loops of the kernel dialect have been through `unroll-loops`, which knows more of them.
    if !context.has_counts()
        || function.body.entry().is_none()
        || function.attrs.has(context, cfg::attrs::UNOPTIMIZED)
    {
        return Ok(Preserved::Everything);
    }
    let (cycles, body) = (pass.analysis::<Cycles>(function), &mut function.body);
    let mut chosen: Vec<HotLoop> =
        cycles.iter().filter_map(|cycle| HotLoop::of(context, body, &cycles, cycle)).collect();
    if chosen.is_empty() {
        return Ok(Preserved::Everything);
    }
    // Later loops first: one's bound may be a result of an earlier one, whose repair then finds every use of it.
    chosen.sort_by_key(|hot| Reverse(cycles.order().position(hot.blocks[0])));
    let mut updater = SsaUpdater::default();
    for hot in &chosen {
        let loc = body.loc(body.edge_op(hot.back));
        pass.remark(loc, || format!("unrolled by {}: it ran {} iterations", hot.factor, hot.trips));
        hot.unroll(context, body, &cycles, &mut updater);
    }
    join_blocks(body);
    function.attrs.remove(context, cfg::attrs::STRUCTURIZED);
    Ok(Preserved::Nothing)
}

impl HotLoop {
    fn of(context: &Context, body: &Body, cycles: &Cycles, cycle: Cycle) -> Option<HotLoop> {
        let (header, blocks) = (cycles.header(cycle), cycles.blocks(cycle));
        let is_innermost =
            blocks.len() as u64 <= MAX_SIZE && blocks.iter().all(|&it| cycles.innermost(it) == Some(cycle));
        if !is_innermost || !cycles.is_reducible(cycle) || body.entry() == Some(header) {
            return None;
        }
        let is_turn = |&edge: &Edge| {
            body.edge_target(edge) == header || !cycles.contains(cycle, body.edge_target(edge))
        };
        let ends: Vec<Edge> =
            blocks.iter().flat_map(|&block| body.outgoing(block)).copied().filter(is_turn).collect();
        let way = ends.iter().position(|&edge| body.edge_target(edge) == header)?;
        let (back, branch) = (ends[way], body.edge_op(ends[way]));
        if body.opcode(branch) != cfg::COND_BR
            || body.edges(branch) != ends
            || body.edge_target(ends[1 - way]) == header
        {
            return None;
        }

        // Where lanes leave at different times, a wave would run both loops for as long as its slowest lane needs each.
        let counts = context.counts(body.loc(branch))?;
        let leaving = counts.waves() - counts.went(way);
        let trips = counts.waves().checked_div(leaving).filter(|_| 4 * counts.parted <= leaving)?;
        let ops = || blocks.iter().flat_map(|&block| body.ops(block));
        let size = ops().count() as u64;
        let factor =
            FACTORS.into_iter().find(|factor| trips >= LEAST_ROUNDS * factor && factor * size <= MAX_SIZE)?;
        let is_pinned = |op| {
            body.opcode(op) == cfg::ALLOCA
                || !body.regions(op).is_empty()
                || context.traits(body.opcode(op)).intersects(Traits::CONVERGENT | Traits::UNREGISTERED)
                || matches!(Touch::of(context, body, op), Touch::Anything)
                    && body.results(op).any(|result| body.is_used(result))
        };
        if ops().any(is_pinned) || context.forbids_unrolling(body.loc(branch)) {
            return None;
        }

        let made_by = |value, opcode| body.defining_op(value).filter(|&op| body.opcode(op) == opcode);
        let test = made_by(body.operands(branch)[0], arith::CMPI)?;
        let goes_on = match (arith::CmpiOp(test).predicate(body), way) {
            (IntPredicate::Ne, 0) | (IntPredicate::Eq, 1) => IntPredicate::Ne,
            (IntPredicate::Slt, 0) | (IntPredicate::Sge, 1) => IntPredicate::Slt,
            (IntPredicate::Ult, 0) | (IntPredicate::Uge, 1) => IntPredicate::Ult,
            _ => return None,
        };
        let &[tested, bound] = body.operands(test) else { return None };
        let is_fixed =
            made_by(bound, arith::CONSTANT).is_some() || !cycles.contains(cycle, body.defining_block(bound)?);
        let mut carried = body.args(header).iter().zip(body.edge_args(back)).enumerate();
        let (counter, step) = carried.find_map(|(index, (&counter, &next))| {
            let &[stepped, step] = body.operands(made_by(next, arith::ADDI)?) else { return None };
            let step = arith::as_scalar(body, step)?.signed();
            let is_tested = stepped == counter && [counter, next].contains(&tested);
            (is_tested && (1..=MAX_STEP).contains(&step)).then_some((index, step as i64))
        })?;
        let is_tested_early = tested == body.args(header)[counter];
        (is_fixed && matches!(body.ty(bound), Type::I32 | Type::I64)).then(|| HotLoop {
            blocks: blocks.to_vec(),
            back,
            counter,
            step,
            bound,
            is_tested_early,
            goes_on,
            trips,
            factor,
        })
    }

    #[inline(never)]
    fn unroll(&self, context: &Context, body: &mut Body, cycles: &Cycles, updater: &mut SsaUpdater) {
        let (header, latch) = (body.edge_target(self.back), body.edge_source(self.back));
        let (branch, way) = (body.edge_op(self.back), usize::from(body.outgoing(latch)[0] != self.back));
        let entering: Vec<Edge> =
            body.incoming(header).iter().copied().filter(|&edge| edge != self.back).collect();
        let copies: Vec<Copy> = (0..self.factor).map(|_| Copy::of(body, cycles, &self.blocks)).collect();
        // Of so many waves, all but one go the given way.
        let loc = body.loc(branch);
        let counted = |waves: u64, way: usize| {
            let mut ways = [waves - 1, 1];
            ways.swap(0, way);
            context.with_counts(loc, BranchCounts::of_ways(waves, ways))
        };
        let choose =
            |body: &mut Body, block: Block, args: &[Value], otherwise: (Block, &[Value]), waves: u64| {
                let b = &mut Builder::new(context, body, Cursor::End(block), counted(waves, 0));
                let has_room = self.has_room(b, args[self.counter]);
                cfg::cond_br(b, has_room, (copies[0].block(header), args), otherwise);
            };

        let before = body.add_block(Body::ROOT);
        let args = body.add_args_like(before, header);
        entering.into_iter().for_each(|edge| body.set_edge_target(edge, before));
        choose(body, before, &args, (header, &args), self.trips);
        for (index, copy) in copies.iter().enumerate() {
            let back = body.outgoing(copy.block(latch))[way];
            if let Some(next) = copies.get(index + 1) {
                body.set_edge_target(back, next.block(header));
                jump_along(context, body, back);
            } else {
                // The last copy's own test is needed only when the new loop ends.
                let (args, test) = (Values::from_slice(body.edge_args(back)), body.edge_op(back));
                let after = body.add_block(Body::ROOT);
                body.move_to(test, Cursor::End(after));
                body.set_loc(test, context.without_counts(loc));
                body.set_edge_target(back, header);
                choose(body, copy.block(latch), &args, (after, &[]), self.trips / self.factor);
                copy.repair(context, body, updater);
            }
        }
        body.set_loc(branch, counted(self.factor / 2, way));
    }

    /// Whether the counter is so far short of the bound that an iteration starts with it, and `factor - 1` more follow.
    fn has_room(&self, b: &mut Builder<'_>, counter: Value) -> Value {
        let ty = b.body.ty(counter);
        // A constant may stand in the loop.
        let bound = arith::as_scalar(b.body, self.bound).map_or(self.bound, |bound| {
            // Far from any overflow, `i < n` is `i + step < n + step`, which leaves room for one more iteration.
            let is_small = self.goes_on != IntPredicate::Ne && (0..=MAX_STEP).contains(&bound.signed());
            arith::int(
                b,
                ty,
                bound.signed() as i64 + if self.is_tested_early && is_small { self.step } else { 0 },
            )
        });
        let (distance, span) =
            (arith::subi(b, bound, counter), arith::int(b, ty, self.step * (self.factor as i64 - 1)));
        let is_far = arith::cmpi(b, distance, span, IntPredicate::Ugt);
        if self.goes_on == IntPredicate::Ne {
            return is_far;
        }
        let is_below = arith::cmpi(b, counter, bound, self.goes_on);
        arith::andi(b, is_below, is_far)
    }
}
