//! Ops that work lane by lane, and those with no operands.

use smallvec::{SmallVec, smallvec};
use waveloom_core::rewrite::{Match, Parts, require};
use waveloom_core::{Attr, AttrData, Build, Node, Op, Opcode, Result, Traits, Type, Value, bail};
use waveloom_dialects::{arith, cfg};

use super::{Lowering, narrow, pointers, types, wide};

/// One lane of an operand or a result: a number of its own type, in one or two legal values.
#[derive(Clone)]
pub(super) struct Lane {
    pub ty: Type,
    pub parts: SmallVec<[Value; 2]>,
}

impl Lane {
    pub fn new(ty: Type, part: Value) -> Lane {
        Lane { ty, parts: smallvec![part] }
    }
}

pub(super) fn is_lanewise(lowering: &Lowering<'_>, op: Op) -> Match {
    let opcode = lowering.source.opcode(op);
    let traits = lowering.context.traits(opcode);
    let is_id =
        matches!(opcode, cfg::LOCAL_ID | cfg::GROUP_ID | cfg::GROUP_SIZE | cfg::GROUP_COUNT | cfg::LANE_ID);
    let is_lanewise =
        traits.contains(Traits::PURE | Traits::ELEMENTWISE) && lowering.source.results(op).len() == 1;
    let is_leaf = is_id || matches!(opcode, arith::CONSTANT | cfg::UNDEF | cfg::POISON);
    require(
        is_lanewise && !pointers::OWN.contains(&opcode) || is_leaf || opcode == cfg::BALLOT,
        "it is not elementwise",
    )
}

pub(super) fn lane_by_lane(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let source = lowering.source;
    let (result, operands, props) = (source.result(op, 0), source.operands(op), source.props(op));
    let (ty, opcode) = (source.ty(result), source.opcode(op));
    let opcode = if opcode == cfg::POISON { cfg::UNDEF } else { opcode };
    let takes_bools = narrow::is_logic(opcode) || opcode == cfg::BALLOT;
    let is_ready = |&operand: &Value| {
        types::is_legal(source.ty(operand)) && (takes_bools || source.ty(operand) != Type::I1)
    };
    if types::is_legal(ty) && operands.iter().all(is_ready) && !is_cast(opcode) {
        let operands: Parts = operands.iter().map(|&operand| lowering.part(operand)).collect();
        let value = lowering.value(Node { opcode, operands: &operands, types: &[ty], props });
        lowering.map(result, &[value]);
        return Ok(());
    }
    map_lanes(lowering, op, |lowering, index, lanes| match opcode {
        arith::CONSTANT => Ok(constant(lowering, ty, props, index)),
        _ => lane(lowering, opcode, props, lanes, types::number(ty)),
    })
}

/// Maps an op's result to what `compute` makes of each lane of its operands.
pub(super) fn map_lanes<'a>(
    lowering: &mut Lowering<'a>,
    op: Op,
    mut compute: impl FnMut(&mut Lowering<'a>, usize, &[Lane]) -> Result<Lane>,
) -> Result<()> {
    let (source, mut parts) = (lowering.source, Parts::new());
    let result = source.result(op, 0);
    types::check(lowering, source.ty(result))?;
    for index in 0..source.ty(result).lanes() as usize {
        let lanes: SmallVec<[Lane; 3]> =
            source.operands(op).iter().map(|&value| lane_of(lowering, value, index)).collect();
        parts.extend(compute(lowering, index, &lanes)?.parts);
    }
    lowering.map(result, &parts);
    Ok(())
}

/// One lane of a converted value. A scalar serves every lane.
pub(super) fn lane_of(lowering: &Lowering<'_>, value: Value, index: usize) -> Lane {
    let ty = lowering.source.ty(value);
    let (count, index) = (types::parts_per_lane(ty), if ty.is_vector() { index } else { 0 });
    Lane { ty: types::number(ty), parts: lowering.parts(value)[index * count..][..count].into() }
}

fn is_cast(opcode: Opcode) -> bool {
    use arith::{BITCAST, EXTSI, EXTUI, FPTOSI, FPTOUI, INDEX_CAST, INDEX_CASTUI, SITOFP, TRUNCI, UITOFP};
    matches!(opcode, EXTUI | EXTSI | TRUNCI | INDEX_CAST | INDEX_CASTUI | cfg::PTR_TO_INT | cfg::INT_TO_PTR)
        || matches!(opcode, SITOFP | UITOFP | FPTOSI | FPTOUI | BITCAST)
}

fn constant(lowering: &mut Lowering<'_>, ty: Type, props: u64, index: usize) -> Lane {
    let bits = match ty.is_vector() || ty.width() > 64 {
        false => props.into(),
        true => match lowering.context.attr_data(Attr::from_u32(props as u32)) {
            AttrData::Dense { bits, .. } => bits[index % bits.len()],
            &AttrData::Number { bits, .. } => bits,
            _ => unreachable!("a constant holds numbers"),
        },
    };
    let (ty, halves) = (types::number(ty), [bits, bits >> 64]);
    let halves = halves[..types::parts_per_lane(ty)].iter();
    Lane {
        ty,
        parts: halves.map(|&half| arith::constant_lanes(lowering, types::holder(ty), &[half])).collect(),
    }
}

/// Builds one lane of an op, on numbers of any supported type.
pub(super) fn lane(
    lowering: &mut Lowering<'_>,
    opcode: Opcode,
    props: u64,
    operands: &[Lane],
    ty: Type,
) -> Result<Lane> {
    let widest = operands.iter().map(|operand| operand.ty.width()).fold(ty.width(), u32::max);
    let built = match opcode {
        arith::EXTSI | arith::INDEX_CAST => Some(resize(lowering, &operands[0], ty, true)),
        arith::EXTUI | arith::TRUNCI | arith::INDEX_CASTUI | cfg::PTR_TO_INT | cfg::INT_TO_PTR => {
            Some(resize(lowering, &operands[0], ty, false))
        }
        arith::BITCAST => {
            let words = super::bits::split(lowering, operands[0].ty, &operands[0].parts);
            Some(Lane { ty, parts: super::bits::join(lowering, ty, &words).into_iter().collect() })
        }
        _ if widest > 64 => wide::lane(lowering, opcode, props, operands, ty),
        _ => Some(Lane::new(ty, narrow::lane(lowering, opcode, props, operands, ty))),
    };
    let Some(built) = built else {
        bail!(
            lowering.loc,
            "'{}' on integers of more than 64 bits is not supported",
            lowering.context.op_name(opcode)
        );
    };
    Ok(built)
}

/// An integer at another width.
pub(super) fn resize(lowering: &mut Lowering<'_>, from: &Lane, ty: Type, signed: bool) -> Lane {
    let (mut parts, holder) = (from.parts.clone(), types::holder(ty));
    parts.truncate(types::parts_per_lane(ty));
    let top = parts.len() - 1;
    if from.ty.width() < ty.width() {
        parts[top] = narrow::extend(lowering, parts[top], from.ty.width() - 64 * top as u32, signed);
    }
    parts[top] = narrow::resize(lowering, parts[top], holder, signed);
    if parts.len() < types::parts_per_lane(ty) {
        let number = arith::int(lowering, holder, if signed { 63 } else { 0 });
        parts.push(if signed { arith::shrsi(lowering, parts[0], number) } else { number });
    }
    Lane { ty, parts }
}
