//! What the declarations of the `machine` dialect cannot say.

use waveloom_core::dialect::{Dialect, VerifyUnit};
use waveloom_core::verify::{Surroundings, VerifyInUnit};
use waveloom_core::{Block, Body, Context, Op, Result, Unit, Value, bail};

use super::*;
use crate::cfg;

pub(super) fn attach(dialect: Dialect) -> Dialect {
    dialect
        .with_interface(FUNC, VerifyUnit(function))
        .with_verifier(&[UNDEF, REG, LIVE_IN], operand)
        .with_verifier(&[COPY], copy)
        .with_verifier(&[COMBINE, SPLIT], tuple)
        .with_verifier(&[DIVERGENT_BR], divergent_branch)
        .with_interface(ADDRESS, VerifyInUnit(address))
}

/// The registers of a value that an op has as an operand or a result.
fn registers(context: &Context, body: &Body, op: Op, value: Value) -> Result<Registers> {
    match Registers::of(body.ty(value)) {
        Some(registers) if registers.size > 0 => Ok(registers),
        _ => {
            let (name, ty) = (context.op_name(body.opcode(op)), context.display(body.ty(value)));
            bail!(body.loc(op), "'{name}' needs one register or more here, not '{ty}'")
        }
    }
}

fn function(context: &Context, function: &Unit) -> Result<()> {
    cfg::verify::function(context, function)?;
    let body = &function.body;
    body.blocks(Body::ROOT).iter().try_for_each(|&own| block(context, body, own))
}

fn block(context: &Context, body: &Body, block: Block) -> Result<()> {
    let (mut flag, mut is_at_start) = (None, body.entry() == Some(block));
    for op in body.ops(block) {
        let (opcode, loc) = (body.opcode(op), body.loc(op));
        if opcode == LIVE_IN && !is_at_start {
            bail!(loc, "'machine.live_in' ops must come first in the entry block");
        }
        is_at_start &= opcode == LIVE_IN;
        let is_flag = |value: &Value| body.ty(*value) == FLAG_TYPE;
        if body.operands(op).iter().copied().filter(is_flag).any(|operand| Some(operand) != flag) {
            bail!(loc, "the flag that this op reads is from another block, or has been overwritten");
        }
        flag = body.results(op).find(is_flag).or(flag.filter(|_| opcode != ADDRESS));
        // An instruction set with typed registers has its own branches.
        for &edge in body.edges(op).iter().filter(|_| opcode.dialect() == TAG) {
            body.edge_args(edge)
                .iter()
                .try_for_each(|&value| registers(context, body, op, value).map(drop))?;
        }
    }
    Ok(())
}

fn operand(context: &Context, body: &Body, op: Op) -> Result<()> {
    if registers(context, body, op, body.result(op, 0))?.at.is_none() && body.opcode(op) != UNDEF {
        bail!(body.loc(op), "'{}' needs a type with a register's number", context.op_name(body.opcode(op)));
    }
    Ok(())
}

fn copy(context: &Context, body: &Body, op: Op) -> Result<()> {
    if body.operands(op).len() != body.results(op).len() {
        bail!(body.loc(op), "a copy has one result for each source");
    }
    for (index, (&source, result)) in body.operands(op).iter().zip(body.results(op)).enumerate() {
        let to = registers(context, body, op, result)?;
        let from = if body.ty(source) == IMM_TYPE { to } else { registers(context, body, op, source)? };
        if (from.file(), from.size) != (to.file(), to.size) {
            bail!(body.loc(op), "source {index} of this copy and its result differ in register file or size");
        }
    }
    Ok(())
}

fn tuple(context: &Context, body: &Body, op: Op) -> Result<()> {
    let mut parts: Vec<Value> = body.operands(op).iter().copied().chain(body.results(op)).collect();
    let whole = parts.remove(if body.opcode(op) == SPLIT { 0 } else { parts.len() - 1 });
    let (whole, mut size) = (registers(context, body, op, whole)?, 0);
    for part in parts {
        let part = registers(context, body, op, part)?;
        if part.file() != whole.file() {
            bail!(body.loc(op), "the parts of a tuple must be in its register file");
        }
        size += u64::from(part.size);
    }
    if size != whole.size.into() {
        bail!(body.loc(op), "the parts have {size} registers in all, but the tuple has {}", whole.size);
    }
    Ok(())
}

fn divergent_branch(context: &Context, body: &Body, op: Op) -> Result<()> {
    if registers(context, body, op, body.operands(op)[0])?.file() != File::Scalar {
        bail!(body.loc(op), "the condition of a divergent branch must be in scalar registers");
    }
    Ok(())
}

fn address(around: &Surroundings<'_>, op: Op) -> Result<()> {
    let body = &around.unit.body;
    cfg::verify::variable(around, op, AddressOp(op).global(body))?;
    if !matches!(
        Registers::of(body.ty(body.result(op, 0))),
        Some(Registers { class: Class::Scalar, size: 2, .. })
    ) {
        bail!(body.loc(op), "an address is a '!machine.sreg<2>'");
    }
    Ok(())
}
