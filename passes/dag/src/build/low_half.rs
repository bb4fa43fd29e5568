//! 64-bit arithmetic whose high half nothing reads, such as an id that is computed as a `size_t` and used as an `int`.

use waveloom_core::rewrite::{Pattern, require};
use waveloom_core::{Body, Build, Node, Op, Opcode, Result, Type, Value};
use waveloom_dialects::{arith, cfg, dag};

use super::{Lowering, types};

/// The low half of these depends only on the low halves of their operands.
const CARRY_UPWARD: &[Opcode] = &[arith::ADDI, arith::SUBI, arith::MULI];

/// How many users, direct or not, are looked at before the high half is taken to be read.
const BUDGET: u32 = 48;

pub(super) fn pattern<'a>() -> Pattern<Lowering<'a>> {
    Pattern::new("low-half-only", CARRY_UPWARD, rewrite).when(|lowering, op| {
        let (result, mut budget) = (lowering.source.result(op, 0), BUDGET);
        let ty = lowering.source.ty(result);
        require(matches!(ty, Type::I64 | Type::INDEX), "it is not 64 bits wide")?;
        require(only_low_is_read(lowering.source, result, &mut budget), "its high half is read")
    })
}

/// The answer does not depend on the order of uses: it is yes only if the budget covers all of them.
fn only_low_is_read(body: &Body, value: Value, budget: &mut u32) -> bool {
    body.users(value).all(|user| {
        let Some(left) = budget.checked_sub(1) else { return false };
        *budget = left;
        let constant = || arith::as_scalar(body, body.operands(user)[1]).map(|constant| constant.bits);
        match body.opcode(user) {
            arith::TRUNCI | arith::INDEX_CAST | arith::INDEX_CASTUI | cfg::PTR_ADD => {
                types::number(body.ty(body.result(user, 0))).width() <= 32
            }
            arith::ANDI => constant().is_some_and(|mask| mask >> 32 == 0),
            arith::SHLI => constant().is_some_and(|count| count >= 32),
            opcode => CARRY_UPWARD.contains(&opcode) && only_low_is_read(body, body.result(user, 0), budget),
        }
    })
}

fn rewrite(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let source = lowering.source;
    let lows = [0, 1].map(|index| dag::low(lowering, lowering.part(source.operands(op)[index])));
    let low = lowering.value(Node::new(source.opcode(op), &lows, &[Type::I32]));
    let high = cfg::undef(lowering, Type::I32);
    let result = dag::pair(lowering, low, high);
    lowering.map(source.result(op, 0), &[result]);
    Ok(())
}
