//! Ids, and the ops that read other lanes.

use std::array;

use waveloom_core::{Op, Result};
use waveloom_dialects::kernel::{self, Direction};

use crate::{Decoder, Slot, Step};

/// One of three numbers. The op's one field is the axis.
pub(super) fn coordinate(d: &mut Decoder, op: Op, all: fn(&Step, usize) -> [u32; 3]) -> Result<()> {
    let (result, axis) = (d.result(op, 0), d.body.props(op) as usize);
    d.compute(result, move |step, lane| Some(all(step, lane)[axis].into()));
    Ok(())
}

pub(super) fn global_id(step: &Step, lane: usize) -> [u32; 3] {
    array::from_fn(|axis| step.group[axis] * step.launch.block[axis] + step.local_id(lane)[axis])
}

pub(super) fn global_size(step: &Step, _: usize) -> [u32; 3] {
    array::from_fn(|axis| step.launch.grid[axis] * step.launch.block[axis])
}

pub(super) fn lane_id(d: &mut Decoder, op: Op) -> Result<()> {
    let result = d.result(op, 0);
    d.compute(result, |_, lane| Some(lane as u128));
    Ok(())
}

/// A number that the whole wave has.
pub(super) fn number(d: &mut Decoder, op: Op, of: fn(&Step) -> u32) -> Result<()> {
    let result = d.result(op, 0);
    d.compute(result, move |step, _| Some(of(step).into()));
    Ok(())
}

pub(super) fn wave_id(step: &Step) -> u32 {
    step.first_item / step.options.wave_size
}

pub(super) fn wave_count(step: &Step) -> u32 {
    step.launch.group_size().div_ceil(step.options.wave_size)
}

/// The promise is checked within each wave.
pub(super) fn assume_uniform(d: &mut Decoder, op: Op) -> Result<()> {
    let (value, result) = (d.operand(op, 0), d.result(op, 0));
    d.per_lane(move |step, lane| {
        if step.registers.get(value, lane) != step.registers.get(value, step.active.first()) {
            return Err("a value that is assumed to be uniform differs between work-items".into());
        }
        step.registers.copy((value, lane), (result, lane));
        Ok(())
    });
    Ok(())
}

pub(super) fn shuffle(d: &mut Decoder, op: Op) -> Result<()> {
    let (value, distance, result) = (d.operand(op, 0), d.operand(op, 1), d.result(op, 0));
    let direction = kernel::ShuffleOp(op).direction(d.body);
    d.per_lane(move |step, lane| {
        let (own, distance) = (lane as u32, step.defined(distance, lane, "the distance")? as u32);
        let other = match direction {
            Direction::Xor => own ^ distance,
            Direction::Up => own.wrapping_sub(distance),
            Direction::Down => own.wrapping_add(distance),
        };
        match if other < step.options.wave_size { other as usize } else { lane } {
            source if step.active.contains(source) => step.registers.copy((value, source), (result, lane)),
            _ => step.registers.fill(result, lane, Some(0)),
        }
        Ok(())
    });
    Ok(())
}

pub(super) fn ballot(d: &mut Decoder, op: Op) -> Result<()> {
    let (condition, result) = (d.operand(op, 0), d.result(op, 0));
    d.per_wave(move |step| {
        let votes = step.active.map(|lane| Some(step.registers.get(condition, lane)? << lane)).sum();
        step.active.for_each(|lane| step.registers.set(result, lane, votes));
        Ok(())
    });
    Ok(())
}

pub(super) fn first_lane(d: &mut Decoder, op: Op) -> Result<()> {
    let (value, result) = (d.operand(op, 0), d.result(op, 0));
    d.per_lane(move |step, lane| {
        step.registers.copy((value, step.active.first()), (result, lane));
        Ok(())
    });
    Ok(())
}

pub(super) fn read_lane(d: &mut Decoder, op: Op) -> Result<()> {
    let (value, source, result) = (d.operand(op, 0), d.operand(op, 1), d.result(op, 0));
    d.per_lane(move |step, lane| {
        if step.registers.get(source, lane) != step.registers.get(source, step.active.first()) {
            return Err("the active lanes disagree on which lane to read".into());
        }
        fetch(step, lane, [value, source, result], None);
        Ok(())
    });
    Ok(())
}

pub(super) fn gather_lane(d: &mut Decoder, op: Op) -> Result<()> {
    let slots = [d.operand(op, 0), d.operand(op, 1), d.result(op, 0)];
    d.per_lane(move |step, lane| {
        fetch(step, lane, slots, Some(0));
        Ok(())
    });
    Ok(())
}

/// Copies the value from the lane that `source` names, or gives `inactive`.
fn fetch(step: &mut Step, lane: usize, [value, source, result]: [Slot; 3], inactive: Option<u128>) {
    match step.registers.get(source, lane).map(|source| source as usize % step.options.wave_size as usize) {
        Some(source) if step.active.contains(source) => step.registers.copy((value, source), (result, lane)),
        source => step.registers.fill(result, lane, source.and(inactive)),
    }
}
