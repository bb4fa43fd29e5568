//! The ops of `gpu` that place a thread in the launch, and those that threads run together.

use waveloom_core::rewrite::{Parts, Pattern};
use waveloom_core::{Build, Op, Opcode, Result, Type, Value, bail};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg::attrs::GROUP_LIMIT;
use waveloom_dialects::cfg::{Axis, Space};
use waveloom_dialects::gpu::{self, Reduction, ShuffleMode};
use waveloom_dialects::kernel::{self, Combine, Direction};
use waveloom_dialects::vector::CombiningKind;

use crate::control::{count_up, inline_region};
use crate::elements::{elements, map_elements};
use crate::function::Lowering;
use crate::memrefs::MemRef;
use crate::numbers::Number::{self, Computed, Known};
use crate::vectors::combination;

pub(crate) const KNOWN_BLOCK_SIZE: &str = "known_block_size";
pub(crate) const KNOWN_GRID_SIZE: &str = "known_grid_size";
const AXES: [Axis; 3] = [Axis::X, Axis::Y, Axis::Z];

pub(crate) fn patterns<'a>() -> Vec<Pattern<Lowering<'a>>> {
    const COORDINATES: &[Opcode] =
        &[gpu::THREAD_ID, gpu::BLOCK_ID, gpu::GLOBAL_ID, gpu::BLOCK_DIM, gpu::GRID_DIM];
    vec![
        Pattern::new("coordinate", COORDINATES, coordinate),
        Pattern::new("barrier", &[gpu::BARRIER], barrier),
        Pattern::new("shuffle", &[gpu::SHUFFLE], shuffle),
        Pattern::new("broadcast", &[gpu::SUBGROUP_BROADCAST], broadcast),
        Pattern::new("subgroup-reduce", &[gpu::SUBGROUP_REDUCE], subgroup_reduce),
        Pattern::new("all-reduce", &[gpu::ALL_REDUCE], all_reduce),
    ]
}

fn known_sizes<'a>(c: &Lowering<'a>, name: &str) -> &'a [u64] {
    c.state.function.attrs.ints(c.context, name).unwrap_or_default()
}

fn coordinate(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let at = gpu::ThreadIdOp(op).dimension(c.source) as usize;
    let [block, grid] = [KNOWN_BLOCK_SIZE, KNOWN_GRID_SIZE].map(|name| known_sizes(c, name).get(at).copied());
    let value = match (c.source.opcode(op), block, grid) {
        (gpu::THREAD_ID, Some(1), _) | (gpu::BLOCK_ID, _, Some(1)) => Known(0).value(c),
        (gpu::BLOCK_DIM, Some(size), _) | (gpu::GRID_DIM, _, Some(size)) => Known(size as i64).value(c),
        (gpu::THREAD_ID, ..) => kernel::local_id(c, AXES[at]),
        (gpu::BLOCK_ID, ..) => kernel::group_id(c, AXES[at]),
        (gpu::GLOBAL_ID, ..) => kernel::global_id(c, AXES[at]),
        (gpu::BLOCK_DIM, ..) => kernel::group_size(c, AXES[at]),
        _ => kernel::group_count(c, AXES[at]),
    };
    c.map(c.source.result(op, 0), &[value]);
    Ok(())
}

fn barrier(c: &mut Lowering<'_>, _: Op) -> Result<()> {
    kernel::barrier(c);
    Ok(())
}

/// Does the same to each value that an op's first operand became, which gives its first result.
fn each_part<'a>(c: &mut Lowering<'a>, op: Op, mut build: impl FnMut(&mut Lowering<'a>, Value) -> Value) {
    let parts: Parts =
        c.all_parts(&c.source.operands(op)[..1]).into_iter().map(|part| build(c, part)).collect();
    c.map(c.source.result(op, 0), &parts);
}

/// MLIR speaks only of the first `width` lanes. Each further run of that many does the same among its own.
fn shuffle(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let [offset, width] = [1, 2].map(|at| c.part(c.source.operands(op)[at]));
    let [lane, lanes] =
        [kernel::lane_id(c), kernel::wave_size(c)].map(|it| arith::index_castui(c, it, Type::I32));
    let own = arith::remui(c, lane, width);
    let first = arith::subi(c, lane, own);
    let wanted = match gpu::ShuffleOp(op).mode(c.source) {
        ShuffleMode::Xor => arith::xori(c, own, offset),
        ShuffleMode::Up => arith::subi(c, own, offset),
        ShuffleMode::Down => arith::addi(c, own, offset),
        ShuffleMode::Idx => offset,
    };
    let (other, is_near) = (arith::addi(c, first, wanted), arith::cmpi(c, wanted, width, IntPredicate::Ult));
    let exists = arith::cmpi(c, other, lanes, IntPredicate::Ult);
    let is_valid = arith::andi(c, is_near, exists);
    let source = arith::select(c, is_valid, other, lane);
    let source = arith::index_castui(c, source, Type::INDEX);
    each_part(c, op, |c, value| kernel::gather_lane(c, value, source));
    c.map(c.source.result(op, 1), &[is_valid]);
    Ok(())
}

fn broadcast(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let lane = c.source.operands(op).get(1).map(|&lane| arith::index_castui(c, c.part(lane), Type::INDEX));
    each_part(c, op, |c, value| match lane {
        Some(lane) => kernel::read_lane(c, value, lane),
        None => kernel::first_lane(c, value),
    });
    Ok(())
}

/// How a reduction joins the elements of its operand; `None` if its region says.
fn combination_of(c: &Lowering<'_>, op: Op, reduction: Reduction) -> Result<Option<Combine>> {
    let kind = match reduction {
        Reduction::Region => return Ok(None),
        Reduction::Add => CombiningKind::Add,
        Reduction::Mul => CombiningKind::Mul,
        Reduction::Minui => CombiningKind::Minui,
        Reduction::Minsi => CombiningKind::Minsi,
        Reduction::Minnumf => CombiningKind::Minnumf,
        Reduction::Maxui => CombiningKind::Maxui,
        Reduction::Maxsi => CombiningKind::Maxsi,
        Reduction::Maxnumf => CombiningKind::Maxnumf,
        Reduction::And => CombiningKind::And,
        Reduction::Or => CombiningKind::Or,
        Reduction::Xor => CombiningKind::Xor,
        Reduction::Minimumf => CombiningKind::Minimumf,
        Reduction::Maximumf => CombiningKind::Maximumf,
    };
    combination(c, kind, c.source.operands(op)[0]).map(Some)
}

/// Does the same to each element of an op's operand, which gives its result.
fn each_element<'a>(c: &mut Lowering<'a>, op: Op, mut build: impl FnMut(&mut Lowering<'a>, Value) -> Value) {
    let results: Vec<Value> =
        elements(c, c.source.operands(op)[0]).into_iter().map(|it| build(c, it)).collect();
    map_elements(c, c.source.result(op, 0), &results);
}

fn subgroup_reduce(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let Some(combine) = combination_of(c, op, gpu::SubgroupReduceOp(op).op(c.source))? else {
        bail!(c.loc, "'gpu.subgroup_reduce' needs an operation");
    };
    let [size, stride] =
        ["cluster_size", "cluster_stride"].map(|name| c.source.attrs(op).int(c.context, name));
    let Some(size) = size else {
        each_element(c, op, |c, value| kernel::wave_reduce(c, value, combine));
        return Ok(());
    };
    let (stride, lanes) = (stride.unwrap_or(1), u64::from(c.state.module.vendor.wave_size()));
    if !size.is_power_of_two() || !stride.is_power_of_two() || size.saturating_mul(stride) > lanes {
        bail!(
            c.loc,
            "a cluster's size and stride are powers of two, and must fit this target's {lanes} lanes"
        );
    }
    each_element(c, op, |c, value| {
        (0..size.ilog2()).fold(value, |own, round| {
            let distance = Known((stride << round) as i64).value(c);
            let other = kernel::shuffle(c, own, distance, Direction::Xor);
            combine.join(c, own, other)
        })
    });
    Ok(())
}

fn all_reduce(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    match combination_of(c, op, gpu::AllReduceOp(op).op(c.source))? {
        Some(combine) => each_element(c, op, |c, value| kernel::group_reduce(c, value, combine)),
        None => reduce_by_region(c, op)?,
    }
    Ok(())
}

/// Each thread puts its value in shared memory, and then joins them all.
fn reduce_by_region(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let &[value] = c.parts(c.source.operands(op)[0]) else { bail!(c.loc, "'gpu.all_reduce' takes a number") };
    let most =
        known_sizes(c, KNOWN_BLOCK_SIZE).iter().copied().reduce(u64::saturating_mul).unwrap_or(GROUP_LIMIT);
    let memref = MemRef {
        shape: &[Some(most)],
        strides: None,
        offset: Some(0),
        element: c.ty(value),
        space: Space::Shared,
    };
    let values = kernel::alloc(c, memref.buffer_type(c.context));
    let (own, count): (Number, Number) = AXES.into_iter().fold((Known(0), Known(1)), |(own, count), axis| {
        let (id, size) = (Computed(kernel::local_id(c, axis)), Computed(kernel::group_size(c, axis)));
        (id.times(c, count).plus(c, own), count.times(c, size))
    });
    let (own, start) = (own.value(c), Known(0).value(c));
    kernel::store(c, value, values, &[own]);
    kernel::barrier(c);
    let first = kernel::load(c, values, &[start]);
    let total = count_up(c, Known(1), count, &[first], |c, arguments| {
        let next = kernel::load(c, values, &arguments[..1]);
        inline_region(c, op, 0, &[arguments[1], next])
    })?;
    // The op may run again, and must not overwrite what is still to be read.
    kernel::barrier(c);
    c.map(c.source.result(op, 0), &total);
    Ok(())
}
