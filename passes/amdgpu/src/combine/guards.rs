//! The branch that guards a loop passes each sum's start twice: to the loop, and past it. Made twice, the constants take
//! twice the registers, and the sums must be copied after the loop. So the edge past the loop passes the loop's own.

use rustc_hash::FxHashMap;
use waveloom_core::{Body, Builder, Cursor, Definition, Edge, Value};
use waveloom_dialects::{gcn, machine};
use waveloom_gcn_isa::Op as Row;

use super::{WORD, constant_of};

/// Fewer sums than this seldom cost a wave, and are not worth the search.
const FEWEST_SUMS: usize = 16;

pub(super) fn share_starts(b: &mut Builder<'_>) {
    for position in 0..b.body.blocks(Body::ROOT).len() {
        if let [first, second] = *b.body.outgoing(b.body.blocks(Body::ROOT)[position]) {
            share(b, first, second);
            share(b, second, first);
        }
    }
}

/// The other edge to the same block, if there are just the two.
fn sibling(body: &Body, edge: Edge) -> Option<Edge> {
    let &[first, second] = body.incoming(body.edge_target(edge)) else { return None };
    Some(if first == edge { second } else { first })
}

fn share(b: &mut Builder<'_>, into: Edge, past: Edge) -> Option<()> {
    let count = Some(b.body.edge_args(past).len()).filter(|&count| count >= FEWEST_SUMS)?;
    let (back, exit) = (sibling(b.body, into)?, sibling(b.body, past)?);
    // The start of each sum, by the value that it has after a turn.
    let starts: FxHashMap<Value, Value> =
        b.body.edge_args(back).iter().copied().zip(b.body.edge_args(into).iter().copied()).collect();
    for index in 0..count {
        let (own, sum) = (b.body.edge_args(past)[index], b.body.edge_args(exit)[index]);
        if b.body.ty(own) == WORD
            && b.body.has_one_use(own)
            && let Some(bits) = constant_of(b.body, own)
            && let Some(start) = start_of(b, &starts, sum, bits)
            && let Some(unused) = b.body.defining_op(own)
        {
            b.body.set_edge_arg(past, index, start);
            b.body.erase(unused);
        }
    }
    Some(())
}

/// The word that a sum starts as, if that has these bits. The sum may be half of a packed pair.
fn start_of(b: &mut Builder<'_>, starts: &FxHashMap<Value, Value>, sum: Value, bits: u32) -> Option<Value> {
    let body = &*b.body;
    let is_equal = |&word: &Value| body.ty(word) == WORD && constant_of(body, word) == Some(bits);
    if let Some(&start) = starts.get(&sum) {
        return Some(start).filter(is_equal);
    }
    let Definition::Result(split, half) = body.def(sum) else { return None };
    let is_halving = body.opcode(split) == machine::SPLIT && body.results(split).len() == 2;
    let pair = *starts.get(body.operands(split).first().filter(|_| is_halving)?)?;
    let maker = body.defining_op(pair)?;
    if body.opcode(maker) == machine::COMBINE {
        return body.operands(maker).get(half).copied().filter(is_equal);
    }
    let is_move = body.opcode(maker) == gcn::opcode(Row::VMovB64) && body.props(maker) == 0;
    let source = body.defining_op(*body.operands(maker).first().filter(|_| is_move)?)?;
    if body.opcode(source) != machine::IMM || body.props(source) != 0 || bits != 0 {
        return None;
    }
    (b.at, b.loc) = (Cursor::after(body, maker), body.loc(maker));
    let halves = machine::split(b, pair, &[WORD; 2]).0;
    Some(b.body.result(halves, half))
}
