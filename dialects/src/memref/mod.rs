//! The everyday part of MLIR's `memref` dialect.

mod verify;

use waveloom_core::dialect::Dialect;

waveloom_core::include_loom!("memref");

pub fn dialect() -> Dialect {
    let mut dialect = declared();
    dialect.is_partial = true;
    dialect
        .with_verifier(&[ALLOC, ALLOCA], verify::allocation)
        .with_verifier(&[LOAD, STORE, ATOMIC_RMW], verify::access)
}
