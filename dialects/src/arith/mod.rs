//! MLIR's `arith` dialect.

pub(crate) mod fold;
mod syntax;
mod verify;

use waveloom_core::dialect::Dialect;
use waveloom_core::meaning::Scalar;
use waveloom_core::smallvec::SmallVec;
use waveloom_core::{Attr, AttrData, Body, Build, Context, Type, Value};

waveloom_core::include_loom!("arith");

/// The identities that `canonicalize` and the DAG builder apply.
pub mod canonicalize {
    waveloom_core::include_loom!("arith_canonicalize");
}

/// Those, and the ones that only `canonicalize` applies.
mod folds {
    waveloom_core::include_loom!("arith_folds");
}

pub fn dialect() -> Dialect {
    declared()
        .with_verifier(&verify::CASTS, verify::cast)
        .with_verifier(&[CONSTANT], verify::constant)
        .with_verifier(&[SELECT], verify::select)
        .with_interface(loom::Opcode::every(TAG), waveloom_core::rewrite::Canonicalization(&folds::RULES))
        .with_interface(loom::Opcode::every(TAG), fold::PATTERNS)
        .with_interface(BITCAST, fold::BITCAST_PATTERNS)
        .with_interface(SELECT, syntax::SELECT)
}

/// A constant from the bits of each lane, or from one entry for all of them. Bits beyond the width are dropped.
#[inline]
pub fn constant_lanes(b: &mut (impl Build + ?Sized), ty: Type, lanes: &[u128]) -> Value {
    let props = match Scalar::is_inline(ty) {
        true => lanes[0] as u64 & u64::MAX >> (64 - ty.width()),
        false => constant_attr(b.context(), ty, lanes).as_u32().into(),
    };
    constant(b, ty, props)
}

#[inline(never)]
fn constant_attr(context: &Context, ty: Type, lanes: &[u128]) -> Attr {
    let element = context.element_type(ty);
    let bits: SmallVec<[u128; 4]> = lanes.iter().map(|&bits| Scalar::new(element, bits).bits).collect();
    if element == ty {
        context.attr(AttrData::Number { ty, bits: bits[0] })
    } else {
        context.dense(ty, &bits)
    }
}

/// The bits of each element of a constant, or one entry for all; `None` unless they are numbers of at most 128 bits.
pub fn constant_elements(context: &Context, body: &Body, value: Value) -> Option<Vec<u128>> {
    let props = body.props(body.defining_op(value).filter(|&op| body.opcode(op) == CONSTANT)?);
    if Scalar::is_inline(body.ty(value)) {
        return Some(vec![props.into()]);
    }
    match *context.attr_data(Attr::from_u32(props as u32)) {
        AttrData::Number { bits, .. } => Some(vec![bits]),
        _ => context.dense_bits(Attr::from_u32(props as u32)),
    }
}

/// An integer constant, in every lane if the type is a vector.
#[inline]
pub fn int(b: &mut (impl Build + ?Sized), ty: Type, value: i64) -> Value {
    constant_lanes(b, ty, &[i128::from(value) as u128])
}

/// The value of a scalar constant of at most 64 bits.
#[inline]
pub fn as_scalar(body: &Body, value: Value) -> Option<Scalar> {
    let (op, ty) = (body.defining_op(value).filter(|&op| body.opcode(op) == CONSTANT)?, body.ty(value));
    Scalar::is_inline(ty).then(|| Scalar { ty, bits: body.props(op).into() })
}
