//! Liveness as lists of values.

use super::{BlockOrder, Lists, LiveBits};
use crate::pass::{Analyses, Analysis, Preserved};
use crate::{Block, Body, Context, Op, Region, Unit, Value};

/// The values of a region that are live across the start and the end of each of its blocks.
///
/// The work is proportional to the size of the answer. Each list is in the layout order of the definitions.
/// An edge's argument is used by the terminator, and a block's argument is defined within the block, so neither
/// appears in a list on that account.
pub struct Liveness {
    blocks: BlockOrder,
    live_in: Lists<Value>,
    live_out: Lists<Value>,
}

impl Liveness {
    /// Follows the values that the region's blocks define and that `counts` accepts.
    pub fn new(body: &Body, region: Region, counts: impl FnMut(Value) -> bool) -> Liveness {
        let (blocks, mut found) = (BlockOrder::layout(body, region), [Vec::new(), Vec::new()]);
        Liveness::visit(body, &blocks, counts, |at, sets| {
            found.iter_mut().zip(sets).for_each(|(found, set)| found.extend(set.map(|value| (at, value))));
        });
        let [live_in, live_out] = found.map(|found| Lists::new(blocks.len(), found.iter().copied()));
        Liveness { blocks, live_in, live_out }
    }

    /// For a caller that wants few of the lists, which together can be far larger than the function. It gives a
    /// block's position with what is live into it and out of it, for 64 values at a time, the earliest first.
    pub fn visit(
        body: &Body,
        blocks: &BlockOrder,
        mut counts: impl FnMut(Value) -> bool,
        mut take: impl FnMut(u32, [LiveValues<'_>; 2]),
    ) {
        let mut shared = Vec::new();
        for &block in blocks.iter().filter(|_| blocks.len() > 1) {
            let mut consider = |value| {
                if is_used_outside(body, value, block) && counts(value) {
                    shared.push(value);
                }
            };
            body.args(block).iter().for_each(|&arg| consider(arg));
            body.ops(block).for_each(|op| body.results(op).for_each(&mut consider));
        }
        if shared.is_empty() {
            return;
        }
        let (sources, mut live) = (predecessors(body, blocks), LiveBits::new(blocks.len()));
        for values in shared.chunks(u64::BITS as usize) {
            for (bit, &value) in values.iter().enumerate() {
                let home =
                    body.defining_block(value).and_then(|it| blocks.position(it)).expect("it is listed");
                live.note(home, 1 << bit, 0);
                let users = body.users(value).filter_map(|user| position_around(body, blocks, user));
                users.filter(|&at| at != home).for_each(|at| live.note(at, 0, 1 << bit));
            }
            live.solve(|at| sources.get(at).iter().copied());
            live.drain(|at, found| {
                take(at, [found.live_in, found.live_out].map(|bits| LiveValues { values, bits }))
            });
        }
    }

    #[inline]
    pub fn live_in(&self, block: Block) -> &[Value] {
        self.blocks.position(block).map_or(&[], |position| self.live_in.get(position))
    }

    /// The values that are live into some successor.
    #[inline]
    pub fn live_out(&self, block: Block) -> &[Value] {
        self.blocks.position(block).map_or(&[], |position| self.live_out.get(position))
    }
}

#[inline(always)]
fn is_used_outside(body: &Body, value: Value, block: Block) -> bool {
    body.users(value).any(|user| body.block_of(user) != Some(block))
}

/// Some of up to 64 values.
pub struct LiveValues<'a> {
    values: &'a [Value],
    bits: u64,
}

impl Iterator for LiveValues<'_> {
    type Item = Value;

    #[inline]
    fn next(&mut self) -> Option<Value> {
        let value = *self.values.get(self.bits.trailing_zeros() as usize)?;
        self.bits &= self.bits - 1;
        Some(value)
    }
}

fn predecessors(body: &Body, blocks: &BlockOrder) -> Lists<u32> {
    let mut edges = Vec::with_capacity(2 * blocks.len());
    for (from, &block) in (0..).zip(blocks.iter()) {
        edges.extend(body.successors(block).filter_map(|to| Some((blocks.position(to)?, from))));
    }
    Lists::new(blocks.len(), edges.iter().copied())
}

/// The position of the block that holds an op, at any depth.
#[inline]
fn position_around(body: &Body, blocks: &BlockOrder, mut op: Op) -> Option<u32> {
    loop {
        match blocks.position(body.block_of(op)?) {
            Some(position) => return Some(position),
            None => op = body.parent_of(op)?,
        }
    }
}

impl Analysis for Liveness {
    const NEEDS: Preserved = Preserved::Everything;

    fn compute(_: &Context, unit: &Unit, _: &mut Analyses) -> Liveness {
        Liveness::new(&unit.body, Body::ROOT, |_| true)
    }
}
