//! Liveness as lists, found by walking back from each use to the definition.

use super::{BlockOrder, Lists};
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
    pub fn new(body: &Body, region: Region, mut counts: impl FnMut(Value) -> bool) -> Liveness {
        let blocks = BlockOrder::layout(body, region);
        let last = vec![(None, None); blocks.len()];
        let (pending, live_in, live_out) = Default::default();
        let mut walk = Walk { body, blocks: &blocks, last, pending, live_in, live_out };
        let homes = if blocks.len() > 1 { &blocks[..] } else { &[] };
        for (home, &block) in (0..).zip(homes) {
            for &arg in body.args(block) {
                if is_used_outside(body, arg, block) && counts(arg) {
                    walk.follow(arg, home);
                }
            }
            for op in body.ops(block) {
                for result in body.results(op) {
                    if is_used_outside(body, result, block) && counts(result) {
                        walk.follow(result, home);
                    }
                }
            }
        }
        let [live_in, live_out] =
            [walk.live_in, walk.live_out].map(|found| Lists::new(blocks.len(), found.iter().copied()));
        Liveness { blocks, live_in, live_out }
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

/// Blocks are named by their positions.
struct Walk<'a> {
    body: &'a Body,
    blocks: &'a BlockOrder,
    /// The last value found live into, and out of, each block.
    last: Vec<(Option<Value>, Option<Value>)>,
    pending: Vec<u32>,
    live_in: Vec<(u32, Value)>,
    live_out: Vec<(u32, Value)>,
}

impl Walk<'_> {
    /// Goes back from each use of a value to the block that defines it.
    fn follow(&mut self, value: Value, home: u32) {
        let (body, blocks) = (self.body, self.blocks);
        for user in body.users(value) {
            self.enter(value, home, position_around(body, blocks, user).unwrap_or(home));
        }
        while let Some(at) = self.pending.pop() {
            for source in body.predecessors(blocks.at(at)) {
                if let Some(source) = blocks.position(source)
                    && self.last[source as usize].1.replace(value) != Some(value)
                {
                    self.live_out.push((source, value));
                    self.enter(value, home, source);
                }
            }
        }
    }

    #[inline(always)]
    fn enter(&mut self, value: Value, home: u32, at: u32) {
        if at != home && self.last[at as usize].0.replace(value) != Some(value) {
            self.live_in.push((at, value));
            self.pending.push(at);
        }
    }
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
