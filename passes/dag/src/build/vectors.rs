//! Ops that move lanes or bits about. Where a vector is scalarised, most of them build nothing.

use waveloom_core::rewrite::{Parts, Pattern};
use waveloom_core::{Build, Node, Op, Result, Type, Value};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg;

use super::bits::{self, Piece, Pieces};
use super::types::{Held, Layout, map_to_lanes};
use super::{Lowering, narrow};

pub(super) fn patterns<'a>() -> Vec<Pattern<Lowering<'a>>> {
    vec![
        Pattern::new("extract", &[cfg::EXTRACT], extract),
        Pattern::new("insert", &[cfg::INSERT], insert),
        Pattern::new("shuffle", &[cfg::SHUFFLE], shuffle),
        Pattern::new("bitcast", &[cfg::BITCAST], bitcast),
        Pattern::new("other-lane", &[cfg::FIRST_LANE, cfg::READ_LANE, cfg::GATHER_LANE], other_lane),
    ]
}

/// An index as a word, and as a lane if it is constant. One that is out of range may pick any lane.
fn index(lowering: &mut Lowering<'_>, index: Value, vector: &Held) -> Result<(Value, Option<usize>)> {
    let (index, word) = (Held::of(lowering, index)?.lane(lowering, 0), Layout::of(lowering, Type::I32)?);
    let index = narrow::convert(lowering, index, word, false);
    Ok((
        index,
        arith::as_scalar(lowering.body(), index).map(|index| index.bits as usize % vector.layout.lanes),
    ))
}

fn select_at(
    lowering: &mut Lowering<'_>,
    index: Value,
    lane: usize,
    if_there: Value,
    otherwise: Value,
) -> Value {
    let lane = arith::int(lowering, Type::I32, lane as i64);
    let is_there = arith::cmpi(lowering, index, lane, IntPredicate::Eq);
    arith::select(lowering, is_there, if_there, otherwise)
}

fn extract(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (source, op) = (lowering.source, cfg::ExtractOp(op));
    let (vector, result) = (Held::of(lowering, op.vector(source))?, op.result(source));
    let (index, known) = index(lowering, op.index(source), &vector)?;
    let mut picked = vector.lane(lowering, known.unwrap_or(0)).value;
    for lane in (1..vector.layout.lanes).filter(|_| known.is_none()) {
        let other = vector.lane(lowering, lane).value;
        picked = select_at(lowering, index, lane, other, picked);
    }
    map_to_lanes(lowering, result, Layout::of_value(lowering, result)?, Parts::from_slice(&[picked]));
    Ok(())
}

fn insert(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (source, op) = (lowering.source, cfg::InsertOp(op));
    let (vector, value) = (Held::of(lowering, op.vector(source))?, Held::of(lowering, op.value(source))?);
    let (index, known) = index(lowering, op.index(source), &vector)?;
    let (mut lanes, value) = (vector.lanes(lowering), value.lane(lowering, 0).value);
    match known {
        Some(lane) => lanes[lane] = value,
        None => lanes
            .iter_mut()
            .enumerate()
            .for_each(|(lane, old)| *old = select_at(lowering, index, lane, value, *old)),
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
