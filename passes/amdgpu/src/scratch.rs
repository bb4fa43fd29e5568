//! Scratch memory on the chips that do not set its base themselves: it is a buffer, described by s[0:3].
//!
//! `insert-scratch-setup` requires an allocated function, and adds the wave's own offset to that base before
//! anything else runs. It comes last because only then is it known whether anything spills.

use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::{Builder, Context, Cursor, Result, Type, Unit, bail};
use waveloom_dialects::cfg::attrs::PRIVATE_SIZE;
use waveloom_dialects::gcn::{self, Inputs};
use waveloom_dialects::machine::{self, Class, Registers};
use waveloom_gcn_isa::{Chip, Modifiers, Op as Row};

use crate::chip_of;

pub const INSERT_SCRATCH_SETUP: PassDef = PassDef {
    name: "insert-scratch-setup",
    summary: "Point the scratch descriptor at the wave's own memory, on chips that need that",
    anchor: Some(machine::FUNC),
    options: &[],
    create: |_| Box::new(run),
};

pub const DESCRIPTOR_SIZE: u32 = Inputs::SCRATCH_BUFFER.size();
pub const DESCRIPTOR: Type = Registers { class: Class::Scalar, size: DESCRIPTOR_SIZE, at: Some(0) }.ty();
const FLAT_SCRATCH_NUMBER: u32 = 102;

/// Whether the function needs the descriptor to stay where it is.
pub fn uses_buffer(context: &Context, chip: &Chip, function: &Unit) -> bool {
    !chip.architected_scratch && function.attrs.int(context, PRIVATE_SIZE).is_some_and(|size| size > 0)
}

fn run(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let (context, chip) = (pass.context, chip_of(pass.context, pass.parent_attrs, function.loc)?);
    let Some(entry) = function.body.entry().filter(|_| uses_buffer(context, chip, function)) else {
        return Ok(Preserved::Everything);
    };
    let (inputs, body) = (Inputs::of(context, &function.attrs), &mut function.body);
    if !inputs.contains(Inputs::SCRATCH_BUFFER) {
        bail!(function.loc, "private memory on {} needs the input \"scratch_buffer\"", chip.name);
    }
    let first = body.ops(entry).find(|&op| body.opcode(op) != machine::LIVE_IN);
    let mut b = Builder::new(context, body, first.map_or(Cursor::End(entry), Cursor::Before), function.loc);
    let register = |at| Registers { class: Class::Scalar, size: 1, at: Some(at) }.ty();
    let flat = inputs
        .contains(Inputs::FLAT_SCRATCH)
        .then(|| (inputs.sgpr_of(Inputs::FLAT_SCRATCH), FLAT_SCRATCH_NUMBER));
    for (from, to) in flat.into_iter().chain([(0, 0)]) {
        let [low, high, offset] =
            [from, from + 1, inputs.sgprs()].map(|at| machine::reg(&mut b, register(at)));
        let zero = machine::imm(&mut b, 0);
        let add = gcn::build(
            &mut b,
            Row::SAddU32,
            &[register(to), machine::FLAG_TYPE],
            &[low, offset],
            Modifiers::NONE,
        );
        let carry = b.body.result(add, 1);
        gcn::build(&mut b, Row::SAddcU32, &[register(to + 1)], &[high, zero, carry], Modifiers::NONE);
    }
    Ok(Preserved::ControlFlow)
}
