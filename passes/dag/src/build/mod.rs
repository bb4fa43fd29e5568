//! `convert-cfg-to-dag`: builds, legalises and combines in one conversion.
//!
//! Requires a kernel with no calls and no switches. Ensures a `dag.func` with the same blocks and edges, whose nodes
//! are all legal for the target, and none of which is dead.

mod arithmetic;
mod bits;
mod chains;
mod effects;
mod foreign;
mod frames;
mod low_half;
mod matrix;
mod memory;
mod merging;
mod narrow;
mod objects;
mod pointers;
mod types;
mod vectors;

use std::cell::Cell;

use rustc_hash::{FxBuildHasher, FxHashMap};
use waveloom_core::pass::{PassContext, Preserved};
use waveloom_core::rewrite::{Conversion, Converter, Legality, Parts, Pattern, Types, convert};
use waveloom_core::transform::{is_pure, remove_dead_code};
use waveloom_core::{
    AttrData, Attributes, Block, Build, Diagnostic, Node, Op, Result, Type, Unit, Value, bail, builtin,
};
use waveloom_dialects::cfg::{self, KernelArguments, attrs};
use waveloom_dialects::dag;

use self::chains::Chains;
use self::frames::Frames;
pub(crate) use self::memory::argument_bytes;
use self::merging::Merging;
pub(crate) use self::narrow::number;
use self::objects::Objects;
use crate::actions::Actions;
use crate::known_bits::RecentBits;
use crate::nodes::Leaf;
use crate::{KnownBits, Nodes, Target};

/// With room for so many, most kernels never grow the table.
const USUAL_LEAVES: usize = 48;

pub(crate) struct DagBuilder<'a> {
    pub target: &'a dyn Target,
    pub actions: Actions<'a>,
    pub known_bits: KnownBits,
    pub recent_bits: RecentBits,
    pub flushes_f32: bool,
    pub required_group_size: &'a [u64],
    pub leaves: FxHashMap<Leaf, Value>,
    /// The first op that could not be legalised.
    pub refusal: Option<Diagnostic>,
    function_attrs: &'a Attributes,
    arguments: &'a KernelArguments,
    reads_hidden_arguments: bool,
    frames: &'a Frames,
    /// The last type that took steps to make legal. An op's operands, and its neighbours, mostly have the same.
    last_layout: Cell<Option<(Type, types::Layout)>>,
    chains: Chains,
    objects: Objects,
    merging: Merging,
    /// The low halves that edges pass, by the whole value.
    passed_halves: FxHashMap<Value, Value>,
}

/// What the patterns get.
type Lowering<'a> = Converter<'a, DagBuilder<'a>>;

pub fn build_dag(unit: &mut Unit, pass: &mut PassContext<'_>, target: &dyn Target) -> Result<Preserved> {
    let context = pass.context;
    if !unit.attrs.has(context, attrs::KERNEL) || unit.body.entry().is_none() {
        bail!(
            unit.loc,
            "'@{}' is not a kernel with a body: other functions must be inlined",
            unit.name(context)
        );
    }
    foreign::refuse(context, &unit.body, target.vendor())?;
    let arguments = KernelArguments::of(context, unit)?;
    let frames = Frames::lay_out(unit, &arguments, pass, target)?;
    let builder = DagBuilder {
        target,
        actions: Actions::new(target),
        known_bits: KnownBits::new(context, &unit.attrs),
        recent_bits: RecentBits::default(),
        flushes_f32: unit.attrs.has(context, attrs::FLUSH_F32),
        required_group_size: unit.attrs.ints(context, attrs::GROUP_SIZE).unwrap_or_default(),
        leaves: FxHashMap::with_capacity_and_hasher(USUAL_LEAVES, FxBuildHasher),
        refusal: None,
        function_attrs: &unit.attrs,
        arguments: &arguments,
        reads_hidden_arguments: false,
        frames: &frames,
        last_layout: Cell::default(),
        chains: Chains::default(),
        objects: Objects::new(unit, pass),
        merging: Merging::default(),
        passed_halves: FxHashMap::default(),
    };
    let (mut body, DagBuilder { refusal, reads_hidden_arguments, .. }) = convert(context, unit, builder)?;
    refusal.map_or(Ok(()), Err)?;
    remove_dead_code(&mut body, |body, op| is_pure(context, body, op) || memory::is_plain_load(body, op));

    (unit.opcode, unit.body) = (dag::FUNC, body);
    unit.attrs.set(context, builtin::FUNCTION_TYPE, AttrData::Type(context.function_type(&[], &[])));
    unit.attrs.remove(context, attrs::ARG_ATTRS);
    arguments.record(context, &mut unit.attrs);
    frames.record(context, &mut unit.attrs);
    if reads_hidden_arguments {
        unit.attrs.set(context, attrs::HIDDEN_ARGUMENTS, AttrData::Unit);
    }
    Ok(Preserved::Nothing)
}

impl DagBuilder<'_> {
    /// The first op that was built, in the entry block.
    pub fn first_op(&self) -> Op {
        self.chains.first_op()
    }

    pub fn hidden_offset(&mut self) -> u32 {
        self.reads_hidden_arguments = true;
        self.arguments.hidden_offset()
    }
}

impl<'a> Conversion<'a> for DagBuilder<'a> {
    fn legality(_: &Lowering<'a>, _: Op) -> Legality {
        Legality::Illegal
    }

    fn patterns() -> Vec<Pattern<Lowering<'a>>> {
        let control = Pattern::new("terminator", &[cfg::BR, cfg::COND_BR, cfg::RETURN], terminator);
        let lanewise =
            Pattern::new("lane-by-lane", &[], arithmetic::lane_by_lane).when(arithmetic::is_lanewise);
        [
            &[low_half::pattern(), arithmetic::reciprocal_root(), matrix::pattern(), control][..],
            &[Pattern::new("wave-size", &[cfg::WAVE_SIZE], wave_size)],
            &memory::patterns(),
            &pointers::patterns(),
            &vectors::patterns(),
            &[lanewise, effects::pattern()],
        ]
        .concat()
    }

    fn convert_type(lowering: &Lowering<'a>, value: Value) -> Result<Types> {
        if low_half::is_narrow(lowering.source, value) {
            return Ok(Types::from_slice(&[Type::I32]));
        }
        Ok(types::Layout::of_value(lowering, value)?.part_types())
    }

    fn materialize(lowering: &mut Lowering<'a>, values: &[Value], _: &[Type]) -> Parts {
        Parts::from_slice(&[low_half::for_edge(lowering, values[0])])
    }

    fn convert_signature(lowering: &mut Lowering<'a>, entry: Block) -> Result<()> {
        memory::kernel_arguments(lowering, entry)
    }

    fn enter_block(lowering: &mut Lowering<'a>, block: Block) {
        let state = &mut lowering.state;
        state.merging.plan(lowering.context, lowering.source, &state.objects, block);
        chains::start(lowering);
        if Some(block) != lowering.source.entry() {
            low_half::widen_arguments(lowering, block);
        }
    }

    #[inline]
    fn build_value(lowering: &mut Lowering<'a>, node: Node<'_>) -> Value {
        Nodes(lowering).value(node)
    }
}

fn terminator(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    chains::finish(lowering);
    let source = lowering.source;
    if !source.attrs(op).is_empty() {
        return lowering.copy(op, true);
    }
    let operands = lowering.all_parts(source.operands(op));
    let node = Node { operands: &operands, ..source.node(op, &[]) };
    lowering.with_edges_of(op, |lowering| Ok(lowering.emit(node))).map(drop)
}

fn wave_size(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let size = waveloom_dialects::arith::int(lowering, Type::I32, lowering.state.target.wave_size().into());
    lowering.map(lowering.source.result(op, 0), &[size]);
    Ok(())
}
