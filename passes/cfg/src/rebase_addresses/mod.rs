//! The `rebase-addresses` pass: an access takes its address from an earlier one nearby, plus a constant or one step.
//!
//! Constants then become offsets of one base register, and show which accesses are neighbours. A step replaces the
//! multiplication of `a[(y + 1) * w + x]` after `a[y * w + x]`. The earlier access dominates the later one, so neither
//! pointer is poison, and the promises not to wrap hold in both.
//!
//! Requires nothing, and keeps the blocks and their edges. It leaves what it made dead for later passes to remove.

mod sums;

use waveloom_core::analysis::Dominance;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::{Block, Body, Build, Builder, Op, OpView, Result, Type, Unit, Value};
use waveloom_dialects::arith;
use waveloom_dialects::cfg::{self, Space};

use self::sums::{Address, Root, Sum, Term, width_of};

pub const REBASE_ADDRESSES: PassDef = PassDef {
    name: "rebase-addresses",
    summary: "Computes each address from an earlier one that differs by a constant or by one step",
    anchor: Some(cfg::FUNC),
    options: &[],
    create: |_| Box::new(rebase),
};

/// How many earlier bases are searched. An older one is not worth keeping in registers.
const WINDOW: usize = 24;
/// A larger constant is no cheaper to add than an address is to compute.
const FARTHEST: u64 = 1 << 20;

/// A pointer that an access has used, but for a constant.
struct Base {
    root: Root,
    sum: Sum,
    pointer: Value,
    block: Block,
}

fn rebase(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    if function.body.entry().is_none() {
        return Ok(Preserved::Everything);
    }
    let (dominance, body) = (pass.analysis::<Dominance>(function), &mut function.body);
    let (mut bases, mut preserved) = (Vec::<Base>::with_capacity(WINDOW), Preserved::Everything);
    for block in dominance.preorder() {
        while bases.pop_if(|base| !dominance.dominates(base.block, block)).is_some() {}
        let mut next = body.first_op(block);
        while let Some(op) = next {
            next = body.next(op);
            let Some(index) = cfg::address_position(body.opcode(op)) else { continue };
            let pointer = body.operands(op)[index];
            let new = rebased(&mut Builder::before(pass.context, body, op), &mut bases, block, pointer);
            if new != pointer {
                body.set_operand(op, index, new);
                preserved = Preserved::ControlFlow;
            }
        }
    }
    Ok(preserved)
}

fn rebased(b: &mut Builder<'_>, bases: &mut Vec<Base>, block: Block, pointer: Value) -> Value {
    let ty = Space::of(b.ty(pointer)).unwrap_or_default().address_type();
    let Address { root, mut sum, base: own, offset } = Address::of(b.body, pointer, ty.width());
    let distance = |base: &Base| sum.constant.wrapping_sub(base.sum.constant);
    let nearby = || {
        let recent = bases.iter().rev().take(WINDOW);
        recent.filter(|base| base.root == root && distance(base).unsigned_abs() <= FARTHEST)
    };
    if let Some(base) = nearby().find(|base| base.sum.terms == sum.terms) {
        return if base.pointer == own { pointer } else { add_constant(b, base.pointer, distance(base), ty) };
    }
    let stepped = is_costly(b.body, own, ty)
        .then(|| nearby().find_map(|base| Some((base, sum.step_from(&base.sum)?))))
        .flatten();
    let (own, offset, pointer) = match stepped {
        Some((base, step)) => {
            let own = add_term(b, base.pointer, step, ty);
            (own, distance(base), add_constant(b, own, distance(base), ty))
        }
        None => (own, offset, pointer),
    };
    sum.constant = sum.constant.wrapping_sub(offset);
    bases.push(Base { root, sum, pointer: own, block });
    pointer
}

/// Whether arithmetic that nothing else needs goes into the last index of a pointer, and takes longer than a step.
fn is_costly(body: &Body, pointer: Value, ty: Type) -> bool {
    let only_for_this = |value: Value| body.defining_op(value).filter(|_| body.has_one_use(value));
    let is_cast = |&op: &Op| matches!(body.opcode(op), arith::EXTSI | arith::EXTUI | arith::INDEX_CAST);
    let Some(add) = body.defining_op(pointer).and_then(|op| cfg::PtrAddOp::cast(body, op)) else {
        return false;
    };
    let index = only_for_this(add.index(body));
    let index = index.filter(is_cast).map_or(index, |cast| only_for_this(body.operands(cast)[0]));
    let is_product = |&value: &Value| only_for_this(value).is_some_and(|op| body.opcode(op) == arith::MULI);
    index.is_some_and(|op| {
        matches!(body.opcode(op), arith::ADDI | arith::SUBI)
            && (ty == Type::I64 || body.operands(op).iter().any(is_product))
    })
}

fn add_constant(b: &mut Builder<'_>, pointer: Value, bytes: i64, ty: Type) -> Value {
    if bytes == 0 {
        return pointer;
    }
    let bytes = arith::int(b, ty, bytes);
    cfg::ptr_add(b, pointer, bytes, 1)
}

fn add_term(b: &mut Builder<'_>, pointer: Value, term: Term, ty: Type) -> Value {
    let value = term.factor.value;
    let index = match width_of(b.body, value) {
        _ if b.ty(value) == Type::INDEX => arith::index_cast(b, value, ty),
        width if width > ty.width() => arith::trunci(b, value, ty),
        width if width == ty.width() => value,
        _ if term.factor.signed => arith::extsi(b, value, ty),
        _ => arith::extui(b, value, ty),
    };
    let scale = arith::int(b, ty, term.scale);
    let bytes = arith::muli(b, index, scale);
    cfg::ptr_add(b, pointer, bytes, 1)
}
