//! From a function to its problem.

use smallvec::SmallVec;
use waveloom_core::analysis::Frequencies;
use waveloom_core::entity::EntityRef;
use waveloom_core::{Block, Body, Loc, Op, Result, Value, bail};
use waveloom_dialects::machine::{self, Registers};

use super::seats::Seats;
use super::{Atom, BlockData, EdgeData, Group, Loops, Phi, Problem, Source, Span, StepKind};
use crate::bits::Word;
use crate::target::Scope;
use crate::{Constraint, Constraints, RegisterSet, Target};

struct Reader<'a> {
    body: &'a Body,
    target: &'a dyn Target,
    scope: Scope,
    problem: Problem,
    /// For each value that has been read, its atoms in `contents`.
    values: Vec<Span>,
    contents: Vec<Atom>,
    seats: Seats<'a>,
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
                steps: Vec::with_capacity(body.op_count() * 3 / 4),
                groups: Vec::with_capacity(body.op_count() * 7 / 4),
                occurrences: Vec::with_capacity(body.op_count() * 7 / 4),
                locs: Vec::with_capacity(body.value_count()),
                renamings: Vec::with_capacity(body.op_count() / 4),
                blocks: Vec::with_capacity(body.blocks(Body::ROOT).len()),
                edges: Vec::with_capacity(2 * body.blocks(Body::ROOT).len()),
                sources: Vec::with_capacity(4 * body.blocks(Body::ROOT).len()),
                ..Problem::default()
            },
            values: vec![Span::default(); body.value_count()],
            contents: Vec::with_capacity(body.value_count()),
            seats: Seats::new(target, body.value_count()),
            copies: Vec::new(),
            live_in: RegisterSet::EMPTY,
        };
        reader.read_graph(frequencies)?;
        for (position, &block) in body.blocks(Body::ROOT).iter().enumerate() {
            reader.read_block(body, position, block)?;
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
                groups: none,
                occurrences: none,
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

    /// As a parameter, the body is known not to change, and what is read of an op is read once.
    #[inline(never)]
    fn read_block(&mut self, body: &Body, position: usize, block: Block) -> Result<()> {
        let first_phi = self.problem.phis.len();
        for (index, &argument) in body.args(block).iter().enumerate() {
            let Some(registers) = self.scope.registers(body, argument) else { continue };
            match *body.incoming(block) {
                [] => bail!(self.block_loc(block), "a function takes registers through 'machine.live_in'"),
                [only] => self.values[argument.index()] = self.values[body.edge_args(only)[index].index()],
                _ => {
                    let atoms = self.define(
                        argument,
                        registers.size,
                        body.value_loc(argument).or(self.block_loc(block)),
                    )?;
                    let phis = self.contents[atoms.range()].iter();
                    self.problem.phis.extend(phis.map(|&atom| Phi { atom, origin: Some(argument) }));
                }
            }
        }
        for op in body.ops(block) {
            self.read_op(body, op)?;
        }
        for index in self.problem.blocks[position].outgoing.range() {
            self.read_edge(index)?;
        }
        self.problem.blocks[position].phis = Span::new(first_phi, self.problem.phis.len());
        self.problem.end_block(position);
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

    #[inline(always)]
    fn read_op(&mut self, body: &Body, op: Op) -> Result<()> {
        let opcode = body.opcode(op);
        // The copies of the inputs wait until all the inputs are defined.
        if opcode != machine::LIVE_IN {
            self.flush_copies(op);
        }
        match opcode {
            _ if opcode.dialect() != machine::TAG => {}
            machine::IMM | machine::OFF => return Ok(()),
            machine::UNDEF => {
                if let Some(registers) = self.scope.registers(body, body.result(op, 0)) {
                    let start = self.contents.len();
                    self.contents.resize(start + registers.size as usize, Atom::UNDEFINED);
                    self.values[body.result(op, 0).index()] = Span::new(start, self.contents.len());
                    self.problem.renamings.push(op);
                }
                return Ok(());
            }
            machine::REG if self.scope.has(body, body.result(op, 0)) => {
                bail!(body.loc(op), "'machine.reg' names a register that is being allocated")
            }
            machine::LIVE_IN => self.check_live_in(op)?,
            _ if machine::is_move(opcode) && self.only_renames(op) => return self.read_renaming(op),
            _ => {}
        }
        self.read_instruction(body, op)
    }

    #[inline(never)]
    fn check_live_in(&mut self, op: Op) -> Result<()> {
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
        Ok(())
    }

    fn only_renames(&self, op: Op) -> bool {
        let is_open = |value| self.scope.registers(self.body, value).is_some_and(|it| it.at.is_none());
        self.body.operands(op).iter().all(|&it| self.has_read(it)) && self.body.results(op).all(is_open)
    }

    #[inline(never)]
    fn read_renaming(&mut self, op: Op) -> Result<()> {
        let Reader { body, problem, values, contents, seats, copies, .. } = self;
        let mut start = contents.len();
        for &operand in body.operands(op) {
            values[operand.index()].range().for_each(|at| contents.push(contents[at]));
        }
        let misfit = || bail!(body.loc(op), "the operands and the results of this move differ in size");
        for result in body.results(op) {
            let end = start + Registers::of(body.ty(result)).map_or(0, |registers| registers.size as usize);
            let Some(part) = contents.get_mut(start..end) else { return misfit() };
            if part.len() > 1 && !seats.are_together(part) {
                seats.gather(part, |atom| copies.push_mut((atom, problem.new_atom(problem.loc(atom)))).1);
            }
            (values[result.index()], start) = (Span::new(start, end), end);
        }
        if start != contents.len() {
            return misfit();
        }
        self.flush_copies(op);
        self.problem.renamings.push(op);
        Ok(())
    }

    /// Makes a step of an op that has an operand or a result of this file, or ends its block.
    #[inline(always)]
    fn read_instruction(&mut self, body: &Body, op: Op) -> Result<()> {
        let (results, is_last) = (body.results(op), body.next(op).is_none());
        let (mut uses, tuples) = self.read_uses(body.operands(op));
        if uses.len() == 0 && !is_last && !results.clone().any(|result| self.scope.has(body, result)) {
            return Ok(());
        }
        let constraints = self.target.constraints(body, op);
        let mut is_constrained = constraints.has_any();
        if is_constrained && self.constrain_uses(uses, &constraints) || tuples > 1 && self.may_overlap(uses) {
            uses = self.separate_uses(op, &constraints, uses)?;
        }
        for (index, result) in results.enumerate() {
            let Some(registers) = self.scope.registers(body, result) else { continue };
            let atoms = self.define(result, registers.size, body.loc(op))?;
            let mut group = self.group(atoms, index);
            is_constrained |= registers.at.is_some();
            if is_constrained {
                group.constraint =
                    self.constraint_of_result(op, uses, constraints.result(index), registers)?;
            }
            self.problem.push_group(group, self.contents[atoms.range()].iter().copied());
            if let Constraint::Fixed(_) = group.constraint {
                self.note_fixed(group, op)?;
                self.values[result.index()] = self.copy_all(atoms);
            } else if uses.len() == 0
                && let Some(recipe) = self.target.recipe(body, op)
            {
                let backed = self.contents[atoms.range()].iter().copied().zip(recipe.backings());
                backed.for_each(|pair| self.problem.recipes.push(pair));
            }
        }
        let kind = StepKind::Instruction { early_clobber: constraints.early_clobber, is_constrained };
        self.problem.push_step(kind, op, uses.len() as usize);
        Ok(())
    }

    /// Adds the groups of an op's operands, and gives their numbers and how many are tuples.
    #[inline(always)]
    fn read_uses(&mut self, operands: &[Value]) -> (Span, u32) {
        let (first, mut tuples) = (self.problem.groups.len(), 0);
        for (index, &operand) in operands.iter().enumerate() {
            let atoms = self.values[operand.index()];
            if atoms.len() > 0 {
                self.problem
                    .push_group(self.group(atoms, index), self.contents[atoms.range()].iter().copied());
                tuples += u32::from(atoms.len() > 1);
            }
        }
        (Span::new(first, self.problem.groups.len()), tuples)
    }

    /// Gives the uses their constraints, and says whether any needs a copy.
    fn constrain_uses(&mut self, uses: Span, constraints: &Constraints) -> bool {
        let (has_tie, mut needs_copies) =
            (constraints.results.iter().any(|it| matches!(it, Constraint::Tied(_))), false);
        for group in &mut self.problem.groups[uses.range()] {
            group.constraint = constraints.operand(group.index as usize);
            needs_copies |= has_tie || matches!(group.constraint, Constraint::Fixed(_));
        }
        needs_copies
    }

    /// If not, no atom comes twice in the latest groups, which these are.
    fn may_overlap(&self, uses: Span) -> bool {
        let (mut seen, mut repeated) = (0, 0);
        for atom in &self.problem.occurrences[self.problem.groups[uses.start as usize].atoms.start as usize..]
        {
            let bit = Word::of(atom.0).bits;
            (seen, repeated) = (seen | bit, repeated | seen & bit);
        }
        repeated != 0
    }

    /// Adds the uses again, after the copies that fixed, tied and overlapping ones need.
    #[inline(never)]
    fn separate_uses(&mut self, op: Op, constraints: &Constraints, added: Span) -> Result<Span> {
        let mut uses: SmallVec<[Group; 4]> = SmallVec::from_slice(self.problem.groups(added));
        self.problem.occurrences.truncate(uses[0].atoms.start as usize);
        self.problem.groups.truncate(added.start as usize);
        for group in &mut uses {
            group.atoms = self.values[self.body.operands(op)[group.index as usize].index()];
            let is_tied = constraints.results.contains(&Constraint::Tied(group.index as u8));
            if is_tied || matches!(group.constraint, Constraint::Fixed(_)) {
                self.note_fixed(*group, op)?;
                group.atoms = self.copy_all(group.atoms);
            }
        }
        self.untangle(&mut uses);
        self.flush_copies(op);
        let first = self.problem.groups.len();
        for &group in &uses {
            self.problem.push_group(group, self.contents[group.atoms.range()].iter().copied());
        }
        Ok(Span::new(first, self.problem.groups.len()))
    }

    /// What the target has `asked` of a result, in terms of the step's uses.
    fn constraint_of_result(
        &self,
        op: Op,
        uses: Span,
        asked: Constraint,
        result: Registers,
    ) -> Result<Constraint> {
        let uses = self.problem.groups(uses);
        let number_of =
            |operand: u8| uses.iter().position(|it| it.index == operand.into()).map(|at| at as u8);
        Ok(match (asked, result.at) {
            (Constraint::Tied(_) | Constraint::Fixed(_), Some(at))
                if asked != Constraint::Fixed(at as u8) =>
            {
                bail!(self.body.loc(op), "this instruction decides where its result is, so the type may not")
            }
            (Constraint::Tied(operand), _) => match number_of(operand) {
                Some(number) if uses[number as usize].atoms.len() == result.size => Constraint::Tied(number),
                _ => {
                    bail!(self.body.loc(op), "a result is tied to an operand that cannot share its registers")
                }
            },
            (Constraint::Fixed(_), _) => asked,
            (_, Some(at)) => Constraint::Fixed(at as u8),
            (Constraint::Reuses(operand), _) => {
                number_of(operand).map_or(Constraint::Any, Constraint::Reuses)
            }
            _ => asked,
        })
    }

    /// A group whose atoms are still those in `contents`.
    #[inline]
    fn group(&self, atoms: Span, index: usize) -> Group {
        let alignment = self.seats.alignment(atoms.len() as usize) as u8;
        Group { atoms, index: index as u32, alignment, ..Group::SINGLE }
    }

    fn note_fixed(&mut self, group: Group, op: Op) -> Result<()> {
        if let Some(registers) = group.fixed_registers() {
            if !self.target.budget().contains_all(registers.clone()) {
                bail!(self.body.loc(op), "this instruction needs a register beyond the budget");
            }
            if !group.is_aligned_at(registers.start) {
                bail!(self.body.loc(op), "these registers must start at a multiple of {}", group.alignment);
            }
            self.problem.fixed.extend(registers);
        }
        Ok(())
    }

    /// Marks the tuples that lie within another, and copies those that overlap one in any other way.
    fn untangle(&mut self, uses: &mut [Group]) {
        // The widest first.
        let mut tuples: SmallVec<[usize; 4]> = SmallVec::new();
        for (number, group) in uses.iter().enumerate().filter(|(_, it)| it.atoms.len() > 1) {
            tuples.insert(tuples.partition_point(|&it| uses[it].atoms.len() >= group.atoms.len()), number);
        }
        for (later, &number) in tuples.iter().enumerate().skip(1) {
            let atoms_of = |number: usize| &self.contents[uses[number].atoms.range()];
            let (inner, group) = (atoms_of(number), uses[number]);
            let mut outers = tuples[..later].iter().map(|&earlier| atoms_of(earlier));
            let overlaps =
                |outer: &&[Atom]| inner.iter().any(|it| it.is_defined() && outer.iter().any(|own| own == it));
            let Some(outer) = outers.find(overlaps) else { continue };
            if outer.windows(inner.len()).step_by(group.alignment.into()).any(|window| window == inner) {
                uses[number].nested = true;
            } else {
                uses[number].atoms = self.copy_all(group.atoms);
            }
        }
    }

    /// Whether an operand is of this file. Its definition dominates it, and so has come earlier in the layout.
    #[inline]
    fn has_read(&self, operand: Value) -> bool {
        self.values[operand.index()].len() > 0
    }

    #[inline(always)]
    fn define(&mut self, value: Value, size: u32, loc: Loc) -> Result<Span> {
        if size == 0 {
            bail!(loc, "a value must have at least one register");
        }
        let atoms = self.new_tuple(size, loc);
        self.values[value.index()] = atoms;
        Ok(atoms)
    }

    #[inline(always)]
    fn new_tuple(&mut self, size: u32, loc: Loc) -> Span {
        let start = self.contents.len();
        for offset in 0..size {
            self.contents.push(self.problem.new_atom(loc));
            self.seats.add(offset as u8, size as u8);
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

    #[inline(always)]
    fn flush_copies(&mut self, before: Op) {
        if !self.copies.is_empty() {
            self.push_copies(before);
        }
    }

    #[inline(never)]
    fn push_copies(&mut self, before: Op) {
        self.copies.iter().for_each(|&(source, _)| self.problem.push_group(Group::SINGLE, [source]));
        self.copies.iter().for_each(|&(_, result)| self.problem.push_group(Group::SINGLE, [result]));
        self.problem.push_step(StepKind::Copy, before, self.copies.len());
        self.copies.clear();
    }
}
