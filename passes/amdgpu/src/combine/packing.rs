//! Two `f32` additions, multiplications or fused multiply-adds as one packed instruction.
//!
//! A packed instruction reads and writes aligned pairs of registers. It is formed only where the operands lie in such
//! pairs already, or can be made there, and where its results are not wanted in different tuples: so it needs no copies.

use smallvec::SmallVec;
use waveloom_core::{Body, Builder, Op, Value};
use waveloom_dialects::gcn;
use waveloom_dialects::machine;
use waveloom_gcn_isa::{Chip, Field, Modifiers, Op as Row, ValueType, is_inline_constant};

use super::pairs::{Pairs, are_neighbours, pair_of};
use super::{Constants, PAIR, WORD, constant_of, instruction};

/// How many instructions wait for a partner at once, and for how many ops.
const WAITING: usize = 8;
const REACH: u32 = 16;

/// An instruction as one element of a packed one.
#[derive(Clone, Copy)]
struct Element {
    op: Op,
    result: Value,
    packed: Row,
    /// A bit for each source.
    negated: i32,
    /// Where its result goes in a tuple that a later instruction reads.
    seat: Option<(Op, usize)>,
}

/// The packed instruction for a row, and the sources that it must negate.
#[inline]
fn packed_form(row: Row) -> Option<(Row, i32)> {
    Some(match row {
        Row::VAddF32 => (Row::VPkAddF32, 0),
        Row::VSubF32 => (Row::VPkAddF32, 2),
        Row::VSubrevF32 => (Row::VPkAddF32, 1),
        Row::VMulF32 => (Row::VPkMulF32, 0),
        Row::VFmaF32 | Row::VFmamkF32 | Row::VFmaakF32 => (Row::VPkFmaF32, 0),
        _ => return None,
    })
}

impl Element {
    fn of(body: &Body, op: Op, row: Row) -> Option<Element> {
        let (packed, negated) = packed_form(row)?;
        let modifiers = Modifiers(body.props(op));
        (modifiers.with(Field::Neg, 0) == Modifiers::NONE).then(|| Element {
            op,
            result: body.result(op, 0),
            packed,
            negated: negated ^ modifiers.get(Field::Neg),
            seat: place_in_tuple(body, body.result(op, 0)),
        })
    }
}

/// How a packed instruction gets one operand for both of its elements.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Constant(u32),
    /// Two words that are a pair already, or block arguments that can become one.
    Pair([Value; 2]),
    /// Two results of single instructions, which can be made in a pair.
    Fresh([Value; 2]),
    /// One word for both elements, from no pair.
    Lone(Value),
}

impl Source {
    fn of(body: &Body, words: [Value; 2]) -> Option<Source> {
        let [low, high] = words;
        if let Some(bits) = constant_of(body, low) {
            return (constant_of(body, high) == Some(bits)).then_some(Source::Constant(bits));
        }
        let is_fresh = |word: Value| {
            let made_by = body.defining_op(word).filter(|&op| gcn::row(body.opcode(op)).is_some());
            body.ty(word) == WORD && made_by.is_some()
        };
        match pair_of(body, low) {
            Some(pair) => pair.contains(&high).then_some(Source::Pair(pair)),
            None if low == high => Some(Source::Lone(low)),
            None if are_neighbours(body, words) => Some(Source::Pair(words)),
            None if is_fresh(low) && is_fresh(high) => Some(Source::Fresh(words)),
            None => None,
        }
    }

    fn takes_bus(self, body: &Body) -> bool {
        match self {
            Source::Constant(bits) => !is_inline_constant(bits.into(), ValueType::V2F32),
            Source::Pair([word, _]) | Source::Fresh([word, _]) | Source::Lone(word) => body.ty(word) != WORD,
        }
    }
}

fn place_in_tuple(body: &Body, word: Value) -> Option<(Op, usize)> {
    let tuple = body
        .users(word)
        .next()
        .filter(|&op| body.has_one_use(word) && body.opcode(op) == machine::COMBINE)?;
    Some((tuple, body.operands(tuple).iter().position(|&part| part == word)?))
}

/// A quick test that two elements pass if they have a [`plan`], in either order.
#[inline]
fn may_be_partners(body: &Body, first: &Element, second: &Element) -> bool {
    // The words of a pair are the results of one split, or both arguments.
    let may_be_pair =
        |(&low, &high): (&Value, &Value)| (low != high) & (body.defining_op(low) == body.defining_op(high));
    match (first.seat, second.seat) {
        (None, None) => body.operands(first.op).iter().zip(body.operands(second.op)).any(may_be_pair),
        (Some((tuple, _)), Some((other, _))) => tuple == other,
        _ => false,
    }
}

/// The sources of a packed instruction with these elements, low first, if it needs no copies.
fn plan(body: &Body, elements: [Element; 2]) -> Option<SmallVec<[Source; 3]>> {
    let is_for_a_tuple = match [elements[0].seat, elements[1].seat] {
        [None, None] => false,
        [Some((tuple, first)), Some(second)] if first % 2 == 0 && second == (tuple, first + 1) => true,
        _ => return None,
    };
    let ([low, high], mut sources) =
        (elements.map(|element| body.operands(element.op)), SmallVec::<[Source; 3]>::new());
    for (&low, &high) in low.iter().zip(high) {
        sources.push(Source::of(body, [low, high])?);
    }
    let mut scalars = sources.iter().filter(|source| source.takes_bus(body));
    let fits_bus = scalars.next().is_none_or(|first| scalars.all(|source| source == first));
    let is_in_order = |index: usize| {
        sources[index] == Source::Pair([low[index], high[index]]) && body.ty(low[index]) == WORD
    };
    let is_wanted = is_for_a_tuple || (0..sources.len()).any(is_in_order);
    (fits_bus && is_wanted).then_some(sources)
}

#[derive(Default)]
pub(super) struct Packer {
    position: u32,
    /// Elements whose results nothing has read yet, with their positions.
    waiting: Vec<(Element, u32)>,
    pairs: Pairs,
    constants: Constants,
}

impl Packer {
    #[inline]
    pub fn may_pack(row: Row) -> bool {
        packed_form(row).is_some()
    }

    #[inline]
    pub fn visit(&mut self, b: &mut Builder<'_>, op: Op, row: Option<Row>) {
        self.position += 1;
        if !self.waiting.is_empty() {
            let operands = b.body.operands(op);
            self.waiting.retain(|&(it, position)| {
                self.position - position <= REACH && operands.iter().all(|&operand| operand != it.result)
            });
        }
        if let Some(own) = row.and_then(|row| Element::of(b.body, op, row)) {
            self.find_partner(b, own);
        }
    }

    #[inline(never)]
    fn find_partner(&mut self, b: &mut Builder<'_>, own: Element) {
        for (index, (other, _)) in self.waiting.iter().enumerate().rev() {
            if other.packed != own.packed || !may_be_partners(b.body, other, &own) {
                continue;
            }
            for elements in [[*other, own], [own, *other]] {
                if let Some(sources) = plan(b.body, elements) {
                    self.waiting.remove(index);
                    return self.pack(b, elements, &sources);
                }
            }
        }
        if self.waiting.len() == WAITING {
            self.waiting.remove(0);
        }
        self.waiting.push((own, self.position));
    }

    fn pack(&mut self, b: &mut Builder<'_>, elements: [Element; 2], sources: &[Source]) {
        // Which word of each source the two elements read.
        let [low_halves, high_halves] = elements.map(|element| {
            let is_high = |(source, word): (&Source, &Value)| matches!(source, Source::Pair([_, high]) | Source::Fresh([_, high]) if high == word);
            sources.iter().zip(b.body.operands(element.op)).map(is_high).rev().fold(0, |bits, bit| bits << 1 | i32::from(bit))
        });
        let modifiers = Modifiers::NONE
            .with(Field::OpSel, low_halves)
            .with(Field::OpSelHi, high_halves)
            .with(Field::Neg, elements[0].negated)
            .with(Field::NegHi, elements[1].negated);
        let mut operands = SmallVec::<[Value; 3]>::new();
        for (index, &source) in sources.iter().enumerate() {
            operands.push(match source {
                _ if let Some(earlier) = sources[..index].iter().position(|&it| it == source) => {
                    operands[earlier]
                }
                Source::Constant(bits) if !source.takes_bus(b.body) => machine::imm(b, bits.into()),
                Source::Constant(bits) => {
                    let word = self.constants.get(b, bits);
                    self.pairs.name(b, word, None)
                }
                Source::Pair([low, high]) | Source::Fresh([low, high]) => self.pairs.name(b, low, Some(high)),
                Source::Lone(word) => self.pairs.name(b, word, None),
            });
        }
        let both = instruction(b, elements[0].packed, PAIR, &operands, modifiers);
        let split = machine::split(b, both, &[WORD; 2]).0;
        for (index, element) in elements.into_iter().enumerate() {
            b.body.replace(element.op, &[b.body.result(split, index)]);
        }
    }

    pub fn end_block(&mut self) {
        self.waiting.clear();
        self.constants.0.clear();
        self.pairs.end_block();
    }

    pub fn finish(&mut self, b: &mut Builder<'_>, chip: &Chip) {
        self.pairs.finish(b, chip);
    }
}
