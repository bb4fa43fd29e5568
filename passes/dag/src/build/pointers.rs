//! Pointers as integers.

use waveloom_core::rewrite::Pattern;
use waveloom_core::{Body, Build, Op, Result, Type, Value, bail};
use waveloom_dialects::arith::{self, AddiProps, IntPredicate, Overflow};
use waveloom_dialects::cfg::{self, Space};
use waveloom_dialects::dag;

use super::arithmetic::map_lanes;
use super::types::{Held, Lane, Layout};
use super::{Lowering, narrow};

/// A constant that an index adds moves to the end of the address if it adds no more bytes than this, so that the
/// access can take it as an offset and share the rest with its neighbours.
const PEELED_BYTES: u64 = 2048;

pub(super) fn patterns<'a>() -> [Pattern<Lowering<'a>>; 3] {
    [
        Pattern::new("pointer-add", &[cfg::PTR_ADD], pointer_add),
        Pattern::new("space-cast", &[cfg::SPACE_CAST], space_cast),
        Pattern::new("variable", &[cfg::ADDRESS_OF, cfg::ALLOCA, cfg::HIDDEN_ARGUMENTS], variable),
    ]
}

/// An address as a base and a constant.
pub(super) fn split_offset(body: &Body, address: Value) -> (Value, i64) {
    constant_addend(body, address).map_or((address, 0), |(base, offset, _)| (base, offset))
}

/// The operands and the promises of an addition of a constant.
fn constant_addend(body: &Body, sum: Value) -> Option<(Value, i64, Overflow)> {
    let op = body.defining_op(sum).filter(|&op| body.opcode(op) == arith::ADDI)?;
    let constant = arith::as_scalar(body, body.operands(op)[1])?.signed() as i64;
    Some((body.operands(op)[0], constant, AddiProps::from_bits(body.props(op)).overflow_flags))
}

pub(super) fn add_offset(b: &mut impl Build, address: Value, offset: i64) -> Value {
    if offset == 0 {
        return address;
    }
    let offset = arith::int(b, b.ty(address), offset);
    arith::addi(b, address, offset)
}

/// An index as a `cfg` value, whether that extends its sign, and a constant to add once it is extended.
fn peel_index(source: &Body, index: Value, address: Type) -> Option<(Value, bool, i64)> {
    let extension =
        source.defining_op(index).filter(|&op| matches!(source.opcode(op), arith::EXTSI | arith::EXTUI));
    let sum = extension.map_or(index, |op| source.operands(op)[0]);
    let signed = extension.is_none_or(|op| source.opcode(op) == arith::EXTSI);
    let (base, constant, promises) = constant_addend(source, sum)?;
    let cannot_wrap = if signed {
        promises.contains(Overflow::NSW)
    } else {
        promises.contains(Overflow::NUW) && constant >= 0
    };
    (cannot_wrap || source.ty(sum).width() >= address.width()).then_some((base, signed, constant))
}

fn pointer_add(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (source, view) = (lowering.source, cfg::PtrAddOp(op));
    let (index, scale) = (view.index(source), i64::from(view.scale(source)));
    map_lanes(lowering, op, &|lowering, lane, operands, layout| {
        let ty = operands[0].number;
        let is_small =
            |&(_, _, constant): &(_, _, i64)| constant.saturating_mul(scale).unsigned_abs() <= PEELED_BYTES;
        let (index, signed, constant) = match peel_index(source, index, ty).filter(is_small) {
            Some((rest, signed, constant)) => {
                (Held::of(lowering, rest)?.lane(lowering, lane), signed, constant)
            }
            None => (operands[1], true, 0),
        };
        let bytes = scaled(lowering, index, signed, scale, layout);
        let (base, offset) = split_offset(lowering.body(), operands[0].value);
        let sum = arith::addi(lowering, base, bytes);
        Ok(add_offset(lowering, sum, offset.wrapping_add(constant * scale)))
    })
}

/// An index as a number of bytes, in the type of an address.
fn scaled(lowering: &mut Lowering<'_>, index: Lane, signed: bool, scale: i64, address: Layout) -> Value {
    let whole = arith::as_scalar(lowering.body(), index.value).filter(|it| signed && it.ty == index.number);
    if let Some(constant) = whole {
        return arith::int(lowering, address.number, (constant.signed() as i64).wrapping_mul(scale));
    }
    let factor = arith::int(lowering, address.number, scale);
    let index = narrow::convert(lowering, index, address, signed);
    // The rules would come to the same shift, unless they can join the factor with another.
    let body = lowering.body();
    let may_join =
        body.defining_op(index).is_some_and(|op| matches!(body.opcode(op), arith::MULI | arith::CONSTANT));
    match (scale as u64).is_power_of_two() && !may_join {
        true => narrow::with_number(lowering, arith::SHLI, index, scale.ilog2()),
        false => arith::muli(lowering, index, factor),
    }
}

/// Null is 0 in the 64-bit spaces and -1 in the others.
fn space_cast(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let source = lowering.source;
    let [from, to] = [source.operands(op)[0], source.result(op, 0)].map(|value| Space::of(source.ty(value)));
    map_lanes(lowering, op, &|b, _, operands, _| {
        let address = operands[0].value;
        let is_named = b.state.target.names_places();
        let converted = match (from, to) {
            (Some(space @ (Space::Shared | Space::Private)), Some(Space::Flat)) if is_named => {
                dag::to_flat(b, address, space)
            }
            (Some(Space::Flat), Some(space @ (Space::Shared | Space::Private))) if is_named => {
                dag::from_flat(b, address, space)
            }
            (Some(space @ (Space::Shared | Space::Private)), Some(Space::Flat)) => {
                let aperture = dag::aperture(b, space);
                dag::pair(b, address, aperture)
            }
            (Some(Space::Flat), Some(Space::Shared | Space::Private)) => dag::low(b, address),
            _ if from == to || [from, to].iter().flatten().all(|space| space.address_type() == Type::I64) => {
                return Ok(address);
            }
            _ => bail!(b.loc, "a pointer cannot be cast between these address spaces"),
        };
        let (ty, null) =
            (b.ty(converted), |b: &mut Lowering, ty| arith::int(b, ty, -i64::from(ty == Type::I32)));
        let (old_null, new_null) = (null(b, operands[0].number), null(b, ty));
        let is_null = arith::cmpi(b, address, old_null, IntPredicate::Eq);
        Ok(arith::select(b, is_null, new_null, converted))
    })
}

fn variable(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let source = lowering.source;
    let address = match lowering.state.frames.address(op) {
        Some((area, offset)) if lowering.state.target.names_places() => {
            let frame = dag::frame(lowering, area);
            add_offset(lowering, frame, offset.into())
        }
        Some((_, address)) => arith::int(lowering, Type::I32, address.into()),
        None if source.opcode(op) == cfg::ADDRESS_OF => {
            dag::address(lowering, cfg::AddressOfOp(op).global(source))
        }
        None => {
            let (arguments, offset) = (dag::arguments(lowering), lowering.state.hidden_offset());
            add_offset(lowering, arguments, offset.into())
        }
    };
    lowering.map(source.result(op, 0), &[address]);
    Ok(())
}
