//! The allocation problem: a function reduced to what it does with the registers of one file, in SSA form.

mod loops;
mod read;
mod seats;
mod unused_phis;

use std::ops::Range;

pub use loops::Loops;
use smallvec::SmallVec;
use waveloom_core::{Block, Body, Context, Diagnostic, Edge, Loc, Op, Value};

use crate::{Backing, Constraint, RegisterSet, Target};

/// The contents of one register. It has one definition, and is in one register at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Atom(pub u32);

impl Atom {
    /// Stands where any contents will do. It takes no register.
    pub const UNDEFINED: Atom = Atom(u32::MAX);

    #[inline]
    pub fn is_defined(self) -> bool {
        self != Atom::UNDEFINED
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A range of indices into one of the problem's vectors.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn len(self) -> u32 {
        self.end - self.start
    }

    /// The part that lies within another span. If there is none, it ends no later than it starts.
    #[inline]
    pub fn clipped(self, to: Span) -> Span {
        Span { start: self.start.max(to.start), end: self.end.min(to.end) }
    }
}

/// An operand or a result: atoms that must be in consecutive, aligned registers.
///
/// Two uses of one step share no atom, unless one is `nested` in the other. The atoms of a fixed or tied use
/// are copies made for that step alone, and those of a fixed definition are copied away at once.
#[derive(Clone, Copy, Debug)]
pub struct Group {
    pub atoms: Span,
    /// Which of the op's operands or results it is.
    pub index: u32,
    /// `Tied` and `Reuses` count the step's uses, not the op's operands.
    pub constraint: Constraint,
    pub alignment: u8,
    /// Whether it lies within another use, and so is in place whenever that is.
    pub nested: bool,
}

impl Group {
    pub const SINGLE: Group = Group {
        atoms: Span { start: 0, end: 0 },
        index: 0,
        constraint: Constraint::Any,
        alignment: 1,
        nested: false,
    };

    #[inline]
    pub fn is_aligned_at(&self, first: u32) -> bool {
        first & (u32::from(self.alignment) - 1) == 0
    }

    #[inline]
    pub fn fixed_registers(&self) -> Option<Range<u32>> {
        let Constraint::Fixed(first) = self.constraint else { return None };
        Some(first.into()..u32::from(first) + self.atoms.len())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    Instruction {
        early_clobber: bool,
        /// If not, all its groups have [`Constraint::Any`].
        is_constrained: bool,
    },
    /// Copies each use to the definition of the same number, all at once. All are single atoms.
    Copy,
    Store {
        slot: u32,
    },
    Reload(Backing),
}

/// Step `n` reads at position `2n` and writes at `2n + 1`.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub kind: StepKind,
    /// The instruction; for other kinds, the op that their code goes in front of.
    pub op: Op,
    pub uses: Span,
    pub defs: Span,
    /// The atoms of all the uses, and of all the definitions.
    pub read: Span,
    pub written: Span,
}

impl Step {
    #[inline]
    pub fn clobbers_early(&self) -> bool {
        matches!(self.kind, StepKind::Instruction { early_clobber: true, .. })
    }

    /// Whether a definition takes its registers while the operands are still being read.
    #[inline]
    pub fn writes_early(&self, def: &Group) -> bool {
        self.clobbers_early() && !matches!(def.constraint, Constraint::Tied(_))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Phi {
    pub atom: Atom,
    /// The block argument of which it is a part.
    pub origin: Option<Value>,
}

/// What an edge passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Undefined,
    Atom(Atom),
    Backed(Backing),
}

impl Source {
    pub fn atom(self) -> Option<Atom> {
        if let Source::Atom(atom) = self { Some(atom) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct BlockData {
    pub block: Block,
    pub frequency: f32,
    /// The last is the terminator.
    pub steps: Span,
    pub groups: Span,
    pub occurrences: Span,
    /// Only a block with several incoming edges has any, and all of them are used.
    pub phis: Span,
    /// In layout order, so the first comes from an earlier block.
    pub incoming: SmallVec<[u32; 4]>,
    pub outgoing: Span,
}

#[derive(Clone, Debug)]
pub struct EdgeData {
    pub edge: Edge,
    pub frequency: f32,
    pub source: usize,
    pub target: usize,
    /// One source for each of the target's phis.
    pub arguments: Span,
    /// The slots that the edge fills: the phis that live in memory, and late stores.
    pub stores: Vec<(u32, Source)>,
}

#[derive(Debug, Default)]
pub struct Problem {
    /// In layout order.
    pub blocks: Vec<BlockData>,
    pub edges: Vec<EdgeData>,
    pub loops: Loops,
    pub steps: Vec<Step>,
    pub groups: Vec<Group>,
    /// The pool that groups and steps index.
    pub occurrences: Vec<Atom>,
    pub phis: Vec<Phi>,
    pub sources: Vec<Source>,
    pub atom_count: usize,
    /// For each atom, the location of the value that it is a part or a copy of.
    pub locs: Vec<Loc>,
    /// The atoms that can be made again, in order.
    pub recipes: Vec<(Atom, Backing)>,
    /// The registers that some group is fixed to.
    pub fixed: RegisterSet,
    /// The ops that only rename atoms, and so have no step.
    pub renamings: Vec<Op>,
    pub slot_count: u32,
    /// How many atoms have a slot.
    pub spilled: u32,
}

impl Problem {
    #[inline]
    pub fn atoms(&self, span: Span) -> &[Atom] {
        &self.occurrences[span.range()]
    }

    #[inline]
    pub fn groups(&self, span: Span) -> &[Group] {
        &self.groups[span.range()]
    }

    pub fn phis(&self, block: usize) -> &[Phi] {
        &self.phis[self.blocks[block].phis.range()]
    }

    pub fn arguments(&self, edge: &EdgeData) -> &[Source] {
        &self.sources[edge.arguments.range()]
    }

    pub fn incoming(&self, block: usize) -> impl Iterator<Item = &EdgeData> + Clone {
        self.blocks[block].incoming.iter().map(|&edge| &self.edges[edge as usize])
    }

    pub fn outgoing(&self, block: usize) -> &[EdgeData] {
        &self.edges[self.blocks[block].outgoing.range()]
    }

    /// The atoms that the steps of a block read and write. No atom is read before it is written.
    pub fn occurrences_in(&self, block: usize) -> &[Atom] {
        self.atoms(self.blocks[block].occurrences)
    }

    /// The atoms that an edge reads, for phis in registers and in memory.
    pub fn passed<'a>(&'a self, edge: &'a EdgeData) -> impl Iterator<Item = Atom> + 'a {
        let sources = self.arguments(edge).iter().chain(edge.stores.iter().map(|(_, source)| source));
        sources.filter_map(|source| source.atom())
    }

    pub fn recipe(&self, atom: Atom) -> Option<Backing> {
        self.recipes.binary_search_by_key(&atom, |&(atom, _)| atom).ok().map(|at| self.recipes[at].1)
    }

    /// The block of each step.
    pub fn blocks_of_steps(&self) -> Vec<u32> {
        (0..).zip(&self.blocks).flat_map(|(block, data)| data.steps.range().map(move |_| block)).collect()
    }

    /// The steps of the innermost loop that holds a block.
    #[inline]
    pub fn loop_steps(&self, block: usize) -> Option<Span> {
        let (header, last) = self.loops.innermost(block)?;
        Some(Span { start: self.blocks[header].steps.start, end: self.blocks[last].steps.end })
    }

    /// The positions that a block covers.
    pub fn extent(&self, block: usize) -> Span {
        let steps = self.blocks[block].steps;
        Span { start: 2 * steps.start, end: 2 * steps.end }
    }

    #[inline]
    pub fn loc(&self, atom: Atom) -> Loc {
        self.locs.get(atom.index()).copied().unwrap_or_default()
    }

    #[inline]
    pub fn new_atom(&mut self, loc: Loc) -> Atom {
        self.locs.push(loc);
        self.atom_count += 1;
        Atom(self.atom_count as u32 - 1)
    }

    /// Adds a group to the step that is being built. Its uses come before its definitions.
    #[inline(always)]
    pub fn push_group(&mut self, group: Group, atoms: impl IntoIterator<Item = Atom>) {
        let start = self.occurrences.len();
        // Most groups have one atom, and `extend` is made for many.
        for atom in atoms {
            self.occurrences.push(atom);
        }
        self.groups.push(Group { atoms: Span::new(start, self.occurrences.len()), ..group });
    }

    /// Gives a block the steps that have been added since the block before it.
    pub fn end_block(&mut self, block: usize) {
        let before = block.checked_sub(1).map(|before| &self.blocks[before]);
        let [step, group, occurrence] =
            before.map_or([0; 3], |data| [data.steps.end, data.groups.end, data.occurrences.end]);
        let data = &mut self.blocks[block];
        data.steps = Span { start: step, end: self.steps.len() as u32 };
        data.groups = Span { start: group, end: self.groups.len() as u32 };
        data.occurrences = Span { start: occurrence, end: self.occurrences.len() as u32 };
    }

    /// Makes a step of the groups added since the last one, of which the first `use_count` are uses.
    #[inline(always)]
    pub fn push_step(&mut self, kind: StepKind, op: Op, use_count: usize) {
        let (group, atom) = self.steps.last().map_or((0, 0), |last| (last.defs.end, last.written.end));
        let (first_def, end) = (group as usize + use_count, self.occurrences.len() as u32);
        let first_written = self.groups.get(first_def).map_or(end, |def| def.atoms.start);
        self.steps.push(Step {
            kind,
            op,
            uses: Span::new(group as usize, first_def),
            defs: Span::new(first_def, self.groups.len()),
            read: Span { start: atom, end: first_written },
            written: Span { start: first_written, end },
        });
    }
}

/// The budget cannot hold the operands and results of this op.
#[derive(Clone, Copy, Debug)]
pub struct Stuck(pub Op);

impl Stuck {
    pub fn report(self, context: &Context, body: &Body, target: &dyn Target) -> Diagnostic {
        let file = target.file().name();
        let (name, count) = (context.op_name(body.opcode(self.0)), target.budget().len());
        Diagnostic::error(
            body.loc(self.0),
            format!("a budget of {count} {file} registers is too small for '{name}'"),
        )
    }
}
