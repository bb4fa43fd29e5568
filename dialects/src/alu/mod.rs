//! Arithmetic beyond `arith` and `math`.

use waveloom_core::dialect::Dialect;

waveloom_core::include_loom!("alu");

pub fn dialect() -> Dialect {
    declared()
}
