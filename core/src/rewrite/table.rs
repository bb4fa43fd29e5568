//! Rules as flat tables: a decision tree for each opcode, and a small program for each replacement.
//!
//! `waveloom-gen` fills them in. They refer to each other by index, so a static table needs almost no relocation.

use crate::dialect::{FieldKind, Table, Text};
use crate::meaning::Term;
use crate::{Opcode, Type};

#[derive(Clone, Debug, Default)]
pub struct RuleTable {
    /// The first decision for each opcode: a hash table, probed linearly from [`RuleTable::slot`].
    pub roots: Table<Option<(Opcode, u32)>>,
    pub decisions: Table<Decision>,
    /// Keys with the decisions that they lead to, sorted within each switch.
    pub cases: Table<(u64, u32)>,
    pub rules: Table<RuleDef>,
    pub captures: Table<Capture>,
    pub terms: Table<Term>,
    pub steps: Table<Step>,
    /// The operands of steps, as indices among the values that the replacement has made so far.
    pub operands: Table<u8>,
    pub types: Table<TypeSource>,
    pub settings: Table<Setting>,
    /// The rules' names, with a space after each.
    pub names: Text,
}

impl RuleTable {
    #[inline]
    pub fn slot(opcode: Opcode, slots: usize) -> usize {
        (usize::from(opcode.dialect().0) + opcode.index()) & (slots - 1)
    }

    pub fn name(&self, rule: usize) -> &str {
        self.names.split(' ').nth(rule).unwrap_or_default()
    }
}

/// A run of entries in one of the tables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Run(pub u32, pub u32);

impl Run {
    #[inline]
    pub fn of<T>(self, table: &[T]) -> &[T] {
        &table[self.0 as usize..self.1 as usize]
    }
}

/// A place in a pattern: one hexadecimal digit for each step down from the root, the first step lowest.
/// A digit is an operand's index plus 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Path(pub u32);

impl Path {
    pub const ROOT: Path = Path(0);

    /// `None` past 8 levels or 15 operands.
    pub fn operand(self, index: usize) -> Option<Path> {
        let digit = u32::try_from(index + 1).ok().filter(|&digit| digit < 16)?;
        Some(Path(self.0 | digit.checked_shl((u32::BITS - self.0.leading_zeros()).next_multiple_of(4))?))
    }
}

/// Bits of an op's properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    pub shift: u8,
    pub width: u8,
}

impl Bits {
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }
}

/// What a switch looks at. Each gives a key, or nothing if the value there is not of the kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Opcode(Path),
    Type(Path),
    Field(Path, Bits),
    /// 1 for a constant of at most 64 bits.
    IsConstant(Path),
    /// An integer constant, sign-extended.
    Integer(Path),
    /// A float constant, as the bits of an `f64`.
    Float(Path),
    /// 1 if both places hold the same value.
    Same(Path, Path),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Fail,
    Switch {
        subject: Subject,
        cases: Run,
        otherwise: u32,
    },
    /// The pattern has matched: the rule applies if its condition holds.
    Accept {
        rule: u32,
        otherwise: u32,
    },
}

/// One pattern with its replacement. A rule on a commutative op has one for each order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RuleDef {
    /// What `Term::Input` refers to.
    pub captures: Run,
    /// One term, or none.
    pub condition: Run,
    pub steps: Run,
    /// Which of the values that the steps make replaces the root.
    pub result: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    Constant(Path),
    /// A zero of the value's type.
    Type(Path),
    Field(Path, Bits, FieldKind),
    /// An `extern query` on up to two matched values.
    Query(u8, [Option<Path>; 2]),
}

/// Makes one value, or one for each result of an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Matched(Path),
    /// A term, as a constant of this type; with `Type::NONE`, of the term's own.
    Constant(Run, TypeSource),
    /// The bits of an `f64`, rounded to this type.
    Float(u64, TypeSource),
    Op {
        opcode: Opcode,
        operands: Run,
        types: Run,
        settings: Run,
    },
    Hook {
        hook: u8,
        operands: Run,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeSource {
    /// `Type::NONE` for a result leaves the choice to the host.
    Exactly(Type),
    Matched(Path),
    /// The type of a value that the replacement has made.
    Made(u8),
    /// `i1` in the shape of such a value.
    BoolOf(u8),
}

/// A field of a new op, and the term that gives its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting(pub Bits, pub Run);
