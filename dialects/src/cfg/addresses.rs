//! What every analysis of memory accesses starts from.

use waveloom_core::{Body, Op, OpView, Opcode, Value};

use super::{ATOMIC_UPDATE, COMPARE_EXCHANGE, LOAD, PtrAddOp, STORE, Space};
use crate::arith;

/// Which operand of a load, a store or an atomic op is its address.
#[inline]
pub fn address_position(opcode: Opcode) -> Option<usize> {
    match opcode {
        LOAD | ATOMIC_UPDATE | COMPARE_EXCHANGE => Some(0),
        STORE => Some(1),
        _ => None,
    }
}

/// The address of a load, a store or an atomic op.
#[inline]
pub fn accessed_address(body: &Body, op: Op) -> Option<Value> {
    address_position(body.opcode(op)).map(|position| body.operands(op)[position])
}

/// If a pointer is a constant number of bytes from another: that one, and the bytes.
#[inline]
pub fn constant_step(body: &Body, pointer: Value) -> Option<(Value, i128)> {
    let add = PtrAddOp::cast(body, body.defining_op(pointer)?)?;
    Some((add.base(body), arith::as_scalar(body, add.index(body))?.signed() * i128::from(add.scale(body))))
}

impl Space {
    /// Whether pointers into the two may name the same bytes.
    #[inline]
    pub fn overlaps(self, other: Space) -> bool {
        let memory = |space| if space == Space::Constant { Space::Global } else { space };
        memory(self) == memory(other) || self == Space::Flat || other == Space::Flat
    }
}
