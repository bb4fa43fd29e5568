//! MLIR's `arith` dialect.

mod syntax;
mod verify;

use waveloom_core::dialect::{Dialect, Verify};
use waveloom_core::meaning::Scalar;
use waveloom_core::{AttrData, Body, Build, Type, Value};

waveloom_core::include_loom!("arith");

/// The identities that `canonicalize` and the DAG builder apply.
pub mod canonicalize {
    waveloom_core::include_loom!("arith_canonicalize");
}

pub fn dialect() -> Dialect {
    let rules = waveloom_core::rewrite::Canonicalization(&canonicalize::RULES);
    verify::CASTS
        .into_iter()
        .fold(declared(), |dialect, cast| dialect.with_interface(cast, Verify(verify::cast)))
        .with_interface(SELECT, Verify(verify::select))
        .with_interface(loom::Opcode::every(TAG), rules)
        .with_interface(SELECT, syntax::SELECT)
}

/// A constant from the bits of each lane, or from one entry for all of them. Bits beyond the width are dropped.
pub fn constant_lanes(b: &mut (impl Build + ?Sized), ty: Type, lanes: &[u128]) -> Value {
    let mut bits = lanes.iter().map(|&bits| Scalar::new(ty.element(), bits).bits);
    if ty.is_vector() {
        let count =
            if bits.clone().eq(bits.clone().take(1).cycle().take(lanes.len())) { 1 } else { lanes.len() };
        let attr = b.context().attr(AttrData::Dense { ty, bits: bits.take(count).collect() });
        return constant(b, ty, attr.as_u32().into());
    }
    let bits = bits.next().expect("a constant has a lane");
    if Scalar::is_inline(ty) {
        return constant(b, ty, bits as u64);
    }
    let attr = b.context().attr(AttrData::Number { ty, bits });
    constant(b, ty, attr.as_u32().into())
}

/// An integer constant, in every lane if the type is a vector.
pub fn int(b: &mut (impl Build + ?Sized), ty: Type, value: i64) -> Value {
    constant_lanes(b, ty, &[i128::from(value) as u128])
}

/// The value of a scalar constant of at most 64 bits.
#[inline]
pub fn as_scalar(body: &Body, value: Value) -> Option<Scalar> {
    let (op, ty) = (body.defining_op(value)?, body.ty(value));
    (body.opcode(op) == CONSTANT && Scalar::is_inline(ty)).then(|| Scalar { ty, bits: body.props(op).into() })
}
