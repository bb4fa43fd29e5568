//! The `reduce-strength` pass: an address or an index that moves by the same step in each iteration of a short loop gets
//! a counter of its own, where that is cheaper than computing it from the loop's. The loop's test then reads the counter's
//! next value, so that the old one need not be kept.
//!
//! Requires nothing, and keeps the blocks and their edges. It leaves what it made dead for later passes to remove.

use std::cell::LazyCell;

use smallvec::SmallVec;
use waveloom_core::analysis::{Cycle, Cycles, Dominance};
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::rewrite::Parts;
use waveloom_core::{
    Block, Body, Build, Builder, Cursor, Definition, Edge, Node, Op, Result, Type, Unit, Value,
};
use waveloom_dialects::arith::{self, AddiProps, IntPredicate, Overflow};
use waveloom_dialects::cfg::{self, Space};

use crate::Uniformity;
use crate::scalar::loops::{is_invariant, ways_in};

pub const REDUCE_STRENGTH: PassDef = PassDef {
    name: "reduce-strength",
    summary: "Steps addresses and indices along with a loop's counter",
    anchor: Some(cfg::FUNC),
    options: &[],
    create: |_| Box::new(reduce_all),
};

/// Counters take registers, so only a loop of up to so many ops gets any, and only so many.
const LONGEST_LOOP: usize = 160;
const MOST_COUNTERS: usize = 4;
/// The fewest instructions that a counter must replace. It takes one itself.
const LEAST_COST: u32 = 3;
/// How many ops deep a value is followed.
const DEPTH: u32 = 8;

fn reduce_all(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    if function.body.edge_count() == 0 || pass.analysis::<Cycles>(function).is_empty() {
        return Ok(Preserved::Everything);
    }
    let (cycles, dominance) = (pass.analysis::<Cycles>(function), pass.analysis::<Dominance>(function));
    let uniformity = LazyCell::new(|| pass.analysis::<Uniformity>(function));
    let is_uniform = |value| !uniformity.is_divergent(value);
    let loops = cycles.iter().filter_map(|cycle| Loop::new(&function.body, &cycles, cycle));
    let plans: Vec<_> = loops.map(|it| (it.plan(&function.body, &dominance, is_uniform), it)).collect();
    drop(uniformity);
    let mut has_changed = false;
    for (counters, it) in plans {
        let branch = function.body.edge_op(it.entry);
        let b = &mut Builder::before(pass.context, &mut function.body, branch);
        counters.iter().for_each(|(value, step)| it.add_counter(b, *value, step));
        has_changed |= it.test_next(b).is_some() || !counters.is_empty();
    }
    Ok(if has_changed { Preserved::ControlFlow } else { Preserved::Everything })
}

/// A loop with one way in and one way round.
struct Loop<'a> {
    cycles: &'a Cycles,
    cycle: Cycle,
    entry: Edge,
    back: Edge,
}

/// What a value gains in each iteration: a constant times invariant factors, each extended with its sign or not.
#[derive(Clone)]
struct Step {
    scale: i64,
    factors: SmallVec<[(Value, bool); 2]>,
    /// The instructions that only this value needs.
    cost: u32,
}

/// How a value is extended before it is used. That commutes with arithmetic only if it has the matching promise.
#[derive(Clone, Copy)]
enum Extension {
    None,
    Signed,
    Unsigned,
}

impl<'a> Loop<'a> {
    fn new(body: &Body, cycles: &'a Cycles, cycle: Cycle) -> Option<Loop<'a>> {
        ways_in(body, cycles, cycle).map(|(entry, back)| Loop { cycles, cycle, entry, back })
    }

    fn is_invariant(&self, body: &Body, value: Value) -> bool {
        arith::as_scalar(body, value).is_some() || is_invariant(body, self.cycles, self.cycle, value)
    }

    /// For a counter of the loop: its first value, and the addition that gives the next.
    fn counter(&self, body: &Body, value: Value) -> Option<(Value, Op)> {
        let Definition::Argument(block, position) = body.def(value) else { return None };
        let next = (block == self.cycles.header(self.cycle)).then(|| body.edge_args(self.back)[position])?;
        let sum = body.defining_op(next).filter(|&op| body.opcode(op) == arith::ADDI)?;
        let is_step = |&[own, step]: &[Value; 2]| own == value && self.is_invariant(body, step);
        let [first, second] = [0, 1].map(|index| body.operands(sum)[index]);
        [[first, second], [second, first]]
            .iter()
            .any(is_step)
            .then(|| (body.edge_args(self.entry)[position], sum))
    }

    /// The values that get counters. Their accesses run in every iteration, so they are not poison in any.
    fn plan(
        &self,
        body: &Body,
        dominance: &Dominance,
        is_uniform: impl Fn(Value) -> bool,
    ) -> Vec<(Value, Step)> {
        let (blocks, mut found) = (self.cycles.blocks(self.cycle), Vec::<(Value, Step)>::new());
        if blocks.iter().flat_map(|&block| body.ops(block)).nth(LONGEST_LOOP).is_some() {
            return found;
        }
        let always_runs = |&&block: &&Block| {
            self.cycles.innermost(block) == Some(self.cycle)
                && dominance.dominates(block, body.edge_source(self.back))
        };
        for op in blocks.iter().filter(always_runs).flat_map(|&block| body.ops(block)) {
            let is_load_or_store = matches!(body.opcode(op), cfg::LOAD | cfg::STORE);
            let Some(pointer) = cfg::accessed_address(body, op).filter(|_| is_load_or_store) else {
                continue;
            };
            let parts = |pointer| {
                body.defining_op(pointer)
                    .filter(|&op| body.opcode(op) == cfg::PTR_ADD)
                    .map(|op| body.operands(op))
            };
            let base_of = |&pointer: &Value| cfg::constant_step(body, pointer).map(|(base, _)| base);
            let pointer =
                std::iter::successors(Some(pointer), base_of).take(DEPTH as usize).last().unwrap_or(pointer);
            let Some(&[_, index]) = parts(pointer) else { continue };
            let extension =
                body.defining_op(index).filter(|&op| matches!(body.opcode(op), arith::EXTSI | arith::EXTUI));
            let index = extension.map_or(index, |op| body.operands(op)[0]);
            // The scalar unit takes four instructions to add an index to a pointer, and two to step it.
            let is_wide = Space::of(body.ty(pointer)).is_some_and(|space| space.address_type() == Type::I64);
            let pays = |value, step: &Step| {
                step.cost >= LEAST_COST || value == pointer && is_wide && is_uniform(pointer)
            };
            let counter = [pointer, index].into_iter().find_map(|value| {
                self.step_of(body, value, Extension::None, true, DEPTH)
                    .filter(|step| pays(value, step))
                    .map(|step| (value, step))
            });
            if let Some(counter) = counter.filter(|(value, _)| found.iter().all(|(other, _)| other != value))
            {
                found.push(counter);
            }
        }
        found.truncate(if found.len() > MOST_COUNTERS { 0 } else { MOST_COUNTERS });
        found
    }

    /// `None` unless the value is linear in one use of one counter. `dies` says that nothing else needs it.
    fn step_of(
        &self,
        body: &Body,
        value: Value,
        extension: Extension,
        dies: bool,
        depth: u32,
    ) -> Option<Step> {
        let commutes = |op| {
            let promises = AddiProps::from_bits(body.props(op)).overflow_flags;
            match extension {
                Extension::None => true,
                Extension::Signed => promises.contains(Overflow::NSW),
                Extension::Unsigned => promises.contains(Overflow::NUW),
            }
        };
        let times = |mut step: Step, factor| {
            let is_signed = !matches!(extension, Extension::Unsigned);
            match arith::as_scalar(body, factor) {
                Some(factor) => {
                    step.scale = step.scale.wrapping_mul(if is_signed {
                        factor.signed() as i64
                    } else {
                        factor.bits as i64
                    })
                }
                None => step.factors.push((factor, is_signed)),
            }
            step
        };
        if !matches!(body.ty(value), Type::I32 | Type::I64) && Space::of(body.ty(value)).is_none() {
            return None;
        }
        if let Some((_, sum)) = self.counter(body, value) {
            let step = body.operands(sum)[usize::from(body.operands(sum)[0] == value)];
            return commutes(sum).then(|| times(Step { scale: 1, factors: SmallVec::new(), cost: 0 }, step));
        }
        let op = body.defining_op(value).filter(|_| depth > 0)?;
        let operands = body.operands(op);
        let mut varying = (0..operands.len()).filter(|&index| !self.is_invariant(body, operands[index]));
        let index = varying.next().filter(|_| varying.next().is_none())?;
        let inner = |extension| {
            self.step_of(
                body,
                operands[index],
                extension,
                dies && body.has_one_use(operands[index]),
                depth - 1,
            )
        };
        let scaled = |step: Step, scale: i64| Step { scale: step.scale.wrapping_mul(scale), ..step };
        let step = match (body.opcode(op), extension) {
            (arith::EXTSI, Extension::None | Extension::Signed) => return inner(Extension::Signed),
            (arith::EXTUI, _) => return inner(Extension::Unsigned),
            (cfg::PTR_ADD, _) if index == 0 => inner(Extension::None)?,
            (cfg::PTR_ADD, _) => {
                let is_narrow =
                    body.ty(operands[1]).width() < Space::of(body.ty(value))?.address_type().width();
                scaled(
                    inner(if is_narrow { Extension::Signed } else { Extension::None })?,
                    cfg::PtrAddOp(op).scale(body).into(),
                )
            }
            (arith::ADDI, _) if commutes(op) => inner(extension)?,
            (arith::SUBI, _) if commutes(op) => scaled(inner(extension)?, if index == 0 { 1 } else { -1 }),
            (arith::MULI, _) if commutes(op) => times(inner(extension)?, operands[1 - index]),
            (arith::SHLI, _) if commutes(op) => scaled(
                inner(extension)?,
                1_i64.checked_shl(arith::as_scalar(body, operands[1])?.bits.try_into().ok()?)?,
            ),
            _ => return None,
        };
        Some(Step { cost: step.cost + u32::from(dies), ..step })
    }

    /// A value as it is in the first iteration, built before the loop.
    fn first_value(&self, b: &mut Builder<'_>, value: Value) -> Value {
        match b.body.def(value) {
            Definition::Argument(block, position) if block == self.cycles.header(self.cycle) => {
                b.body.edge_args(self.entry)[position]
            }
            Definition::Result(op, _)
                if b.body.block_of(op).is_some_and(|block| self.cycles.contains(self.cycle, block)) =>
            {
                let operands: Parts = Parts::from_slice(b.body.operands(op))
                    .into_iter()
                    .map(|operand| self.first_value(b, operand))
                    .collect();
                b.value(Node::new(b.body.opcode(op), &operands, &[b.ty(value)]).with_props(b.body.props(op)))
            }
            _ => value,
        }
    }

    fn add_counter(&self, b: &mut Builder<'_>, value: Value, step: &Step) {
        let space = Space::of(b.ty(value));
        let ty = space.map_or(b.ty(value), Space::address_type);
        (b.at, b.loc) = (Cursor::Before(b.body.edge_op(self.entry)), b.body.value_loc(value));
        let (first, mut stride) = (self.first_value(b, value), arith::int(b, ty, step.scale));
        for &(factor, is_signed) in &step.factors {
            let factor = match b.ty(factor) {
                own if own == ty => factor,
                Type::I64 => arith::trunci(b, factor, ty),
                _ if is_signed => arith::extsi(b, factor, ty),
                _ => arith::extui(b, factor, ty),
            };
            stride = arith::muli(b, factor, stride);
        }
        let counter = b.add_arg(self.cycles.header(self.cycle), b.ty(value));
        b.at = Cursor::Before(b.body.edge_op(self.back));
        let next = if space.is_some() {
            cfg::ptr_add(b, counter, stride, 1)
        } else {
            arith::addi(b, counter, stride)
        };
        b.body.push_edge_arg(self.entry, first);
        b.body.push_edge_arg(self.back, next);
        b.body.replace_all_uses(value, counter);
    }

    /// Turns `i == n` into `i + step == n + step` in the branch that goes round again.
    fn test_next(&self, b: &mut Builder<'_>) -> Option<()> {
        let branch = Some(b.body.edge_op(self.back)).filter(|&op| b.body.opcode(op) == cfg::COND_BR)?;
        let condition = Some(b.body.operands(branch)[0]).filter(|&it| b.body.has_one_use(it))?;
        let test = b.body.defining_op(condition).filter(|&op| b.body.opcode(op) == arith::CMPI)?;
        let ([counter, bound], predicate) =
            ([0, 1].map(|index| b.body.operands(test)[index]), arith::CmpiOp(test).predicate(b.body));
        let (first, sum) = self
            .counter(b.body, counter)
            .filter(|_| b.ty(counter) == Type::I32 && self.is_invariant(b.body, bound))?;
        let step = b.body.operands(sum)[1];
        let is_small = |&value: &Value| arith::as_scalar(b.body, value).is_some_and(|it| it.bits < 1 << 29);
        match predicate {
            // The last addition may have broken its promise, and now decides a branch.
            IntPredicate::Eq | IntPredicate::Ne if is_small(&step) => b.body.set_props(sum, 0),
            IntPredicate::Ult
                if [first, step, bound].iter().all(is_small) && b.body.edges(branch)[0] == self.back => {}
            _ => return None,
        }
        b.at = Cursor::Before(b.body.edge_op(self.entry));
        let [bound, step] = [bound, step].map(|value| self.first_value(b, value));
        let bound = arith::addi(b, bound, step);
        b.body.set_operands(test, &[b.body.result(sum, 0), bound]);
        b.body.move_to(test, Cursor::Before(branch));
        Some(())
    }
}
