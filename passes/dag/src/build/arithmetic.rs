//! Ops that work lane by lane, and those with no operands.

use smallvec::SmallVec;
use waveloom_core::meaning::Scalar;
use waveloom_core::rewrite::{Match, Parts, Pattern, require};
use waveloom_core::{Attr, AttrData, Build, Node, Op, Opcode, Result, Traits, Type, Value, bail};
use waveloom_dialects::arith::{self, FastMath};
use waveloom_dialects::{cfg, math};

use super::types::{Held, Lane, Layout, is_legal, map_to_lanes};
use super::{Lowering, bits, narrow};
use crate::Action;

/// One over a square root, where both allow them to be contracted and the target has a way of its own. The root would
/// be expanded before any rule saw the division.
pub(super) fn reciprocal_root<'a>() -> Pattern<Lowering<'a>> {
    fn root(lowering: &Lowering<'_>, op: Op) -> Option<Op> {
        let (source, &[one, root]) = (lowering.source, lowering.source.operands(op)) else { return None };
        let contracts =
            |op| arith::DivfProps::from_bits(source.props(op)).fastmath.contains(FastMath::CONTRACT);
        let is_wanted = source.ty(root) == Type::F64
            && arith::as_scalar(source, one)?.as_f64() == Some(1.0)
            && source.has_one_use(root)
            && lowering.state.target.action(math::RSQRT, Type::F64, Type::F64) == Action::Custom;
        source.defining_op(root).filter(|&root| {
            is_wanted && source.opcode(root) == math::SQRT && contracts(root) && contracts(op)
        })
    }
    Pattern::new("reciprocal-root", &[arith::DIVF], |lowering: &mut Lowering<'a>, op| {
        let operand = lowering.part(lowering.source.operands(root(lowering, op).expect("it matched"))[0]);
        let value = lowering
            .value(Node::new(math::RSQRT, &[operand], &[Type::F64]).with_props(FastMath::CONTRACT.bits()));
        lowering.map(lowering.source.result(op, 0), &[value]);
        Ok(())
    })
    .when(|lowering, op| {
        require(root(lowering, op).is_some(), "it is not one over a root that may be contracted")
    })
}

/// Accepts the pure ops that are elementwise or on legal types. Patterns for particular ops come before this one.
pub(super) fn is_lanewise(lowering: &Lowering<'_>, op: Op) -> Match {
    let (source, opcode) = (lowering.source, lowering.source.opcode(op));
    let traits = lowering.context.traits(opcode);
    require(
        traits.contains(Traits::PURE) && source.results(op).len() == 1,
        "it is not a pure op with one result",
    )?;
    let is_lanewise = traits.contains(Traits::ELEMENTWISE) || source.operands(op).is_empty();
    require(
        is_lanewise || has_legal_types(lowering, op),
        "it is not elementwise, and its types are not legal",
    )
}

#[inline(always)]
fn has_legal_types(lowering: &Lowering<'_>, op: Op) -> bool {
    let source = lowering.source;
    let (result, is_legal) =
        (source.ty(source.result(op, 0)), |ty: Type| !ty.is_vector() && is_legal(lowering, ty));
    is_legal(result)
        && source.operands(op).iter().map(|&it| source.ty(it)).all(|ty| ty == result || is_legal(ty))
}

pub(super) fn lane_by_lane(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let source = lowering.source;
    let (result, operands, props) = (source.result(op, 0), source.operands(op), source.props(op));
    let (ty, opcode) = (source.ty(result), source.opcode(op));
    let opcode = if opcode == cfg::POISON { cfg::UNDEF } else { opcode };
    refuse_unusual(lowering, op)?;
    let counts_bools = || {
        operands.iter().any(|&operand| source.ty(operand) == Type::I1)
            && !narrow::is_logic(opcode)
            && lowering.context.traits(opcode).contains(Traits::ELEMENTWISE)
    };
    if !is_cast(opcode) && has_legal_types(lowering, op) && !counts_bools() {
        let operands = lowering.all_parts(operands);
        let value = lowering.value(Node { opcode, operands: &operands, types: &[ty], props });
        lowering.map(result, &[value]);
        return Ok(());
    }
    legalize_types(lowering, op, opcode)
}

/// An op that is a cast, or that some type keeps from being a node as it stands.
#[inline(never)]
fn legalize_types(lowering: &mut Lowering<'_>, op: Op, opcode: Opcode) -> Result<()> {
    let (ty, props) = (lowering.source.ty(lowering.source.result(op, 0)), lowering.source.props(op));
    if ty.is_vector() && part_by_part(lowering, op, opcode)? {
        return Ok(());
    }
    map_lanes(lowering, op, &|lowering, index, lanes, layout| {
        Ok(match opcode {
            arith::CONSTANT => constant(lowering, ty, layout.holder, props, index),
            arith::EXTSI | arith::INDEX_CAST => narrow::convert(lowering, lanes[0], layout, true),
            arith::EXTUI | arith::TRUNCI | arith::INDEX_CASTUI | cfg::PTR_TO_INT | cfg::INT_TO_PTR => {
                narrow::convert(lowering, lanes[0], layout, false)
            }
            arith::BITCAST => bits::reinterpret(lowering, lanes[0], layout),
            _ => narrow::lane(lowering, opcode, props, lanes, layout),
        })
    })
}

/// What only MLIR's input has, and selection would overlook.
#[inline]
fn refuse_unusual(lowering: &Lowering<'_>, op: Op) -> Result<()> {
    let (source, ty) = (lowering.source, lowering.source.ty(lowering.source.result(op, 0)));
    let data = || lowering.context.attr_data(Attr::from_u32(source.props(op) as u32));
    match source.opcode(op) {
        arith::TRUNCF if arith::TruncfOp(op).roundingmode(source) > arith::Rounding::ToNearestEven => {
            bail!(source.loc(op), "'arith.truncf' can be compiled only if it rounds to nearest even")
        }
        arith::CONSTANT
            if !Scalar::is_inline(ty)
                && !matches!(data(), AttrData::Dense { .. } | AttrData::Number { .. }) =>
        {
            bail!(
                source.loc(op),
                "a constant can be compiled only if it is a number of at most 128 bits, or a list of them"
            )
        }
        _ => Ok(()),
    }
}

fn is_cast(opcode: Opcode) -> bool {
    use arith::{BITCAST, EXTSI, EXTUI, FPTOSI, FPTOUI, TRUNCI};
    matches!(opcode, EXTUI | EXTSI | TRUNCI | FPTOSI | FPTOUI | BITCAST)
}

/// Builds an op on whole parts that are vectors, if the target has it.
fn part_by_part(lowering: &mut Lowering<'_>, op: Op, opcode: Opcode) -> Result<bool> {
    let (source, result) = (lowering.source, lowering.source.result(op, 0));
    let (operands, layout) = (source.operands(op), Layout::of_value(lowering, result)?);
    let is_alike =
        |&operand: &Value| source.ty(operand) == source.ty(result) || source.ty(operand) == Type::I1;
    if !layout.part.is_vector()
        || !operands.iter().all(is_alike)
        || lowering.state.target.action(opcode, layout.part, layout.part) != Action::Legal
    {
        return Ok(false);
    }
    let build = |index: usize| {
        let own: Parts = operands
            .iter()
            .map(|&operand| lowering.parts(operand))
            .map(|parts| parts[index % parts.len()])
            .collect();
        lowering.value(Node { opcode, operands: &own, types: &[layout.part], props: source.props(op) })
    };
    let parts: Parts = (0..layout.part_types().len()).map(build).collect();
    lowering.map(result, &parts);
    Ok(true)
}

/// Gets the number of a lane, that lane of each operand, and the layout of the result.
type Compute<'f, 'a> = &'f dyn Fn(&mut Lowering<'a>, usize, &[Lane], Layout) -> Result<Value>;

/// Maps an op's result to what `compute` makes of each lane of its operands.
#[inline(never)]
pub(super) fn map_lanes<'a>(lowering: &mut Lowering<'a>, op: Op, compute: Compute<'_, 'a>) -> Result<()> {
    let (source, result) = (lowering.source, lowering.source.result(op, 0));
    let layout = Layout::of_value(lowering, result)?;
    let scalar = |operand| Lane::of_scalar(lowering, operand);
    let value = match *source.operands(op) {
        _ if !layout.is_scalar() => None,
        [only] if let Some(only) = scalar(only) => Some(compute(lowering, 0, &[only], layout)?),
        [first, second] if let (Some(first), Some(second)) = (scalar(first), scalar(second)) => {
            Some(compute(lowering, 0, &[first, second], layout)?)
        }
        _ => None,
    };
    match value {
        Some(value) => lowering.map(result, &[value]),
        None => map_each_lane(lowering, op, layout, compute)?,
    }
    Ok(())
}

#[inline(never)]
fn map_each_lane<'a>(
    lowering: &mut Lowering<'a>,
    op: Op,
    layout: Layout,
    compute: Compute<'_, 'a>,
) -> Result<()> {
    let (source, result) = (lowering.source, lowering.source.result(op, 0));
    let (mut operands, mut lanes) = (SmallVec::<[Held; 3]>::new(), Parts::new());
    for &operand in source.operands(op) {
        operands.push(Held::of(lowering, operand)?);
    }
    for index in 0..layout.lanes {
        let mut own = SmallVec::<[Lane; 3]>::new();
        operands.iter().for_each(|operand| own.push(operand.lane(lowering, index)));
        lanes.push(compute(lowering, index, &own, layout)?);
    }
    map_to_lanes(lowering, result, layout, lanes);
    Ok(())
}

fn constant(lowering: &mut Lowering<'_>, ty: Type, holder: Type, props: u64, index: usize) -> Value {
    let bits = match ty.is_vector() || ty.width() > 64 {
        false => props.into(),
        true => match lowering.context.attr_data(Attr::from_u32(props as u32)) {
            AttrData::Dense { bits, .. } => bits[index % bits.len()],
            &AttrData::Number { bits, .. } => bits,
            _ => unreachable!("a constant holds numbers"),
        },
    };
    narrow::number(lowering, holder, bits)
}
