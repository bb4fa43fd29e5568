//! What the declarations of the `ptx` dialect cannot say.

use waveloom_core::dialect::Dialect;
use waveloom_core::rewrite::Types;
use waveloom_core::verify::VerifyInUnit;
use waveloom_core::{Context, Result, bail};

use super::*;

pub(super) fn attach(dialect: Dialect) -> Dialect {
    dialect
        .with_verifier(&[LD, ST, ATOM, ATOM_CAS], access)
        .with_verifier(&[ACTIVEMASK, BALLOT, VOTE, SHFL, WARP_SYNC], warp)
        .with_verifier(&[LD_PARAM], parameter)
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

fn warp(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (given, results) = (types(body, sources(body, op)), types(body, destinations(body, op)));
    let fits = match (body.opcode(op), &given[..], &results[..]) {
        (ACTIVEMASK, [], [Type::I32])
        | (BALLOT, [Type::I1, Type::I32], [Type::I32])
        | (VOTE, [Type::I1, Type::I32], [Type::I1])
        | (WARP_SYNC, [Type::I32], []) => true,
        (SHFL, [value @ (Type::I32 | Type::F32), Type::I32, Type::I32, Type::I32], [result]) => {
            value == result
        }
        _ => false,
    };
    if !fits {
        bail!(body.loc(op), "PTX has no '{}' of these types", context.op_name(body.opcode(op)));
    }
    Ok(())
}
