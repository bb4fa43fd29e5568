//! Sines and cosines of any angle. A GPU's own are accurate only within a few turns of zero.

use std::f64::consts::TAU;

use waveloom_core::{Body, Build, Node, Op, Opcode, Result, Type, Value};
use waveloom_dialects::arith::{self, FastMath};
use waveloom_dialects::math;

use super::Lowering;

/// 1 / 2π in pieces of 29 bits, so that the product of each with an `f32` is an exact `f64`.
const TURNS_PER_RADIAN: [f64; 6] = [
    0.15915494272485375,
    3.6704158115630214e-10,
    5.690025167992954e-19,
    1.4703036846932608e-27,
    2.5867171752090537e-36,
    9.458140877728297e-46,
];

pub(super) fn needs_reduction(body: &Body, op: Op) -> bool {
    body.ty(body.result(op, 0)).element() != Type::F64 && !flags(body, op).contains(FastMath::AFN)
}

fn flags(body: &Body, op: Op) -> FastMath {
    math::SinOp(op).fastmath(body)
}

pub(super) fn sine_or_cosine(c: &mut Lowering, op: Op) -> Result<()> {
    let angle = c.part(c.source.operands(op)[0]);
    let ty = c.ty(angle);
    let (single, double) = (ty.with_element(Type::F32), ty.with_element(Type::F64));
    let wide = c.value(Node::new(arith::EXTF, &[angle], &[double]));
    let reduced = within_half_a_turn(c, wide);
    let reduced = c.value(Node::new(arith::TRUNCF, &[reduced], &[single]));
    let approximate = math::SinProps { fastmath: flags(c.source, op) | FastMath::AFN };
    let mut result = c.value(Node::new(c.source.opcode(op), &[reduced], &[single]).with_props(approximate));
    if ty != single {
        result = c.value(Node::new(arith::TRUNCF, &[result], &[ty]));
    }
    c.map(c.source.result(op, 0), &[result]);
    Ok(())
}

fn within_half_a_turn(c: &mut Lowering, angle: Value) -> Value {
    let ty = c.ty(angle);
    let constant = |c: &mut Lowering, value: f64| arith::constant_lanes(c, ty, &[value.to_bits().into()]);
    let (size, mut turns) = (apply(c, math::ABSF, &[angle]), constant(c, 0.0));
    for piece in TURNS_PER_RADIAN {
        let piece = constant(c, piece);
        let product = apply(c, arith::MULF, &[size, piece]);
        let part = fraction(c, product);
        turns = apply(c, arith::ADDF, &[turns, part]);
    }
    // The sign comes back last, so that a zero keeps it.
    let (turns, turn) = (fraction(c, turns), constant(c, TAU));
    let turn = apply(c, math::COPYSIGN, &[turn, angle]);
    apply(c, arith::MULF, &[turns, turn])
}

/// The distance from the nearest integer, which is exact.
fn fraction(c: &mut Lowering, value: Value) -> Value {
    let whole = apply(c, math::ROUNDEVEN, &[value]);
    apply(c, arith::SUBF, &[value, whole])
}

fn apply(c: &mut Lowering, opcode: Opcode, operands: &[Value]) -> Value {
    c.value(Node::new(opcode, operands, &[c.ty(operands[0])]))
}
