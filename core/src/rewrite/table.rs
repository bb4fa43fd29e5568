//! Rules as flat tables: a decision tree for each opcode, and a small program for each replacement.
//!
//! `waveloom-gen` fills them in. They refer to each other by index, so a static table needs almost no relocation.

use crate::dialect::{Dialect, FieldKind, Table, Text, TypeDef};
use crate::meaning::{Scalar, Term};
use crate::{Context, Opcode, Type};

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
    /// A line for each rule, as it is written but for the word `rule`.
    pub text: Text,
    /// A line for each entry of `rules`: see [`RuleTable::offset`] and [`RuleTable::bindings`].
    pub origins: Text,
    /// The names of the `extern` functions, in order and with a space after each.
    pub queries: Text,
    pub hooks: Text,
}

impl RuleTable {
    #[inline]
    pub fn slot(opcode: Opcode, slots: usize) -> usize {
        (usize::from(opcode.dialect().0) + opcode.index()) & (slots - 1)
    }

    /// The first decision for an opcode.
    #[inline]
    pub fn root(&self, opcode: Opcode) -> Option<u32> {
        let mut slot = RuleTable::slot(opcode, self.roots.len());
        loop {
            match self.roots[slot]? {
                (known, first) if known == opcode => return Some(first),
                _ => slot = (slot + 1) & (self.roots.len() - 1),
            }
        }
    }

    /// The opcodes that have rules, in no particular order.
    pub fn opcodes(&self) -> impl Iterator<Item = Opcode> + '_ {
        self.roots.iter().flatten().map(|root| root.0)
    }

    /// A rule's line of [`Self::text`].
    pub fn line(&self, rule: usize) -> &str {
        self.text[self.rules[rule].start as usize..].lines().next().unwrap_or_default()
    }

    pub fn name(&self, rule: usize) -> &str {
        self.line(rule).split([' ', ':', '[']).next().unwrap_or_default()
    }

    fn origin(&self, rule: usize) -> impl Iterator<Item = &str> {
        self.origins.lines().nth(rule).unwrap_or_default().split(' ')
    }

    /// Where a rule's name stands in its file, in bytes.
    pub fn offset(&self, rule: usize) -> usize {
        self.origin(rule).next().and_then(|offset| offset.parse().ok()).unwrap_or_default()
    }

    /// The names that a rule's pattern binds, each with its place, and for a field of the op there its first bit.
    pub fn bindings(&self, rule: usize) -> impl Iterator<Item = (&str, Path, Option<u8>)> {
        self.origin(rule).filter_map(|binding| {
            let mut parts = binding.split(':');
            let (name, path) = (parts.next()?, Path(u32::from_str_radix(parts.next()?, 16).ok()?));
            Some((name, path, parts.next().and_then(|shift| shift.parse().ok())))
        })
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

    /// The place that this one is an operand of, and which operand. It is not the root.
    pub fn last_step(self) -> (Path, usize) {
        let shift = self.0.ilog2() & !3;
        (Path(self.0 & !(15 << shift)), (self.0 >> shift) as usize - 1)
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

    #[inline]
    pub fn get(self, props: u64) -> u64 {
        props >> self.shift & self.mask()
    }

    /// The properties that have a number in these bits, and nothing else.
    #[inline]
    pub fn place(self, number: Scalar) -> u64 {
        (number.bits as u64 & self.mask()) << self.shift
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
    /// 1 if the type is in the [`TypeClass`](crate::dialect::TypeClass) with these bits.
    Class(Path, u32),
    /// Which of a dialect's types it is, whatever its parameters: see [`kind_key`].
    Kind(Path),
    /// How many operands an op has.
    Operands(Path),
    /// How many results the root has.
    Results,
    /// How many values a conversion made of this one.
    Parts(Path),
    /// 1 if the type's elements have room for so many bits. With `true` it must also have constants, as a tensor of
    /// dynamic shape does not.
    Holds(Path, u8, bool),
}

/// What [`Subject::Holds`] asks. A dialect's type has no width, and holds whatever a conversion makes of it.
#[inline(always)]
pub fn holds(context: &Context, ty: Type, bits: u8, as_whole: bool) -> bool {
    bits == 0 && ty.interned_index().is_none() || has_room(context, ty, bits, as_whole)
}

fn has_room(context: &Context, ty: Type, bits: u8, as_whole: bool) -> bool {
    let width = context.element_type(ty).width();
    (width == 0 || width >= bits.into())
        && !(as_whole && context.is_tensor(ty) && context.element_count(ty).is_none())
}

pub fn kind_key((dialect, ty): (&Dialect, &TypeDef)) -> u64 {
    let kind = dialect.types.iter().position(|known| known.name == ty.name).unwrap_or_default();
    u64::from(dialect.tag.0) << u8::BITS | kind as u64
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
    /// Which of the values that the steps make replace the root's results, among the table's `operands`.
    pub results: Run,
    /// Its line in the table's `text`, and that line's first byte.
    pub line: u16,
    pub start: u32,
    pub benefit: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    Constant(Path),
    /// A zero of the value's type.
    Type(Path),
    Field(Path, Bits, FieldKind),
    /// A parameter of the value's type.
    Parameter(Path, u8),
    /// An `extern query` on up to two matched values.
    Query(u8, [Option<Path>; 2]),
}

/// Makes one value, or one for each result of an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Matched(Path),
    /// One of the values that a conversion made of a matched one.
    Part(Path, u8),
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
    /// The element type of such a value.
    ElementOf(u8),
    /// The type of one of the values that replace the root.
    Replacement(u8),
}

/// A field of a new op, and the term that gives its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting(pub Bits, pub Run);
