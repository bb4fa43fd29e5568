//! Seeing through the casts that partial conversions leave.

use crate::builtin::UNREALIZED_CONVERSION_CAST as CAST;
use crate::{Body, Op, Value};

/// A longer chain would need as many conversions, each to new types.
const MAX_CHAIN: usize = 64;

/// If an op is a cast at the end of a chain of them: the earliest values in it that have the types of its results.
pub fn uncast(body: &Body, op: Op) -> Option<&[Value]> {
    let before = |&cast: &Op| {
        let source = body.defining_op(*body.operands(cast).first()?)?;
        (body.opcode(source) == CAST && body.results(source).eq(body.operands(cast).iter().copied()))
            .then_some(source)
    };
    let chain = std::iter::successors((body.opcode(op) == CAST).then_some(op), before).take(MAX_CHAIN);
    let fits =
        |values: &&[Value]| values.iter().map(|&it| body.ty(it)).eq(body.results(op).map(|it| body.ty(it)));
    chain.map(|cast| body.operands(cast)).filter(fits).last()
}
