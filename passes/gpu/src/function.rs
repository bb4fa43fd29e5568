//! The conversion of one function: what is legal, the patterns, the signature and the attributes.

use waveloom_core::entity::EntityRef;
use waveloom_core::pass::PassContext;
use waveloom_core::rewrite::{self, Conversion, Converter, Legality, Parts, Pattern, Rules, Types, require};
use waveloom_core::text::MAX_NESTING;
use waveloom_core::{
    Attr, AttrData, Attributes, Block, Body, Build, Context, Loc, Name, Op, Result, Type, Unit, Value, bail,
    builtin,
};
use waveloom_dialects::cfg::attrs;
use waveloom_dialects::{alu, arith, func, gpu, kernel, math, scf, vector};
use waveloom_transforms::CONVERT_SCF_TO_CF;

use crate::memrefs::{self, MemRef};
use crate::symbols::{DeviceModule, is_kernel};
use crate::{affine, control, elements, memory, threads, transfers, vectors, views};

waveloom_core::include_loom!("to_kernel");

pub(crate) struct ToKernel<'a> {
    pub function: &'a Unit,
    pub module: &'a DeviceModule<'a>,
    /// For each op, whether the group may wait for all its work-items somewhere inside it.
    pub waits_inside: Vec<bool>,
    /// The attributes of each new argument.
    argument_attrs: Vec<Attr>,
}

pub(crate) type Lowering<'a> = Converter<'a, ToKernel<'a>>;

pub(crate) fn convert(
    function: &Unit,
    name: Name,
    module: &DeviceModule<'_>,
    pass: &mut PassContext<'_>,
) -> Result<Unit> {
    let (context, body) = (pass.context, &function.body);
    if body.entry().is_none() {
        bail!(function.loc, "a kernel needs a body");
    }
    if body.walk(Body::ROOT).any(|op| needs_branches(body, op)) {
        check_nesting(body)?;
        let mut flat = function.clone();
        CONVERT_SCF_TO_CF.with_defaults().run(&mut flat, pass)?;
        return convert(&flat, name, module, pass);
    }
    let waits_inside = waits_inside(body, module);
    let state = ToKernel { function, module, waits_inside, argument_attrs: Vec::new() };
    let (body, ToKernel { argument_attrs, .. }) = rewrite::convert(context, function, state)?;

    let mut unit = Unit::new(kernel::FUNC, function.loc);
    let inputs: Types =
        body.args(body.entry().expect("it had a body")).iter().map(|&it| body.ty(it)).collect();
    let mut results = Types::new();
    for &ty in function.attrs.signature(context).unwrap_or_default().1 {
        results.extend(types_for(context, ty, function.loc)?);
    }
    unit.attrs.set_string(context, builtin::SYMBOL_NAME, context.text(name));
    unit.attrs.set(context, builtin::FUNCTION_TYPE, AttrData::Type(context.function_type(&inputs, &results)));
    if argument_attrs.iter().any(|&attr| attr != no_attributes(context)) {
        unit.attrs.set(context, attrs::ARG_ATTRS, AttrData::Array(argument_attrs.into()));
    }
    if is_kernel(context, function) {
        copy_attributes(context, &function.attrs, &mut unit.attrs, KERNEL_ATTRIBUTES);
    } else {
        unit.attrs.set(context, kernel::DEVICE, AttrData::Unit);
    }
    unit.body = body;
    Ok(unit)
}

/// MLIR's attributes that we heed, each with our name for it.
const KERNEL_ATTRIBUTES: &[(&str, &str)] = &[
    (threads::KNOWN_BLOCK_SIZE, attrs::GROUP_SIZE),
    (threads::KNOWN_GRID_SIZE, attrs::GRID_SIZE),
    ("rocdl.max_flat_work_group_size", attrs::MAX_GROUP_SIZE),
    ("rocdl.waves_per_eu", attrs::MIN_WAVES),
];
const ARGUMENT_ATTRIBUTES: &[(&str, &str)] =
    &[("llvm.noalias", attrs::NO_ALIAS), ("llvm.readonly", attrs::READ_ONLY), ("llvm.align", attrs::ALIGN)];

fn copy_attributes(context: &Context, from: &Attributes, to: &mut Attributes, names: &[(&str, &str)]) {
    for &(theirs, ours) in names {
        if let Some(value) = from.get(context, theirs) {
            to.insert(context, ours, value);
        }
    }
}

fn no_attributes(context: &Context) -> Attr {
    context.attr(AttrData::Dictionary(Attributes::default()))
}

/// Whether an op is structured control flow that the `kernel` dialect has no op for.
fn needs_branches(body: &Body, op: Op) -> bool {
    match body.opcode(op) {
        scf::FOR => scf::ForOp(op).unsigned_cmp(body),
        opcode => matches!(opcode, scf::INDEX_SWITCH | scf::EXECUTE_REGION | scf::PARALLEL | scf::FORALL),
    }
}

/// Each dimension of a parallel loop becomes a loop of its own, which the parser's limit on nesting has not counted.
fn check_nesting(body: &Body) -> Result<()> {
    let levels = |op| match body.opcode(op) {
        scf::PARALLEL | scf::FORALL => body.args(body.blocks(body.regions(op)[0])[0]).len(),
        _ => 1,
    };
    for op in body.walk(Body::ROOT).filter(|&op| !body.regions(op).is_empty()) {
        if levels(op) + body.ancestors(op).map(levels).sum::<usize>() > MAX_NESTING {
            bail!(
                body.loc(op),
                "loops may nest only {MAX_NESTING} deep, counting each dimension of a parallel one"
            );
        }
    }
    Ok(())
}

/// Whether an op waits for the whole group, with a promise that all of it comes. Without one, the verifier must see that.
pub(crate) fn waits(body: &Body, op: Op) -> bool {
    match body.opcode(op) {
        gpu::ALL_REDUCE => gpu::AllReduceOp(op).uniform(body),
        opcode => opcode == gpu::BARRIER,
    }
}

/// It must be exact, since the conditions of these ops are then promised to be uniform.
fn waits_inside(body: &Body, module: &DeviceModule<'_>) -> Vec<bool> {
    let mut is_around = vec![false; body.op_count()];
    for op in body.walk(Body::ROOT) {
        let opcode = body.opcode(op);
        if waits(body, op) || opcode == func::CALL && module.waiting.contains(&func::CallOp(op).callee(body))
        {
            for around in body.ancestors(op) {
                if std::mem::replace(&mut is_around[around.index()], true) {
                    break;
                }
            }
        }
    }
    is_around
}

/// The types of the values that hold one of this type.
fn types_for(context: &Context, ty: Type, loc: Loc) -> Result<Types> {
    match ty.element() {
        element if element.is_int() || element.is_float() || element == Type::INDEX => {
            Ok(Types::from_slice(&[ty]))
        }
        _ if context.is_memref(ty) => Ok(MemRef::of(context, ty, loc)?.part_types(context)),
        _ if elements::is_spread(context, ty) => {
            let (count, element) =
                (elements::shape(context, ty, loc)?.iter().product(), context.element_type(ty));
            Ok(Types::from_elem(types_for(context, element, loc)?[0], count))
        }
        _ => bail!(loc, "the type {} is not supported in a kernel", context.display(ty)),
    }
}

/// Whether an op only computes numbers, in a way that every level knows.
fn is_arithmetic(c: &Lowering<'_>, op: Op) -> bool {
    matches!(c.source.opcode(op).dialect(), arith::TAG | math::TAG | alu::TAG)
}

impl<'a> Conversion<'a> for ToKernel<'a> {
    fn legality(c: &Lowering<'a>, op: Op) -> Legality {
        let mut values = c.source.operands(op).iter().copied().chain(c.source.results(op));
        let is_whole = |value| c.source.ty(value).element().is_number();
        if is_arithmetic(c, op) && values.all(is_whole) { Legality::Retyped } else { Legality::Illegal }
    }

    fn rules() -> Option<Rules<'static, Lowering<'a>>> {
        Some(Rules::new(&RULES))
    }

    fn patterns() -> Vec<Pattern<Lowering<'a>>> {
        let last = vec![
            Pattern::new("elementwise", &[], vectors::elementwise).when(|c, op| {
                let is_memref = |&value: &Value| c.context.is_memref(c.source.ty(value));
                let computes = is_arithmetic(c, op) || c.source.opcode(op) == vector::FMA;
                require(computes && !c.source.operands(op).iter().any(is_memref), "it is not arithmetic")
            }),
            Pattern::new("refuse", &[], refuse),
        ];
        let groups = [
            memory::patterns(),
            affine::patterns(),
            threads::patterns(),
            control::patterns(),
            views::patterns(),
            transfers::patterns(),
            vectors::patterns(),
            last,
        ];
        groups.into_iter().flatten().collect()
    }

    fn convert_type(c: &Lowering<'a>, value: Value) -> Result<Types> {
        types_for(c.context, c.source.ty(value), c.loc)
    }

    fn convert_signature(c: &mut Lowering<'a>, entry: Block) -> Result<()> {
        let (context, function, block) = (c.context, c.state.function, c.block(entry));
        let count = function.attrs.signature(context).unwrap_or_default().0.len();
        let (arguments, attributions) = c.source.args(entry).split_at(count);
        for (index, &argument) in arguments.iter().enumerate() {
            let mut own = Attributes::default();
            if context.is_memref(c.source.ty(argument)) && is_kernel(context, function) {
                memrefs::kernel_argument(c, argument, block)?;
                copy_attributes(
                    context,
                    attrs::of_argument(context, &function.attrs, index),
                    &mut own,
                    ARGUMENT_ATTRIBUTES,
                );
            } else {
                let (types, loc) = (Self::convert_type(c, argument)?, c.source.value_loc(argument));
                let parts: Parts = types.iter().map(|&ty| c.body_mut().add_arg_at(block, ty, loc)).collect();
                c.map(argument, &parts);
            }
            let count = c.body().args(block).len();
            c.state.argument_attrs.push(context.attr(AttrData::Dictionary(own)));
            c.state.argument_attrs.resize(count, no_attributes(context));
        }
        let shared = function.attrs.int(context, gpu::WORKGROUP_ATTRIBUTIONS).unwrap_or(0) as usize;
        attributions
            .iter()
            .enumerate()
            .try_for_each(|(index, &buffer)| memory::attribution(c, buffer, index < shared))
    }
}

fn refuse(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    bail!(c.loc, "'{}' is not supported in a kernel", c.context.op_name(c.source.opcode(op)))
}
