//! Control flow. That of `scf` stays structured, and the branches of `cf` become those of `cfg`.
//!
//! MLIR asks only that a whole group does reach each barrier, while the `kernel` dialect must be able to see that. So
//! whatever decides whether one runs goes through `kernel.assume_uniform`.

use waveloom_core::entity::EntityRef;
use waveloom_core::rewrite::{Parts, Pattern, Types};
use waveloom_core::{AttrData, Build, Cursor, Definition, Node, Op, Opcode, Result, Type, Value, bail};
use waveloom_dialects::{arith, cf, cfg, func, gpu, kernel, memref, scf, ub};

use crate::function::Lowering;
use crate::memrefs::passed;
use crate::numbers::Number;
use crate::symbols::is_kernel;

pub(crate) fn patterns<'a>() -> Vec<Pattern<Lowering<'a>>> {
    vec![
        Pattern::new("for", &[scf::FOR], for_loop),
        Pattern::new("if", &[scf::IF], conditional),
        Pattern::new("while", &[scf::WHILE], while_loop),
        Pattern::new("call", &[func::CALL], call),
        Pattern::new("return", &[gpu::RETURN, func::RETURN], leave),
        Pattern::new("branch", &[cf::BR, cf::COND_BR, cf::SWITCH, ub::UNREACHABLE], branch),
        Pattern::new("poison", &[ub::POISON], poison),
    ]
}

/// Gives a new op its next region. `build` fills that from its arguments, and gives the operands of its terminator.
pub(crate) fn fill_region<'a>(
    c: &mut Lowering<'a>,
    op: Op,
    arguments: &[Type],
    terminator: Opcode,
    build: impl FnOnce(&mut Lowering<'a>, &[Value]) -> Result<Parts>,
) -> Result<()> {
    let region = c.body_mut().add_region(op);
    let block = c.body_mut().add_block(region);
    let arguments: Parts = arguments.iter().map(|&ty| c.add_arg(block, ty)).collect();
    let outer = std::mem::replace(&mut c.at, Cursor::End(block));
    let values = build(c, &arguments)?;
    c.emit(Node::new(terminator, &values, &[]));
    c.at = outer;
    Ok(())
}

/// Converts one of an old op's regions here, given the parts of its arguments. It gives the terminator's operands.
pub(crate) fn inline_region(
    c: &mut Lowering<'_>,
    op: Op,
    index: usize,
    arguments: &[Value],
) -> Result<Parts> {
    let source = c.source;
    let &[block] = source.blocks(source.regions(op)[index]) else {
        bail!(c.loc, "'{}' with several blocks is not supported", c.context.op_name(source.opcode(op)));
    };
    c.map_each(source.args(block).iter().copied(), arguments)?;
    for &old in source.args(block) {
        for new in c.all_parts(&[old]) {
            // The op's own location would name it after the op's result.
            if c.body().defining_block(new) == Some(c.current_block()) {
                c.body_mut().set_value_loc(new, source.value_loc(old));
            }
        }
    }
    let terminator = c.inline_block(block)?;
    passed(c, source.operands(terminator))
}

fn types_of(c: &Lowering<'_>, new: &[Value]) -> Types {
    new.iter().map(|&value| c.ty(value)).collect()
}

/// A `kernel.for`. `build` takes the counter and the carried values.
fn counted<'a>(
    c: &mut Lowering<'a>,
    bounds: [Value; 3],
    initial: &[Value],
    build: impl FnOnce(&mut Lowering<'a>, &[Value]) -> Result<Parts>,
) -> Result<Parts> {
    let operands = [&bounds, initial].concat();
    let types = types_of(c, &operands[2..]);
    let op = c.emit(Node::new(kernel::FOR, &operands, &types[1..]));
    fill_region(c, op, &types, kernel::YIELD, build)?;
    Ok(c.body().results(op).collect())
}

/// A loop in steps of 1.
pub(crate) fn count_up<'a>(
    c: &mut Lowering<'a>,
    start: Number,
    end: Number,
    initial: &[Value],
    build: impl FnOnce(&mut Lowering<'a>, &[Value]) -> Result<Parts>,
) -> Result<Parts> {
    let bounds = [start, end, Number::Known(1)].map(|number| number.value(c));
    counted(c, bounds, initial, build)
}

/// What `build` gives where a condition holds, or everywhere if there is none, and elsewhere `otherwise`.
pub(crate) fn guarded<'a>(
    c: &mut Lowering<'a>,
    condition: Option<Value>,
    otherwise: &[Value],
    build: impl FnOnce(&mut Lowering<'a>) -> Parts,
) -> Result<Parts> {
    let Some(condition) = condition else { return Ok(build(c)) };
    let op = c.emit(Node::new(kernel::IF, &[condition], &types_of(c, otherwise)));
    fill_region(c, op, &[], kernel::YIELD, |c, _| Ok(build(c)))?;
    fill_region(c, op, &[], kernel::YIELD, |_, _| Ok(otherwise.into()))?;
    Ok(c.body().results(op).collect())
}

/// The condition that decides which way an old op goes.
fn deciding(c: &mut Lowering<'_>, op: Op, condition: Value) -> Value {
    if c.state.waits_inside[op.index()] { kernel::assume_uniform(c, condition) } else { condition }
}

/// Whether an old value is clearly the same throughout a group.
fn is_plainly_uniform(c: &Lowering<'_>, value: Value) -> bool {
    let source = c.source;
    match source.def(value) {
        Definition::Argument(block, _) => {
            Some(block) == source.entry() && is_kernel(c.context, c.state.function)
        }
        Definition::Result(op, _) if source.opcode(op) == memref::DIM => {
            let is_leaf = |value| source.defining_op(value).is_none_or(|op| source.operands(op).is_empty());
            source.operands(op).iter().all(|&operand| is_leaf(operand) && is_plainly_uniform(c, operand))
        }
        Definition::Result(op, _) => {
            matches!(source.opcode(op), arith::CONSTANT | gpu::BLOCK_ID | gpu::BLOCK_DIM | gpu::GRID_DIM)
        }
    }
}

fn for_loop(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (old_bounds, initial) = c.source.operands(op).split_at(3);
    let (bounds @ [lower, upper, step], initial) =
        ([0, 1, 2].map(|at| c.part(old_bounds[at])), passed(c, initial)?);
    let results =
        if c.state.waits_inside[op.index()] && !old_bounds.iter().all(|&it| is_plainly_uniform(c, it)) {
            // The bounds may differ between work-items, but the number of iterations cannot.
            let end = arith::maxsi(c, upper, lower);
            let distance = arith::subi(c, end, lower);
            let count = arith::ceildivui(c, distance, step);
            // It has no sign, and a loop compares with one.
            let ty = c.ty(count);
            let is_narrow = ty != Type::INDEX && ty.width() < 64;
            let count = if is_narrow { arith::extui(c, count, Type::I64) } else { count };
            let (zero, one) = (arith::int(c, c.ty(count), 0), arith::int(c, c.ty(count), 1));
            let count = kernel::assume_uniform(c, count);
            counted(c, [zero, count, one], &initial, |c, arguments| {
                let old_counter = c.source.args(c.source.blocks(c.source.regions(op)[0])[0])[0];
                let loc = c.source.value_loc(old_counter);
                c.body_mut().set_value_loc(arguments[0], loc);
                let turn = if is_narrow { arith::trunci(c, arguments[0], ty) } else { arguments[0] };
                let advance = arith::muli(c, turn, step);
                let counter = arith::addi(c, lower, advance);
                inline_region(c, op, 0, &[&[counter], &arguments[1..]].concat())
            })?
        } else {
            counted(c, bounds, &initial, |c, arguments| inline_region(c, op, 0, arguments))?
        };
    c.map_each(c.source.results(op), &results)
}

/// Builds an op with the converted results of an old one, and makes them stand for those.
fn in_place_of(c: &mut Lowering<'_>, op: Op, node: Node<'_>) -> Result<Op> {
    let types = c.convert_types(c.source.results(op))?;
    let new = c.emit(Node { types: &types, ..node });
    let results: Parts = c.body().results(new).collect();
    c.map_each(c.source.results(op), &results)?;
    Ok(new)
}

fn conditional(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let condition = deciding(c, op, c.part(c.source.operands(op)[0]));
    let new = in_place_of(c, op, Node::new(kernel::IF, &[condition], &[]))?;
    for (arm, &region) in c.source.regions(op).iter().enumerate() {
        match c.source.blocks(region) {
            [] => drop(c.body_mut().add_region(new)),
            _ => fill_region(c, new, &[], kernel::YIELD, |c, _| inline_region(c, op, arm, &[]))?,
        }
    }
    Ok(())
}

fn while_loop(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let initial = passed(c, c.source.operands(op))?;
    let new = in_place_of(c, op, Node::new(kernel::WHILE, &initial, &[]))?;
    fill_region(c, new, &types_of(c, &initial), kernel::CONDITION, |c, arguments| {
        let mut values = inline_region(c, op, 0, arguments)?;
        values[0] = deciding(c, op, values[0]);
        Ok(values)
    })?;
    fill_region(c, new, &c.body().result_types(new), kernel::YIELD, |c, arguments| {
        inline_region(c, op, 1, arguments)
    })
}

fn call(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (callee, arguments) =
        (c.state.module.names[&func::CallOp(op).callee(c.source)], passed(c, c.source.operands(op))?);
    in_place_of(c, op, Node::new(kernel::CALL, &arguments, &[]).with_props(kernel::CallProps { callee }))
        .map(drop)
}

fn leave(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let values = passed(c, c.source.operands(op))?;
    kernel::r#return(c, &values);
    Ok(())
}

fn branch(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (context, source) = (c.context, c.source);
    let opcode = match source.opcode(op) {
        cf::BR => cfg::BR,
        cf::COND_BR => cfg::COND_BR,
        cf::SWITCH => cfg::SWITCH,
        _ => cfg::UNREACHABLE,
    };
    let mut operands = c.all_parts(source.operands(op));
    match operands.first().map(|&flag| (flag, c.ty(flag))) {
        Some((flag, Type::INDEX)) => operands[0] = arith::index_cast(c, flag, Type::I64),
        Some((_, ty)) if !ty.is_int() || ty.width() > 64 => {
            bail!(c.loc, "a switch needs an integer of at most 64 bits")
        }
        _ => {}
    }
    let new = c.emit(Node::new(opcode, &operands, &[]));
    for &edge in source.edges(op) {
        let (target, arguments) = (c.block(source.edge_target(edge)), passed(c, source.edge_args(edge))?);
        c.body_mut().add_edge(new, target, &arguments);
    }
    if opcode == cfg::SWITCH {
        let bits = cf::SwitchOp(op).cases(context, source).into_iter().map(|case| case as u64).collect();
        c.body_mut().attrs_mut(new).set(context, "cases", AttrData::DenseArray { element: Type::I64, bits });
    }
    Ok(())
}

fn poison(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let result = c.source.result(op, 0);
    if c.context.is_memref(c.source.ty(result)) {
        bail!(c.loc, "a poison memref is not supported");
    }
    let types = c.convert_types([result])?;
    let parts = Parts::from_elem(cfg::poison(c, types[0]), types.len());
    c.map(result, &parts);
    Ok(())
}
