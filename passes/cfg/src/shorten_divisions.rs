//! The `shorten-divisions` pass: a 64-bit division takes a branch to a 32-bit one when both operands fit, as the ids and
//! sizes that are divided as `size_t` nearly always do. The long form costs five times as much.
//!
//! Requires nothing. It adds blocks, so it comes before `structurize`.

use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::{Body, Build, Builder, Context, Cursor, Node, Op, Result, Type, Unit, Value};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::{alu, cfg};

pub const SHORTEN_DIVISIONS: PassDef = PassDef {
    name: "shorten-divisions",
    summary: "Divides 64-bit integers in 32 bits where they turn out to fit",
    anchor: Some(cfg::FUNC),
    options: &[],
    create: |_| Box::new(shorten_all),
};

fn shorten_all(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let body = &mut function.body;
    let is_division = |opcode| matches!(opcode, arith::DIVUI | arith::DIVSI | arith::REMUI | arith::REMSI);
    if !body.has_op(is_division) {
        return Ok(Preserved::Everything);
    }
    let is_long = |&op: &Op| {
        is_division(body.opcode(op))
            && body.ty(body.result(op, 0)) == Type::I64
            && arith::as_scalar(body, body.operands(op)[1]).is_none()
            && !body.operands(op).iter().all(|&operand| is_short(body, operand))
    };
    let divisions: Vec<Op> = body.ops_in(Body::ROOT).filter(is_long).collect();
    // From the last, so that each split moves only the ops up to the one before.
    divisions.iter().rev().for_each(|&op| shorten(pass.context, body, op));
    Ok(if divisions.is_empty() { Preserved::Everything } else { Preserved::Nothing })
}

fn is_short(body: &Body, value: Value) -> bool {
    let extension = body.defining_op(value).filter(|&op| body.opcode(op) == arith::EXTUI);
    extension.is_some_and(|op| body.ty(body.operands(op)[0]).width() <= 32)
}

#[inline(never)]
fn shorten(context: &Context, body: &mut Body, division: Op) {
    let before = body.block_of(division).expect("the op is in a block");
    let (operands, result) = ([0, 1].map(|index| body.operands(division)[index]), body.result(division, 0));
    let (short, long, after) =
        (body.add_block(Body::ROOT), body.add_block(Body::ROOT), body.split_block(division));
    let merged = body.add_arg_like(after, result);
    body.replace_all_uses(result, merged);
    body.move_to(division, Cursor::End(long));
    let b = &mut Builder::before(context, body, division);
    b.at = Cursor::End(long);
    cfg::br(b, (after, &[result]));

    // A poison dividend gives a poison quotient, and must not decide a branch.
    b.at = Cursor::End(before);
    let dividend = alu::freeze(b, operands[0]);
    let (both, count, zero) =
        (arith::ori(b, dividend, operands[1]), arith::int(b, Type::I64, 32), arith::int(b, Type::I32, 0));
    let high = arith::shrui(b, both, count);
    let high = arith::trunci(b, high, Type::I32);
    let fits = arith::cmpi(b, high, zero, IntPredicate::Eq);
    cfg::cond_br(b, fits, (short, &[]), (long, &[]));

    b.at = Cursor::End(short);
    let lows = operands.map(|operand| arith::trunci(b, operand, Type::I32));
    let opcode = if matches!(b.body.opcode(division), arith::DIVUI | arith::DIVSI) {
        arith::DIVUI
    } else {
        arith::REMUI
    };
    let low = b.value(Node::new(opcode, &lows, &[Type::I32]));
    let extended = arith::extui(b, low, Type::I64);
    cfg::br(b, (after, &[extended]));
}
