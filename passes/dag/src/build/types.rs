//! The legal types that each type becomes.
//!
//! Vectors are scalarised, which gives the allocator single registers to work with. A pointer is an integer. An
//! integer of an odd width is held in the next legal one, and its upper bits mean nothing. One of more than 64 bits
//! is two `i64`, the low one first.

use smallvec::smallvec;
use waveloom_core::rewrite::Types;
use waveloom_core::{Result, Type, bail};
use waveloom_dialects::cfg;

use super::Lowering;
pub(super) use crate::target::is_legal_type as is_legal;

/// The most lanes in a vector. Each becomes a node, and a variable index costs one select for each.
const MAX_LANES: u32 = 1024;

/// The number that one lane of a type is: itself, or an integer for a pointer or an index.
#[inline]
pub(super) fn number(ty: Type) -> Type {
    match cfg::without_pointers(ty).element() {
        Type::INDEX => Type::int(Type::INDEX_WIDTH),
        element => element,
    }
}

/// The legal type that holds a number, or each half of it.
#[inline]
pub(super) fn holder(number: Type) -> Type {
    match number.width() {
        _ if is_legal(number) => number,
        ..32 => Type::I32,
        _ => Type::I64,
    }
}

#[inline]
pub(super) fn parts_per_lane(ty: Type) -> usize {
    if ty.width() > 64 { 2 } else { 1 }
}

/// Refuses a type that has no legal form.
#[inline]
pub(super) fn check(lowering: &Lowering<'_>, ty: Type) -> Result<()> {
    let number = number(ty);
    if !(is_legal(number) || number.is_int() && (1..=128).contains(&number.width())) {
        bail!(lowering.loc, "the type {} is not supported in a kernel", lowering.context.display(ty));
    }
    if ty.lanes() > MAX_LANES {
        bail!(lowering.loc, "a vector of more than {MAX_LANES} lanes is not supported");
    }
    Ok(())
}

pub(super) fn parts(lowering: &Lowering<'_>, ty: Type) -> Result<Types> {
    check(lowering, ty)?;
    Ok(smallvec![holder(number(ty)); ty.lanes() as usize * parts_per_lane(ty)])
}
