//! Orders of blocks.

use std::ops::Deref;

use super::{Graph, NONE};
use crate::pass::{Analyses, Analysis, Preserved};
use crate::{Block, Body, Context, Region, Unit};

/// A sequence of blocks that knows each one's position.
#[derive(Clone, Debug)]
pub struct BlockOrder {
    blocks: Vec<Block>,
    /// Indexed from the lowest handle, so that a small region of a large body has a small table.
    positions: Vec<u32>,
    lowest: u32,
}

impl BlockOrder {
    pub fn new(blocks: Vec<Block>) -> BlockOrder {
        let handles = blocks.iter().map(|block| block.as_u32());
        let lowest = handles.clone().min().unwrap_or(0);
        let mut positions = vec![NONE; handles.clone().max().map_or(0, |last| last + 1 - lowest) as usize];
        for (position, handle) in (0..).zip(handles) {
            positions[(handle - lowest) as usize] = position;
        }
        BlockOrder { blocks, positions, lowest }
    }

    /// All the blocks of a region, as they are laid out.
    pub fn layout(body: &Body, region: Region) -> BlockOrder {
        BlockOrder::new(body.blocks(region).to_vec())
    }

    #[inline]
    pub fn position(&self, block: Block) -> Option<u32> {
        let index = block.as_u32().wrapping_sub(self.lowest);
        self.positions.get(index as usize).copied().filter(|&position| position != NONE)
    }

    #[inline]
    pub fn at(&self, position: u32) -> Block {
        self.blocks[position as usize]
    }
}

impl Deref for BlockOrder {
    type Target = [Block];

    #[inline]
    fn deref(&self) -> &[Block] {
        &self.blocks
    }
}

/// The reachable blocks, each after its dominators, and a branch's first target before its second where it can be.
#[derive(Clone, Debug)]
pub struct ReversePostOrder(BlockOrder);

impl ReversePostOrder {
    pub fn new(body: &Body, region: Region) -> ReversePostOrder {
        let layout = BlockOrder::layout(body, region);
        if layout.len() <= 1 {
            return ReversePostOrder(layout);
        }
        let search = Graph::of_blocks(body, &layout).search(0);
        ReversePostOrder(BlockOrder::new(
            search.postorder.iter().rev().map(|&node| layout.at(node)).collect(),
        ))
    }

    pub fn blocks(&self) -> &[Block] {
        &self.0
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.position(block).is_some()
    }
}

impl Deref for ReversePostOrder {
    type Target = BlockOrder;

    #[inline]
    fn deref(&self) -> &BlockOrder {
        &self.0
    }
}

impl Analysis for ReversePostOrder {
    const NEEDS: Preserved = Preserved::ControlFlow;

    fn compute(_: &Context, unit: &Unit, _: &mut Analyses) -> ReversePostOrder {
        ReversePostOrder::new(&unit.body, Body::ROOT)
    }
}
