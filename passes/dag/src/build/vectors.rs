//! Ops that move lanes or bits about. With vectors scalarised, most of them build nothing.

use waveloom_core::rewrite::{Parts, Pattern};
use waveloom_core::{Build, Node, Op, Result, Type, Value};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg;

use super::arithmetic::{lane_of, resize};
use super::bits::{self, Piece, Pieces};
use super::{Lowering, types};

pub(super) fn patterns<'a>() -> Vec<Pattern<Lowering<'a>>> {
    vec![
        Pattern::new("extract", &[cfg::EXTRACT], extract),
        Pattern::new("insert", &[cfg::INSERT], insert),
        Pattern::new("shuffle", &[cfg::SHUFFLE], shuffle),
        Pattern::new("bitcast", &[cfg::BITCAST], bitcast),
        Pattern::new("other-lane", &[cfg::FIRST_LANE, cfg::READ_LANE, cfg::GATHER_LANE], other_lane),
    ]
}

/// An index as a word. One that does not fit is out of range, and may pick any lane.
fn index_word(lowering: &mut Lowering<'_>, index: Value) -> Value {
    let index = lane_of(lowering, index, 0);
    resize(lowering, &index, Type::I32, false).parts[0]
}

/// Makes `parts` those of `other` if the index is `lane`.
fn replace_if(lowering: &mut Lowering<'_>, index: Value, lane: usize, parts: &mut [Value], other: &[Value]) {
    let is_this = match arith::as_scalar(lowering.body(), index) {
        Some(index) if index.bits == lane as u128 => return parts.copy_from_slice(other),
        Some(_) => return,
        None => {
            let lane = arith::int(lowering, Type::I32, lane as i64);
            arith::cmpi(lowering, index, lane, IntPredicate::Eq)
        }
    };
    for (part, &other) in parts.iter_mut().zip(other) {
        *part = arith::select(lowering, is_this, other, *part);
    }
}

fn extract(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (source, op) = (lowering.source, cfg::ExtractOp(op));
    let (vector, index) = (op.vector(source), index_word(lowering, op.index(source)));
    let lanes = source.ty(vector).lanes() as usize;
    let known = arith::as_scalar(lowering.body(), index).map(|index| index.bits as usize % lanes);
    let mut picked = lane_of(lowering, vector, known.unwrap_or(0)).parts;
    for lane in (1..lanes).filter(|_| known.is_none()) {
        let other = lane_of(lowering, vector, lane);
        replace_if(lowering, index, lane, &mut picked, &other.parts);
    }
    lowering.map(op.result(source), &picked);
    Ok(())
}

fn insert(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (source, op) = (lowering.source, cfg::InsertOp(op));
    let (value, index) =
        (lane_of(lowering, op.value(source), 0).parts, index_word(lowering, op.index(source)));
    let mut parts = Parts::from_slice(lowering.parts(op.vector(source)));
    for (lane, parts) in parts.chunks_mut(value.len()).enumerate() {
        replace_if(lowering, index, lane, parts, &value);
    }
    lowering.map(op.result(source), &parts);
    Ok(())
}

fn shuffle(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (source, result) = (lowering.source, lowering.source.result(op, 0));
    let (ty, both) = (source.ty(result), lowering.all_parts(source.operands(op)));
    types::check(lowering, ty)?;
    let (count, mut parts) = (types::parts_per_lane(ty), Parts::new());
    for &lane in source.attrs(op).ints(lowering.context, "mask").unwrap_or_default() {
        match both.chunks(count).nth(lane as usize) {
            Some(lane) => parts.extend_from_slice(lane),
            None => parts
                .extend(std::iter::repeat_n(cfg::undef(lowering, types::holder(types::number(ty))), count)),
        }
    }
    lowering.map(result, &parts);
    Ok(())
}

/// Maps an op's result to the bits of its first operand, after `change` has had each piece.
fn through_bits(
    lowering: &mut Lowering<'_>,
    op: Op,
    change: impl Fn(&mut Lowering<'_>, Value) -> Value,
) -> Result<()> {
    let (source, result) = (lowering.source, lowering.source.result(op, 0));
    let (input, ty) = (source.operands(op)[0], source.ty(result));
    types::check(lowering, ty)?;
    let pieces = bits::split(lowering, source.ty(input), &Parts::from_slice(lowering.parts(input)));
    let pieces: Pieces =
        pieces.iter().map(|&piece| Piece { word: change(lowering, piece.word), ..piece }).collect();
    let parts = bits::join(lowering, ty, &pieces);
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
