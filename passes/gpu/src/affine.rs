//! Affine maps and the constants of the `index` dialect become `arith`.

use waveloom_core::rewrite::Pattern;
use waveloom_core::{AffineTerm, Op, Result, bail};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::{affine, index};

use crate::function::Lowering;
use crate::numbers::Number::{self, Computed, Known};

pub(crate) fn patterns<'a>() -> Vec<Pattern<Lowering<'a>>> {
    vec![
        Pattern::new("affine-map", &[affine::APPLY, affine::MIN, affine::MAX], apply),
        Pattern::new("index-constant", &[index::CONSTANT, index::BOOL_CONSTANT], constant),
    ]
}

fn constant(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let result = c.source.result(op, 0);
    let Some(bits) = c.source.attrs(op).int(c.context, "value") else {
        bail!(c.loc, "expected a number of 64 bits")
    };
    let value = arith::int(c, c.source.ty(result), bits as i64);
    c.map(result, &[value]);
    Ok(())
}

fn apply(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let map = affine::map_of(c.context, c.source, op).expect("the op is verified");
    let operands = Number::all(c, c.source.operands(op));
    let (dimensions, symbols) = operands.split_at(map.dimensions as usize);
    let results: Vec<Number> =
        map.results.iter().map(|terms| evaluate(c, terms, dimensions, symbols)).collect();
    let join = if c.source.opcode(op) == affine::MIN { arith::MINSI } else { arith::MAXSI };
    let result =
        results.into_iter().reduce(|all, next| all.apply(c, join, next)).expect("the map has a result");
    let value = result.value(c);
    c.map(c.source.result(op, 0), &[value]);
    Ok(())
}

fn evaluate(c: &mut Lowering<'_>, terms: &[AffineTerm], dimensions: &[Number], symbols: &[Number]) -> Number {
    let mut stack: Vec<Number> = Vec::new();
    for &term in terms {
        let mut pop = || stack.pop().expect("an operator follows its operands");
        let result = match term {
            AffineTerm::Constant(number) => Known(number),
            AffineTerm::Dimension(at) => dimensions[at as usize],
            AffineTerm::Symbol(at) => symbols[at as usize],
            AffineTerm::Negate => pop().times(c, Known(-1)),
            _ => match (term, pop(), pop()) {
                (AffineTerm::Add, right, left) => left.plus(c, right),
                (AffineTerm::Subtract, right, left) => left.apply(c, arith::SUBI, right),
                (AffineTerm::Multiply, right, left) => left.times(c, right),
                (AffineTerm::FloorDiv, right, left) => left.apply(c, arith::FLOORDIVSI, right),
                (AffineTerm::CeilDiv, right, left) => left.apply(c, arith::CEILDIVSI, right),
                (_, right, left) => modulo(c, left, right),
            },
        };
        stack.push(result);
    }
    stack.pop().expect("an expression has a value")
}

/// The divisor is positive, and the result is not negative.
fn modulo(c: &mut Lowering<'_>, dividend: Number, divisor: Number) -> Number {
    if let Known(power @ 1..) = divisor
        && (power as u64).is_power_of_two()
    {
        return dividend.apply(c, arith::ANDI, Known(power - 1));
    }
    let rest = dividend.apply(c, arith::REMSI, divisor);
    let (is_negative, raised) = (rest.compare(c, IntPredicate::Slt, Known(0)), rest.plus(c, divisor));
    let (raised, rest) = (raised.value(c), rest.value(c));
    Computed(arith::select(c, is_negative, raised, rest))
}
