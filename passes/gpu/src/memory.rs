//! The ops of `memref` that make buffers, or read and write their elements.

use rustc_hash::{FxHashMap, FxHashSet};
use waveloom_core::analysis::Cycles;
use waveloom_core::rewrite::{Parts, Pattern, require};
use waveloom_core::{Build, Node, Op, Result, Type, Value, bail};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg::{Space, Update, attrs};
use waveloom_dialects::memref::{self, AtomicKind};
use waveloom_dialects::{gpu, kernel, scf};

use crate::control::{count_up, fill_region};
use crate::function::Lowering;
use crate::memrefs::{self, MemRef, View};
use crate::numbers::Number::Known;

pub(crate) fn patterns<'a>() -> Vec<Pattern<Lowering<'a>>> {
    vec![
        Pattern::new("load", &[memref::LOAD], load),
        Pattern::new("store", &[memref::STORE], store),
        Pattern::new("atomic", &[memref::ATOMIC_RMW], atomic),
        Pattern::new("copy", &[memref::COPY], copy),
        Pattern::new("allocate", &[memref::ALLOC, memref::ALLOCA], allocate),
        Pattern::new("free", &[memref::DEALLOC], |_: &mut Lowering<'a>, _| Ok(())).when(|c, op| {
            let space = memrefs::buffer_of(c, c.part(c.source.operands(op)[0])).space;
            require(matches!(space, Space::Shared | Space::Private), "a kernel has no heap")
        }),
        Pattern::new("global", &[memref::GET_GLOBAL], global),
        Pattern::new("dynamic-shared", &[gpu::DYNAMIC_SHARED_MEMORY], dynamic_shared),
        Pattern::new("select-memref", &[arith::SELECT], select).when(|c, op| {
            require(c.context.is_memref(c.source.ty(c.source.result(op, 0))), "it picks numbers")
        }),
    ]
}

/// The buffer and the indices among operands that start with a memref.
fn element(c: &Lowering<'_>, operands: &[Value]) -> (Value, Parts) {
    (c.part(operands[0]), c.all_parts(&operands[1..]))
}

pub(crate) fn load(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (buffer, indices) = element(c, c.source.operands(op));
    let value = kernel::load(c, buffer, &indices);
    c.map(c.source.result(op, 0), &[value]);
    Ok(())
}

pub(crate) fn store(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (value, (buffer, indices)) =
        (c.part(c.source.operands(op)[0]), element(c, &c.source.operands(op)[1..]));
    kernel::store(c, value, buffer, &indices);
    Ok(())
}

fn atomic(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (value, (buffer, indices)) =
        (c.part(c.source.operands(op)[0]), element(c, &c.source.operands(op)[1..]));
    let update = match memref::AtomicRmwOp(op).kind(c.source) {
        AtomicKind::Addf => Some(Update::Fadd),
        AtomicKind::Addi => Some(Update::Add),
        AtomicKind::Andi => Some(Update::And),
        AtomicKind::Assign => Some(Update::Exchange),
        AtomicKind::Maximumf => Some(Update::Fmaximum),
        AtomicKind::Maxnumf => Some(Update::Fmax),
        AtomicKind::Maxs => Some(Update::Smax),
        AtomicKind::Maxu => Some(Update::Umax),
        AtomicKind::Minimumf => Some(Update::Fminimum),
        AtomicKind::Minnumf => Some(Update::Fmin),
        AtomicKind::Mins => Some(Update::Smin),
        AtomicKind::Minu => Some(Update::Umin),
        AtomicKind::Ori => Some(Update::Or),
        AtomicKind::Xori => Some(Update::Xor),
        AtomicKind::Mulf | AtomicKind::Muli => None,
    };
    let old = match update {
        Some(update) => kernel::atomic_update(c, value, buffer, &indices, update),
        None => multiply_atomically(c, value, buffer, &indices)?,
    };
    c.map(c.source.result(op, 0), &[old]);
    Ok(())
}

/// Guesses what memory holds, and tries again with what it did hold until the guess is right.
fn multiply_atomically(
    c: &mut Lowering<'_>,
    factor: Value,
    buffer: Value,
    indices: &[Value],
) -> Result<Value> {
    let ty = c.ty(factor);
    let retry = c.emit(Node::new(kernel::WHILE, &[factor], &[ty]));
    fill_region(c, retry, &[ty], kernel::CONDITION, |c, guess| {
        let product = c.value(Node::new(
            if ty.is_float() { arith::MULF } else { arith::MULI },
            &[guess[0], factor],
            &[ty],
        ));
        let found = kernel::compare_exchange(c, guess[0], product, buffer, indices);
        let bits =
            |value| if ty.is_float() { arith::bitcast(c, value, Type::int(ty.width())) } else { value };
        let [guessed, held] = [guess[0], found].map(bits);
        Ok(Parts::from_slice(&[arith::cmpi(c, guessed, held, IntPredicate::Ne), found]))
    })?;
    fill_region(c, retry, &[ty], kernel::YIELD, |_, found| Ok(found.into()))?;
    Ok(c.body().result(retry, 0))
}

fn copy(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    /// Its depth is the rank, which is limited.
    fn copy_within(c: &mut Lowering<'_>, [from, to]: [Value; 2], indices: &[Value]) -> Result<Parts> {
        if indices.len() == memrefs::buffer_of(c, from).shape.len() {
            let value = kernel::load(c, from, indices);
            kernel::store(c, value, to, indices);
            return Ok(Parts::new());
        }
        let size = memrefs::size(c, from, indices.len());
        count_up(c, Known(0), size, &[], |c, counter| {
            copy_within(c, [from, to], &[indices, counter].concat())
        })
    }
    copy_within(c, [0, 1].map(|at| c.part(c.source.operands(op)[at])), &[]).map(drop)
}

fn allocate(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let result = c.source.result(op, 0);
    let space = match MemRef::of_value(c, result)?.space {
        Space::Global if c.source.opcode(op) == memref::ALLOCA => Space::Private,
        space @ (Space::Shared | Space::Private) => space,
        _ => bail!(c.loc, "'memref.alloc' of global memory is not supported in a kernel, which has no heap"),
    };
    if outlives_iteration(c, op) {
        bail!(c.loc, "a memref that a loop allocates cannot be passed to its next iteration");
    }
    new_buffer(c, result, space)?;
    if let Some(align) = c.source.attrs(op).int(c.context, "alignment") {
        let (context, buffer) = (c.context, c.part(result));
        let alloc = c.body().defining_op(buffer).expect("an op has made it");
        c.body_mut().attrs_mut(alloc).set_int(context, attrs::ALIGN, align);
    }
    Ok(())
}

/// Whether a loop around an allocation carries it, or a view of it. All of its iterations share one buffer.
fn outlives_iteration(c: &Lowering<'_>, allocation: Op) -> bool {
    let source = c.source;
    let around: Vec<Op> = source.ancestors(allocation).collect();
    let (mut pending, mut seen) = (vec![source.result(allocation, 0)], FxHashSet::default());
    let mut cycles = FxHashMap::default();
    while let Some(value) = pending.pop() {
        for (edge, index) in source.uses(value).filter_map(|slot| source.edge_of_use(slot)) {
            let target = source.edge_target(edge);
            let region = source.region_of(target);
            let cycles = cycles.entry(region).or_insert_with(|| Cycles::new(source, region));
            let mut homes = around.iter().chain([&allocation]).filter_map(|&op| source.block_of(op));
            let home = homes.find(|&block| source.region_of(block) == region);
            if cycles.headed_by(target).zip(home).is_some_and(|(cycle, home)| cycles.contains(cycle, home)) {
                return true;
            }
            pending.extend(Some(source.args(target)[index]).filter(|&view| seen.insert(view)));
        }
        for user in source.users(value) {
            let yields = matches!(source.opcode(user), scf::YIELD | scf::CONDITION);
            let receiver = source.parent_of(user).filter(|_| yields).unwrap_or(user);
            if matches!(source.opcode(receiver), scf::FOR | scf::WHILE) && around.contains(&receiver) {
                return true;
            }
            let views = source.results(receiver).filter(|&result| c.context.is_memref(source.ty(result)));
            pending.extend(views.filter(|&view| seen.insert(view)));
        }
    }
    false
}

/// One of the buffers that a `gpu.func` has to itself.
pub(crate) fn attribution(c: &mut Lowering<'_>, old: Value, is_shared: bool) -> Result<()> {
    new_buffer(c, old, if is_shared { Space::Shared } else { Space::Private })
}

fn new_buffer(c: &mut Lowering<'_>, old: Value, space: Space) -> Result<()> {
    let memref = MemRef { space, ..MemRef::of_value(c, old)? };
    if memref.has_offset() {
        bail!(c.loc, "allocating a memref with an offset is not supported");
    }
    let buffer = kernel::alloc(c, memref.buffer_type(c.context));
    c.map(old, &[buffer]);
    Ok(())
}

fn global(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (result, name) =
        (c.source.result(op, 0), c.state.module.names[&memref::GetGlobalOp(op).name(c.source)]);
    let buffer = kernel::variable(c, MemRef::of_value(c, result)?.buffer_type(c.context), name);
    View::whole(c, buffer).map(c, result)
}

fn dynamic_shared(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (result, name) =
        (c.source.result(op, 0), c.state.module.dynamic_shared.expect("its use has been seen"));
    let empty = MemRef { shape: &[Some(0)], space: Space::Shared, ..MemRef::of_value(c, result)? };
    let buffer = kernel::variable(c, empty.buffer_type(c.context), name);
    // Only the launch knows the size, and no address depends on it.
    View { sizes: vec![Known(i32::MAX.into())], ..View::whole(c, buffer) }.map(c, result)
}

fn select(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (condition, choices) =
        (c.part(c.source.operands(op)[0]), memrefs::passed(c, &c.source.operands(op)[1..])?);
    let (first, second) = choices.split_at(choices.len() / 2);
    let parts: Parts = first
        .iter()
        .zip(second)
        .map(|(&first, &second)| arith::select(c, condition, first, second))
        .collect();
    c.map(c.source.result(op, 0), &parts);
    Ok(())
}
