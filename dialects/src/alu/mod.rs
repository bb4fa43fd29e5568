//! Arithmetic beyond `arith` and `math`.

mod verify;

use waveloom_core::dialect::Dialect;

waveloom_core::include_loom!("alu");

pub fn dialect() -> Dialect {
    declared()
        .with_verifier(&[BSWAP], verify::byte_swap)
        .with_verifier(&[LDEXP, FREXP_EXPONENT], verify::exponent)
}
