//! What the declarations of the `ptx` dialect cannot say.

use waveloom_core::dialect::{Dialect, Verify};
use waveloom_core::rewrite::Types;
use waveloom_core::verify::VerifyInUnit;
use waveloom_core::{Context, Result, bail};

use super::*;

pub(super) fn attach(dialect: Dialect) -> Dialect {
    [LD, ST, ATOM, ATOM_CAS]
        .into_iter()
        .fold(dialect, |dialect, opcode| dialect.with_interface(opcode, Verify(access)))
        .with_interface(LD_PARAM, Verify(parameter))
        .with_interface(WARP_SYNC, Verify(warp_sync))
        .with_interface(ADDRESS, VerifyInUnit(dag::verify::address))
}

fn types(body: &Body, values: impl Iterator<Item = Value>) -> Types {
    values.map(|value| body.ty(value)).collect()
}

fn access(_: &Context, body: &Body, op: Op) -> Result<()> {
    let dag::Access { space, size, align, update, .. } = dag::Access::from_bits(body.props(op));
    let (given, results) = (types(body, sources(body, op).skip(1)), types(body, destinations(body, op)));
    if body.ty(body.operands(op)[0]) != space.address_type() {
        bail!(body.loc(op), "an address in this space is an i{}", space.address_type().width());
    }
    let has = |update, ty: Type| ty.width() == 8 * size && atomic_operation(space, update, ty).is_some();
    let exists = match (body.opcode(op), &given[..], &results[..]) {
        _ if space == Space::Region || align < size => false,
        (ST, ..) if space == Space::Constant => false,
        (LD, [], moved @ [_, ..]) | (ST, moved @ [_, ..], []) => moved == moved_types(size),
        (ATOM, &[value], &[old]) => value == old && has(update, old),
        (ATOM_CAS, &[expected, value], &[old]) => {
            expected == old && value == old && has(Update::Exchange, old)
        }
        _ => false,
    };
    if !exists {
        bail!(body.loc(op), "PTX has no such access of {size} bytes");
    }
    Ok(())
}

fn parameter(_: &Context, body: &Body, op: Op) -> Result<()> {
    let LdParamProps { offset, size, .. } = LdParamOp(op).props(body);
    let moved = moved_types(size);
    if moved.is_empty() || *body.result_types(op) != *moved || !offset.is_multiple_of(size) {
        bail!(body.loc(op), "PTX has no such access of {size} bytes");
    }
    Ok(())
}

fn warp_sync(_: &Context, body: &Body, op: Op) -> Result<()> {
    if *types(body, sources(body, op)) != [Type::I32] {
        bail!(body.loc(op), "'ptx.warp_sync' takes one i32, the mask of its members");
    }
    Ok(())
}
