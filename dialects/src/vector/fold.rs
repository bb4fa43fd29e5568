//! What `canonicalize` does with the ops of the `vector` dialect.

use waveloom_core::rewrite::{CanonicalPattern, CanonicalPatterns, require};
use waveloom_core::{Body, Build, Context, Op, Value};

use super::*;
use crate::arith::{self, constant_elements};

pub(super) const PATTERNS: CanonicalPatterns = CanonicalPatterns(&[
    CanonicalPattern {
        name: "vector-known-value",
        matches: |it, op| {
            require(known_value(it.context, it.body(), op).is_some(), "its result is not at hand")
        },
        rewrite: |it, op| {
            it.replace(op, known_value(it.context, it.body(), op).as_slice());
            Ok(())
        },
    },
    CanonicalPattern {
        name: "vector-constant",
        matches: |it, op| {
            require(known_elements(it.context, it.body(), op).is_some(), "its elements are not known")
        },
        rewrite: |it, op| {
            let (elements, ty) = (known_elements(it.context, it.body(), op), it.ty(it.body().result(op, 0)));
            let constant = arith::constant_lanes(it, ty, &elements.expect("the pattern has matched"));
            it.replace(op, &[constant]);
            Ok(())
        },
    },
    arith::fold::ELEMENTS,
]);

/// Which of its source's elements an `extract` gives, row by row, if it gives one.
fn extracted_index(context: &Context, body: &Body, op: Op) -> Option<u64> {
    let (position, shape) = (
        ExtractOp(op).static_position(context, body),
        context.vector_dimensions(body.ty(body.operands(op)[0])),
    );
    let is_whole = position.len() == shape.len() && !context.is_any_vector(body.ty(body.result(op, 0)));
    position.iter().zip(&shape).try_fold(is_whole.then_some(0)?, |index: u64, (&at, &(size, _))| {
        index.checked_mul(size)?.checked_add(at).filter(|_| at < size)
    })
}

/// A value that is already there, and equals the op's result.
fn known_value(context: &Context, body: &Body, op: Op) -> Option<Value> {
    let (&source, ty) = (body.operands(op).first()?, body.ty(body.results(op).next()?));
    let inner = body.defining_op(source);
    let found = match (body.opcode(op), inner.map(|inner| body.opcode(inner))) {
        (BROADCAST | SHAPE_CAST | BITCAST, _) if body.ty(source) == ty => source,
        (SHAPE_CAST, Some(SHAPE_CAST)) | (BITCAST, Some(BITCAST)) | (EXTRACT, Some(BROADCAST)) => {
            body.operands(inner?)[0]
        }
        (EXTRACT, Some(FROM_ELEMENTS)) => {
            *body.operands(inner?).get(extracted_index(context, body, op)? as usize)?
        }
        (EXTRACT, Some(INSERT)) => {
            let position = |op| ExtractOp(op).static_position(context, body);
            let is_same =
                position(op) == position(inner?) && body.operands(op)[1..] == body.operands(inner?)[2..];
            is_same.then_some(body.operands(inner?)[0])?
        }
        _ => return None,
    };
    (body.ty(found) == ty).then_some(found)
}

/// The bits of each element of the op's result, or one entry for all.
fn known_elements(context: &Context, body: &Body, op: Op) -> Option<Vec<u128>> {
    let source = || constant_elements(context, body, body.operands(op)[0]);
    match body.opcode(op) {
        SHAPE_CAST => source(),
        BROADCAST | TRANSPOSE | EXTRACT_STRIDED_SLICE => source().filter(|bits| bits.len() == 1),
        EXTRACT => match &source()?[..] {
            &[all] => Some(vec![all]),
            each => Some(vec![*each.get(extracted_index(context, body, op)? as usize)?]),
        },
        FROM_ELEMENTS => {
            body.operands(op).iter().map(|&it| arith::as_scalar(body, it).map(|it| it.bits)).collect()
        }
        _ => None,
    }
}
