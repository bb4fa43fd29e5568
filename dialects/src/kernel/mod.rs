//! The `kernel` dialect.

mod buffer;
mod verify;

pub use buffer::{Buffer, lowered_attributes, lowered_type};
use waveloom_core::dialect::{Dialect, Verify, VerifyUnit};
use waveloom_core::transform::RegionFlow;
use waveloom_core::{Body, Op, Value};

use crate::scf;

waveloom_core::include_loom!("kernel");

pub fn dialect() -> Dialect {
    let verifiers = [
        (ALLOC, Verify(verify::alloc)),
        (LOAD, Verify(verify::access)),
        (STORE, Verify(verify::access)),
        (ATOMIC_UPDATE, Verify(verify::access)),
        (COMPARE_EXCHANGE, Verify(verify::access)),
        (FENCE, Verify(verify::fence)),
        (FOR, Verify(verify::for_loop)),
        (WHILE, Verify(scf::verify::while_loop)),
        (IF, Verify(scf::verify::conditional)),
        (YIELD, Verify(verify::region_end)),
        (CONDITION, Verify(verify::region_end)),
    ];
    verifiers
        .into_iter()
        .fold(declared(), |dialect, (opcode, verify)| dialect.with_interface(opcode, verify))
        .with_interface(FUNC, VerifyUnit(verify::function))
        .with_interface(FOR, RegionFlow::FOR)
        .with_interface(WHILE, RegionFlow::WHILE)
        .with_interface(IF, RegionFlow::IF)
        .with_interface(FOR, scf::syntax::FOR)
        .with_interface(WHILE, scf::syntax::WHILE)
        .with_interface(IF, scf::syntax::IF)
}

/// The buffer and the indices of a load, a store or an atomic op.
pub fn accessed_element(body: &Body, op: Op) -> (Value, &[Value]) {
    let values = match body.opcode(op) {
        LOAD => 0,
        COMPARE_EXCHANGE => 2,
        _ => 1,
    };
    let operands = body.operands(op);
    (operands[values], &operands[values + 1..])
}
