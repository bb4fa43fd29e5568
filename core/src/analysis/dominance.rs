//! Dominance and post-dominance among the blocks of one region.

use super::graph::{Numbering, RegionGraph};
use super::{BlockOrder, DominatorTree, ListedGraph};
use crate::pass::{Analyses, Analysis, Preserved};
use crate::{Block, Body, Context, Region, Unit};

/// Which blocks lie on every path from the entry to another. Asking about a block of another region is a bug.
pub struct Dominance {
    numbering: Numbering,
    tree: DominatorTree,
}

impl Dominance {
    pub fn new(body: &Body, region: Region) -> Dominance {
        let graph = RegionGraph::new(body, region);
        Dominance { numbering: graph.numbering, tree: DominatorTree::new(&graph, graph.entry()) }
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.tree.is_reachable(self.numbering.node(block))
    }

    /// In constant time. A block dominates itself, and every unreachable block.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.tree.dominates(self.numbering.node(above), self.numbering.node(below))
    }

    /// The same, where the first block may have been taken out of the region.
    pub(crate) fn still_dominates(&self, above: Block, below: Block) -> bool {
        self.numbering.node(above) < self.numbering.count && self.dominates(above, below)
    }

    #[inline]
    pub fn strictly_dominates(&self, above: Block, below: Block) -> bool {
        above != below && self.dominates(above, below)
    }

    /// `None` for the entry and for unreachable blocks.
    #[inline]
    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        self.tree.parent(self.numbering.node(block)).map(|parent| self.numbering.block(parent))
    }

    /// The blocks that this one immediately dominates, in reverse post-order.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        self.tree.children(self.numbering.node(block)).map(|child| self.numbering.block(child))
    }

    /// The reachable blocks, each directly followed by all those that it dominates.
    pub fn preorder(&self) -> impl ExactSizeIterator<Item = Block> + DoubleEndedIterator + '_ {
        self.tree.preorder().iter().map(|&node| self.numbering.block(node))
    }

    /// The nearest block that dominates both.
    pub fn common_dominator(&self, first: Block, second: Block) -> Block {
        self.numbering
            .block(self.tree.common_ancestor(self.numbering.node(first), self.numbering.node(second)))
    }
}

impl Analysis for Dominance {
    const NEEDS: Preserved = Preserved::ControlFlow;

    fn compute(_: &Context, unit: &Unit, _: &mut Analyses) -> Dominance {
        Dominance::new(&unit.body, Body::ROOT)
    }
}

/// Which blocks lie on every path from another to an exit.
///
/// An exit is a block without successors. So that endless loops count too, any block that reaches none is one as well.
pub struct PostDominance {
    blocks: BlockOrder,
    /// Its root, numbered after the blocks, follows all the exits.
    tree: DominatorTree,
}

#[inline]
fn node(blocks: &BlockOrder, block: Block) -> u32 {
    blocks.position(block).expect("the block was in the region when it was analysed")
}

impl PostDominance {
    pub fn new(body: &Body, region: Region) -> PostDominance {
        let blocks = BlockOrder::layout(body, region);
        let root = blocks.len() as u32;
        let mut edges = Vec::with_capacity(2 * blocks.len());
        for (at, &block) in (0..).zip(blocks.iter()) {
            edges.extend(body.successors(block).filter_map(|next| Some((blocks.position(next)?, at))));
            edges.extend(body.outgoing(block).is_empty().then_some((root, at)));
        }
        let mut tree = DominatorTree::new(&ListedGraph::new(blocks.len() + 1, &edges), root);
        if tree.preorder().len() <= blocks.len() {
            edges.extend((0..root).filter(|&at| !tree.is_reachable(at)).map(|endless| (root, endless)));
            tree = DominatorTree::new(&ListedGraph::new(blocks.len() + 1, &edges), root);
        }
        PostDominance { blocks, tree }
    }

    /// In constant time. A block post-dominates itself.
    #[inline]
    pub fn post_dominates(&self, later: Block, earlier: Block) -> bool {
        self.tree.dominates(node(&self.blocks, later), node(&self.blocks, earlier))
    }

    /// `None` if the paths from the block do not meet again before they end.
    pub fn immediate_post_dominator(&self, block: Block) -> Option<Block> {
        self.blocks.get(self.tree.parent(node(&self.blocks, block))? as usize).copied()
    }
}

impl Analysis for PostDominance {
    const NEEDS: Preserved = Preserved::ControlFlow;

    fn compute(_: &Context, unit: &Unit, _: &mut Analyses) -> PostDominance {
        PostDominance::new(&unit.body, Body::ROOT)
    }
}
