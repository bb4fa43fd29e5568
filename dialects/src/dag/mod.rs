//! The `dag` dialect.

pub(crate) mod verify;

use waveloom_core::dialect::Dialect;
use waveloom_core::transform::Pinned;

waveloom_core::include_loom!("dag");

pub fn dialect() -> Dialect {
    verify::attach(declared()).with_interface(FUNC, Pinned::Always)
}

/// Whether a type is that of a chain or a glue edge, which never leaves its block.
pub const fn is_token(ty: loom::Type) -> bool {
    ty.is_kind(TAG, 0) || ty.is_kind(TAG, 1)
}
