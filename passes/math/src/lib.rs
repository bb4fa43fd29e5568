//! The `expand-math` pass: the functions of `math`, and the ops of `arith` that no target has, become those that all do.
//!
//! The rules in `src/rules` say how, and docs/math.md how accurately. Requires a `cfg.func` that is not structurized
//! yet, since a large angle takes a branch and an integer power a loop. Every work-item comes out of those again.

mod expander;
mod two_over_pi;

use waveloom_core::pass::{PassContext, PassDef, PassRules, Preserved};
use waveloom_core::rewrite::Parts;
use waveloom_core::transform::Pinned;
use waveloom_core::{Body, Build, Builder, Node, Op, Opcode, Result, Type, Unit, Value};
use waveloom_dialects::cfg::{self, Vendor};
use waveloom_dialects::{alu, arith, math};

use self::expander::Expander;

pub const PASSES: &[PassDef] = &[PassDef {
    name: "expand-math",
    summary: "Writes the mathematical functions with plain arithmetic, to a few ulps for every operand",
    anchor: Some(cfg::FUNC),
    options: &[],
    create: |_| Box::new(expand_math),
}];

pub static RULES: &[PassRules] = &[PassRules { pass: "expand-math", table: &expander::RULES }];

fn expand_math(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let ops: Vec<Op> =
        function.body.ops_in(Body::ROOT).filter(|&op| is_expanded(function.body.opcode(op))).collect();
    if ops.is_empty() || Pinned::holds(pass.context, function) {
        return Ok(Preserved::Everything);
    }
    let (body, vendor) = (&mut function.body, Vendor::of(pass.context, pass.parent_attrs));
    // From the last, so that splitting a block moves only the ops up to the split before.
    for &op in ops.iter().rev() {
        cfg::check_lanes(body.ty(body.result(op, 0)), body.loc(op))?;
        let results = results(&mut Expander::new(Builder::before(pass.context, body, op), vendor), op);
        body.replace(op, &results);
    }
    Ok(Preserved::Nothing)
}

#[rustfmt::skip]
fn is_expanded(opcode: Opcode) -> bool {
    use math::*;
    match opcode {
        ABSF | SQRT | FLOOR | CEIL | TRUNC | ROUND | ROUNDEVEN | COPYSIGN | FMA | ABSI | CTLZ | CTTZ | CTPOP => false,
        arith::CEILDIVUI | arith::CEILDIVSI | arith::FLOORDIVSI
        | arith::ADDUI_EXTENDED | arith::MULUI_EXTENDED | arith::MULSI_EXTENDED => true,
        _ => opcode.dialect() == TAG,
    }
}

fn results(b: &mut Expander<'_>, op: Op) -> Parts {
    let (operands, types) = (Parts::from_slice(b.body().operands(op)), b.body().result_types(op));
    let node = Node {
        opcode: b.body().opcode(op),
        operands: &operands,
        types: &types[..1],
        props: b.body().props(op),
    };
    let opcodes = match node.opcode {
        arith::ADDUI_EXTENDED => {
            let sum = arith::addi(b, operands[0], operands[1]);
            return Parts::from_slice(&[sum, arith::cmpi(b, sum, operands[0], arith::IntPredicate::Ult)]);
        }
        arith::MULUI_EXTENDED => &[arith::MULI, alu::MULHIU][..],
        arith::MULSI_EXTENDED => &[arith::MULI, alu::MULHIS],
        math::SINCOS => &[math::SIN, math::COS],
        _ => &[node.opcode],
    };
    opcodes.iter().map(|&opcode| each_lane(b, Node { opcode, ..node })).collect()
}

/// The rules are for scalars.
fn each_lane(b: &mut Expander<'_>, node: Node<'_>) -> Value {
    let ty = node.types[0];
    if !ty.is_vector() {
        return in_single(b, node);
    }
    (0..ty.lanes()).fold(cfg::undef(b, ty), |all, lane| {
        let lane = arith::int(b, Type::I32, lane.into());
        let operands: Parts = node.operands.iter().map(|&operand| cfg::extract(b, operand, lane)).collect();
        let value = in_single(b, Node { operands: &operands, types: &[ty.element()], ..node });
        cfg::insert(b, all, value, lane)
    })
}

/// A result of 16 bits is rounded from an `f32`.
fn in_single(b: &mut Expander<'_>, node: Node<'_>) -> Value {
    let ty @ (Type::F16 | Type::BF16) = node.types[0] else { return b.value(node) };
    let widen = |&value: &Value| if b.ty(value) == ty { arith::extf(b, value, Type::F32) } else { value };
    let operands: Parts = node.operands.iter().map(widen).collect();
    let wide = b.value(Node { operands: &operands, types: &[Type::F32], ..node });
    arith::truncf(b, wide, ty)
}
