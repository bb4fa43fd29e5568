//! `reconcile-unrealized-casts`.
//!
//! Ensures that no chain of `builtin.unrealized_conversion_cast` leads back to the types that it started from, and that
//! no such cast is unused. The others stay.

use waveloom_core::builtin::UNREALIZED_CONVERSION_CAST as CAST;
use waveloom_core::pass::{Everywhere, PassContext, PassDef, Preserved};
use waveloom_core::rewrite::Parts;
use waveloom_core::transform::uncast;
use waveloom_core::{Body, Op, Result, Unit};

pub const RECONCILE_UNREALIZED_CASTS: PassDef = PassDef {
    name: "reconcile-unrealized-casts",
    summary: "Removes the casts of partial conversions that undo each other",
    anchor: None,
    options: &[],
    create: |_| Box::new(Everywhere(run)),
};

fn run(unit: &mut Unit, _: &mut PassContext<'_>) -> Result<Preserved> {
    let body = &mut unit.body;
    let mut casts: Vec<Op> = body.walk(Body::ROOT).filter(|&op| body.opcode(op) == CAST).collect();
    if casts.is_empty() {
        return Ok(Preserved::Everything);
    }
    for &cast in &casts {
        for (result, origin) in
            body.results(cast).zip(uncast(body, cast).map(Parts::from_slice).unwrap_or_default())
        {
            body.replace_all_uses(result, origin);
        }
    }
    while let Some(cast) = casts.pop() {
        if body.block_of(cast).is_some() && !body.results(cast).any(|result| body.is_used(result)) {
            let sources = body.operands(cast).iter().filter_map(|&operand| body.defining_op(operand));
            casts.extend(sources.filter(|&source| body.opcode(source) == CAST));
            body.erase(cast);
        }
    }
    Ok(Preserved::ControlFlow)
}
