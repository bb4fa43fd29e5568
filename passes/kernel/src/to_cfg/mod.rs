//! `convert-kernel-to-cfg`.
//!
//! Requires a `kernel.func` that verifies. Ensures a `cfg.func`, marked `kernel` unless it was `device`, with no op of
//! the `kernel` dialect: each buffer is a pointer with the sizes and strides that it carries, each `index` an `i64`, and
//! each region is blocks, laid out in the order of the source. The work-items that ran an op together still do. An op of
//! another dialect is refused if that would make it invalid.

mod collectives;
mod control;
mod memory;
mod vectors;

use std::cell::{Cell, OnceCell};

use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::rewrite::{Conversion, Converter, Legality, Pattern, Rules, Types, convert};
use waveloom_core::verify::verify_nested;
use waveloom_core::{Attr, AttrData, Build, Diagnostic, Node, Op, Opcode, Result, Type, Unit, Value, bail};
use waveloom_dialects::{arith, cfg, kernel, math};

waveloom_core::include_loom!("to_cfg");

pub const PASS: PassDef = PassDef {
    name: "convert-kernel-to-cfg",
    summary: "Lowers buffers to pointers, and structured control flow to branches",
    anchor: Some(kernel::FUNC),
    options: &[],
    create: |_| Box::new(run),
};

fn run(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let state = ToCfg { function: unit, variance: OnceCell::new(), is_in_doubt: Cell::new(false) };
    let (body, ToCfg { is_in_doubt, .. }) = convert(pass.context, unit, state)?;
    unit.body = body;
    unit.attrs = kernel::lowered_attributes(pass.context, &unit.attrs);
    for mark in [cfg::attrs::UNOPTIMIZED, cfg::attrs::ACCURATE_MATH] {
        unit.attrs.set(pass.context, mark, AttrData::Unit);
    }
    unit.opcode = cfg::FUNC;
    if is_in_doubt.get() {
        verify_nested(pass.context, unit, pass.symbols).map_err(refusal)?;
    }
    Ok(Preserved::Nothing)
}

fn refusal(fault: Diagnostic) -> Diagnostic {
    let message = "lower this op first, since in 'cfg' it would be invalid";
    Diagnostic::error(fault.loc(), format!("{message}: {}", fault.message()))
}

struct ToCfg<'a> {
    function: &'a Unit,
    /// Computed for the first op that asks.
    variance: OnceCell<kernel::Variance>,
    /// Whether some op was copied that [`may_become_invalid`].
    is_in_doubt: Cell<bool>,
}

type Lowering<'a> = Converter<'a, ToCfg<'a>>;

impl<'a> Conversion<'a> for ToCfg<'a> {
    fn legality(c: &Lowering<'a>, op: Op) -> Legality {
        match c.source.opcode(op) {
            arith::INDEX_CAST | arith::INDEX_CASTUI => Legality::Illegal,
            arith::CONSTANT if is_index_vector(c.source.ty(c.source.result(op, 0))) => Legality::Illegal,
            arith::SELECT if c.context.is_memref(c.source.ty(c.source.result(op, 0))) => Legality::Illegal,
            opcode if opcode.dialect() == kernel::TAG => Legality::Illegal,
            _ => {
                c.state.is_in_doubt.update(|before| before || may_become_invalid(c, op));
                Legality::Retyped
            }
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

/// Whether a copy has other types or blocks, which the op is not known to admit.
fn may_become_invalid(c: &Lowering, op: Op) -> bool {
    let (source, opcode) = (c.source, c.source.opcode(op));
    let is_buffer = |value| c.context.is_memref(source.ty(value));
    if matches!(opcode.dialect(), arith::TAG | math::TAG) {
        return matches!(opcode, arith::CONSTANT | arith::BITCAST) && is_buffer(source.result(op, 0));
    }
    let mut values = source.operands(op).iter().copied().chain(source.results(op));
    !source.regions(op).is_empty() || values.any(|it| is_buffer(it) || source.ty(it).element() == Type::INDEX)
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
