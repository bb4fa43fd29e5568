//! Moves what a loop does not change in front of it, while the loop has registers to spare.
//!
//! The input's own invariants have been hoisted already. These are the ones that lowering made: constants, copies
//! between files, and the fixed parts of addresses and divisions.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use waveloom_core::analysis::{Cycle, Cycles};
use waveloom_core::entity::EntityRef;
use waveloom_core::{Block, Body, Cursor, Op, Opcode, Value};
use waveloom_dialects::machine;

use super::facts::{is_free, size_of, works_anywhere};
use super::graph::{Graph, NodeId, OUTSIDE, Pressure, SCALAR, VECTOR, highest, sum};
use super::survey::Survey;

/// Nothing leaves a loop that lies deeper, which bounds the work for each op.
const DEEPEST: u32 = 8;
/// How many ops that only name things may go along with an instruction.
const MOST_NAMES: usize = 8;

type Ops = SmallVec<[Op; 4]>;
/// An opcode with its properties and operands.
type Expression = (Opcode, u64, SmallVec<[Value; 3]>);

struct Loop {
    /// The one block that leads into it, if that lies right around it.
    entrance: Option<Block>,
    /// What has been hoisted in front of it.
    hoisted: Pressure,
    /// Its peak, but for what has been hoisted in front of the loops around it.
    peak: Pressure,
}

pub struct Hoister<'a> {
    cycles: &'a Cycles,
    loops: Vec<Loop>,
    limit: Pressure,
    /// The loop that each hoisted value has left.
    left: FxHashMap<Value, Cycle>,
    /// The hoisted instructions, so that equal ones are shared.
    known: FxHashMap<(Cycle, Expression), Op>,
}

impl<'a> Hoister<'a> {
    pub fn new(body: &Body, cycles: &'a Cycles, survey: &Survey, limit: Pressure) -> Hoister<'a> {
        let entrance = |cycle| {
            let mut outside =
                body.predecessors(cycles.header(cycle)).filter(|&it| !cycles.contains(cycle, it));
            let only = outside.next().filter(|_| outside.next().is_none() && cycles.is_reducible(cycle))?;
            (cycles.innermost(only) == cycles.parent(cycle)).then_some(only)
        };
        let fresh = |cycle| Loop { entrance: entrance(cycle), hoisted: [0; 2], peak: [0; 2] };
        let mut loops: Vec<Loop> = cycles.iter().map(fresh).collect();
        let blocks = survey.graph.stretches.iter().zip(&survey.peaks);
        for (cycle, &peak) in blocks.filter_map(|(it, peak)| Some((cycles.innermost(it.block)?, peak))) {
            loops[cycle.index()].peak = highest(loops[cycle.index()].peak, peak);
        }
        for (inner, outer) in cycles.iter().rev().filter_map(|it| Some((it, cycles.parent(it)?))) {
            loops[outer.index()].peak = highest(loops[outer.index()].peak, loops[inner.index()].peak);
        }
        Hoister { cycles, loops, limit, left: FxHashMap::default(), known: FxHashMap::default() }
    }

    /// Says whether anything moved.
    pub fn run(mut self, body: &mut Body, survey: &Survey) -> bool {
        let cycles = self.cycles;
        for stretch in &survey.graph.stretches {
            if stretch.is_fixed || !(1..=DEEPEST).contains(&cycles.depth(stretch.block)) {
                continue;
            }
            for node in stretch.nodes.clone() {
                if follows_another(body, &survey.graph, node, stretch.block) {
                    continue;
                }
                let (ops, mut choice) = (survey.graph.ops(node), None);
                for cycle in cycles.around(stretch.block) {
                    let Some(moved) = self.invariant(body, ops, cycle) else { break };
                    let growth = self.growth(body, &moved, cycle);
                    if self.loops[cycle.index()].entrance.is_some() && self.has_room(cycle, growth) {
                        choice = Some((cycle, moved, growth));
                    }
                }
                if let Some((cycle, moved, growth)) = choice.filter(|_| is_worthwhile(body, ops)) {
                    self.hoist(body, cycle, &moved, growth);
                }
            }
        }
        !self.left.is_empty()
    }

    /// A node's ops after those in the loop that name their operands, if the loop changes none of those.
    fn invariant(&self, body: &Body, ops: &[Op], cycle: Cycle) -> Option<Ops> {
        let (mut moved, mut pending) = (Ops::new(), ops.iter().rev().copied().collect::<Ops>());
        while let Some(&op) = pending.last() {
            let is_missing = |&&value: &&Value| {
                body.defining_block(value).is_some_and(|block| self.cycles.contains(cycle, block))
                    && body.defining_op(value).is_none_or(|source| !moved.contains(&source))
            };
            match body.operands(op).iter().find(is_missing) {
                _ if moved.len() + pending.len() > MOST_NAMES => return None,
                Some(&value) => pending.push(body.defining_op(value).filter(|&it| is_free(body, it))?),
                None => moved.push(pending.pop().filter(|&op| works_anywhere(body, op))?),
            }
        }
        Some(moved)
    }

    /// The registers that the loop needs more. It needs none for an earlier hoisted value that only these ops use.
    fn growth(&self, body: &Body, moved: &[Op], cycle: Cycle) -> Pressure {
        let is_kept = |&value: &Value| body.users(value).any(|user| !moved.contains(&user));
        let instructions = moved.iter().filter(|&&op| !is_free(body, op));
        let results = instructions.flat_map(|&op| body.results(op)).filter(is_kept);
        let operands = moved.iter().flat_map(|&op| body.operands(op)).copied();
        let freed = operands.filter(|value| self.left.get(value) == Some(&cycle) && body.has_one_use(*value));
        let mut growth = [0; 2];
        for (value, sign) in results.map(|value| (value, 1)).chain(freed.map(|value| (value, -1))) {
            growth = std::array::from_fn(|bank| growth[bank] + sign * size_of(body, value)[bank]);
        }
        growth
    }

    fn has_room(&self, cycle: Cycle, growth: Pressure) -> bool {
        [VECTOR, SCALAR].into_iter().all(|bank| {
            let outer = self.outside(cycle).map(|outer| self.loops[outer.index()].hoisted[bank]).sum::<i32>();
            growth[bank] <= 0
                || self.loops[cycle.index()].peak[bank] + outer + growth[bank] <= self.limit[bank]
        })
    }

    fn outside(&self, cycle: Cycle) -> impl Iterator<Item = Cycle> + use<'a> {
        let cycles = self.cycles;
        std::iter::successors(cycles.parent(cycle), |&inner| cycles.parent(inner))
    }

    fn hoist(&mut self, body: &mut Body, cycle: Cycle, moved: &[Op], growth: Pressure) {
        if let [op] = *moved {
            let key = (cycle, (body.opcode(op), body.props(op), body.operands(op).into()));
            let first = *self.known.entry(key).or_insert(op);
            if first != op && body.result_types(first) == body.result_types(op) {
                return body.replace(op, &body.results(first).collect::<SmallVec<[Value; 2]>>());
            }
        }
        let entrance = self.loops[cycle.index()].entrance.expect("the loop was chosen for its entrance");
        let at = Cursor::Before(start_of_exit(body, entrance));
        for &op in moved {
            body.move_to(op, at);
            self.left.extend(body.results(op).filter(|_| !is_free(body, op)).map(|result| (result, cycle)));
        }

        let own = &mut self.loops[cycle.index()];
        (own.hoisted, own.peak) = (sum(own.hoisted, growth), sum(own.peak, growth));
        let mut peak = own.peak;
        for outer in self.outside(cycle) {
            let outer = &mut self.loops[outer.index()];
            peak = sum(peak, outer.hoisted);
            outer.peak = highest(outer.peak, peak);
        }
    }
}

/// Whether a node reads the result of one that is still in its block. That rules most of them out.
fn follows_another(body: &Body, graph: &Graph, node: NodeId, block: Block) -> bool {
    graph
        .uses(node)
        .map(|cell| graph.cell(cell))
        .any(|cell| cell.node != OUTSIDE && body.block_of(graph.ops(cell.node)[0]) == Some(block))
}

/// A move into a tuple or a block's argument would come back as a copy, unless the whole tuple is constant.
fn is_worthwhile(body: &Body, ops: &[Op]) -> bool {
    let is_seat = |user: Op| {
        let is_constant = |&part: &Value| crate::combine::constant_of(body, part).is_some();
        if body.opcode(user) == machine::COMBINE && body.operands(user).iter().all(is_constant) {
            return false;
        }
        matches!(body.opcode(user), machine::COPY | machine::COMBINE) || !body.edges(user).is_empty()
    };
    let &[op] = ops else { return true };
    body.operands(op).len() != 1 || !body.results(op).flat_map(|result| body.users(result)).all(is_seat)
}

/// A block's terminator, or the instruction that sets the flag for it.
pub fn start_of_exit(body: &Body, block: Block) -> Op {
    let setter = |&op: &Op| {
        let flag = body.operands(op).iter().find(|&&value| body.ty(value) == machine::FLAG_TYPE)?;
        body.defining_op(*flag)
    };
    std::iter::successors(body.last_op(block), setter).last().expect("a block ends with a terminator")
}
