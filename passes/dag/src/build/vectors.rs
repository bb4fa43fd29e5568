//! Ops that move lanes or bits about. Where a vector is scalarised, most of them build nothing.

use waveloom_core::rewrite::{Parts, Pattern};
use waveloom_core::{Build, Node, Op, Result, Type, Value};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg;

use super::bits::{self, Piece, Pieces};
use super::pointers::split_offset;
use super::types::{Held, Layout, map_to_lanes};
use super::{Lowering, narrow};

pub(super) fn patterns<'a>() -> [Pattern<Lowering<'a>>; 5] {
    [
        Pattern::new("extract", &[cfg::EXTRACT], extract),
        Pattern::new("insert", &[cfg::INSERT], insert),
        Pattern::new("shuffle", &[cfg::SHUFFLE], shuffle),
        Pattern::new("bitcast", &[cfg::BITCAST], bitcast),
        Pattern::new("other-lane", &[cfg::FIRST_LANE, cfg::READ_LANE, cfg::GATHER_LANE], other_lane),
    ]
}

/// A lane's number, as a constant plus a word. One that is out of range may pick any lane.
struct Index {
    offset: u32,
    word: Value,
    /// The bits of the word that may be 1. Indices that differ by constants share their tests of it.
    possible: u32,
}

impl Index {
    fn of(lowering: &mut Lowering<'_>, index: Value) -> Result<Index> {
        let (source, word) = (lowering.source, Layout::of(lowering, Type::I32)?);
        if let Some(lane) = arith::as_scalar(source, index) {
            return Ok(Index {
                offset: lane.bits as u32,
                word: arith::int(lowering, Type::I32, 0),
                possible: 0,
            });
        }
        let is_word = source.ty(index) == Type::I32;
        let (index, offset) = if is_word { split_offset(source, index) } else { (index, 0) };
        let lane = Held::of(lowering, index)?.lane(lowering, 0);
        let (word, known_bits) = (narrow::convert(lowering, lane, word, false), lowering.state.known_bits);
        let in_source = if is_word { known_bits.across_blocks().possible(source, index) } else { u64::MAX };
        Ok(Index {
            offset: offset as u32,
            word,
            possible: (in_source & known_bits.possible(lowering.body(), word)) as u32,
        })
    }

    /// The word's value if the index is this lane, if it can be.
    fn word_at(&self, lane: usize) -> Option<u32> {
        Some((lane as u32).wrapping_sub(self.offset)).filter(|word| word & !self.possible == 0)
    }
}

/// A variable index halves the lanes with each of its bits.
fn extract(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (source, op) = (lowering.source, cfg::ExtractOp(op));
    let (vector, result) = (Held::of(lowering, op.vector(source))?, op.result(source));
    let (index, count) = (Index::of(lowering, op.index(source))?, vector.layout.lanes.next_power_of_two());
    let picked = if index.possible == 0 {
        vector.lane(lowering, index.offset as usize).value
    } else {
        let mut picks = vec![None; count];
        for (lane, word) in (0..vector.layout.lanes).filter_map(|lane| Some((lane, index.word_at(lane)?))) {
            picks[word as usize % count] = Some(vector.lane(lowering, lane).value);
        }
        for bit in (0..count.ilog2()).rev().map(|bit| 1_usize << bit) {
            let mut is_set = None;
            for low in 0..bit {
                picks[low] = match (picks[low], picks[low + bit]) {
                    (Some(if_clear), Some(if_set)) => {
                        let is_set = *is_set.get_or_insert_with(|| {
                            let masked = narrow::with_number(lowering, arith::ANDI, index.word, bit as u32);
                            compare(lowering, masked, IntPredicate::Ne, 0)
                        });
                        Some(arith::select(lowering, is_set, if_set, if_clear))
                    }
                    (if_clear, if_set) => if_clear.or(if_set),
                };
            }
        }
        picks[0].unwrap_or_else(|| vector.lane(lowering, 0).value)
    };
    map_to_lanes(lowering, result, Layout::of_value(lowering, result)?, Parts::from_slice(&[picked]));
    Ok(())
}

fn compare(lowering: &mut Lowering<'_>, word: Value, predicate: IntPredicate, number: u32) -> Value {
    let number = arith::int(lowering, Type::I32, number.into());
    arith::cmpi(lowering, word, number, predicate)
}

fn insert(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (source, op) = (lowering.source, cfg::InsertOp(op));
    let (vector, value) = (Held::of(lowering, op.vector(source))?, Held::of(lowering, op.value(source))?);
    let index = Index::of(lowering, op.index(source))?;
    let (mut lanes, value) = (vector.lanes(lowering), value.lane(lowering, 0).value);
    for (old, word) in
        lanes.iter_mut().enumerate().filter_map(|(lane, old)| Some((old, index.word_at(lane)?)))
    {
        *old = if index.possible == 0 {
            value
        } else {
            let is_there = compare(lowering, index.word, IntPredicate::Eq, word);
            arith::select(lowering, is_there, value, *old)
        };
    }
    map_to_lanes(lowering, op.result(source), vector.layout, lanes);
    Ok(())
}

fn shuffle(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (source, view) = (lowering.source, cfg::ShuffleOp(op));
    let both = [Held::of(lowering, view.first(source))?, Held::of(lowering, view.second(source))?];
    let (layout, mask) =
        (Layout::of_value(lowering, view.result(source))?, source.attrs(op).ints(lowering.context, "mask"));
    let pick = |&lane: &u64| match both.get(lane as usize / both[0].layout.lanes) {
        Some(vector) => vector.lane(lowering, lane as usize).value,
        None => cfg::undef(lowering, layout.holder),
    };
    let lanes = mask.unwrap_or_default().iter().map(pick).collect();
    map_to_lanes(lowering, view.result(source), layout, lanes);
    Ok(())
}

/// Maps an op's result to the bits of its first operand, after `change` has had each piece.
fn through_bits(
    lowering: &mut Lowering<'_>,
    op: Op,
    change: impl Fn(&mut Lowering<'_>, Value) -> Value,
) -> Result<()> {
    let (source, result) = (lowering.source, lowering.source.result(op, 0));
    let (input, layout) = (Held::of(lowering, source.operands(op)[0])?, Layout::of_value(lowering, result)?);
    let pieces = bits::split(lowering, &input);
    let pieces: Pieces =
        pieces.iter().map(|&piece| Piece { word: change(lowering, piece.word), ..piece }).collect();
    let parts = bits::join(lowering, layout, &pieces);
    lowering.map(result, &parts);
    Ok(())
}

fn bitcast(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    through_bits(lowering, op, |_, word| word)
}

/// Values move between the lanes of a wave one word at a time.
fn other_lane(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (opcode, lane) = (lowering.source.opcode(op), lowering.all_parts(&lowering.source.operands(op)[1..]));
    through_bits(lowering, op, |lowering, word| {
        lowering.value(Node::new(opcode, &[&[word], &*lane].concat(), &[Type::I32]))
    })
}
