//! Where values are kept, one register at a time, and the moves between those places.

use std::fmt;

use rustc_hash::FxHashSet;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Body, Value};
use waveloom_dialects::dag;
use waveloom_dialects::gcn::isa::Operand;
use waveloom_dialects::machine::{self, Class, File, Registers};
use waveloom_sim::stepping::{FIRST_AGPR, SCALARS, SCC, VECTORS, Wave, Word};

/// A register of the hardware, or a spare one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cell {
    Scalar(usize),
    Vector(usize),
}

impl Cell {
    pub const FLAG: Cell = Cell::Scalar(SCC);

    pub fn of_hardware(file: File, number: u32) -> Cell {
        match file {
            File::Scalar => Cell::Scalar(number as usize),
            File::Vector => Cell::Vector(number as usize),
            File::Accumulation => Cell::Vector(FIRST_AGPR + number as usize),
        }
    }

    /// This and those after it.
    pub fn run(self, size: u32) -> impl Iterator<Item = Cell> + Clone {
        (0..size as usize).map(move |offset| match self {
            Cell::Scalar(first) => Cell::Scalar(first + offset),
            Cell::Vector(first) => Cell::Vector(first + offset),
        })
    }

    /// For one of the hardware.
    pub fn operand(self) -> Operand {
        match self {
            Cell::Scalar(number) => Operand::Sgpr(number as u8),
            Cell::Vector(number @ ..FIRST_AGPR) => Operand::Vgpr(number as u8),
            Cell::Vector(number) => Operand::Agpr((number - FIRST_AGPR) as u8),
        }
    }

    pub fn swap(self, other: Cell, wave: &mut Wave) {
        match (self, other) {
            (Cell::Scalar(first), Cell::Scalar(second)) => wave.swap_scalars(first, second),
            (Cell::Vector(first), Cell::Vector(second)) => wave.swap_vectors(first, second),
            _ => unreachable!("a value's registers are of one kind"),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Cell::FLAG => f.write_str("scc"),
            Cell::Scalar(number) => write!(f, "s{number}"),
            Cell::Vector(number @ ..FIRST_AGPR) => write!(f, "v{number}"),
            Cell::Vector(number) => write!(f, "a{}", number - FIRST_AGPR),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Cell(Cell),
    Constant(u32),
    Undefined,
}

#[derive(Clone, Copy)]
pub(super) struct Move {
    pub from: Source,
    pub to: Cell,
    /// Whether it takes no notice of which lanes are active.
    pub is_whole: bool,
}

impl Source {
    /// What a source that is no vector register holds.
    pub fn word(self, wave: &Wave) -> Word {
        match self {
            Source::Cell(Cell::Scalar(register)) => wave.scalar(register),
            Source::Constant(bits) => Word { bits, undefined: 0 },
            Source::Cell(Cell::Vector(_)) | Source::Undefined => Word::UNINITIALISED,
        }
    }
}

impl Move {
    pub fn new(from: Cell, to: Cell) -> Move {
        Move { from: Source::Cell(from), to, is_whole: false }
    }

    pub fn make(&self, wave: &mut Wave, active: u64) {
        let lanes = if self.is_whole { u64::MAX } else { active };
        match (self.from, self.to) {
            (Source::Cell(Cell::Vector(from)), Cell::Vector(to)) => wave.copy_vector(from, to, lanes),
            (from, Cell::Vector(to)) => wave.fill_vector(to, from.word(wave), lanes),
            (from, Cell::Scalar(to)) => wave.set_scalar(to, from.word(wave)),
        }
    }
}

/// The registers of a value.
#[derive(Clone, Copy)]
pub(super) struct Home {
    pub class: Class,
    pub size: u32,
    /// The first of the hardware's, if it is allocated.
    pub placed: Option<Cell>,
    /// The first of its spare ones. A `machine.reg` only names the hardware's, and has none.
    pub own: Option<Cell>,
}

/// One register of a value or a constant, as a move reads it.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub value: Source,
    /// What it ought to be, if that is known.
    pub witness: Source,
}

/// Hands out the spare registers.
pub(super) struct Storage<'c> {
    body: &'c Body,
    own: SecondaryMap<Value, Option<Cell>>,
    /// How many registers are in use, those of the hardware included.
    pub scalars: usize,
    pub vectors: usize,
}

impl<'c> Storage<'c> {
    pub fn new(body: &'c Body) -> Storage<'c> {
        Storage { body, own: SecondaryMap::new(), scalars: SCALARS, vectors: VECTORS }
    }

    pub fn spare(&mut self, is_per_lane: bool, size: u32) -> Cell {
        let count = if is_per_lane { &mut self.vectors } else { &mut self.scalars };
        let first = std::mem::replace(count, *count + size as usize);
        if is_per_lane { Cell::Vector(first) } else { Cell::Scalar(first) }
    }

    /// `None` for a chain or a constant. The flag counts as allocated, and glue as a flag that is not.
    pub fn home(&mut self, value: Value) -> Option<Home> {
        let (class, size, placed) = match self.body.ty(value) {
            machine::FLAG_TYPE => (Class::Scalar, 1, Some(Cell::FLAG)),
            dag::GLUE_TYPE => (Class::Scalar, 1, None),
            ty => {
                let Registers { class, size, at } = Registers::of(ty)?;
                (class, size, at.map(|at| Cell::of_hardware(class.file(), at)))
            }
        };
        if self.own[value].is_none() && !self.is_made_by(value, machine::REG) {
            self.own[value] = Some(self.spare(class.file().is_per_lane(), size));
        }
        Some(Home { class, size, placed, own: self.own[value] })
    }

    fn is_made_by(&self, value: Value, opcode: waveloom_core::Opcode) -> bool {
        self.body.defining_op(value).is_some_and(|op| self.body.opcode(op) == opcode)
    }

    /// The registers of a move's source. A constant fills `size` of them.
    pub fn parts(&mut self, value: Value, size: u32) -> Vec<Part> {
        let same = |source| Part { value: source, witness: source };
        match self.home(value) {
            Some(home) if self.is_made_by(value, machine::UNDEF) => {
                vec![same(Source::Undefined); home.size as usize]
            }
            Some(Home { size, placed, own, .. }) => {
                let nth = |first: Option<Cell>, offset| first.and_then(|first| first.run(size).nth(offset));
                let source = |cell: Option<Cell>| cell.map_or(Source::Undefined, Source::Cell);
                let part = |offset| Part {
                    value: source(nth(placed.or(own), offset)),
                    witness: source(nth(own, offset)),
                };
                (0..size as usize).map(part).collect()
            }
            None => {
                let bits = self.body.defining_op(value).map_or(0, |op| self.body.props(op));
                (0..size).map(|word| same(Source::Constant(bits.unbounded_shr(32 * word) as u32))).collect()
            }
        }
    }

    /// What gives a value the next of these parts.
    pub fn moves_to(&mut self, value: Value, parts: &mut impl Iterator<Item = Part>, moves: &mut Vec<Move>) {
        let Some(Home { size, placed, own: Some(own), .. }) = self.home(value) else { return };
        for ((offset, own), Part { value, witness }) in own.run(size).enumerate().zip(parts) {
            let Some(to) = placed.and_then(|first| first.run(size).nth(offset)) else {
                moves.push(Move { from: value, to: own, is_whole: false });
                continue;
            };
            if value != Source::Undefined && value != Source::Cell(to) {
                moves.push(Move { from: value, to, is_whole: false });
            }
            // A move that moves nothing is no instruction, so code that changes exec may have been moved past it.
            moves.push(Move { from: witness, to: own, is_whole: true });
        }
    }

    /// Moves that are made all at once, as ones that are made in turn.
    pub fn in_turn(&mut self, mut moves: Vec<Move>) -> Vec<Move> {
        let (mut written, mut saves) = (FxHashSet::default(), Vec::new());
        for step in &mut moves {
            if let Source::Cell(from) = step.from
                && written.contains(&from)
            {
                let saved = self.spare(matches!(from, Cell::Vector(_)), 1);
                saves.push(Move { from: step.from, to: saved, is_whole: true });
                step.from = Source::Cell(saved);
            }
            written.insert(step.to);
        }
        saves.extend(moves);
        saves
    }
}
