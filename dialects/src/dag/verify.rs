//! What the declarations of the `dag` dialect cannot say.

use waveloom_core::dialect::{Dialect, VerifyUnit};
use waveloom_core::verify::{Surroundings, VerifyInUnit};
use waveloom_core::{Body, Context, Op, Result, Unit, bail};

use super::*;
use crate::cfg::{self, Space};

pub(super) fn attach(dialect: Dialect) -> Dialect {
    dialect
        .with_verifier(&[LOAD, STORE, ATOMIC_UPDATE, COMPARE_EXCHANGE], access)
        .with_verifier(&[APERTURE, TO_FLAT, FROM_FLAT], aperture)
        .with_interface(ADDRESS, VerifyInUnit(address))
        .with_interface(FUNC, VerifyUnit(function))
}

fn function(context: &Context, function: &Unit) -> Result<()> {
    cfg::verify::function(context, function)?;
    let body = &function.body;
    for &block in body.blocks(Body::ROOT) {
        if let Some(first) =
            body.first_op(block).filter(|_| body.args(block).iter().any(|&it| is_token(body.ty(it))))
        {
            bail!(
                body.loc(first),
                "this block has a chain or glue as an argument, but those stay in their block"
            );
        }
        for op in body.ops(block) {
            let mut tokens = body.operands(op).iter().filter(|&&operand| is_token(body.ty(operand)));
            if tokens.any(|&token| body.defining_block(token) != Some(block)) {
                bail!(body.loc(op), "a chain or glue cannot be used outside its block");
            }
            let is_shared = |result| body.ty(result) == GLUE_TYPE && body.uses(result).nth(1).is_some();
            if body.results(op).any(is_shared) {
                bail!(body.loc(op), "glue joins two nodes, so it can have only one use");
            }
        }
    }
    Ok(())
}

pub(crate) fn address(around: &Surroundings<'_>, op: Op) -> Result<()> {
    let body = &around.unit.body;
    let variable = cfg::verify::variable(around, op, AddressOp(op).global(body))?;
    if cfg::GlobalProps::from_bits(variable.props).space == Space::Shared {
        bail!(body.loc(op), "a variable in shared memory has no 64-bit address");
    }
    Ok(())
}

fn aperture(_: &Context, body: &Body, op: Op) -> Result<()> {
    if !matches!(ApertureOp(op).space(body), Space::Shared | Space::Private) {
        bail!(body.loc(op), "only shared and private memory have an aperture");
    }
    Ok(())
}

fn access(_: &Context, body: &Body, op: Op) -> Result<()> {
    let (access, operands) = (Access::from_bits(body.props(op)), body.operands(op));
    let address = access.space.address_type();
    if body.ty(operands[1]) != address {
        bail!(body.loc(op), "an address in this space is an i{}", address.width());
    }
    let fits = |words: usize| match access.size {
        1 | 2 => words == 1,
        size => size != 0 && size as usize == 4 * words,
    };
    let agrees = match body.opcode(op) {
        LOAD => fits(body.results(op).len() - 1),
        STORE => fits(operands.len() - 2),
        _ => body.ty(operands[2]).width() == 8 * access.size,
    };
    if !agrees {
        bail!(body.loc(op), "a size of {} bytes does not agree with the values", access.size);
    }
    Ok(())
}
