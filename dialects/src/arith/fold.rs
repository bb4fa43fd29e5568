//! Folding what the driver does not: ops on vectors and tensors of constants, and ops with several results.

use waveloom_core::meaning::{Lane, Scalar};
use waveloom_core::rewrite::{CanonicalPattern, CanonicalPatterns, require};
use waveloom_core::{Body, Build, Context, Op, Type, Value};

use super::{constant_elements, constant_lanes};

pub(crate) const PATTERNS: CanonicalPatterns = CanonicalPatterns(&[ELEMENTS]);
pub(super) const BITCAST_PATTERNS: CanonicalPatterns = CanonicalPatterns(&[ELEMENTS, SAME_TYPE]);

pub(crate) const ELEMENTS: CanonicalPattern = CanonicalPattern {
    name: "fold-elements",
    matches: |it, op| require(folded(it.context, it.body(), op).is_some(), "its results are not known"),
    rewrite: |it, op| {
        let (results, types) =
            (folded(it.context, it.body(), op).expect("the pattern has matched"), it.body().result_types(op));
        let values: Vec<Value> =
            results.iter().zip(types).map(|(bits, ty)| constant_lanes(it, ty, bits)).collect();
        it.replace(op, &values);
        Ok(())
    },
};

const SAME_TYPE: CanonicalPattern = CanonicalPattern {
    name: "bitcast-to-itself",
    matches: |it, op| {
        let body = it.body();
        require(body.ty(body.operands(op)[0]) == body.ty(body.result(op, 0)), "it changes the type")
    },
    rewrite: |it, op| {
        it.replace(op, &[it.body().operands(op)[0]]);
        Ok(())
    },
};

/// For each result the bits of each element, or one entry for all. What is poison or undefined is left to run.
fn folded(context: &Context, body: &Body, op: Op) -> Option<Vec<Vec<u128>>> {
    let (definition, operands) = (context.op_def(body.opcode(op)), body.operands(op));
    let is_computable = |ty: Type| (1..=u128::BITS).contains(&context.element_type(ty).width());
    let is_constant =
        |&value: &Value| body.defining_op(value).is_some_and(|def| body.opcode(def) == super::CONSTANT);
    if definition.meaning.is_empty() || !operands.iter().all(is_constant) {
        return None;
    }
    if !operands.iter().copied().chain(body.results(op)).all(|value| is_computable(body.ty(value))) {
        return None;
    }
    let known: Vec<Vec<u128>> =
        operands.iter().map(|&it| constant_elements(context, body, it)).collect::<Option<_>>()?;
    let count =
        known.iter().map(Vec::len).min().filter(|&least| least > 0).and(known.iter().map(Vec::len).max())?;
    let element = |value| context.element_type(body.ty(value));
    let lane = |index: usize, result: Value, at: usize| {
        let input = |(&operand, bits): (&Value, &Vec<u128>)| {
            Some(Scalar { ty: element(operand), bits: bits[at % bits.len()] })
        };
        let inputs: Vec<_> = operands.iter().zip(&known).map(input).collect();
        let (props, result) = (body.props(op), element(result));
        let lane = Lane { definition, props, result, inputs: &inputs, flushes_f32: false, has_poison: true };
        lane.nth_value(index).ok().map(|value| value.bits)
    };
    body.results(op)
        .enumerate()
        .map(|(index, result)| (0..count).map(|at| lane(index, result, at)).collect())
        .collect()
}
