//! Putting an assignment into the IR. It follows the registers through the function, and so rebuilds SSA form:
//! the old copies, splits, combines and block arguments go, and new ones appear where the registers call for them.

mod holders;
mod spill_code;

pub use holders::loc_of_copied;
use holders::{Holder, Values, registers};
use smallvec::SmallVec;
use spill_code::Access;
use waveloom_core::transform::split_edge;
use waveloom_core::{Block, Body, Builder, Context, Cursor, Edge, Loc, Op, Type, Value};
use waveloom_dialects::machine::{self, Registers};

use crate::assign::{Assignment, Place};
use crate::edges::{Action, Edges};
use crate::liveness::Liveness;
use crate::problem::{Atom, Group, Problem, Step, StepKind};
use crate::target::Scope;
use crate::{RegisterSet, Target};

/// The block of a forward edge goes just before its target, unless that has more edges than this. Lanes wait for each
/// such block with a mask of its own, so then it goes soon after its source.
const MOST_WAITING: usize = 4;

struct Rewriter<'a> {
    builder: Builder<'a>,
    target: &'a dyn Target,
    problem: &'a Problem,
    liveness: &'a Liveness,
    assignment: &'a Assignment,
    edges: &'a Edges,
    values: Values,
    holders: [Holder; RegisterSet::CAPACITY],
    /// For each edge, the edge of the IR that now reaches its target.
    arrivals: Vec<Edge>,
    /// For each edge so far, the holders of the registers that its target has at entry; and where those start.
    passed: Vec<Holder>,
    passed_starts: Vec<usize>,
    /// The new block arguments, each with its block and its place among that block's registers at entry.
    arguments: Vec<(usize, usize, Registers)>,
    obsolete: Vec<Op>,
    /// Stores and reloads that wait to be built, in case the next can join them.
    accesses: Vec<Access>,
    moves: u32,
}

/// Returns the number of registers that the new copies move.
pub fn rewrite(
    context: &Context,
    body: &mut Body,
    target: &dyn Target,
    problem: &Problem,
    liveness: &Liveness,
    assignment: &Assignment,
    edges: &Edges,
) -> u32 {
    let Some(first) = problem.steps.first() else { return 0 };
    let scope = Scope::of(target);
    problem.blocks.iter().for_each(|data| body.retain_args(data.block, |body, it| !scope.has(body, it)));
    let arrivals = split_edges(body, problem, edges);
    let mut rewriter = Rewriter {
        builder: Builder::before(context, body, first.op),
        target,
        problem,
        liveness,
        assignment,
        edges,
        values: Values::new(target.file()),
        holders: [None; RegisterSet::CAPACITY],
        arrivals,
        passed_starts: Vec::with_capacity(problem.edges.len()),
        passed: Vec::with_capacity(
            problem.edges.iter().map(|edge| assignment.at_entry(edge.target).len()).sum(),
        ),
        arguments: Vec::new(),
        obsolete: Vec::new(),
        accesses: Vec::new(),
        moves: 0,
    };
    let mut moves = &assignment.moves[..];
    for (block, data) in problem.blocks.iter().enumerate() {
        rewriter.enter(block);
        for (step, index) in problem.steps[data.steps.range()].iter().zip(data.steps.start..) {
            if moves.first().is_some_and(|it| it.step == index) {
                let own;
                (own, moves) = moves.split_at(moves.partition_point(|it| it.step == index));
                rewriter.build_accesses();
                rewriter.go_before(step.op);
                rewriter.copy(own.iter().map(|moved| (moved.from, moved.to)));
            }
            rewriter.step(step);
        }
        data.outgoing.range().for_each(|edge| rewriter.leave(edge));
    }
    rewriter.finish()
}

/// Gives a block to each edge whose code needs one. Returns, for each edge, the one that now reaches its target.
fn split_edges(body: &mut Body, problem: &Problem, edges: &Edges) -> Vec<Edge> {
    // Keyed so that new blocks sort just before or just after an old one.
    let mut layout: Vec<(usize, Block)> = Vec::new();
    let mut arrivals = Vec::with_capacity(problem.edges.len());
    for (edge, code) in problem.edges.iter().zip(&edges.code) {
        if !code.is_split {
            arrivals.push(edge.edge);
            continue;
        }
        let block = split_edge(body, edge.edge, machine::BR);
        arrivals.push(body.outgoing(block)[0]);
        let key = if edge.target <= edge.source {
            4 * problem.loops.last_left_by(edge) + 2
        } else if problem.blocks[edge.target].incoming.len() > MOST_WAITING {
            4 * problem.loops.last_left_by(edge) + 3
        } else {
            4 * edge.target
        };
        layout.push((key, block));
    }
    if !layout.is_empty() {
        layout
            .extend(problem.blocks.iter().enumerate().map(|(position, data)| (4 * position + 1, data.block)));
        layout.sort_by_key(|&(key, _)| key);
        body.set_blocks(Body::ROOT, layout.into_iter().map(|(_, block)| block).collect());
    }
    arrivals
}

impl Rewriter<'_> {
    #[inline]
    fn go_before(&mut self, op: Op) {
        (self.builder.at, self.builder.loc) = (Cursor::Before(op), self.builder.body.loc(op));
    }

    #[inline]
    fn hold(&mut self, value: Value, first: u32, size: u32) {
        self.holders[first as usize] = Some((value, 0));
        for offset in 1..size {
            self.holders[(first + offset) as usize] = Some((value, offset));
        }
    }

    fn value_in(&mut self, register: u32) -> Value {
        let wanted = self.values.single(register);
        self.values.assemble(&mut self.builder, &[self.holders[register as usize]], wanted)
    }

    fn enter(&mut self, block: usize) {
        let (problem, at_entry, live_in) =
            (self.problem, self.assignment.at_entry(block), self.liveness.live_in(block));
        let incoming = &problem.blocks[block].incoming;
        let earlier =
            &incoming[..incoming.partition_point(|&edge| (edge as usize) < self.passed_starts.len())];
        for (index, (&atom, &register)) in live_in.iter().zip(at_entry).enumerate() {
            let arriving = |edge: u32| self.passed[self.passed_starts[edge as usize] + index];
            let first = arriving(earlier[0]);
            let may_change_later = earlier.len() < incoming.len() && self.edges.is_moved[atom.index()];
            if may_change_later || earlier[1..].iter().any(|&edge| arriving(edge) != first) {
                self.add_argument(block, index, self.values.single(register), atom);
            } else {
                self.holders[register as usize] = first;
            }
        }
        let mut index = live_in.len();
        for phis in problem.phis(block).chunk_by(|a, b| a.origin.is_some() && a.origin == b.origin) {
            let (own, size) = (&at_entry[index..index + phis.len()], phis.len() as u32);
            let is_intact = |old: &Registers| {
                old.size == size
                    && own[0].is_multiple_of(self.target.alignment(size))
                    && own.windows(2).all(|pair| pair[0] + 1 == pair[1])
            };
            match phis[0].origin.map(|old| registers(self.builder.body, old)).filter(is_intact) {
                Some(old) => self.add_argument(block, index, old.placed(own[0]), phis[0].atom),
                None => {
                    for ((at, &register), phi) in (index..).zip(own).zip(phis) {
                        self.add_argument(block, at, self.values.single(register), phi.atom);
                    }
                }
            }
            index += phis.len();
        }
    }

    fn add_argument(&mut self, block: usize, index: usize, registers: Registers, atom: Atom) {
        let loc = self.problem.loc(atom).or(self.builder.loc);
        let argument = self.builder.body.add_arg_at(self.problem.blocks[block].block, registers.ty(), loc);
        self.hold(argument, self.assignment.at_entry(block)[index], registers.size);
        self.arguments.push((block, index, registers));
    }

    #[inline]
    fn step(&mut self, step: &Step) {
        let (problem, first_of) = (self.problem, &self.assignment.registers);
        if matches!(step.kind, StepKind::Instruction { .. } | StepKind::Copy) {
            self.build_accesses();
        }
        self.go_before(step.op);
        match step.kind {
            StepKind::Instruction { .. } => self.instruction(step),
            StepKind::Store { slot } => self.store(first_of[step.uses.start as usize], slot),
            StepKind::Reload(_) if self.liveness.ends[step.written.start as usize] => {}
            StepKind::Reload(backing) => {
                let loc = problem.loc(problem.atoms(step.written)[0]);
                self.reload(backing, first_of[step.defs.start as usize], loc);
            }
            StepKind::Copy => {
                let ends = &self.liveness.ends[step.written.range()];
                let pairs = first_of[step.uses.range()].iter().zip(&first_of[step.defs.range()]);
                let copies =
                    pairs.zip(problem.atoms(step.read)).zip(ends).filter(|(_, is_unused)| !**is_unused);
                let copies = copies.map(|(((&from, &to), atom), _)| (from, to, atom.is_defined()));
                self.copy(
                    copies.clone().filter(|&(.., is_defined)| is_defined).map(|(from, to, _)| (from, to)),
                );
                copies
                    .filter(|&(.., is_defined)| !is_defined)
                    .for_each(|(_, to, _)| self.holders[to as usize] = None);
            }
        }
    }

    #[inline]
    fn instruction(&mut self, step: &Step) {
        let (problem, first_of, op) = (self.problem, &self.assignment.registers[..], step.op);
        for (group, &first) in problem.groups(step.uses).iter().zip(&first_of[step.uses.range()]) {
            let old = self.builder.body.operands(op)[group.index as usize];
            if !self.holds(old, first, problem.atoms(group.atoms)) {
                self.replace_operand(op, old, group, first);
            }
        }
        for (group, &first) in problem.groups(step.defs).iter().zip(&first_of[step.defs.range()]) {
            let result = self.builder.body.result(op, group.index as usize);
            let placed = registers(self.builder.body, result).placed(first);
            self.builder.body.set_type(result, placed.ty());
            self.hold(result, first, placed.size);
        }
        // Every use of what has a recipe may have made its own.
        if step.uses.len() == 0
            && self.liveness.ends[step.written.range()].iter().all(|&ends| ends)
            && problem.atoms(step.written).first().is_some_and(|&it| problem.recipe(it).is_some())
        {
            self.obsolete.push(op);
        }
    }

    /// Whether the registers from `first` on hold all of a value with these atoms.
    #[inline(always)]
    fn holds(&self, value: Value, first: u32, atoms: &[Atom]) -> bool {
        let holds_part = |offset: u32| self.holders[(first + offset) as usize] == Some((value, offset));
        match atoms {
            [only] => holds_part(0) && only.is_defined(),
            _ => atoms.iter().zip(0..).all(|(atom, offset)| holds_part(offset) && atom.is_defined()),
        }
    }

    /// Makes an op read a value of what the registers from `first` on hold.
    fn replace_operand(&mut self, op: Op, old: Value, group: &Group, first: u32) {
        let wanted = registers(self.builder.body, old).placed(first);
        let (atoms, holders) =
            (self.problem.atoms(group.atoms), &self.holders[first as usize..][..wanted.size as usize]);
        let new = if atoms.iter().all(|atom| atom.is_defined()) {
            self.values.assemble(&mut self.builder, holders, wanted)
        } else {
            let defined =
                atoms.iter().zip(holders).map(|(atom, holder)| holder.filter(|_| atom.is_defined()));
            self.values.assemble(&mut self.builder, &defined.collect::<SmallVec<[Holder; 4]>>(), wanted)
        };
        self.builder.body.set_operand(op, group.index as usize, new);
    }

    fn copy(&mut self, moves: impl Iterator<Item = (u32, u32)>) {
        let moves: SmallVec<[(u32, u32); 8]> = moves.filter(|(from, to)| from != to).collect();
        if moves.is_empty() {
            return;
        }
        let sources: SmallVec<[Value; 8]> = moves.iter().map(|&(from, _)| self.value_in(from)).collect();
        let types: SmallVec<[Type; 8]> = moves.iter().map(|&(_, to)| self.values.single(to).ty()).collect();
        let copy = machine::copy(&mut self.builder, &sources, &types).0;
        let loc = loc_of_copied(self.builder.body, sources[0]).or(self.builder.loc);
        self.builder.body.set_loc(copy, loc);
        self.builder.body.results(copy).zip(&moves).for_each(|(result, &(_, to))| self.hold(result, to, 1));
        self.moves += moves.len() as u32;
    }

    /// The location of what a block expects in a register.
    fn loc_at_entry(&self, block: usize, register: u32) -> Loc {
        let phis = self.problem.phis(block).iter().map(|phi| &phi.atom);
        let mut expected =
            self.liveness.live_in(block).iter().chain(phis).zip(self.assignment.at_entry(block));
        expected.find(|&(_, &own)| own == register).map_or(Loc::UNKNOWN, |(&atom, _)| self.problem.loc(atom))
    }

    fn leave(&mut self, index: usize) {
        let (edge, code) = (&self.problem.edges[index], &self.edges.code[index]);
        // What happens in an edge's own block is hidden from the other edges.
        let saved = code.is_split.then(|| Box::new(self.holders));
        self.go_before(self.builder.body.edge_op(self.arrivals[index]));
        for action in &code.actions {
            match *action {
                Action::Moves(ref moves) => {
                    self.build_accesses();
                    self.copy(moves.iter().copied());
                }
                Action::Store { from, slot } => self.store(from, slot),
                Action::Reload { from, to } => self.reload(from, to, self.loc_at_entry(edge.target, to)),
            }
        }
        self.build_accesses();
        self.passed_starts.push(self.passed.len());
        let expected = self.assignment.at_entry(edge.target).iter().zip(self.assignment.at_exit(index));
        self.passed.extend(
            expected.map(|(&to, &from)| self.holders[to as usize].filter(|_| from != Place::Undefined)),
        );
        if let Some(holders) = saved {
            self.holders = *holders;
        }
    }

    fn finish(mut self) -> u32 {
        let problem = self.problem;
        for (block, index, wanted) in std::mem::take(&mut self.arguments) {
            for &edge in &problem.blocks[block].incoming {
                let (arrival, start) = (self.arrivals[edge as usize], self.passed_starts[edge as usize]);
                self.go_before(self.builder.body.edge_op(arrival));
                let holders = &self.passed[start + index..][..wanted.size as usize];
                let value = self.values.assemble(&mut self.builder, holders, wanted);
                self.builder.body.push_edge_arg(arrival, value);
            }
        }
        let body = self.builder.body;
        problem.renamings.iter().chain(&self.obsolete).for_each(|&op| body.erase(op));
        self.moves
    }
}
