//! `alu.freeze`: one value for every use, and for every lane if it is uniform.

use waveloom_core::{Body, Build, Type, Value};
use waveloom_dialects::machine::{self, File};
use waveloom_dialects::{cfg, dag};

use super::origins::holds_throughout;
use super::placement::{Place, halves, immediate, in_file, is_scalar, place, tuple};
use super::{Selection, control, dwords};

/// The selected value `x` as the old body's `result`, which freezes it.
pub(super) fn freeze(selection: &mut Selection<'_>, x: Value, result: Value) -> Value {
    let value = zero_undefined(selection, x);
    if selection.state.uniformity.is_divergent(result)
        || is_scalar(selection.body(), value)
        || !may_be_undefined(selection.source, result)
    {
        return value;
    }
    // An undefined vector register counts as uniform, but each of its lanes holds what was left there.
    match selection.source.ty(result) {
        Type::I1 => control::uniform_boolean(selection, value),
        ty => in_file(selection, value, File::Scalar, dwords(ty)),
    }
}

fn zero_undefined(selection: &mut Selection<'_>, x: Value) -> Value {
    let body = selection.body();
    let is_undefined = |&value: &Value| place(body, value) == Place::Undefined;
    let pair = body.defining_op(x).filter(|&op| body.opcode(op) == machine::COMBINE);
    if pair.is_some_and(|op| body.operands(op).iter().any(is_undefined)) {
        let parts = halves(selection, x).map(|half| zero_undefined(selection, half));
        let is_uniform = parts.iter().all(|&part| is_scalar(selection.body(), part));
        return tuple(selection, &parts, if is_uniform { File::Scalar } else { File::Vector }, 1);
    }
    if is_undefined(&x) { immediate(selection, 0) } else { x }
}

/// Whether a value may be computed from an undefined one. It may, if it has too many sources to look at.
fn may_be_undefined(body: &Body, value: Value) -> bool {
    !holds_throughout::<32>(body, value, |op, _| match body.opcode(op) {
        cfg::UNDEF => None,
        dag::LOAD => Some(&[]),
        _ => Some(body.operands(op)),
    })
}
