//! What the declarations of the `gpu` dialect cannot say.

use waveloom_core::verify::{Surroundings, same_types};
use waveloom_core::{AttrData, Body, Context, Loc, Op, Result, Symbol, Type, Unit, Value, bail};

use super::*;

pub(super) fn function(context: &Context, unit: &Unit) -> Result<()> {
    let Some(function) = Function::of(context, unit) else {
        bail!(
            unit.loc,
            "a 'gpu.func' needs a body that takes its arguments and its '{WORKGROUP_ATTRIBUTIONS}'"
        );
    };
    if function.is_kernel && unit.attrs.signature(context).is_some_and(|(_, results)| !results.is_empty()) {
        bail!(unit.loc, "a kernel has no results: write them to a buffer");
    }
    for name in ["known_block_size", "known_grid_size", "known_cluster_size"] {
        if unit.attrs.ints(context, name).is_some_and(|sizes| sizes.len() != 3) {
            bail!(unit.loc, "'{name}' must have three sizes");
        }
    }
    buffers(context, &unit.body, unit.loc, (function.workgroup, function.private))
}

fn buffers(
    context: &Context,
    body: &Body,
    loc: Loc,
    (workgroup, private): (&[Value], &[Value]),
) -> Result<()> {
    match workgroup.iter().chain(private).find(|&&buffer| !context.is_memref(body.ty(buffer))) {
        Some(&other) => {
            bail!(loc, "a workgroup or private buffer is a memref, not '{}'", context.display(body.ty(other)))
        }
        None => Ok(()),
    }
}

fn clusters(loc: Loc, sizes: [Option<Value>; 3]) -> Result<()> {
    if sizes.iter().any(|size| size.is_some() != sizes[0].is_some()) {
        bail!(loc, "a cluster has three sizes");
    }
    Ok(())
}

pub(super) fn launch(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (view, loc) = (LaunchOp(op), body.loc(op));
    clusters(loc, [view.cluster_size_x(body), view.cluster_size_y(body), view.cluster_size_z(body)])?;
    let (count, arguments) =
        (view.coordinate_count(body), crate::scf::syntax::arguments(body, view.body(body)));
    let rest =
        arguments.split_at_checked(count).filter(|(ids, _)| ids.iter().all(|&id| body.ty(id) == Type::INDEX));
    match rest.and_then(|(_, rest)| split_buffers(context, body.attrs(op), rest)) {
        Some(lists) => buffers(context, body, loc, lists),
        None => bail!(loc, "the region of this launch must take {count} indices, and then its buffers"),
    }
}

pub(super) fn launch_func(&Surroundings { context, unit, symbols }: &Surroundings<'_>, op: Op) -> Result<()> {
    let (view, body, loc) = (LaunchFuncOp(op), &unit.body, unit.body.loc(op));
    clusters(loc, [view.cluster_size_x(body), view.cluster_size_y(body), view.cluster_size_z(body)])?;
    let path = match view.kernel(context, body).map(|kernel| context.attr_data(kernel)) {
        Some(AttrData::Symbol(path)) if path.len() == 2 => path,
        _ => bail!(loc, "a kernel is named as '@module::@name'"),
    };
    let [module, name] = [0, 1].map(|at| context.text(path[at]));
    let inner = match symbols.get(path[0]) {
        Some(Symbol { opcode: MODULE, inner: Some(inner), .. }) => inner,
        None if symbols.is_known() => bail!(loc, "use of undefined symbol '@{module}'"),
        // A binary, whose kernels cannot be seen.
        _ => return Ok(()),
    };
    let Some(kernel) = inner.get(path[1]) else {
        // An unregistered function keeps its name among its properties.
        return match inner.is_known() {
            true => bail!(loc, "'@{module}' has no kernel '@{name}'"),
            false => Ok(()),
        };
    };
    if !kernel.attrs.has(context, KERNEL) {
        bail!(loc, "'@{name}' is not a kernel");
    }
    let Some((inputs, _)) = kernel.attrs.signature(context).filter(|_| kernel.opcode == FUNC) else {
        return Ok(());
    };
    let given = view.kernel_operands(body).iter().map(|&value| body.ty(value));
    same_types(context, loc, ("the arguments", given), ("the kernel's", inputs.iter().copied()))
}

pub(super) fn reduction(context: &Context, body: &Body, op: Op) -> Result<()> {
    use Reduction::*;
    let (loc, ty) = (body.loc(op), body.ty(body.result(op, 0)));
    let kind =
        if body.opcode(op) == ALL_REDUCE { AllReduceOp(op).op(body) } else { SubgroupReduceOp(op).op(body) };
    let entry = body.regions(op).first().and_then(|&region| body.blocks(region).first());
    if entry.is_some() != (kind == Region) {
        bail!(loc, "a reduction has either a kind, such as 'add', or a region");
    }
    if entry.is_some_and(|&entry| !body.args(entry).iter().map(|&argument| body.ty(argument)).eq([ty, ty])) {
        bail!(loc, "the region must take two values of '{}'", context.display(ty));
    }
    let needs_floats = matches!(kind, Minnumf | Maxnumf | Minimumf | Maximumf);
    if !matches!(kind, Region | Add | Mul) && needs_floats != context.element_type(ty).is_any_float() {
        bail!(loc, "this kind of reduction cannot combine values of '{}'", context.display(ty));
    }
    Ok(())
}
