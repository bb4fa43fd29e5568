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
        let (mut live_in, mut live_out) = (Vec::new(), Vec::new());
        // The last value found live into, and out of, each block.
        let mut last = vec![(None, None); blocks.len()];
        let mut pending = Vec::new();
        let homes = if blocks.len() > 1 { &blocks[..] } else { &[] };
        for (home, &block) in (0..).zip(homes) {
            let mut follow = |value: Value| {
                if !counts(value) {
                    return;
                }
                for user in body.users(value).filter(|&user| body.block_of(user) != Some(block)) {
                    pending.extend(position_around(body, &blocks, user).filter(|&at| at != home));
                }
                while let Some(at) = pending.pop() {
                    if last[at as usize].0.replace(value) == Some(value) {
                        continue;
                    }
                    live_in.push((at, value));
                    for source in
                        body.predecessors(blocks.at(at)).filter_map(|source| blocks.position(source))
                    {
                        if last[source as usize].1.replace(value) != Some(value) {
                            live_out.push((source, value));
                            pending.extend((source != home).then_some(source));
                        }
                    }
                }
            };
            body.args(block).iter().copied().for_each(&mut follow);
            body.ops(block).for_each(|op| body.results(op).for_each(&mut follow));
        }
        Liveness {
            live_in: Lists::new(blocks.len(), live_in.iter().copied()),
            live_out: Lists::new(blocks.len(), live_out.iter().copied()),
            blocks,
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
