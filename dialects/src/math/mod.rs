//! MLIR's `math` dialect.

use waveloom_core::dialect::Dialect;

waveloom_core::include_loom!("math");

pub fn dialect() -> Dialect {
    declared().with_interface(loom::Opcode::every(TAG), crate::arith::fold::PATTERNS)
}
