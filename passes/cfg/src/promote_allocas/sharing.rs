//! Allocas that stay in memory, and are never needed at once, become one.
//!
//! A work-item goes through the blocks in the order of [`Cycles`], except within a cycle. So an alloca whose address
//! does not escape is needed only from its first access to its last, and all through any cycle around those.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::ops::RangeInclusive;

use waveloom_core::analysis::Cycles;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Body, Cursor, Op, Props};
use waveloom_dialects::cfg::{self, AllocaProps};

use super::uses::{Touch, Uses};

/// A block's position, and an op's within it.
type Point = (u32, u32);

/// Says whether it joined any.
pub fn share(body: &mut Body, allocas: &[Op]) -> bool {
    let cycles = Cycles::new(body, Body::ROOT);
    let mut points = SecondaryMap::<Op, Option<Point>>::new();
    for (position, &block) in (0..).zip(cycles.order().iter()) {
        body.ops(block).zip(0..).for_each(|(op, index)| points[op] = Some((position, index)));
    }
    let life_of = |&alloca: &Op| Some((life(body, &cycles, &points, &Uses::of(body, alloca)?)?, alloca));
    let mut lives: Vec<(RangeInclusive<Point>, Op)> = allocas.iter().filter_map(life_of).collect();
    lives.sort_by_key(|(life, _)| *life.start());

    // The allocas that are kept, as indices into `lives`: those in use by their ends, and the others by their sizes.
    let (mut busy, mut free) = (BinaryHeap::<Reverse<(Point, usize)>>::new(), BTreeSet::new());
    let props = |body: &Body, index: usize| AllocaProps::unpack(body.props(lives[index].1));
    let mut has_joined = false;
    for (index, (life, alloca)) in lives.iter().enumerate() {
        while let Some(&Reverse((_, kept))) = busy.peek().filter(|Reverse((end, _))| end < life.start()) {
            free.insert((props(body, kept).size, kept));
            busy.pop();
        }
        let own = props(body, index);
        let nearest = free.range((own.size, 0)..).next().or(free.last()).copied();
        busy.push(Reverse((*life.end(), nearest.map_or(index, |(_, kept)| kept))));
        let Some((size, kept)) = nearest else { continue };
        free.remove(&(size, kept));
        let both = AllocaProps { size: size.max(own.size), align: props(body, kept).align.max(own.align) };
        let (kept, entry) = (lives[kept].1, cycles.order().at(0));
        body.set_props(kept, both.pack());
        if body.first_op(entry) != Some(kept) {
            body.move_to(kept, Cursor::start(body, entry));
        }
        body.replace(*alloca, &[body.result(kept, 0)]);
        has_joined = true;
    }
    has_joined
}

fn life(
    body: &Body,
    cycles: &Cycles,
    points: &SecondaryMap<Op, Option<Point>>,
    uses: &Uses,
) -> Option<RangeInclusive<Point>> {
    let placed = || uses.accesses.iter().filter_map(|access| Some((points[access.op]?, access)));
    let (start, first) = placed().min_by_key(|&(point, _)| point)?;
    let end = placed().map(|(point, _)| point).max()?;
    let overwrites = |it: &Touch| body.opcode(it.op) == cfg::STORE && it.size() == uses.size;
    // Then no turn of a cycle reads what an earlier one left.
    if start.0 == end.0 && overwrites(first) {
        return Some(start..=end);
    }
    let outermost =
        |(position, _): Point| cycles.around(cycles.order().at(position)).last().map(|it| cycles.span(it));
    Some(
        outermost(start).map_or(start, |span| (span.start, 0))
            ..=outermost(end).map_or(end, |span| (span.end - 1, u32::MAX)),
    )
}
