//! Liveness as lists, found by walking back from each use to the definition.

use cranelift_entity::packed_option::PackedOption;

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
        let (sources, last, pending, live_in, live_out) = Default::default();
        let mut walk = Walk { body, blocks: &blocks, sources, last, pending, live_in, live_out };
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
    /// Each block's predecessors, once they are needed.
    sources: Option<Lists<u32>>,
    /// The last value found live into, and out of, each block.
    last: Vec<[PackedOption<Value>; 2]>,
    pending: Vec<u32>,
    live_in: Vec<(u32, Value)>,
    live_out: Vec<(u32, Value)>,
}

impl Walk<'_> {
    /// Goes back from each use of a value to the block that defines it.
    fn follow(&mut self, value: Value, home: u32) {
        let Walk { body, blocks, sources, last, pending, live_in, live_out } = self;
        let sources = sources.get_or_insert_with(|| {
            last.resize(blocks.len(), [None.into(); 2]);
            predecessors(body, blocks)
        });
        let is_new = |last: &mut PackedOption<Value>| std::mem::replace(last, value.into()) != value.into();
        // The walk stops at the definition, as if it had been there.
        last[home as usize][0] = value.into();
        for user in body.users(value) {
            if let Some(at) = position_around(body, blocks, user)
                && is_new(&mut last[at as usize][0])
            {
                pending.push(at);
            }
        }
        while let Some(at) = pending.pop() {
            live_in.push((at, value));
            for &source in sources.get(at) {
                let [last_in, last_out] = &mut last[source as usize];
                if is_new(last_out) {
                    live_out.push((source, value));
                    if is_new(last_in) {
                        pending.push(source);
                    }
                }
            }
        }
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
