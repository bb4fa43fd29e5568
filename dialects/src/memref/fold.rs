//! What `canonicalize` does with the ops of the `memref` dialect.

use waveloom_core::rewrite::{CanonicalPattern, CanonicalPatterns, require};
use waveloom_core::{Body, Build, Context, Op, Type, Value};

use super::*;
use crate::arith;

pub(super) const PATTERNS: CanonicalPatterns = CanonicalPatterns(&[
    CanonicalPattern {
        name: "memref-known-result",
        matches: |it, op| require(known(it.context, it.body(), op).is_some(), "its result is not known"),
        rewrite: |it, op| {
            let value = match known(it.context, it.body(), op).expect("the pattern has matched") {
                Known::Number(number) => arith::int(it, Type::INDEX, number as i64),
                Known::Value(value) => value,
            };
            it.replace(op, &[value]);
            Ok(())
        },
    },
    CanonicalPattern {
        name: "memref-through-cast",
        matches: |it, op| require(cast_operand(it.context, it.body(), op).is_some(), "its buffer is no cast"),
        rewrite: |it, op| {
            let (index, source) = cast_operand(it.context, it.body(), op).expect("the pattern has matched");
            let cast = it.body().defining_op(it.body().operands(op)[index]);
            it.body_mut().set_operand(op, index, source);
            cast.into_iter().chain([op]).for_each(|changed| it.queue(changed));
            Ok(())
        },
    },
]);

enum Known {
    Number(u64),
    Value(Value),
}

fn known(context: &Context, body: &Body, op: Op) -> Option<Known> {
    let &source = body.operands(op).first()?;
    match body.opcode(op) {
        CAST | MEMORY_SPACE_CAST => {
            (body.ty(source) == body.ty(body.result(op, 0))).then_some(Known::Value(source))
        }
        RANK => Some(Known::Number(context.shape(body.ty(source))?.len() as u64)),
        DIM => {
            let index = usize::try_from(arith::as_scalar(body, DimOp(op).index(body))?.bits).ok()?;
            let shape = context.shape(body.ty(source))?;
            shape.get(index)?.map(Known::Number).or_else(|| {
                let made =
                    body.defining_op(source).filter(|&made| matches!(body.opcode(made), ALLOC | ALLOCA))?;
                let earlier = shape[..index].iter().filter(|size| size.is_none()).count();
                Some(Known::Value(AllocOp(made).dynamic_sizes(body)[earlier]))
            })
        }
        _ => None,
    }
}

/// The operand of an access that is a cast of a memref of known rank, and that memref.
fn cast_operand(context: &Context, body: &Body, op: Op) -> Option<(usize, Value)> {
    let index = match body.opcode(op) {
        LOAD | DIM | DEALLOC => 0,
        STORE | ATOMIC_RMW => 1,
        _ => return None,
    };
    let cast = body.defining_op(body.operands(op)[index]).filter(|&cast| body.opcode(cast) == CAST)?;
    let source = body.operands(cast)[0];
    context.shape(body.ty(source)).map(|_| (index, source))
}
