//! The scalar instructions on lane masks.

use smallvec::SmallVec;
use waveloom_core::{Body, Build, Builder, Type, Value};
use waveloom_dialects::gcn::isa::{Modifiers, Op as Row};
use waveloom_dialects::{gcn, machine};

/// The active lanes whose bit of a condition has a certain value.
#[derive(Clone, Copy)]
pub(super) struct Side {
    pub condition: Value,
    pub holds: bool,
}

fn instruction(b: &mut Builder<'_>, row: Row, result: Type, sources: &[Value]) -> Value {
    let op = gcn::build(b, row, &[result], sources, Modifiers::default());
    b.body().result(op, 0)
}

/// An instruction with exec as its last source.
fn with_exec(b: &mut Builder<'_>, row: Row, result: Type, first: Option<Value>) -> Value {
    let sources: SmallVec<[Value; 2]> = first.into_iter().chain([exec(b)]).collect();
    instruction(b, row, result, &sources)
}

/// Exec as an operand. It is read where it is used.
pub(super) fn exec(b: &mut Builder<'_>) -> Value {
    machine::reg(b, gcn::EXEC)
}

pub(super) fn save_exec(b: &mut Builder<'_>) -> Value {
    with_exec(b, Row::SMovB64, gcn::MASK, None)
}

pub(super) fn set_exec(b: &mut Builder<'_>, lanes: Value) {
    instruction(b, Row::SMovB64, gcn::EXEC, &[lanes]);
}

pub(super) fn clear_exec(b: &mut Builder<'_>) {
    let zero = machine::imm(b, 0);
    set_exec(b, zero);
}

pub(super) fn add_to_exec(b: &mut Builder<'_>, lanes: Value) {
    with_exec(b, Row::SOrB64, gcn::EXEC, Some(lanes));
}

/// Activates those of `lanes` that are inactive, in place of the active ones, which are all among them.
pub(super) fn flip_exec(b: &mut Builder<'_>, lanes: Value) {
    with_exec(b, Row::SXorB64, gcn::EXEC, Some(lanes));
}

pub(super) fn no_lanes(b: &mut Builder<'_>) -> Value {
    let zero = machine::imm(b, 0);
    instruction(b, Row::SMovB64, gcn::MASK, &[zero])
}

pub(super) fn union(b: &mut Builder<'_>, first: Value, second: Value) -> Value {
    instruction(b, Row::SOrB64, gcn::MASK, &[first, second])
}

impl Side {
    fn select(self, b: &mut Builder<'_>, result: Type) -> Value {
        let sources = [exec(b), self.condition];
        instruction(b, if self.holds { Row::SAndB64 } else { Row::SAndn2B64 }, result, &sources)
    }

    pub fn lanes(self, b: &mut Builder<'_>) -> Value {
        self.select(b, gcn::MASK)
    }

    /// Leaves only these lanes active.
    pub fn narrow(self, b: &mut Builder<'_>) {
        self.select(b, gcn::EXEC);
    }

    /// As [`Self::narrow`], and returns the lanes that were active before.
    pub fn narrow_and_save(self, b: &mut Builder<'_>) -> Value {
        let row = if self.holds { Row::SAndSaveexecB64 } else { Row::SAndn1SaveexecB64 };
        instruction(b, row, gcn::MASK, &[self.condition])
    }
}

/// What is known of all the bits of a per-lane boolean.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Known {
    Nothing,
    Undefined,
    All(bool),
}

pub(super) fn known(body: &Body, mut value: Value) -> Known {
    while let Some(op) = body.defining_op(value) {
        match body.opcode(op) {
            machine::UNDEF => return Known::Undefined,
            machine::IMM if matches!(body.props(op), 0 | u64::MAX) => return Known::All(body.props(op) != 0),
            opcode if opcode == machine::COPY || opcode == gcn::opcode(Row::SMovB64) => {
                match body.results(op).zip(body.operands(op)).find(|&(result, _)| result == value) {
                    Some((_, &source)) => value = source,
                    None => break,
                }
            }
            _ => break,
        }
    }
    Known::Nothing
}

/// A per-lane boolean with the bits of `new` for the active lanes, and those of `old` for the rest.
pub(super) fn merge(b: &mut Builder<'_>, old: Value, new: Value) -> Value {
    let bits = (known(b.body(), old), known(b.body(), new));
    let mut combine = |row, value| with_exec(b, row, gcn::MASK, Some(value));
    match bits {
        (Known::Undefined, _) => new,
        (Known::All(old), Known::All(new_bit)) if old == new_bit => new,
        (_, Known::All(false)) => combine(Row::SAndn2B64, old),
        (_, Known::All(true)) => combine(Row::SOrB64, old),
        (Known::All(false), _) => combine(Row::SAndB64, new),
        (Known::All(true), _) => combine(Row::SOrn2B64, new),
        _ => {
            let (kept, assigned) = (combine(Row::SAndn2B64, old), combine(Row::SAndB64, new));
            union(b, kept, assigned)
        }
    }
}
