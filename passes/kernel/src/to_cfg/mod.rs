//! `convert-kernel-to-cfg`.
//!
//! Requires a `kernel.func` that verifies. Ensures a `cfg.func`, marked `kernel` unless it was `device`, with no op of
//! the `kernel` dialect: each buffer is a pointer with the sizes and strides that it carries, each `index` an `i64`, and
//! each region is blocks, laid out in the order of the source. The work-items that ran an op together still do.

mod collectives;
mod control;
mod memory;
mod vectors;

use std::cell::OnceCell;

use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::rewrite::{Conversion, Converter, Legality, Pattern, Rules, Types, convert};
use waveloom_core::{Attr, AttrData, Build, Node, Op, Opcode, Result, Type, Unit, Value, bail};
use waveloom_dialects::{arith, cfg, kernel};

waveloom_core::include_loom!("to_cfg");

pub const PASS: PassDef = PassDef {
    name: "convert-kernel-to-cfg",
    summary: "Lowers buffers to pointers, and structured control flow to branches",
    anchor: Some(kernel::FUNC),
    options: &[],
    create: |_| Box::new(run),
};

fn run(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    unit.body = convert(pass.context, unit, ToCfg { function: unit, variance: OnceCell::new() })
        .map(|(body, _)| body)?;
    unit.attrs = kernel::lowered_attributes(pass.context, &unit.attrs);
    for mark in [cfg::attrs::UNOPTIMIZED, cfg::attrs::ACCURATE_MATH] {
        unit.attrs.set(pass.context, mark, AttrData::Unit);
    }
    unit.opcode = cfg::FUNC;
    Ok(Preserved::Nothing)
}

struct ToCfg<'a> {
    function: &'a Unit,
    /// Computed for the first op that asks.
    variance: OnceCell<kernel::Variance>,
}

type Lowering<'a> = Converter<'a, ToCfg<'a>>;

impl<'a> Conversion<'a> for ToCfg<'a> {
    fn legality(c: &Lowering<'a>, op: Op) -> Legality {
        match c.source.opcode(op) {
            arith::INDEX_CAST | arith::INDEX_CASTUI => Legality::Illegal,
            arith::CONSTANT if is_index_vector(c.source.ty(c.source.result(op, 0))) => Legality::Illegal,
            arith::SELECT if c.context.is_memref(c.source.ty(c.source.result(op, 0))) => Legality::Illegal,
            opcode if opcode.dialect() == kernel::TAG => Legality::Illegal,
            _ => Legality::Retyped,
        }
    }

    fn rules() -> Option<Rules<'static, Lowering<'a>>> {
        Some(Rules::new(&RULES))
    }

    fn patterns() -> Vec<Pattern<Lowering<'a>>> {
        vec![
            Pattern::new("index-vector", &[arith::CONSTANT], index_vector),
            Pattern::new("load", &[kernel::LOAD, kernel::LOAD_VECTOR], memory::load),
            Pattern::new("store", &[kernel::STORE, kernel::STORE_VECTOR], memory::store),
            Pattern::new("atomic", &[kernel::ATOMIC_UPDATE, kernel::COMPARE_EXCHANGE], memory::atomic),
            Pattern::new("alloc", &[kernel::ALLOC], memory::alloc),
            Pattern::new("variable", &[kernel::VARIABLE], memory::variable),
            Pattern::new("view", &[kernel::VIEW], memory::view),
            Pattern::new("measure", &[kernel::DIM, kernel::STRIDE], memory::size_or_stride),
            Pattern::new("select-buffer", &[arith::SELECT], memory::select),
            Pattern::new("pack", &[kernel::PACK], vectors::pack),
            Pattern::new("vector-reduce", &[kernel::VECTOR_REDUCE], vectors::reduce),
            Pattern::new("wave-number", &[kernel::WAVE_ID, kernel::WAVE_COUNT], collectives::wave_number),
            Pattern::new("wave", &[kernel::WAVE_REDUCE, kernel::WAVE_SCAN], collectives::over_wave),
            Pattern::new("group", &[kernel::GROUP_REDUCE, kernel::GROUP_SCAN], collectives::over_group),
            Pattern::new("fence", &[kernel::FENCE], memory::fence),
            Pattern::new("barrier", &[kernel::BARRIER], memory::barrier),
            Pattern::new("for", &[kernel::FOR], control::for_loop),
            Pattern::new("while", &[kernel::WHILE], control::while_loop),
            Pattern::new("if", &[kernel::IF], control::conditional),
            Pattern::new("call", &[kernel::CALL], control::call),
            Pattern::new("return", &[kernel::RETURN], control::leave),
        ]
    }

    fn convert_type(c: &Lowering<'a>, value: Value) -> Result<Types> {
        Ok(kernel::lowered_types(c.context, c.source.ty(value)).collect())
    }

    fn build_op(c: &mut Lowering<'a>, node: Node<'_>) -> Op {
        let types: Types = node.types.iter().map(|&ty| kernel::lowered_type(c.context, ty)).collect();
        c.emit(Node { types: &types, ..node })
    }
}

/// An addition or a multiplication that promises not to wrap.
fn promising(
    c: &mut Lowering,
    opcode: Opcode,
    operands: [Value; 2],
    overflow_flags: arith::Overflow,
) -> Value {
    c.value(
        Node::new(opcode, &operands, &[c.ty(operands[0])]).with_props(arith::AddiProps { overflow_flags }),
    )
}

fn is_index_vector(ty: Type) -> bool {
    ty.is_vector() && ty.element() == Type::INDEX
}

/// The elements of a vector are an attribute, which has a type of its own.
fn index_vector(c: &mut Lowering, op: Op) -> Result<()> {
    let AttrData::Dense { ty, bits } = c.context.attr_data(Attr::from_u32(c.source.props(op) as u32)) else {
        bail!(c.loc, "a constant vector must be a dense list of its elements");
    };
    let constant = arith::constant_lanes(c, ty.with_element(Type::I64), bits);
    c.map(c.source.result(op, 0), &[constant]);
    Ok(())
}
