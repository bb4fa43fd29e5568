//! What the instruction table asks of the allocator.

use waveloom_core::{Body, Op, Value};
use waveloom_dialects::gcn::{self, isa};
use waveloom_dialects::machine::{self, File};
use waveloom_gcn_isa::{Encoding, Info, Slot, is_inline_constant};
use waveloom_regalloc::{Constraint, Constraints};

const VCC: u8 = gcn::VCC_NUMBER as u8;

/// Masks are scalar, so their constraints may be left out for any other file.
#[inline]
pub fn of(body: &Body, op: Op, file: File) -> Constraints {
    let Some(row) = gcn::row(body.opcode(op)) else { return Constraints::default() };
    let info = row.info();
    let mut constraints = Constraints { early_clobber: info.early_clobber, ..Constraints::default() };
    if info.has_any_slot([Slot::Tied(0)])
        || file == File::Scalar && info.has_any_slot([Slot::Vcc, Slot::MaskIn, Slot::MaskOut])
    {
        add_for_slots(body, op, info, &mut constraints);
    }
    if gcn::is_dpp(info, isa::Modifiers(body.props(op))) {
        constraints.results[0] = Constraint::Tied(info.sources().len() as u8);
    }
    if matches!(row, isa::Op::VFmaF32 | isa::Op::VFmaF64) && body.props(op) == 0 {
        // With its addend's registers, it becomes the shorter `v_fmac`.
        constraints.results[0] = Constraint::Reuses(2);
    }
    if info.shape.is_some() && bits_of(body, body.operands(op)[2]).is_none() {
        // Only a sum that stays in place can be added to again without waiting.
        constraints.results[0] = Constraint::Tied(2);
    }
    constraints
}

#[inline(never)]
fn add_for_slots(body: &Body, op: Op, info: &Info, constraints: &mut Constraints) {
    for (index, source) in info.sources().iter().enumerate() {
        match source.slot {
            Slot::Tied(to) => constraints.results[usize::from(to)] = Constraint::Tied(index as u8),
            Slot::Vcc => constraints.operands[index] = Constraint::Fixed(VCC),
            Slot::MaskIn => constraints.operands[index] = of_mask(body, op, info),
            _ => {}
        }
    }
    for (index, _) in info.destinations().iter().enumerate().filter(|(_, it)| it.slot == Slot::MaskOut) {
        constraints.results[index] = of_mask(body, op, info);
    }
}

/// The 32-bit encodings have vcc for every mask, and only they have room for a literal.
fn of_mask(body: &Body, op: Op, info: &Info) -> Constraint {
    let mut sources = body.operands(op).iter().zip(info.sources());
    if sources
        .any(|(&value, source)| bits_of(body, value).is_some_and(|it| !is_inline_constant(it, source.ty)))
    {
        Constraint::Fixed(VCC)
    } else if info.has_encoding(Encoding::E32) && body.props(op) == 0 {
        Constraint::Prefers(VCC)
    } else {
        Constraint::Any
    }
}

pub fn bits_of(body: &Body, value: Value) -> Option<u64> {
    body.defining_op(value).filter(|&op| body.opcode(op) == machine::IMM).map(|op| body.props(op))
}

/// The constant that an op moves, if it is one of these two: for one register, and for a pair.
pub fn moved_constant(body: &Body, op: Op, moves: [isa::Op; 2]) -> Option<u64> {
    let is_plain_move = moves.contains(&gcn::row(body.opcode(op))?) && body.props(op) == 0;
    bits_of(body, *body.operands(op).first().filter(|_| is_plain_move)?)
}
