//! What the scheduler needs to know of one op or one value.

use waveloom_core::{Body, Op, Value};
use waveloom_dialects::gcn;
use waveloom_dialects::machine::{self, Registers};
use waveloom_gcn_isa::{Implicit, Modifiers};

use super::graph::{Bank, Pressure};
use crate::registers::is_matrix;

/// Whether an op needs no place in the schedule: it only names something.
#[inline]
pub fn is_free(body: &Body, op: Op) -> bool {
    machine::is_operand(body.opcode(op)) || machine::is_move(body.opcode(op))
}

/// Whether an op gives each lane the same wherever it stands, and does nothing else.
pub fn works_anywhere(body: &Body, op: Op) -> bool {
    let is_pure = |row: gcn::isa::Op| {
        let info = row.info();
        info.effects.is_empty()
            && Implicit::SCC.contains(info.writes)
            && !gcn::is_dpp(info, Modifiers(body.props(op)))
    };
    // Those of the function's inputs are followed as values. Any other register, such as exec, may change.
    let is_named = |value: Value| {
        Registers::of(body.ty(value)).is_some_and(|registers| registers.at.is_some())
            && body.defining_op(value).is_none_or(|own| body.opcode(own) != machine::LIVE_IN)
    };
    // A matrix instruction ignores exec, so its result must be taken apart before any lane waits.
    let is_matrix_result = |&value: &Value| body.defining_op(value).is_some_and(|own| is_matrix(body, own));
    !body.operands(op).iter().any(is_matrix_result)
        && gcn::row(body.opcode(op)).map_or(is_free(body, op) || body.opcode(op) == machine::ADDRESS, is_pure)
        && !body.operands(op).iter().copied().chain(body.results(op)).any(is_named)
}

/// The registers of a value, as if it shared none.
#[inline]
pub fn size_of(body: &Body, value: Value) -> Pressure {
    let mut size = [0; 2];
    if let Some(registers) = Registers::of(body.ty(value)) {
        size[Bank::of(registers) as usize] = registers.size as i32;
    }
    size
}
