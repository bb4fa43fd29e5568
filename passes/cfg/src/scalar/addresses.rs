//! The `split-addresses` pass: the terms of an index are added to its pointer from the outermost loop's inward.
//!
//! `a + (row + k)` becomes `(a + row) + k`, whose first part `loop-invariant-code-motion` can hoist. Only 64-bit indices
//! are split, since they wrap as an address does.
//!
//! Requires that what a loop does not change stands outside it. It keeps the blocks and their edges, and leaves what it
//! made dead for later passes to remove.

use smallvec::{SmallVec, smallvec};
use waveloom_core::analysis::Cycles;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::transform::Pinned;
use waveloom_core::{Body, Builder, Op, Result, Type, Unit, Value};
use waveloom_dialects::{arith, cfg};

pub const SPLIT_ADDRESSES: PassDef = PassDef {
    name: "split-addresses",
    summary: "Adds to a pointer first the terms of its index that its loop does not change",
    anchor: Some(cfg::FUNC),
    options: &[],
    create: |_| Box::new(split_addresses),
};

const MAX_TERMS: usize = 8;

fn split_addresses(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    if function.body.entry().is_none() || Pinned::holds(pass.context, function) {
        return Ok(Preserved::Everything);
    }
    let (cycles, body) = (pass.analysis::<Cycles>(function), &mut function.body);
    for &block in cycles.order().iter().filter(|&&block| cycles.innermost(block).is_some()) {
        for op in body.ops(block).filter(|&op| body.opcode(op) == cfg::PTR_ADD).collect::<Vec<_>>() {
            split(&mut Builder::before(pass.context, body, op), &cycles, op);
        }
    }
    Ok(Preserved::ControlFlow)
}

fn split(b: &mut Builder<'_>, cycles: &Cycles, op: Op) {
    let (body, own) = (&*b.body, cfg::PtrAddOp(op));
    let (base, index, scale) = (own.base(body), own.index(body), own.scale(body));
    if body.ty(index) != Type::I64 {
        return;
    }
    // Constants come last, to become the offset of an access.
    let depth = |body: &Body, value| match arith::as_scalar(body, value) {
        Some(_) => u32::MAX,
        None => body.defining_block(value).map_or(0, |block| cycles.depth(block)),
    };
    let (deepest, outermost) = (depth(body, body.result(op, 0)), depth(body, base));
    let (mut terms, mut at): (SmallVec<[Value; MAX_TERMS]>, _) = (smallvec![index], 0);
    while let Some(&term) = terms.get(at).filter(|_| terms.len() < MAX_TERMS) {
        let sum = body
            .defining_op(term)
            .filter(|&op| body.opcode(op) == arith::ADDI && depth(body, term) > outermost);
        match sum.map(|sum| body.operands(sum)) {
            Some(&[left, right]) => {
                terms[at] = left;
                terms.push(right);
            }
            _ => at += 1,
        }
    }
    let mut terms: SmallVec<[(u32, Value); MAX_TERMS]> =
        terms.into_iter().map(|term| (depth(body, term).max(outermost), term)).collect();
    terms.sort_by_key(|&(depth, _)| depth);
    if terms[0].0 >= deepest || depth(body, index) < deepest {
        return;
    }
    let address = terms.chunk_by(|first, second| first.0 == second.0).fold(base, |address, group| {
        let sum = group[1..].iter().fold(group[0].1, |sum, &(_, term)| arith::addi(b, sum, term));
        cfg::ptr_add(b, address, sum, scale)
    });
    b.body.replace(op, &[address]);
}
