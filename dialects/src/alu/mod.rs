//! Arithmetic beyond `arith` and `math`.

mod verify;

use waveloom_core::dialect::{Dialect, Verify};

waveloom_core::include_loom!("alu");

pub fn dialect() -> Dialect {
    declared()
        .with_interface(BSWAP, Verify(verify::byte_swap))
        .with_interface(LDEXP, Verify(verify::exponent))
        .with_interface(FREXP_EXPONENT, Verify(verify::exponent))
}
