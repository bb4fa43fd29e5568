//! The checker: does every operand read, on every path, what it read before allocation?
//!
//! It believes only the registers in the types, as the hardware would, and uses nothing that the allocator computed.
//! Each block is run once on symbols. A read of something from outside the block becomes a *demand* that a location
//! hold a name at its start, and demands are passed back along the edges until a write settles them.

mod names;

use std::ops::Range;

use names::{Name, Names};
use rustc_hash::{FxHashMap, FxHashSet};
use waveloom_core::entity::EntityRef;
use waveloom_core::{Block, Body, Definition, Diagnostic, Edge, Loc, Op, Result, Value};
use waveloom_dialects::machine;

use crate::target::Scope;
use crate::{Backing, Constraint, SpillAccess, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Location {
    Register(u32),
    Slot(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Contents {
    /// Whatever this location held at the start of the block.
    Initial(Location),
    Named(Name),
}

struct Checker<'a> {
    before: &'a Body,
    after: &'a Body,
    target: &'a dyn Target,
    scope: Scope,
    names: Names,
    /// What each block has left, so far, in the locations that it writes.
    written: FxHashMap<(Block, Location), Contents>,
    demands: FxHashSet<(Block, Location, Name)>,
    /// The demands that are still to be passed back, each with the op that started it.
    pending: Vec<(Block, Location, Name, Loc)>,
}

/// Checks that `after` is a right allocation of `before`, of which it was a clone.
pub fn check(before: &Body, after: &Body, target: &dyn Target) -> Result<()> {
    let mut checker = Checker {
        before,
        after,
        target,
        scope: Scope::of(target),
        names: Names::new(before, after, target)?,
        written: FxHashMap::default(),
        demands: FxHashSet::default(),
        pending: Vec::new(),
    };
    after.blocks(Body::ROOT).iter().try_for_each(|&block| checker.run_block(block))?;
    while let Some((block, location, name, loc)) = checker.pending.pop() {
        if after.incoming(block).is_empty() {
            return Err(fault(loc, "an operand reads a register that nothing has written"));
        }
        for &edge in after.incoming(block) {
            let name = checker.across(edge, name);
            checker.require(after.edge_source(edge), location, name, loc)?;
        }
    }
    Ok(())
}

fn fault(loc: Loc, what: &str) -> Diagnostic {
    Diagnostic::error(loc, format!("register allocation went wrong: {what}")).internal()
}

impl Checker<'_> {
    fn ensure(&self, op: Op, holds: bool, otherwise: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(fault(self.after.loc(op), otherwise)) }
    }

    fn is_new(&self, block: Block) -> bool {
        block.index() >= self.before.block_count()
    }

    fn contents(&self, block: Block, location: Location) -> Contents {
        self.written.get(&(block, location)).copied().unwrap_or(Contents::Initial(location))
    }

    /// The location must hold the name, as far as the block has been run.
    fn require(&mut self, block: Block, location: Location, name: Name, loc: Loc) -> Result<()> {
        // What comes from outside the block cannot be this turn's result of one of its ops.
        let is_local = matches!(name, Name::Part(value, _)
            if self.before.defining_op(value).is_some_and(|op| self.before.block_of(op) == Some(block)));
        match self.contents(block, location) {
            _ if name == Name::Undefined => {}
            Contents::Named(found) if found == name => {}
            Contents::Initial(initial) if !is_local => {
                if self.demands.insert((block, initial, name)) {
                    self.pending.push((block, initial, name, loc));
                }
            }
            _ => return Err(fault(loc, "an operand does not read the value that it read before")),
        }
        Ok(())
    }

    /// What a name at the target of an edge is called at its source.
    fn across(&self, edge: Edge, name: Name) -> Name {
        let (before, after) = (self.before, self.after);
        if let Name::Part(value, offset) = name
            && let Definition::Argument(block, index) = before.def(value)
            && block == after.edge_target(edge)
        {
            let source = after.edge_source(edge);
            let original = if self.is_new(source) { after.incoming(source)[0] } else { edge };
            return self.names.of(before.edge_args(original)[index])[offset as usize];
        }
        name
    }

    /// The registers of a value that should have been allocated, once they are found to be legal.
    fn registers(&self, value: Value, op: Op) -> Result<Range<u32>> {
        let placed = self.scope.registers(self.after, value).and_then(|it| Some(it.at?..it.at? + it.size));
        let Some(range) = placed.filter(|range| self.target.budget().contains_all(range.clone())) else {
            return Err(fault(self.after.loc(op), "a value has no registers within the budget"));
        };
        let alignment = self.target.alignment(range.len() as u32);
        self.ensure(op, range.start.is_multiple_of(alignment), "a tuple is not aligned")?;
        Ok(range)
    }

    fn run_block(&mut self, block: Block) -> Result<()> {
        let (before, after) = (self.before, self.after);
        let first_original = if self.is_new(block) { None } else { before.first_op(block) };
        let originals = std::iter::successors(first_original, |&op| before.next(op));
        let mut originals = originals.filter(|&op| after.block_of(op).is_some());
        for op in after.ops(block) {
            if op.index() < before.op_count() {
                self.ensure(op, originals.next() == Some(op), "an op has changed its place")?;
                self.run_original(block, op)?;
            } else {
                self.run_added(block, op)?;
            }
        }
        for &edge in after.outgoing(block) {
            let (op, target) = (after.edge_op(edge), after.edge_target(edge));
            let types = |values: &[Value]| values.iter().map(|&value| after.ty(value)).collect::<Vec<_>>();
            let agree = types(after.edge_args(edge)) == types(after.args(target));
            self.ensure(op, agree, "an edge's arguments are not where its target has them")?;
            for &argument in after.args(target).iter().filter(|&&it| self.scope.has(after, it)) {
                self.registers(argument, op)?;
            }
            if !self.is_new(block) {
                let is_split = self.is_new(target) && after.incoming(target).len() == 1;
                let reached = if is_split { after.successors(target).next() } else { Some(target) };
                self.ensure(op, reached == Some(before.edge_target(edge)), "an edge has changed its target")?;
            }
        }
        Ok(())
    }

    fn run_original(&mut self, block: Block, op: Op) -> Result<()> {
        let (before, after) = (self.before, self.after);
        let constraints = self.target.constraints(before, op);
        let obeys = |constraint, range: &Range<u32>| !matches!(constraint, Constraint::Fixed(at) if range.start != at.into());
        let mut read = Vec::new();
        for (index, (&old, &new)) in before.operands(op).iter().zip(after.operands(op)).enumerate() {
            if !self.scope.has(before, old) {
                self.ensure(op, old == new, "an operand of another file has changed")?;
                continue;
            }
            let range = self.registers(new, op)?;
            self.ensure(op, range.len() == self.names.of(old).len(), "an operand has changed its size")?;
            self.ensure(
                op,
                obeys(constraints.operand(index), &range),
                "an operand is not in its fixed register",
            )?;
            for (offset, register) in range.enumerate() {
                let name = self.names.of(old)[offset];
                self.require(block, Location::Register(register), name, after.loc(op))?;
                read.extend((name != Name::Undefined).then_some(register));
            }
        }
        let mut written = Vec::new();
        for (index, result) in after.results(op).enumerate() {
            let Some(old) = self.scope.registers(before, result) else { continue };
            let (range, constraint) = (self.registers(result, op)?, constraints.result(index));
            let is_fixed = obeys(constraint, &range) && old.at.is_none_or(|at| at == range.start);
            self.ensure(op, is_fixed, "a result is not in its fixed register")?;
            if let Constraint::Tied(operand) = constraint {
                let tied = self.registers(after.operands(op)[usize::from(operand)], op)?;
                self.ensure(op, tied == range, "a result is apart from the operand that it is tied to")?;
            } else if constraints.early_clobber {
                self.ensure(
                    op,
                    !read.iter().any(|it| range.contains(it)),
                    "an early result overlaps an operand",
                )?;
            }
            self.ensure(op, !written.iter().any(|it| range.contains(it)), "two results overlap")?;
            written.extend(range.clone());
            for (register, &name) in range.zip(self.names.of(result)) {
                let location = Location::Register(register);
                let overwritten = self.written.insert((block, location), Contents::Named(name));
                let is_late = after.opcode(op) == machine::LIVE_IN && overwritten.is_some();
                self.ensure(op, !is_late, "an input is overwritten before it is named")?;
            }
        }
        Ok(())
    }

    fn run_added(&mut self, block: Block, op: Op) -> Result<()> {
        let after = self.after;
        let registers = |value| self.registers(value, op).map(|range| range.map(Location::Register));
        let slots = |first: u32| (first..).map(Location::Slot);
        let mut writes: Vec<(Location, Contents)> = Vec::new();
        match (after.opcode(op), self.target.spill_access(after, op)) {
            (_, Some(SpillAccess::Store { value, slot })) => {
                writes.extend(slots(slot).zip(registers(value)?.map(|from| self.contents(block, from))));
            }
            (_, Some(SpillAccess::Load { result, slot })) => {
                writes.extend(registers(result)?.zip(slots(slot).map(|from| self.contents(block, from))));
            }
            _ if let Some(recipe) = self.target.recipe(after, op) => {
                let made = recipe.backings().map(|from| Contents::Named(Name::Made(from)));
                writes.extend(registers(after.result(op, 0))?.zip(made));
            }
            (machine::COPY | machine::COMBINE | machine::SPLIT, _) => writes = self.moved(block, op)?,
            (machine::UNDEF, _) => {}
            _ if after.results(op).all(|result| !self.scope.has(after, result)) => {}
            _ => return Err(fault(after.loc(op), "it added an op that the checker does not know")),
        }
        self.written.extend(writes.into_iter().map(|(location, contents)| ((block, location), contents)));
        Ok(())
    }

    /// What a copy, a combine or a split writes. An undefined source writes nothing.
    fn moved(&self, block: Block, op: Op) -> Result<Vec<(Location, Contents)>> {
        let after = self.after;
        let mut sources: Vec<Option<Contents>> = Vec::new();
        for &source in after.operands(op) {
            match after.defining_op(source).map(|op| (after.opcode(op), after.props(op))) {
                Some((machine::IMM, bits)) => {
                    sources.push(Some(Contents::Named(Name::Made(Backing::Constant(bits as u32)))))
                }
                Some((machine::UNDEF, _)) => sources.extend(self.registers(source, op)?.map(|_| None)),
                _ => {
                    let registers = self.registers(source, op)?;
                    sources.extend(registers.map(|it| Some(self.contents(block, Location::Register(it)))));
                }
            }
        }
        let mut destinations = Vec::new();
        for result in after.results(op) {
            destinations.extend(self.registers(result, op)?);
        }
        self.ensure(op, destinations.len() == sources.len(), "a move changes size")?;
        let distinct: crate::RegisterSet = destinations.iter().copied().collect();
        self.ensure(op, distinct.len() as usize == destinations.len(), "a move writes a register twice")?;
        Ok(destinations
            .into_iter()
            .zip(sources)
            .filter_map(|(to, from)| Some((Location::Register(to), from?)))
            .collect())
    }
}
