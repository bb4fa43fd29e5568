//! Directed graphs on dense numbers, which the analyses work on, and the search that they all start with.

use super::{Lists, NONE};
use crate::{Block, Body, Region};

pub(crate) trait Graph {
    fn node_count(&self) -> usize;
    fn successors(&self, node: u32) -> impl DoubleEndedIterator<Item = u32>;
    /// In any order.
    fn predecessors(&self, node: u32) -> impl Iterator<Item = u32>;
}

/// Numbers some blocks from the lowest handle among them, so that a small region of a large body has small tables.
/// A number may stand for a block that is not among them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Numbering {
    lowest: u32,
    pub count: u32,
}

impl Numbering {
    pub fn of(blocks: &[Block]) -> Numbering {
        let widen = |(lowest, end): (u32, u32), block: &Block| {
            (lowest.min(block.as_u32()), end.max(block.as_u32() + 1))
        };
        let (lowest, end) = blocks.iter().fold((u32::MAX, 0), widen);
        Numbering { lowest, count: end.saturating_sub(lowest) }
    }

    /// At least `count` for a block outside the range.
    #[inline]
    pub fn node(self, block: Block) -> u32 {
        block.as_u32().wrapping_sub(self.lowest)
    }

    #[inline]
    pub fn block(self, node: u32) -> Block {
        Block::from_u32(self.lowest + node)
    }
}

/// The blocks of a region and the edges among them, read in place. The verifier asks too, so other edges may exist.
pub(super) struct RegionGraph<'a> {
    body: &'a Body,
    region: Region,
    pub numbering: Numbering,
}

impl<'a> RegionGraph<'a> {
    pub fn new(body: &'a Body, region: Region) -> RegionGraph<'a> {
        RegionGraph { body, region, numbering: Numbering::of(body.blocks(region)) }
    }

    pub fn entry(&self) -> u32 {
        self.body.blocks(self.region).first().map_or(0, |&entry| self.numbering.node(entry))
    }

    #[inline]
    fn node(&self, block: Block) -> Option<u32> {
        let node = self.numbering.node(block);
        (node < self.numbering.count && self.body.region_of(block) == self.region).then_some(node)
    }
}

impl Graph for RegionGraph<'_> {
    fn node_count(&self) -> usize {
        self.numbering.count as usize
    }

    #[inline]
    fn successors(&self, node: u32) -> impl DoubleEndedIterator<Item = u32> {
        let edges = self.body.outgoing(self.numbering.block(node));
        edges.iter().filter_map(|&edge| self.node(self.body.edge_target(edge)))
    }

    #[inline]
    fn predecessors(&self, node: u32) -> impl Iterator<Item = u32> {
        let edges = self.body.incoming(self.numbering.block(node));
        edges.iter().filter_map(|&edge| self.node(self.body.block_of(self.body.edge_op(edge))?))
    }
}

/// A graph that is given by its edges.
pub(crate) struct ListedGraph {
    successors: Lists<u32>,
    predecessors: Lists<u32>,
}

impl ListedGraph {
    pub fn new(nodes: usize, edges: &[(u32, u32)]) -> ListedGraph {
        ListedGraph {
            successors: Lists::new(nodes, edges.iter().copied()),
            predecessors: Lists::new(nodes, edges.iter().map(|&(from, to)| (to, from))),
        }
    }
}

impl Graph for ListedGraph {
    fn node_count(&self) -> usize {
        self.successors.key_count()
    }

    fn successors(&self, node: u32) -> impl DoubleEndedIterator<Item = u32> {
        self.successors.get(node).iter().copied()
    }

    fn predecessors(&self, node: u32) -> impl Iterator<Item = u32> {
        self.predecessors.get(node).iter().copied()
    }
}

/// A depth-first search. It takes the last successor first, so that reverse post-order has the first one first.
pub(super) struct Search {
    pub preorder: Vec<Visit>,
    /// Places in `preorder`.
    pub postorder: Vec<u32>,
    /// Each node's place in `preorder`, or `NONE` if it was not reached.
    pub places: Vec<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub node: u32,
    /// The parent's place, and the place after the last descendant.
    pub parent: u32,
    pub end: u32,
}

impl Search {
    pub fn new(graph: &impl Graph, root: u32) -> Search {
        let count = graph.node_count();
        let (mut preorder, mut postorder) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let (mut places, mut path) = (vec![NONE; count], Vec::with_capacity(count));
        let mut next = (count > 0).then_some((root, NONE));
        loop {
            if let Some((node, parent)) = next {
                places[node as usize] = preorder.len() as u32;
                path.push((preorder.len() as u32, graph.successors(node)));
                preorder.push(Visit { node, parent, end: 0 });
            }
            let Some((place, rest)) = path.last_mut() else { return Search { preorder, postorder, places } };
            next = rest.rfind(|&to| places[to as usize] == NONE).map(|to| (to, *place));
            if next.is_none() {
                preorder[*place as usize].end = preorder.len() as u32;
                postorder.push(*place);
                path.pop();
            }
        }
    }

    /// The places of the reached nodes with an edge to the one at this place.
    #[inline]
    pub fn sources(&self, graph: &impl Graph, place: u32) -> impl Iterator<Item = u32> {
        let sources = graph.predecessors(self.preorder[place as usize].node);
        sources.map(|source| self.places[source as usize]).filter(|&source| source != NONE)
    }
}
