//! Orders of blocks.

use std::ops::Deref;

use super::NONE;
use super::graph::{Numbering, RegionGraph, Search};
use crate::pass::{Analyses, Analysis, Preserved};
use crate::{Block, Body, Context, Region, Unit};

/// A sequence of blocks that knows each one's position.
#[derive(Clone, Debug)]
pub struct BlockOrder {
    blocks: Vec<Block>,
    numbering: Numbering,
    positions: Vec<u32>,
}

impl BlockOrder {
    pub fn new(blocks: Vec<Block>) -> BlockOrder {
        let numbering = Numbering::of(&blocks);
        let mut positions = vec![NONE; numbering.count as usize];
        for (position, &block) in (0..).zip(&blocks) {
            positions[numbering.node(block) as usize] = position;
        }
        BlockOrder { blocks, numbering, positions }
    }

    /// All the blocks of a region, as they are laid out.
    pub fn layout(body: &Body, region: Region) -> BlockOrder {
        BlockOrder::new(body.blocks(region).to_vec())
    }

    #[inline]
    pub fn position(&self, block: Block) -> Option<u32> {
        self.positions.get(self.numbering.node(block) as usize).copied().filter(|&position| position != NONE)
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
        if body.blocks(region).len() <= 1 {
            return ReversePostOrder(BlockOrder::layout(body, region));
        }
        let graph = RegionGraph::new(body, region);
        let Search { preorder, postorder, .. } = Search::new(&graph, graph.entry());
        let block = |&place: &u32| graph.numbering.block(preorder[place as usize].node);
        ReversePostOrder(BlockOrder::new(postorder.iter().rev().map(block).collect()))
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
