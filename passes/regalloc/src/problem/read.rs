//! From a function to its problem.

use smallvec::SmallVec;
use waveloom_core::analysis::Frequencies;
use waveloom_core::entity::EntityRef;
use waveloom_core::{Block, Body, Loc, Op, Result, Value, bail};
use waveloom_dialects::machine::{self, Registers};

use super::{Atom, BlockData, EdgeData, Group, Loops, Phi, Problem, Source, Span, StepKind};
use crate::target::Scope;
use crate::{Constraint, RegisterSet, Target};

type Atoms = SmallVec<[Atom; 16]>;

/// An atom's place in the widest tuple that it has been part of. In any tuple that disagrees, a copy stands for it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Seat {
    tuple: u32,
    offset: u8,
    size: u8,
}

struct Reader<'a> {
    body: &'a Body,
    target: &'a dyn Target,
    scope: Scope,
    problem: Problem,
    /// For each value that has been read, its atoms in `contents`.
    values: Vec<Span>,
    contents: Vec<Atom>,
    seats: Vec<Option<Seat>>,
    tuple_count: u32,
    /// Copies that are yet to become a step, as source and result.
    copies: Vec<(Atom, Atom)>,
    live_in: RegisterSet,
}

impl Problem {
    pub fn read(body: &Body, target: &dyn Target, frequencies: &Frequencies) -> Result<Problem> {
        let mut reader = Reader {
            body,
            target,
            scope: Scope::of(target),
            problem: Problem {
                steps: Vec::with_capacity(body.op_count() / 2),
                groups: Vec::with_capacity(body.op_count()),
                occurrences: Vec::with_capacity(body.op_count()),
                ..Problem::default()
            },
            values: vec![Span::default(); body.value_count()],
            contents: Vec::with_capacity(body.value_count()),
            seats: Vec::with_capacity(body.value_count()),
            tuple_count: 0,
            copies: Vec::new(),
            live_in: RegisterSet::EMPTY,
        };
        reader.read_graph(frequencies)?;
        for (position, &block) in body.blocks(Body::ROOT).iter().enumerate() {
            reader.read_block(position, block)?;
        }
        let mut problem = reader.problem;
        problem.drop_unused_phis();
        Ok(problem)
    }
}

impl Reader<'_> {
    fn block_loc(&self, block: Block) -> Loc {
        self.body.first_op(block).map_or(Loc::UNKNOWN, |op| self.body.loc(op))
    }

    fn read_graph(&mut self, frequencies: &Frequencies) -> Result<()> {
        let (body, layout) = (self.body, self.body.blocks(Body::ROOT));
        let Problem { blocks, edges, .. } = &mut self.problem;
        let mut position_of = vec![0; body.block_count()];
        layout.iter().enumerate().for_each(|(position, block)| position_of[block.index()] = position);
        for (source, &block) in layout.iter().enumerate() {
            let (start, none) = (edges.len(), Span::default());
            edges.extend(body.outgoing(block).iter().map(|&edge| {
                let target = position_of[body.edge_target(edge).index()];
                EdgeData {
                    edge,
                    frequency: frequencies.of_edge(edge),
                    source,
                    target,
                    arguments: none,
                    stores: Vec::new(),
                }
            }));
            let outgoing = Span::new(start, edges.len());
            blocks.push(BlockData {
                block,
                frequency: frequencies.of_block(block),
                steps: none,
                phis: none,
                incoming: SmallVec::new(),
                outgoing,
            });
        }
        edges.iter().enumerate().for_each(|(index, edge)| blocks[edge.target].incoming.push(index as u32));
        self.problem.loops = Loops::new(layout.len(), &self.problem.edges);

        for (position, &block) in layout.iter().enumerate() {
            let first = self.problem.incoming(position).next();
            if first.map_or(position != 0, |edge| edge.source >= position) {
                bail!(self.block_loc(block), "register allocation needs each block to follow a predecessor");
            }
        }
        Ok(())
    }

    fn read_block(&mut self, position: usize, block: Block) -> Result<()> {
        let body = self.body;
        let (first_phi, first_step) = (self.problem.phis.len(), self.problem.steps.len());
        for (index, &argument) in body.args(block).iter().enumerate() {
            let Some(registers) = self.scope.registers(body, argument) else { continue };
            match *body.incoming(block) {
                [] => bail!(self.block_loc(block), "a function takes registers through 'machine.live_in'"),
                [only] => self.values[argument.index()] = self.values[body.edge_args(only)[index].index()],
                _ => {
                    let atoms = self.define(argument, registers.size, self.block_loc(block))?;
                    let phis = self.contents[atoms.range()].iter();
                    self.problem.phis.extend(phis.map(|&atom| Phi { atom, origin: Some(argument) }));
                }
            }
        }
        for op in body.ops(block) {
            self.read_op(op)?;
        }
        for index in self.problem.blocks[position].outgoing.range() {
            self.read_edge(index)?;
        }
        let data = &mut self.problem.blocks[position];
        data.phis = Span::new(first_phi, self.problem.phis.len());
        data.steps = Span::new(first_step, self.problem.steps.len());
        Ok(())
    }

    fn read_edge(&mut self, index: usize) -> Result<()> {
        let (body, edge) = (self.body, self.problem.edges[index].edge);
        let (start, target) = (self.problem.sources.len(), body.edge_target(edge));
        for (&value, &argument) in body.edge_args(edge).iter().zip(body.args(target)) {
            let atoms = self.values[value.index()];
            if atoms.len() != self.scope.registers(body, argument).map_or(0, |registers| registers.size) {
                bail!(
                    body.loc(body.edge_op(edge)),
                    "this branch passes registers that do not suit its target"
                );
            }
            if body.incoming(target).len() > 1 {
                let source =
                    |&atom: &Atom| if atom.is_defined() { Source::Atom(atom) } else { Source::Undefined };
                self.problem.sources.extend(self.contents[atoms.range()].iter().map(source));
            }
        }
        self.problem.edges[index].arguments = Span::new(start, self.problem.sources.len());
        Ok(())
    }

    fn read_op(&mut self, op: Op) -> Result<()> {
        let (body, scope) = (self.body, self.scope);
        let opcode = body.opcode(op);
        // The copies of the inputs wait until all the inputs are defined.
        if opcode != machine::LIVE_IN {
            self.flush_copies(op);
        }
        let result = || scope.registers(body, body.result(op, 0));
        match opcode {
            machine::IMM | machine::OFF => Ok(()),
            machine::UNDEF => {
                if let Some(registers) = result() {
                    self.set_atoms(body.result(op, 0), (0..registers.size).map(|_| Atom::UNDEFINED));
                    self.problem.renamings.push(op);
                }
                Ok(())
            }
            machine::REG if result().is_some() => {
                bail!(body.loc(op), "'machine.reg' names a register that is being allocated")
            }
            machine::LIVE_IN => self.read_live_in(op),
            machine::COPY | machine::COMBINE | machine::SPLIT if self.only_renames(op) => {
                self.read_renaming(op)
            }
            _ => {
                let matters = body.operands(op).iter().any(|&value| self.has_read(value))
                    || body.results(op).any(|value| scope.has(body, value))
                    || body.next(op).is_none();
                if matters { self.read_instruction(op) } else { Ok(()) }
            }
        }
    }

    fn read_live_in(&mut self, op: Op) -> Result<()> {
        let (body, budget) = (self.body, self.target.budget());
        let registers = Registers::of(body.ty(body.result(op, 0)));
        let Some(Registers { size, at, .. }) = registers.filter(|it| it.file() == self.target.file()) else {
            return Ok(());
        };
        let is_new = |at: &u32| (*at..at + size).all(|register| !self.live_in.contains(register));
        let Some(at) = at.filter(is_new).filter(|_| body.block_of(op) == body.entry()) else {
            bail!(
                body.loc(op),
                "'machine.live_in' must be in the entry block, and name registers of its own"
            );
        };
        if !budget.contains_all(at..at + size) {
            bail!(body.loc(op), "this input arrives beyond the budget of {} registers", budget.len());
        }
        self.live_in.extend(at..at + size);
        self.read_instruction(op)
    }

    fn only_renames(&self, op: Op) -> bool {
        let is_open = |value| self.scope.registers(self.body, value).is_some_and(|it| it.at.is_none());
        self.body.results(op).all(is_open) && self.body.operands(op).iter().all(|&it| self.has_read(it))
    }

    fn read_renaming(&mut self, op: Op) -> Result<()> {
        let (body, scope) = (self.body, self.scope);
        let mut atoms = Atoms::new();
        for &operand in body.operands(op) {
            atoms.extend_from_slice(&self.contents[self.values[operand.index()].range()]);
        }
        let size = |value| scope.registers(body, value).map_or(0, |registers| registers.size as usize);
        if body.results(op).map(size).sum::<usize>() != atoms.len() {
            bail!(body.loc(op), "the operands and the results of this move differ in size");
        }
        let mut rest = &mut atoms[..];
        for result in body.results(op) {
            let part;
            (part, rest) = rest.split_at_mut(size(result));
            if part.len() > 1 && !self.is_seated(part) {
                self.reseat(part);
            }
            self.set_atoms(result, part.iter().copied());
        }
        self.flush_copies(op);
        self.problem.renamings.push(op);
        Ok(())
    }

    fn read_instruction(&mut self, op: Op) -> Result<()> {
        let (body, constraints) = (self.body, self.target.constraints(self.body, op));
        let mut uses: SmallVec<[Group; 4]> = SmallVec::new();
        for (index, &operand) in body.operands(op).iter().enumerate() {
            if self.has_read(operand) {
                let mut group =
                    self.group(self.values[operand.index()], index, constraints.operand(index), op)?;
                let is_tied = constraints.results.contains(&Constraint::Tied(index as u8));
                if is_tied || matches!(group.constraint, Constraint::Fixed(_)) {
                    group.atoms = self.copy_all(group.atoms);
                }
                uses.push(group);
            }
        }
        if uses.len() > 1 {
            self.untangle(&mut uses);
        }
        if !uses.is_empty() {
            self.flush_copies(op);
        }
        for group in &uses {
            self.problem.push_group(*group, self.contents[group.atoms.range()].iter().copied());
        }

        let number_of =
            |operand: u8| uses.iter().position(|it| it.index == operand.into()).map(|at| at as u8);
        for (index, result) in body.results(op).enumerate() {
            let Some(Registers { size, at, .. }) = self.scope.registers(body, result) else { continue };
            let constraint = match (constraints.result(index), at) {
                (Constraint::Tied(operand), _) => match number_of(operand) {
                    Some(number) if uses[number as usize].atoms.len() == size => Constraint::Tied(number),
                    _ => {
                        bail!(body.loc(op), "a result is tied to an operand that cannot share its registers")
                    }
                },
                (fixed @ Constraint::Fixed(_), _) => fixed,
                (_, Some(at)) => Constraint::Fixed(at as u8),
                (Constraint::Reuses(operand), _) => {
                    number_of(operand).map_or(Constraint::Any, Constraint::Reuses)
                }
                (other, _) => other,
            };
            let atoms = self.define(result, size, body.loc(op))?;
            let group = self.group(atoms, index, constraint, op)?;
            self.problem.push_group(group, self.contents[atoms.range()].iter().copied());
            if let Constraint::Fixed(_) = constraint {
                self.values[result.index()] = self.copy_all(atoms);
            } else if uses.is_empty()
                && let Some(recipe) = self.target.recipe(body, op)
            {
                self.problem
                    .recipes
                    .extend(self.contents[atoms.range()].iter().copied().zip(recipe.backings()));
            }
        }
        self.problem.push_step(
            StepKind::Instruction { early_clobber: constraints.early_clobber },
            op,
            uses.len(),
        );
        Ok(())
    }

    /// A group whose atoms are still those in `contents`.
    #[inline]
    fn group(&mut self, atoms: Span, index: usize, constraint: Constraint, op: Op) -> Result<Group> {
        let alignment = self.alignment(atoms.len() as usize) as u8;
        let group = Group { atoms, index: index as u32, constraint, alignment, nested: false };
        if let Some(registers) = group.fixed_registers() {
            if !self.target.budget().contains_all(registers.clone()) {
                bail!(self.body.loc(op), "this instruction needs a register beyond the budget");
            }
            self.problem.fixed.extend(registers);
        }
        Ok(group)
    }

    /// Marks the tuples that lie within another, and copies those that overlap one in any other way.
    fn untangle(&mut self, uses: &mut [Group]) {
        let mut tuples: SmallVec<[&mut Group; 4]> = uses.iter_mut().filter(|it| it.atoms.len() > 1).collect();
        if tuples.len() < 2 {
            return;
        }
        tuples.sort_by_key(|group| std::cmp::Reverse(group.atoms.len()));
        for later in 1..tuples.len() {
            let inner = &self.contents[tuples[later].atoms.range()];
            let mut outers = tuples[..later].iter().map(|group| &self.contents[group.atoms.range()]);
            let Some(outer) =
                outers.find(|outer| inner.iter().any(|it| it.is_defined() && outer.contains(it)))
            else {
                continue;
            };
            if outer
                .windows(inner.len())
                .step_by(tuples[later].alignment.into())
                .any(|window| window == inner)
            {
                tuples[later].nested = true;
            } else {
                tuples[later].atoms = self.copy_all(tuples[later].atoms);
            }
        }
    }

    fn alignment(&self, size: usize) -> usize {
        if size == 1 { 1 } else { self.target.alignment(size as u32) as usize }
    }

    /// Whether an operand is of this file. Its definition dominates it, and so has come earlier in the layout.
    #[inline]
    fn has_read(&self, operand: Value) -> bool {
        self.values[operand.index()].len() > 0
    }

    fn set_atoms(&mut self, value: Value, atoms: impl Iterator<Item = Atom>) {
        let start = self.contents.len();
        self.contents.extend(atoms);
        self.values[value.index()] = Span::new(start, self.contents.len());
    }

    fn define(&mut self, value: Value, size: u32, loc: Loc) -> Result<Span> {
        if size == 0 {
            bail!(loc, "a value must have at least one register");
        }
        self.values[value.index()] = self.new_tuple(size, self.body.value_loc(value).or(loc));
        Ok(self.values[value.index()])
    }

    fn new_tuple(&mut self, size: u32, loc: Loc) -> Span {
        let start = self.contents.len();
        self.tuple_count += 1;
        for offset in 0..size as u8 {
            self.contents.push(self.problem.new_atom(loc));
            self.seats.push((size > 1).then_some(Seat { tuple: self.tuple_count, offset, size: size as u8 }));
        }
        Span::new(start, self.contents.len())
    }

    fn copy_all(&mut self, atoms: Span) -> Span {
        let loc =
            self.contents[atoms.range()].iter().fold(Loc::UNKNOWN, |loc, &it| loc.or(self.problem.loc(it)));
        let copy = self.new_tuple(atoms.len(), loc);
        let (sources, results) = (&self.contents[atoms.range()], &self.contents[copy.range()]);
        self.copies.extend(sources.iter().copied().zip(results.iter().copied()));
        copy
    }

    fn seat(&self, atom: Atom) -> Option<Seat> {
        self.seats.get(atom.index()).copied().flatten()
    }

    /// Whether the atoms are already an aligned stretch of one tuple.
    fn is_seated(&self, atoms: &[Atom]) -> bool {
        let defined = || atoms.iter().enumerate().filter(|(_, atom)| atom.is_defined());
        let Some((index, &first)) = defined().next() else { return true };
        let Some(seat) = self.seat(first) else { return false };
        usize::from(seat.offset).checked_sub(index).is_some_and(|base| {
            base.is_multiple_of(self.alignment(atoms.len()))
                && base + atoms.len() <= seat.size.into()
                && defined()
                    .all(|(at, &atom)| self.seat(atom) == Some(Seat { offset: (base + at) as u8, ..seat }))
        })
    }

    /// Makes a new tuple of the atoms. It takes in loose atoms and whole tuples, and copies the rest.
    fn reseat(&mut self, atoms: &mut [Atom]) {
        self.tuple_count += 1;
        let (tuple, size) = (self.tuple_count, atoms.len() as u8);
        let mut index = 0;
        while index < atoms.len() {
            let taken = match self.seat(atoms[index]) {
                None => 1,
                Some(old) => {
                    let whole = atoms.get(index..index + usize::from(old.size)).filter(|whole| {
                        index.is_multiple_of(self.alignment(whole.len()))
                            && old.offset == 0
                            && self.is_seated(whole)
                    });
                    whole.map(<[Atom]>::len).unwrap_or_else(|| {
                        let copy = self.problem.new_atom(self.problem.loc(atoms[index]));
                        self.seats.push(None);
                        self.copies.push((std::mem::replace(&mut atoms[index], copy), copy));
                        1
                    })
                }
            };
            for (offset, atom) in atoms.iter().enumerate().skip(index).take(taken) {
                if atom.is_defined() {
                    self.seats[atom.index()] = Some(Seat { tuple, offset: offset as u8, size });
                }
            }
            index += taken;
        }
    }

    #[inline]
    fn flush_copies(&mut self, before: Op) {
        if self.copies.is_empty() {
            return;
        }
        self.copies.iter().for_each(|&(source, _)| self.problem.push_group(Group::SINGLE, [source]));
        self.copies.iter().for_each(|&(_, result)| self.problem.push_group(Group::SINGLE, [result]));
        self.problem.push_step(StepKind::Copy, before, self.copies.len());
        self.copies.clear();
    }
}
