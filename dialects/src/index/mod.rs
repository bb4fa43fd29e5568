//! MLIR's `index` dialect.

use waveloom_core::dialect::Dialect;

waveloom_core::include_loom!("index");

pub fn dialect() -> Dialect {
    declared()
}
