//! 64-bit arithmetic whose high half nothing reads, such as an id that is computed as a `size_t` and used as an `int`.

use smallvec::SmallVec;
use waveloom_core::rewrite::{Pattern, require};
use waveloom_core::{Block, Body, Build, Cursor, Node, Op, Opcode, Result, Type, Value};
use waveloom_dialects::{arith, cfg, dag};

use super::{Lowering, types};

/// The low half of these depends only on the low halves of their operands.
const CARRY_UPWARD: &[Opcode] = &[arith::ADDI, arith::SUBI, arith::MULI, arith::SHLI];

/// How many users, direct or not, are looked at before the high half is taken to be read.
const BUDGET: u32 = 48;

pub(super) fn pattern<'a>() -> Pattern<Lowering<'a>> {
    Pattern::new("low-half-only", CARRY_UPWARD, rewrite).when(|lowering, op| {
        require(carries_upward(lowering.source, op), "its count may be 32 or more")?;
        require(
            is_narrow(lowering.source, lowering.source.result(op, 0)),
            "it has no high half, or that is read",
        )
    })
}

fn carries_upward(body: &Body, op: Op) -> bool {
    match body.opcode(op) {
        arith::SHLI => arith::as_scalar(body, body.operands(op)[1]).is_some_and(|count| count.bits < 32),
        opcode => {
            CARRY_UPWARD.contains(&opcode)
                || matches!(opcode, arith::ANDI | arith::ORI | arith::XORI | arith::SELECT)
        }
    }
}

/// The answer does not depend on the order of uses: it is yes only if the budget covers all of them.
fn only_low_is_read(body: &Body, value: Value) -> bool {
    let (mut values, mut done, mut budget) = (SmallVec::<[Value; 8]>::from_slice(&[value]), 0, BUDGET);
    while let Some(&value) = values.get(done) {
        done += 1;
        for slot in body.uses(value) {
            let Some(left) = budget.checked_sub(1) else { return false };
            budget = left;
            let user = body.user(slot);
            let constant = || arith::as_scalar(body, body.operands(user)[1]).map(|constant| constant.bits);
            let made = match body.opcode(user) {
                _ if let Some((edge, position)) = body.edge_of_use(slot) => {
                    body.args(body.edge_target(edge))[position]
                }
                arith::TRUNCI | arith::INDEX_CAST | arith::INDEX_CASTUI | cfg::PTR_ADD
                    if types::number(body.ty(body.result(user, 0))).width() <= 32 =>
                {
                    continue;
                }
                arith::ANDI if constant().is_some_and(|mask| mask >> 32 == 0) => continue,
                arith::SHLI if constant().is_some_and(|count| count >= 32) => continue,
                _ if carries_upward(body, user) => body.result(user, 0),
                _ => return false,
            };
            if !values.contains(&made) {
                values.push(made);
            }
        }
    }
    true
}

/// Whether a value is 64 bits wide, and needs only 32.
pub(super) fn is_narrow(body: &Body, value: Value) -> bool {
    matches!(body.ty(value), Type::I64 | Type::INDEX) && only_low_is_read(body, value)
}

/// The low half of a value, for an edge to pass. Every edge gets the same node, since an argument that gets one value
/// on all of them is uniform even where lanes meet.
pub(super) fn for_edge(lowering: &mut Lowering<'_>, value: Value) -> Value {
    if let Some(&low) = lowering.state.passed_halves.get(&value) {
        return low;
    }
    let body = lowering.body();
    let first = || body.defining_block(value).and_then(|block| body.first_op(block));
    let at = Cursor::after(body, body.defining_op(value).or_else(first).expect("its block has started"));
    let here = std::mem::replace(&mut lowering.at, at);
    let low = dag::low(lowering, value);
    lowering.at = here;
    lowering.state.passed_halves.insert(value, low);
    low
}

/// Gives back their width to the arguments of a block that were passed as low halves.
pub(super) fn widen_arguments(lowering: &mut Lowering<'_>, block: Block) {
    let source = lowering.source;
    for &arg in source.args(block).iter().filter(|&&arg| matches!(source.ty(arg), Type::I64 | Type::INDEX)) {
        if lowering.ty(lowering.part(arg)) == Type::I32 {
            lowering.loc = source.value_loc(arg).or(lowering.loc);
            widen(lowering, arg, lowering.part(arg));
        }
    }
}

fn widen(lowering: &mut Lowering<'_>, old: Value, low: Value) {
    let high = cfg::undef(lowering, Type::I32);
    let pair = dag::pair(lowering, low, high);
    lowering.map(old, &[pair]);
}

fn rewrite(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let source = lowering.source;
    let lows = [0, 1].map(|index| dag::low(lowering, lowering.part(source.operands(op)[index])));
    let low = lowering.value(Node::new(source.opcode(op), &lows, &[Type::I32]));
    widen(lowering, source.result(op, 0), low);
    Ok(())
}
