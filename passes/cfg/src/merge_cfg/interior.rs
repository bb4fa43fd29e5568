//! A copy without guards of a row of guarded loads, for the waves in which every lane passes them all.
//!
//! Such guards test for the edge of the grid, which most waves are far from. Without them, loads of neighbouring words
//! are in one block, where selection makes them one wide load. The wave votes once, and so takes only one of the copies.

use smallvec::SmallVec;
use waveloom_core::pass::PassContext;
use waveloom_core::transform::SsaUpdater;
use waveloom_core::{Block, Body, Builder, Context, Cursor, Op, Type, Unit, Value};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg::{self, Space};

use super::conditions::{Condition, Fact, Logic, logic};
use super::numbering::Numbering;
use super::profit::Profit;
use super::{View, condition, is_pinned, size, terminator};
use crate::alias::Footprint;
use crate::copying::Copy;
use crate::jumps::jump_along;
use crate::meld::{Kinds, is_boundary_test, is_speculable};

const MAX_BLOCKS: u32 = 96;
const MAX_OPS: usize = 512;
/// The most ops that move ahead of the row for one condition.
const MAX_MOVED: usize = 16;
/// How many levels of a condition are taken apart.
const MAX_DEPTH: u32 = 3;
/// The waves at the edge pay for the vote, about as much as the others save with this many loads fewer.
const LEAST_JOINED: usize = 4;
/// With a profile: the share of waves in which all lanes must have passed each guard.
const LEAST_PASSING: f32 = 0.25;

/// Blocks that each lead to the next, entered only at the first. Any other edge skips ahead, at most to the block
/// after the last.
struct Row {
    blocks: Vec<Block>,
    /// The blocks that branch, and whether they go on to the next where their condition holds.
    guards: Vec<(Block, bool)>,
    loads: Vec<Op>,
}

pub(super) fn copy_interiors(
    unit: &mut Unit,
    pass: &PassContext<'_>,
    view: &View,
    profit: &mut Profit,
) -> bool {
    let (context, body, order) = (pass.context, &unit.body, view.cycles.order());
    if view.branches.len() <= LEAST_JOINED || !view.cycles.are_reducible() {
        return false;
    }
    let (mut rows, mut resume_at) = (Vec::new(), None);
    for &head in &view.branches {
        if order.position(head) <= resume_at {
            continue;
        }
        let Some(row) = Row::from(context, body, view, head) else { continue };
        resume_at = order.position(row.blocks[row.blocks.len() - 1]);
        if row.loads.len() <= LEAST_JOINED {
            continue;
        }
        let kinds = Kinds { context, body, uniformity: view.across_wave(context, unit) };
        let (loc, joined) = (body.loc(terminator(body, head)), row.joined_loads(&kinds));
        let ops = size(body, &row.blocks[1..]);
        let verdict = if joined < LEAST_JOINED {
            Err("too few of its loads would become one")
        } else if !row.guards.iter().all(|&guard| is_often_passed(&kinds, guard)) {
            Err("a guard may turn away some lanes of most waves")
        } else {
            // A load that is saved counts like a branch.
            profit.pay(view, head, joined + row.guards.len(), ops)
        };
        // Later rounds do not try again, so a refusal is final.
        pass.remark(loc, || match verdict {
            Ok(()) => format!(
                "copied for the interior: a wave that passes all {} guards runs {ops} ops without them",
                row.guards.len()
            ),
            Err(reason) => format!("no copy for the interior: {reason}"),
        });
        rows.extend(verdict.is_ok().then_some(row));
    }
    let mut updater = SsaUpdater::default();
    // From the last, so that no repair changes the conditions of a row that is still to be copied.
    rows.iter().rev().for_each(|row| row.duplicate(context, &mut unit.body, view, &mut updater));
    !rows.is_empty()
}

#[inline(never)]
fn is_often_passed(kinds: &Kinds<'_>, (block, holds): (Block, bool)) -> bool {
    match kinds.context.counts(kinds.body.loc(terminator(kinds.body, block))) {
        Some(counts) => counts.share(if holds { counts.all } else { counts.none }) >= LEAST_PASSING,
        None => is_boundary_test(kinds, condition(kinds.body, block).into_iter()),
    }
}

impl Row {
    /// The guards from this one on, for as long as each has a load, and nothing is stored.
    fn from(context: &Context, body: &Body, view: &View, head: Block) -> Option<Row> {
        let (cycles, order) = (&view.cycles, view.cycles.order());
        let start = order.position(head)?;
        let (mut guards, mut loads) = (SmallVec::<[_; 8]>::new(), SmallVec::<[_; 8]>::new());
        // How far edges skip, and the numbers of blocks, guards and loads up to the last place that none skips.
        let (mut reach, mut closed, mut ops) = (start, (0, 0, 0), 0);
        for position in start..(start + MAX_BLOCKS).min(order.len() as u32 - 1) {
            let (block, next) = (order.at(position), order.at(position + 1));
            let is_inside = |block| order.position(block).is_some_and(|it| start < it && it <= position);
            let is_entered_within = |source| source != block && (source == head || is_inside(source));
            let can_copy = |op| {
                ops += 1;
                loads.extend((body.opcode(op) == cfg::LOAD).then_some(op));
                ops <= MAX_OPS && body.opcode(op) != cfg::STORE && !is_pinned(context, body, op)
            };
            if block != head
                && !(cycles.innermost(block) == cycles.innermost(head)
                    && body.predecessors(block).all(is_entered_within)
                    && body.ops(block).all(can_copy))
            {
                break;
            }
            let (other, holds) = match body.successors(block).collect::<SmallVec<[Block; 2]>>()[..] {
                [only] if only == next => (next, None),
                [first, second] if first != second && first == next => (second, Some(true)),
                [first, second] if first != second && second == next => (first, Some(false)),
                _ => break,
            };
            let Some(target) = order.position(other).filter(|&it| position < it && it <= start + MAX_BLOCKS)
            else {
                break;
            };
            let is_early = |tested| can_move(context, body, tested, &is_inside, &mut { MAX_MOVED });
            if holds.is_some() && !condition(body, block).is_some_and(is_early) {
                break;
            }
            guards.extend(holds.map(|holds| (block, holds)));
            reach = reach.max(target);
            if reach == position + 1 {
                if loads.len() == closed.2 || guards.len() == closed.1 {
                    break;
                }
                closed = (reach - start, guards.len(), loads.len());
            }
        }
        (closed.0 > 0).then(|| Row {
            blocks: (start..start + closed.0).map(|position| order.at(position)).collect(),
            guards: guards[..closed.1].to_vec(),
            loads: loads[..closed.2].to_vec(),
        })
    }

    /// How many loads of whole words from global memory start where one of another block ends.
    fn joined_loads(&self, Kinds { body, uniformity, .. }: &Kinds<'_>) -> usize {
        let is_wide = |&&load: &&Op| {
            let address = body.operands(load)[0];
            matches!(Space::of(body.ty(address)), Some(Space::Global | Space::Constant))
                && cfg::Access::from_bits(body.props(load)).align >= 4
                && uniformity.is_divergent(address)
        };
        let place = |&load: &Op| Some((body.block_of(load), Footprint::of(body, load)?));
        let places: Vec<_> = self.loads.iter().filter(is_wide).filter_map(place).collect();
        let is_joined = |&&(block, own): &&(_, Footprint)| {
            places.iter().any(|&(other_block, other)| other_block != block && own.follows(other))
        };
        places.iter().filter(is_joined).count()
    }

    fn duplicate(&self, context: &Context, body: &mut Body, view: &View, updater: &mut SsaUpdater) {
        let (head, mut blocks) = (self.blocks[0], self.blocks.clone());
        let branch = terminator(body, head);
        let loc = context.without_counts(body.loc(branch));
        blocks[0] = body.split_block(branch);
        let guards = || {
            self.guards.iter().map(|&(block, holds)| (if block == head { blocks[0] } else { block }, holds))
        };

        let (mut numbering, mut tests) = (Numbering::default(), Vec::new());
        for (block, holds) in guards() {
            let tested = body.operands(terminator(body, block))[0];
            let tested = move_ahead(context, body, tested, &blocks, head, &mut numbering);
            add_tests(body, (tested, holds), &mut tests, MAX_DEPTH);
        }
        let copy = Copy::of(body, &view.cycles, &blocks);
        for (block, holds) in guards() {
            jump_along(context, body, body.outgoing(copy.block(block))[usize::from(!holds)]);
        }

        let b = &mut Builder::new(context, body, Cursor::End(head), loc);
        let [no, yes] = [0, 1].map(|bit| arith::int(b, Type::I1, bit));
        // A later test may be poison where an earlier one fails, so these are selects.
        let passes = tests.into_iter().fold(None, |all, Fact { value: test, holds, .. }| {
            let own = if holds { test } else { arith::xori(b, test, yes) };
            Some(all.map_or(own, |all| arith::select(b, all, own, no)))
        });
        let fails = arith::xori(b, passes.expect("a row has a guard"), yes);
        let (failing, none) = (cfg::ballot(b, fails), arith::int(b, Type::I64, 0));
        let is_interior = arith::cmpi(b, failing, none, IntPredicate::Eq);
        cfg::cond_br(b, is_interior, (copy.block(blocks[0]), &[]), (blocks[0], &[]));
        copy.repair(context, body, updater);
    }
}

/// Adds the parts of a condition from left to right, but for those that the earlier ones imply.
fn add_tests(body: &Body, (test, holds): (Value, bool), tests: &mut Vec<Fact>, depth: u32) {
    match logic(body, test) {
        Logic::Not(operand) if depth > 0 => add_tests(body, (operand, !holds), tests, depth - 1),
        Logic::Either { operands, absorbing, .. } if depth > 0 && holds != absorbing => {
            operands.into_iter().for_each(|part| add_tests(body, (part, holds), tests, depth - 1));
        }
        _ if Condition::of(body, test).decide(body, tests.iter()) == Some(holds) => {}
        _ => tests.push(Fact::new(body, test, holds)),
    }
}

/// Whether a value can be computed ahead of the row with so many ops.
fn can_move(
    context: &Context,
    body: &Body,
    value: Value,
    is_inside: &impl Fn(Block) -> bool,
    ops_left: &mut usize,
) -> bool {
    if !body.defining_block(value).is_some_and(is_inside) {
        return true;
    }
    let Some(op) = body.defining_op(value).filter(|&op| *ops_left > 0 && is_speculable(context, body, op))
    else {
        return false;
    };
    *ops_left -= 1;
    body.operands(op).iter().all(|&operand| can_move(context, body, operand, is_inside, ops_left))
}

/// The recursion is no deeper than [`can_move`] allowed.
fn move_ahead(
    context: &Context,
    body: &mut Body,
    value: Value,
    row: &[Block],
    head: Block,
    numbering: &mut Numbering,
) -> Value {
    let is_inside = |&op: &Op| body.block_of(op).is_some_and(|block| row.contains(&block));
    let Some(op) = body.defining_op(value).filter(is_inside) else { return value };
    for index in 0..body.operands(op).len() {
        move_ahead(context, body, body.operands(op)[index], row, head, numbering);
    }
    body.move_to(op, Cursor::End(head));
    numbering.reuse(context, body, value)
}
