//! How many vector registers scalar spills may come to need. The vector file is allocated first, and leaves them free.
//!
//! The wave visits the blocks in layout order, so a scalar is live at most from its definition to its last use,
//! or to the end of a loop that it enters. The masks that do not exist yet are counted by the edges that they stand for.

use waveloom_core::entity::EntityRef;
use waveloom_core::{Body, Value};
use waveloom_dialects::gcn::MASK_SIZE;
use waveloom_dialects::machine::{self, Class, File, Registers};

use super::Budget;

/// For the temporaries of mask code and of vector spills, and for the room that a wide result needs.
const MARGIN: u32 = 8;

pub fn vectors_to_reserve(body: &Body, budget: Budget) -> u32 {
    let bound = pressure_bound(body) + MARGIN;
    // A block argument and what is passed to it can each have a slot.
    if bound <= budget.scalars { 0 } else { (2 * bound).div_ceil(budget.chip.wave_size) }
}

fn pressure_bound(body: &Body) -> u32 {
    let blocks = body.blocks(Body::ROOT);
    let weight = |value: Value| match Registers::of(body.ty(value)) {
        // A mask that crosses an edge is merged into another.
        Some(it) if it.class == Class::Mask && body.defining_op(value).is_none() => 2 * it.size,
        Some(it) if it.file() == File::Scalar => it.size,
        _ => 0,
    };
    // The positions of each block's start and of its last op, and for a loop header, of the end of its loop.
    let (mut starts, mut ends) = (vec![0; body.block_count()], vec![0; body.block_count()]);
    let mut stretches = vec![(u32::MAX, 0); body.value_count()];
    let mut position = 0;
    for &block in blocks {
        starts[block.index()] = position;
        for op in body.ops(block) {
            position += 1;
            body.all_operands(op).for_each(|value| stretches[value.index()].1 = position);
            body.results(op).for_each(|value| stretches[value.index()] = (position, position));
        }
        ends[block.index()] = position;
        position += 1;
    }

    let mut changes = vec![0_i32; position as usize + 1];
    let mut add = |first: u32, last: u32, weight: u32| {
        changes[first as usize] += weight as i32;
        changes[last as usize + 1] -= weight as i32;
    };
    let diverges =
        blocks.iter().filter_map(|&it| body.last_op(it)).any(|op| body.opcode(op) == machine::DIVERGENT_BR);
    let (mut loops, mut masks): (Vec<(u32, u32)>, Vec<(u32, u32)>) = Default::default();
    for &block in blocks {
        let start = starts[block.index()];
        let sources = || body.predecessors(block).map(|source| ends[source.index()]);
        let (first, last) = (sources().fold(start, u32::min), sources().fold(start, u32::max));
        for &argument in body.args(block) {
            stretches[argument.index()] = (first, stretches[argument.index()].1.max(last));
        }
        loops.extend((last > start).then_some((start, last)));
        masks.extend((diverges && (first + 1 < start || last > start)).then_some((first, last)));
    }
    // The outermost loops, in order.
    loops.dedup_by(|inner, outer| {
        let is_inside = inner.0 <= outer.1;
        outer.1 = if is_inside { outer.1.max(inner.1) } else { outer.1 };
        is_inside
    });
    let loop_at = |position: u32| {
        loops
            .get(loops.partition_point(|&(_, last)| last < position))
            .filter(|&&(start, _)| start <= position)
    };
    for (first, last) in masks {
        // The lanes that leave a loop are gathered over all its turns.
        let left = loop_at(first).filter(|it| it.1 < last);
        add(left.map_or(first, |it| it.0), last, MASK_SIZE);
    }
    for (index, &(first, last)) in stretches.iter().enumerate().filter(|(_, (first, last))| first <= last) {
        let value = Value::new(index);
        let weight = weight(value);
        if weight == 0 {
            continue;
        }
        let is_local = body
            .defining_op(value)
            .and_then(|op| body.block_of(op))
            .is_some_and(|it| last <= ends[it.index()]);
        if is_local {
            add(first, last, weight);
        } else {
            add(loop_at(first).map_or(first, |it| it.0), loop_at(last).map_or(last, |it| it.1), weight);
        }
    }
    (1..changes.len()).for_each(|position| changes[position] += changes[position - 1]);
    changes.into_iter().max().unwrap_or(0) as u32
}
