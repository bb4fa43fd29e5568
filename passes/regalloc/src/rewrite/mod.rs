//! Putting an assignment into the IR. It follows the registers through the function, and so rebuilds SSA form:
//! the old copies, splits, combines and block arguments go, and new ones appear where the registers call for them.

mod carried;
mod holders;
mod spill_code;

use carried::Carried;
pub use holders::loc_of_copied;
use holders::{Holder, Values, registers};
use smallvec::SmallVec;
use spill_code::Access;
use waveloom_core::transform::split_edge;
use waveloom_core::{Block, Body, Builder, Context, Cursor, Edge, Loc, Op, Type, Value};
use waveloom_dialects::machine::{self, Registers};

use crate::assign::Assignment;
use crate::edges::{Action, Edges};
use crate::liveness::Liveness;
use crate::problem::{Atom, Group, Problem, Source, Step, StepKind};
use crate::target::Scope;
use crate::{RegisterSet, Target};

/// The block of a forward edge goes just before its target, unless that has more edges than this. Lanes wait for each
/// such block with a mask of its own, so then it goes soon after its source.
const MOST_WAITING: usize = 4;

/// Pairs of a source and another register.
type Moves = SmallVec<[(u32, u32); 8]>;

struct Rewriter<'a> {
    builder: Builder<'a>,
    target: &'a dyn Target,
    problem: &'a Problem,
    liveness: &'a Liveness,
    assignment: &'a Assignment,
    edges: &'a Edges,
    carried: &'a Carried,
    values: Values,
    holders: [Holder; RegisterSet::CAPACITY],
    /// For each edge, the edge of the IR that now reaches its target.
    arrivals: Vec<Edge>,
    /// For each edge so far, the holders of what is carried to its target; and where those start.
    passed: Vec<Holder>,
    passed_starts: Vec<usize>,
    /// The new block arguments, each with its block and its place among what is carried there.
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
    for data in &problem.blocks {
        if body.args(data.block).iter().any(|&it| scope.has(body, it)) {
            body.retain_args(data.block, |body, it| !scope.has(body, it));
        }
    }
    let arrivals = split_edges(body, problem, edges);
    let carried = &Carried::new(problem, liveness, assignment, edges);
    let mut rewriter = Rewriter {
        values: Values::new(target.file(), body),
        builder: Builder::before(context, body, first.op),
        target,
        problem,
        liveness,
        assignment,
        edges,
        carried,
        holders: [Holder::NONE; RegisterSet::CAPACITY],
        arrivals,
        passed_starts: Vec::with_capacity(problem.edges.len()),
        passed: Vec::with_capacity(problem.edges.iter().map(|edge| carried.to(edge.target).len()).sum()),
        arguments: Vec::with_capacity(problem.phis.len()),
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
                rewriter.copy(&own.iter().map(|moved| (moved.from, moved.to)).collect::<Moves>());
            }
            rewriter.step(step);
        }
        rewriter.go_before(problem.steps[data.steps.end as usize - 1].op);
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
        self.holders[first as usize] = Holder::new(value, 0);
        for offset in 1..size {
            self.holders[(first + offset) as usize] = Holder::new(value, offset);
        }
    }

    fn value_in(&mut self, register: u32) -> Value {
        let wanted = self.values.single(register);
        self.values.assemble(&mut self.builder, &[self.holders[register as usize]], wanted)
    }

    fn enter(&mut self, block: usize) {
        let (problem, carried) = (self.problem, self.carried.to(block));
        if carried.is_empty() {
            return;
        }
        let live_in = &carried[..carried.len() - problem.phis(block).len()];
        let incoming = &problem.blocks[block].incoming;
        let earlier =
            &incoming[..incoming.partition_point(|&edge| (edge as usize) < self.passed_starts.len())];
        for (index, &(atom, register)) in live_in.iter().enumerate() {
            let arriving = |edge: u32| self.passed[self.passed_starts[edge as usize] + index];
            let first = arriving(earlier[0]);
            let may_change_later = earlier.len() < incoming.len() && self.edges.moved.contains(atom.0);
            if may_change_later || earlier[1..].iter().any(|&edge| arriving(edge) != first) {
                self.add_argument(block, index, self.values.single(register));
            } else {
                self.holders[register as usize] = first;
            }
        }
        let mut index = live_in.len();
        for phis in problem.phis(block).chunk_by(|a, b| a.origin.is_some() && a.origin == b.origin) {
            let (own, size) = (&carried[index..index + phis.len()], phis.len() as u32);
            let (_, first) = own[0];
            let is_intact = |old: &Registers| {
                old.size == size
                    && first.is_multiple_of(self.target.alignment(size))
                    && own.iter().zip(first..).all(|(&(_, register), next)| register == next)
            };
            match phis[0].origin.map(|old| registers(self.builder.body, old)).filter(is_intact) {
                Some(old) => self.add_argument(block, index, old.placed(first)),
                None => {
                    for (at, &(_, register)) in (index..).zip(own) {
                        self.add_argument(block, at, self.values.single(register));
                    }
                }
            }
            index += phis.len();
        }
    }

    fn add_argument(&mut self, block: usize, index: usize, registers: Registers) {
        let (atom, first) = self.carried.to(block)[index];
        let loc = self.problem.loc(atom).or(self.builder.loc);
        let argument = self.builder.body.add_arg_at(self.problem.blocks[block].block, registers.ty(), loc);
        self.hold(argument, first, registers.size);
        self.arguments.push((block, index, registers));
    }

    #[inline]
    fn step(&mut self, step: &Step) {
        let (problem, first_of) = (self.problem, &self.assignment.registers);
        match step.kind {
            StepKind::Instruction { .. } => {
                self.build_accesses();
                self.instruction(step);
            }
            StepKind::Copy => {
                self.build_accesses();
                self.copy_step(step);
            }
            StepKind::Store { slot } => {
                self.go_before(step.op);
                self.store(first_of[step.uses.start as usize], slot);
            }
            StepKind::Reload(backing) => {
                self.go_before(step.op);
                if !self.liveness.ends[step.written.start as usize] {
                    let loc = problem.loc(problem.atoms(step.written)[0]);
                    self.reload(backing, first_of[step.defs.start as usize], loc);
                }
            }
        }
    }

    #[inline(never)]
    fn copy_step(&mut self, step: &Step) {
        let (ends, first_of) = (&self.liveness.ends[step.written.range()], &self.assignment.registers);
        let (from, to) = (&first_of[step.uses.range()], &first_of[step.defs.range()]);
        let (mut moves, mut undefined) = (Moves::new(), RegisterSet::EMPTY);
        for (index, atom) in self.problem.atoms(step.read).iter().enumerate().filter(|&(at, _)| !ends[at]) {
            if !atom.is_defined() {
                undefined.insert(to[index]);
            } else if from[index] != to[index] {
                moves.push((from[index], to[index]));
            }
        }
        self.go_before(step.op);
        self.copy(&moves);
        undefined.iter().for_each(|register| self.holders[register as usize] = Holder::NONE);
    }

    #[inline]
    fn instruction(&mut self, step: &Step) {
        let (problem, first_of, op) = (self.problem, &self.assignment.registers[..], step.op);
        let mut operands = self.builder.body.operands(op);
        for (group, &first) in problem.groups(step.uses).iter().zip(&first_of[step.uses.range()]) {
            let old = operands[group.index as usize];
            if !self.holds(old, first, problem.atoms(group.atoms)) {
                self.replace_operand(op, old, group, first);
                operands = self.builder.body.operands(op);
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
        let holds_part = |offset: u32| self.holders[(first + offset) as usize] == Holder::new(value, offset);
        match atoms {
            [only] => holds_part(0) && only.is_defined(),
            _ => atoms.iter().zip(0..).all(|(atom, offset)| holds_part(offset) && atom.is_defined()),
        }
    }

    /// Makes an op read a value of what the registers from `first` on hold.
    #[inline(never)]
    fn replace_operand(&mut self, op: Op, old: Value, group: &Group, first: u32) {
        self.go_before(op);
        let wanted = registers(self.builder.body, old).placed(first);
        let (atoms, holders) =
            (self.problem.atoms(group.atoms), &self.holders[first as usize..][..wanted.size as usize]);
        let new = if atoms.iter().all(|atom| atom.is_defined()) {
            self.values.assemble(&mut self.builder, holders, wanted)
        } else {
            let defined = atoms
                .iter()
                .zip(holders)
                .map(|(atom, &it)| if atom.is_defined() { it } else { Holder::NONE });
            self.values.assemble(&mut self.builder, &defined.collect::<SmallVec<[Holder; 4]>>(), wanted)
        };
        self.builder.body.set_operand(op, group.index as usize, new);
    }

    fn copy(&mut self, moves: &[(u32, u32)]) {
        if moves.is_empty() {
            return;
        }
        let sources: SmallVec<[Value; 8]> = moves.iter().map(|&(from, _)| self.value_in(from)).collect();
        let types: SmallVec<[Type; 8]> = moves.iter().map(|&(_, to)| self.values.single(to).ty()).collect();
        let copy = machine::copy(&mut self.builder, &sources, &types).0;
        let loc = loc_of_copied(self.builder.body, sources[0]).or(self.builder.loc);
        self.builder.body.set_loc(copy, loc);
        self.builder.body.results(copy).zip(moves).for_each(|(result, &(_, to))| self.hold(result, to, 1));
        self.moves += moves.len() as u32;
    }

    /// The location of what a block expects in a register.
    fn loc_at_entry(&self, block: usize, register: u32) -> Loc {
        let (entry, mut atoms) =
            (self.assignment.at_entry(block), self.liveness.at_entry(self.problem, block));
        atoms
            .find(|&atom| entry.register(atom) == register)
            .map_or(Loc::UNKNOWN, |atom| self.problem.loc(atom))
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
                    self.copy(moves);
                }
                Action::Store { from, slot } => self.store(from, slot),
                Action::Reload { from, to } => self.reload(from, to, self.loc_at_entry(edge.target, to)),
            }
        }
        self.build_accesses();
        self.passed_starts.push(self.passed.len());
        self.passed.extend(self.carried.to(edge.target).iter().map(|&(_, to)| self.holders[to as usize]));
        for (holder, &source) in self.passed.iter_mut().rev().zip(self.problem.arguments(edge).iter().rev()) {
            if source == Source::Undefined {
                *holder = Holder::NONE;
            }
        }
        if let Some(holders) = saved {
            self.holders = *holders;
        }
    }

    /// Makes each edge to a block pass the block's new arguments.
    fn pass_arguments(&mut self, arguments: &[(usize, usize, Registers)]) {
        let incoming = &self.problem.blocks[arguments[0].0].incoming;
        let mut values: SmallVec<[Value; 32]> = SmallVec::new();
        for &(_, index, wanted) in arguments {
            for &edge in incoming {
                let (arrival, start) = (self.arrivals[edge as usize], self.passed_starts[edge as usize]);
                self.go_before(self.builder.body.edge_op(arrival));
                let holders = &self.passed[start + index..][..wanted.size as usize];
                values.push(self.values.assemble(&mut self.builder, holders, wanted));
            }
        }
        for (number, &edge) in incoming.iter().enumerate() {
            let (body, arrival) = (&mut *self.builder.body, self.arrivals[edge as usize]);
            let mut all: SmallVec<[Value; 32]> = SmallVec::from_slice(body.edge_args(arrival));
            values.chunks(incoming.len()).for_each(|by_edge| all.push(by_edge[number]));
            body.set_edge_args(arrival, &all);
        }
    }

    fn finish(mut self) -> u32 {
        let problem = self.problem;
        std::mem::take(&mut self.arguments)
            .chunk_by(|a, b| a.0 == b.0)
            .for_each(|own| self.pass_arguments(own));
        let body = self.builder.body;
        problem.renamings.iter().chain(&self.obsolete).for_each(|&op| body.erase(op));
        self.moves
    }
}
