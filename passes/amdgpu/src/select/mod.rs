//! `select-gcn`: replaces each node of a DAG with instructions, by the rules in the `.loom` files here.
//!
//! Requires a legal DAG of a structurized kernel. Ensures that every node is a `gcn` or `machine` op or only a chain,
//! and that each value has a register class: scalar where it is uniform and the scalar unit can compute it.
//! What a rule folded into its user is still selected, and left for `linearize` to drop.

mod addresses;
mod atomics;
mod control;
mod freeze;
mod hooks;
mod inputs;
mod intrinsics;
mod matrix;
mod memory;
mod memory_rows;
mod operands;
mod origins;
mod placement;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::smallvec;
use waveloom_cfg::{Uniformity, check_structurized};
use waveloom_core::entity::SecondaryMap;
use waveloom_core::meaning::Scalar;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::rewrite::{Conversion, Converter, Legality, Parts, Pattern, Rules, Types, convert};
use waveloom_core::{AttrData, Block, Build, Loc, Node, Op, Opcode, Result, Type, Unit, Value, bail};
use waveloom_dag::{KnownBits, check_legal};
use waveloom_dialects::gcn::{self, Inputs};
use waveloom_dialects::machine::{self, Class, Registers};
use waveloom_dialects::{amdgpu, arith, cfg, dag};
use waveloom_gcn_isa::Chip;

pub(crate) use self::atomics::is_native as has_native_atomic;
use self::hooks::Signed;
use self::inputs::LiveIns;
pub(crate) use self::intrinsics::EFFECTS;
use self::placement::RecentCopies;
use crate::legalize::Gcn;

pub use hooks::RULES;

pub const SELECT_GCN: PassDef = PassDef {
    name: "select-gcn",
    summary: "Selects GCN instructions for the nodes of a DAG",
    anchor: Some(dag::FUNC),
    options: &[],
    create: |_| Box::new(select),
};

/// With room for so many, most kernels never grow the table.
const USUAL_IMMEDIATES: usize = 48;

struct Selector {
    chip: &'static Chip,
    /// The location of what serves the whole kernel.
    kernel: Loc,
    uniformity: Uniformity,
    known_bits: KnownBits,
    inputs: Inputs,
    live_ins: LiveIns,
    immediates: FxHashMap<u64, Value>,
    /// The results of `negf` and `absf`, which users may take as modifiers.
    signed: SecondaryMap<Value, Option<Signed>>,
    copies: RecentCopies,
    has_matrices: bool,
    /// Whether a work-group is never more than one wave.
    is_one_wave: bool,
}

/// What rules, hooks and patterns work on.
type Selection<'a> = Converter<'a, Selector>;

fn select(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let (context, target @ Gcn { chip, .. }) = (pass.context, &Gcn::for_kernel(unit, pass)?);
    check_legal(context, &unit.body, target)?;
    let selector = Selector {
        chip,
        kernel: unit.loc,
        uniformity: check_structurized(context, unit, &mut pass.analyses)?,
        known_bits: KnownBits::new(context, &unit.attrs).across_blocks(),
        inputs: inputs::used(chip, &unit.body),
        live_ins: LiveIns::default(),
        immediates: FxHashMap::with_capacity_and_hasher(USUAL_IMMEDIATES, FxBuildHasher),
        signed: SecondaryMap::new(),
        copies: RecentCopies::default(),
        has_matrices: false,
        is_one_wave: cfg::attrs::max_group_size(context, &unit.attrs) <= chip.wave_size,
    };
    let (body, Selector { inputs, has_matrices, .. }) = convert(context, unit, selector)?;
    unit.body = body;
    inputs.record(context, &mut unit.attrs);
    if has_matrices {
        unit.attrs.set(context, machine::attrs::UNPLACED_SUMS, AttrData::Unit);
    }
    Ok(Preserved::Nothing)
}

impl<'a> Conversion<'a> for Selector {
    fn legality(selection: &Selection<'a>, op: Op) -> Legality {
        match selection.source.opcode(op) {
            dag::ENTRY | dag::JOIN | dag::ROOT if !selection.source.is_plain(op) => Legality::Legal,
            _ => Legality::Illegal,
        }
    }

    fn rules() -> Option<Rules<'static, Selection<'a>>> {
        Some(hooks::rules())
    }

    fn patterns() -> Vec<Pattern<Selection<'a>>> {
        vec![
            Pattern::new("constant", &[arith::CONSTANT, cfg::UNDEF], constant),
            Pattern::new("chain", &[dag::ENTRY, dag::JOIN, dag::ROOT], chain),
            Pattern::new("load", &[dag::LOAD], memory::load),
            Pattern::new("store", &[dag::STORE], memory::store),
            Pattern::new("terminator", &[cfg::BR, cfg::COND_BR, cfg::RETURN], control::terminator),
            Pattern::new("input", inputs::ROOTS, inputs::input),
            Pattern::new("atomic", &[dag::ATOMIC_UPDATE, dag::COMPARE_EXCHANGE], atomics::update),
            Pattern::new("matrix", &[amdgpu::MFMA], matrix::multiply_add),
            Pattern::new("fence", &[dag::FENCE], atomics::fence),
            Pattern::new("barrier", &[dag::BARRIER], atomics::barrier),
            Pattern::new("effect", EFFECTS, intrinsics::effect),
            Pattern::new("dpp", &[amdgpu::DPP], intrinsics::dpp),
        ]
    }

    /// Only block arguments need this. Floats go to vector registers, where nearly every use of one is.
    fn convert_type(selection: &Selection<'a>, value: Value) -> Result<Types> {
        let (ty, is_divergent) = (selection.source.ty(value), selection.state.uniformity.is_divergent(value));
        Ok(smallvec![match ty {
            dag::CHAIN_TYPE => ty,
            Type::I1 if is_divergent => gcn::MASK,
            Type::I32 | Type::I64 | Type::I1 if !is_divergent => Class::Scalar.sized(dwords(ty)),
            _ => Class::Vector.sized(dwords(ty)),
        }])
    }

    fn materialize(selection: &mut Selection<'a>, values: &[Value], types: &[Type]) -> Parts {
        let Registers { class, size, .. } = Registers::of(types[0]).expect("block arguments are registers");
        smallvec![placement::for_edge(selection, values[0], class, size)]
    }

    fn enter_block(selection: &mut Selection<'a>, _: Block) {
        selection.state.copies.forget();
    }

    fn convert_signature(selection: &mut Selection<'a>, entry: Block) -> Result<()> {
        if !selection.source.args(entry).is_empty() {
            bail!(selection.loc, "a 'dag.func' takes no values: it loads its arguments");
        }
        inputs::define(selection);
        Ok(())
    }

    fn can_build(selection: &Selection<'a>, opcode: Opcode) -> bool {
        gcn::row(opcode).is_none_or(|row| selection.state.chip.has(row))
    }

    #[inline]
    fn build_op(selection: &mut Selection<'a>, node: Node<'_>) -> Op {
        match gcn::row(node.opcode) {
            Some(row) => operands::instruction_for_rule(selection, row, node),
            None => selection.emit(node),
        }
    }

    fn build_constant(selection: &mut Selection<'a>, value: Scalar) -> Value {
        placement::immediate(selection, value.signed() as i64)
    }
}

/// The registers that hold a value of a legal type.
fn dwords(ty: Type) -> u32 {
    if ty == Type::I1 { gcn::MASK_SIZE } else { (ty.width() * ty.lanes()).div_ceil(32) }
}

/// A node that only orders others stays as it is. With no attributes, that takes less than the driver's copy.
fn chain(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let (source, result) = (selection.source, selection.source.results(op).next());
    let (operands, ty) = (selection.all_parts(source.operands(op)), result.map(|_| dag::CHAIN_TYPE));
    let new = selection.emit(Node::new(source.opcode(op), &operands, ty.as_slice()));
    if let Some(result) = result {
        selection.map(result, &[selection.body().result(new, 0)]);
    }
    Ok(())
}

fn constant(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let result = selection.source.result(op, 0);
    let ty = selection.source.ty(result);
    let value = match arith::as_scalar(selection.source, result) {
        Some(value) => Selector::build_constant(selection, value),
        // A uniform boolean must have all of its bits equal.
        None if ty == Type::I1 => placement::immediate(selection, 0),
        None => machine::undef(selection, Class::Scalar.sized(dwords(ty))),
    };
    selection.map(result, &[value]);
    Ok(())
}
