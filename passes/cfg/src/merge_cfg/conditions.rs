//! What one condition says about another.

use smallvec::SmallVec;
use waveloom_core::meaning::Scalar;
use waveloom_core::{Body, OpView, Type, Value};
use waveloom_dialects::alu;
use waveloom_dialects::arith::{self, FastMath, IntPredicate};

/// How many levels of `and`, `or` and `not` are looked through.
const DEPTH: u32 = 3;

/// A boolean as a function of others.
pub(super) enum Logic {
    Not(Value),
    /// `and` if `absorbing` is false, `or` if it is true: either operand having that value gives the result.
    Either {
        operands: [Value; 2],
        absorbing: bool,
        is_lazy: bool,
    },
    Atom,
}

pub(super) fn logic(body: &Body, value: Value) -> Logic {
    let Some(op) = body.defining_op(value).filter(|_| body.ty(value) == Type::I1) else { return Logic::Atom };
    let constant = |value| arith::as_scalar(body, value).map(|constant| constant.bits != 0);
    match (body.opcode(op), body.operands(op)) {
        (arith::XORI, &[operand, ones] | &[ones, operand]) if constant(ones) == Some(true) => {
            Logic::Not(operand)
        }
        (opcode @ (arith::ANDI | arith::ORI), &[a, b]) => {
            Logic::Either { operands: [a, b], absorbing: opcode == arith::ORI, is_lazy: false }
        }
        (arith::SELECT, &[a, b, no]) if constant(no) == Some(false) => {
            Logic::Either { operands: [a, b], absorbing: false, is_lazy: true }
        }
        (arith::SELECT, &[a, yes, b]) if constant(yes) == Some(true) => {
            Logic::Either { operands: [a, b], absorbing: true, is_lazy: true }
        }
        _ => Logic::Atom,
    }
}

/// What follows from a branch on a boolean: its own value, and the parts of an `and` that holds or an `or` that does not.
pub(super) fn consequences(body: &Body, value: Value, holds: bool) -> impl Iterator<Item = Fact> {
    // Poison may be taken to be whatever it was frozen to. But that says nothing of the operands that were not poison.
    let (mut all, mut next) = (SmallVec::<[(Value, bool, bool); 4]>::from_elem((value, holds, false), 1), 0);
    while let Some(&(value, holds, is_frozen)) = all.get(next).filter(|_| next < 1 << DEPTH) {
        match logic(body, value) {
            Logic::Not(operand) => all.push((operand, !holds, is_frozen)),
            Logic::Either { operands, absorbing, .. } if holds != absorbing && !is_frozen => {
                all.extend(operands.map(|part| (part, holds, false)))
            }
            _ if let Some(op) = body.defining_op(value).filter(|&op| body.opcode(op) == alu::FREEZE) => {
                all.push((body.operands(op)[0], holds, true))
            }
            _ => {}
        }
        next += 1;
    }
    all.into_iter().map(|(value, holds, is_frozen)| {
        let fact = Fact::new(body, value, holds);
        if is_frozen && makes_poison(body, value) { Fact { comparison: None, ..fact } } else { fact }
    })
}

/// Whether a comparison may be poison though its operands are not.
fn makes_poison(body: &Body, value: Value) -> bool {
    let comparison = body.defining_op(value).and_then(|op| arith::CmpfOp::cast(body, op));
    comparison.is_some_and(|it| it.fastmath(body).intersects(FastMath::NNAN | FastMath::NINF))
}

/// A set of values that may claim some which it lacks.
#[derive(Clone, Copy, Default)]
struct Mentions(u64);

impl Mentions {
    fn with(self, value: Value) -> Mentions {
        Mentions(self.0 | 1 << (value.as_u32() % u64::BITS))
    }
}

/// That a boolean has a certain value.
#[derive(Clone, Copy)]
pub(super) struct Fact {
    pub value: Value,
    pub holds: bool,
    /// The comparison that then holds.
    comparison: Option<Comparison>,
    mentions: Mentions,
}

impl Fact {
    pub fn new(body: &Body, value: Value, holds: bool) -> Fact {
        let comparison = Comparison::of(body, value).map(|comparison| comparison.assuming(holds));
        let own = Mentions::default().with(value);
        Fact { value, holds, comparison, mentions: comparison.map_or(own, |it| own.with(it.operands[0])) }
    }
}

/// A boolean that is taken apart once, to be decided from many lists of facts.
pub(super) struct Condition {
    /// Each after those that it is made of, so the whole is last.
    parts: SmallVec<[(Value, Part); 4]>,
    mentions: Mentions,
}

/// It names other parts by their places in the list.
#[derive(Clone, Copy)]
enum Part {
    Not(usize),
    Either { operands: [usize; 2], absorbing: bool },
    Comparison(Comparison),
    Opaque,
}

impl Condition {
    pub fn of(body: &Body, value: Value) -> Condition {
        let mut condition = Condition { parts: SmallVec::new(), mentions: Mentions::default() };
        condition.add(body, value, DEPTH);
        condition
    }

    fn add(&mut self, body: &Body, value: Value, depth: u32) -> usize {
        let part = match logic(body, value) {
            Logic::Not(operand) if depth > 0 => Part::Not(self.add(body, operand, depth - 1)),
            Logic::Either { operands, absorbing, .. } if depth > 0 => {
                Part::Either { operands: operands.map(|it| self.add(body, it, depth - 1)), absorbing }
            }
            _ => Comparison::of(body, value).map_or(Part::Opaque, Part::Comparison),
        };
        self.mentions = self.mentions.with(value);
        if let Part::Comparison(Comparison { operands: [left, right], .. }) = part {
            self.mentions = self.mentions.with(left).with(right);
        }
        self.parts.push((value, part));
        self.parts.len() - 1
    }

    /// Its value, if that follows from these.
    pub fn decide<'a>(&self, body: &Body, facts: impl Iterator<Item = &'a Fact>) -> Option<bool> {
        let mut related = SmallVec::<[&Fact; 8]>::new();
        facts.filter(|fact| fact.mentions.0 & self.mentions.0 != 0).for_each(|fact| related.push(fact));
        if related.is_empty() { None } else { self.decide_part(body, self.parts.len() - 1, &related) }
    }

    fn decide_part(&self, body: &Body, place: usize, facts: &[&Fact]) -> Option<bool> {
        let (value, part) = &self.parts[place];
        if let Some(fact) = facts.iter().find(|fact| fact.value == *value) {
            return Some(fact.holds);
        }
        match *part {
            Part::Not(operand) => self.decide_part(body, operand, facts).map(|holds| !holds),
            Part::Either { operands: [first, second], absorbing } => {
                match [self.decide_part(body, first, facts), self.decide_part(body, second, facts)] {
                    parts if parts.contains(&Some(absorbing)) => Some(absorbing),
                    [first, second] => first.and(second),
                }
            }
            Part::Comparison(test) => facts.iter().find_map(|fact| fact.comparison?.decides(body, test)),
            Part::Opaque => None,
        }
    }
}

/// A comparison, as the set of relations between its operands in which it holds.
#[derive(Clone, Copy)]
struct Comparison {
    operands: [Value; 2],
    relations: u8,
    order: Order,
}

// The first three are also the bits of a float predicate's number in LLVM.
const EQUAL: u8 = 1;
const GREATER: u8 = 2;
const LESS: u8 = 4;
const UNORDERED: u8 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    /// Equality means the same in both orders of integers.
    Either,
    Signed,
    Unsigned,
    Float,
}

impl Comparison {
    fn of(body: &Body, value: Value) -> Option<Comparison> {
        use IntPredicate::*;
        let op = body.defining_op(value)?;
        let (relations, order) = match body.opcode(op) {
            arith::CMPI => match arith::CmpiOp(op).predicate(body) {
                Eq => (EQUAL, Order::Either),
                Ne => (LESS | GREATER, Order::Either),
                predicate => {
                    let relations = [LESS, LESS | EQUAL, GREATER, GREATER | EQUAL]
                        [(predicate as usize - Slt as usize) % 4];
                    (relations, if predicate < Ult { Order::Signed } else { Order::Unsigned })
                }
            },
            // The predicates are numbered as LLVM's are, but that `uno` has moved from 8 to 14.
            arith::CMPF => match arith::CmpfOp(op).predicate(body) as u8 {
                14 => (UNORDERED, Order::Float),
                number @ 8..14 => (number + 1, Order::Float),
                number => (number, Order::Float),
            },
            _ => return None,
        };
        let comparison =
            Comparison { operands: [0, 1].map(|index| body.operands(op)[index]), relations, order };
        Some(if arith::as_scalar(body, comparison.operands[0]).is_some() {
            comparison.swapped()
        } else {
            comparison
        })
    }

    fn swapped(self) -> Comparison {
        let relations = self.relations & (EQUAL | UNORDERED)
            | (self.relations & LESS) >> 1
            | (self.relations & GREATER) << 1;
        Comparison { operands: [self.operands[1], self.operands[0]], relations, ..self }
    }

    /// The comparison that holds if this one has the given value.
    fn assuming(self, holds: bool) -> Comparison {
        let all = EQUAL | GREATER | LESS | if self.order == Order::Float { UNORDERED } else { 0 };
        Comparison { relations: if holds { self.relations } else { all & !self.relations }, ..self }
    }

    /// The value of `test`, given that this comparison holds.
    fn decides(self, body: &Body, test: Comparison) -> Option<bool> {
        let test = if test.operands[0] == self.operands[0] { test } else { test.swapped() };
        let order = match (self.order, test.order) {
            (Order::Either, order) | (order, Order::Either) => order,
            (own, other) => (own == other).then_some(own)?,
        };
        if test.operands[0] != self.operands[0] {
            return None;
        }
        let bounds = [self, test].map(|comparison| arith::as_scalar(body, comparison.operands[1]));
        let possible = match bounds {
            _ if self.operands[1] == test.operands[1] => self.relations,
            [Some(own), Some(other)] if own == other => self.relations,
            [Some(own), Some(other)] if order != Order::Float => self.relations_to(own, other, order),
            _ => return None,
        };
        if possible & !test.relations == 0 {
            Some(true)
        } else {
            (possible & test.relations == 0).then_some(false)
        }
    }

    /// How the left operand may relate to `other`, given how it relates to a different constant, its own.
    fn relations_to(self, own: Scalar, other: Scalar, order: Order) -> u8 {
        let number =
            |constant: Scalar| if order == Order::Signed { constant.signed() } else { constant.bits as i128 };
        let (towards, away) = if number(other) > number(own) { (GREATER, LESS) } else { (LESS, GREATER) };
        let has_room_between = number(other).abs_diff(number(own)) > 1;
        let stays_short = self.relations & (away | EQUAL) != 0 || has_room_between;
        (if stays_short { away } else { 0 }) | if self.relations & towards != 0 { towards | EQUAL } else { 0 }
    }
}
