//! Expansion: arithmetic on integers of 65 to 128 bits, as two `i64`.

use waveloom_core::{Build, Node, Opcode, Type, Value};
use waveloom_dialects::arith::{self, CmpiProps, IntPredicate};
use waveloom_dialects::{alu, cfg};

use super::Lowering;
use super::arithmetic::Lane;
use super::narrow::{extend, is_logic, with_number};

type Halves = [Value; 2];

/// `None` for an op that has no expansion.
pub(super) fn lane(
    b: &mut Lowering<'_>,
    opcode: Opcode,
    props: u64,
    operands: &[Lane],
    ty: Type,
) -> Option<Lane> {
    let halves = |index: usize| [operands[index].parts[0], operands[index].parts[1]];
    let extended = |b: &mut Lowering, index: usize, signed| {
        let [low, high] = halves(index);
        [low, extend(b, high, operands[index].ty.width() - 64, signed)]
    };
    let parts = match opcode {
        _ if opcode == cfg::UNDEF || is_logic(opcode) => [0, 1].map(|half| {
            let own: Vec<Value> = operands.iter().map(|lane| lane.parts[half % lane.parts.len()]).collect();
            b.value(Node::new(opcode, &own, &[Type::I64]))
        }),
        arith::ADDI | arith::SUBI => add(b, opcode, halves(0), halves(1)),
        arith::MULI => multiply(b, halves(0), halves(1)),
        arith::SHLI | arith::SHRUI | arith::SHRSI => {
            let value = extended(b, 0, opcode == arith::SHRSI);
            shift(b, opcode, value, halves(1)[0])
        }
        arith::CMPI => {
            let predicate = CmpiProps::from_bits(props).predicate;
            let signed = unsigned(predicate) != predicate;
            let (left, right) = (extended(b, 0, signed), extended(b, 1, signed));
            return Some(Lane::new(ty, compare(b, predicate, left, right)));
        }
        _ => return None,
    };
    Some(Lane { ty, parts: parts.into() })
}

fn add(b: &mut impl Build, opcode: Opcode, left: Halves, right: Halves) -> Halves {
    let apply = |b: &mut _, x, y| Build::value(b, Node::new(opcode, &[x, y], &[Type::I64]));
    let (low, high) = (apply(b, left[0], right[0]), apply(b, left[1], right[1]));
    let wrapped = if opcode == arith::ADDI { IntPredicate::Ult } else { IntPredicate::Ugt };
    let carries = arith::cmpi(b, low, left[0], wrapped);
    let carry = arith::extui(b, carries, Type::I64);
    [low, apply(b, high, carry)]
}

fn multiply(b: &mut impl Build, left: Halves, right: Halves) -> Halves {
    let (first, second) = (arith::muli(b, left[0], right[1]), arith::muli(b, left[1], right[0]));
    let (cross, carry) = (arith::addi(b, first, second), alu::mulhiu(b, left[0], right[0]));
    [arith::muli(b, left[0], right[0]), arith::addi(b, cross, carry)]
}

fn shift(b: &mut impl Build, opcode: Opcode, [low, high]: Halves, count: Value) -> Halves {
    let (far, count) = (with_number(b, arith::ANDI, count, 64), with_number(b, arith::ANDI, count, 63));
    let zero = arith::int(b, Type::I64, 0);
    let is_far = arith::cmpi(b, far, zero, IntPredicate::Ne);
    let moved =
        b.value(Node::new(opcode, &[if opcode == arith::SHLI { low } else { high }, count], &[Type::I64]));
    let fill = if opcode == arith::SHRSI { with_number(b, arith::SHRSI, high, 63) } else { zero };
    let (when_far, when_near) = match opcode {
        arith::SHLI => ([fill, moved], [moved, alu::fshl(b, high, low, count)]),
        _ => ([moved, fill], [alu::fshr(b, high, low, count), moved]),
    };
    [0, 1].map(|half| arith::select(b, is_far, when_far[half], when_near[half]))
}

fn compare(b: &mut impl Build, predicate: IntPredicate, left: Halves, right: Halves) -> Value {
    let by_low = arith::cmpi(b, left[0], right[0], unsigned(predicate));
    let by_high = arith::cmpi(b, left[1], right[1], predicate);
    let is_tie = arith::cmpi(b, left[1], right[1], IntPredicate::Eq);
    arith::select(b, is_tie, by_low, by_high)
}

fn unsigned(predicate: IntPredicate) -> IntPredicate {
    match predicate {
        IntPredicate::Slt => IntPredicate::Ult,
        IntPredicate::Sle => IntPredicate::Ule,
        IntPredicate::Sgt => IntPredicate::Ugt,
        IntPredicate::Sge => IntPredicate::Uge,
        other => other,
    }
}
