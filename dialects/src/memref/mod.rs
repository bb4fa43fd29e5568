//! The everyday part of MLIR's `memref` dialect.

mod fold;
mod syntax;
pub(crate) mod verify;

use waveloom_core::dialect::Dialect;
use waveloom_core::verify::VerifyInUnit;

waveloom_core::include_loom!("memref");

pub fn dialect() -> Dialect {
    let mut dialect = declared();
    dialect.is_partial = true;
    let views = [CAST, MEMORY_SPACE_CAST, COPY, SUBVIEW, REINTERPRET_CAST, EXPAND_SHAPE, COLLAPSE_SHAPE];
    dialect
        .with_verifier(&[ALLOC, ALLOCA], |context, body, op| {
            verify::sizes(context, body, op, AllocOp(op).dynamic_sizes(body).len())
        })
        .with_verifier(&[VIEW], |context, body, op| {
            verify::sizes(context, body, op, ViewOp(op).sizes(body).len())
        })
        .with_verifier(&[LOAD, STORE, ATOMIC_RMW], verify::access)
        .with_verifier(&views, verify::view)
        .with_verifier(&[GLOBAL], verify::global)
        .with_interface(GET_GLOBAL, VerifyInUnit(verify::get_global))
        .with_interface(GLOBAL, syntax::GLOBAL)
        .with_interface(GLOBAL, syntax::FITS_GLOBAL)
        .with_interface(loom::Opcode::every(TAG), fold::PATTERNS)
}
