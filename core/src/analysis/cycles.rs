//! Nested cycles, irreducible ones included, and an order of the blocks that respects them.

use std::ops::Range;

use super::graph::Search;
use super::{BlockOrder, Graph, NONE};
use crate::pass::{Analyses, Analysis, Preserved};
use crate::{Block, Body, Context, Region, Unit};

/// A cycle. They are numbered in the order of their headers, so an outer one comes before those inside it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cycle(u32);
cranelift_entity::entity_impl!(Cycle, "cycle");

/// The cycles of a region, as LLVM defines them.
///
/// An outermost cycle is a maximal strongly connected set of reachable blocks. Its header is the one that a
/// depth-first search meets first, and the cycles inside it are those that remain without the header.
pub struct Cycles {
    order: BlockOrder,
    /// By position in `order`.
    innermost: Vec<u32>,
    cycles: Vec<CycleData>,
}

struct CycleData {
    span: Range<u32>,
    parent: u32,
    depth: u32,
    is_reducible: bool,
}

impl Cycles {
    pub fn new(body: &Body, region: Region) -> Cycles {
        let layout = BlockOrder::layout(body, region);
        let graph = Graph::of_blocks(body, &layout);
        let search = graph.search(0);
        let nesting = find_nesting(&graph, &search);

        // In reverse post-order a header comes before its blocks, and a whole cycle can take its header's place.
        let count = search.preorder.len();
        let mut order = layout[..count].to_vec();
        let mut ends = vec![0; count];
        let (mut next_outside, mut next_inside) = (0, vec![0; count]);
        for &node in search.postorder.iter().rev() {
            let number = search.number[node as usize] as usize;
            let Nesting { header, size, is_header } = nesting[number];
            let next = next_inside.get_mut(header as usize).unwrap_or(&mut next_outside);
            let position = std::mem::replace(next, *next + size);
            next_inside[number] = position + 1;
            order[position as usize] = layout.at(node);
            ends[position as usize] = if is_header { position + size } else { 0 };
        }
        Cycles::from_spans(body, BlockOrder::new(order), &ends)
    }

    /// The cycles that an order of blocks implies: each spans from the target of a backward edge to the last source.
    /// Where spans overlap, the outer one is extended. The order must hold each successor of its blocks.
    pub fn of_order(body: &Body, order: BlockOrder) -> Cycles {
        let mut ends = vec![0; order.len()];
        // The outermost spans after the block at hand, the nearest on top.
        let mut later: Vec<Range<u32>> = Vec::new();
        for start in (0..order.len() as u32).rev() {
            let sources = body.predecessors(order.at(start)).filter_map(|source| order.position(source));
            let Some(last) = sources.max().filter(|&last| last >= start) else { continue };
            let mut end = last + 1;
            while let Some(inner) = later.pop_if(|inner| inner.start < end) {
                end = end.max(inner.end);
            }
            ends[start as usize] = end;
            later.push(start..end);
        }
        Cycles::from_spans(body, order, &ends)
    }

    /// `ends` has the end of a cycle at its header's position, and 0 elsewhere.
    fn from_spans(body: &Body, order: BlockOrder, ends: &[u32]) -> Cycles {
        let mut cycles: Vec<CycleData> = Vec::new();
        let mut innermost = Vec::with_capacity(ends.len());
        // For each cycle, the first position with an edge to one of its blocks other than the header.
        let mut first_source: Vec<u32> = Vec::new();
        let mut current = NONE;
        for (position, &end) in (0..).zip(ends) {
            while let Some(ended) = cycles.get(current as usize).filter(|cycle| cycle.span.end <= position) {
                current = ended.parent;
            }
            if let Some(first) = first_source.get_mut(current as usize) {
                let sources =
                    body.predecessors(order.at(position)).filter_map(|source| order.position(source));
                *first = sources.fold(*first, u32::min);
            }
            if end != 0 {
                let depth = cycles.get(current as usize).map_or(1, |parent| parent.depth + 1);
                cycles.push(CycleData { span: position..end, parent: current, depth, is_reducible: true });
                first_source.push(position);
                current = cycles.len() as u32 - 1;
            }
            innermost.push(current);
        }
        for (index, cycle) in cycles.iter_mut().enumerate().rev() {
            let first = first_source[index];
            cycle.is_reducible = first >= cycle.span.start;
            if let Some(outer) = first_source.get_mut(cycle.parent as usize) {
                *outer = first.min(*outer);
            }
        }
        Cycles { order, innermost, cycles }
    }

    /// The reachable blocks. Each cycle is contiguous with its header first, and the only edges that lead backward go
    /// from within a cycle to its header.
    #[inline]
    pub fn order(&self) -> &BlockOrder {
        &self.order
    }

    pub fn len(&self) -> usize {
        self.cycles.len()
    }

    pub fn is_empty(&self) -> bool {
        self.cycles.is_empty()
    }

    /// Outer cycles before inner ones.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Cycle> + DoubleEndedIterator + use<> {
        (0..self.cycles.len() as u32).map(Cycle)
    }

    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Cycle> {
        Some(self.innermost[self.order.position(block)? as usize]).filter(|&cycle| cycle != NONE).map(Cycle)
    }

    /// The cycles around a block, from the innermost outward.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Cycle> + '_ {
        std::iter::successors(self.innermost(block), |&cycle| self.parent(cycle))
    }

    /// The number of cycles around a block.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |cycle| self.data(cycle).depth)
    }

    /// The cycle whose header this block is.
    #[inline]
    pub fn headed_by(&self, block: Block) -> Option<Cycle> {
        self.innermost(block).filter(|&cycle| self.header(cycle) == block)
    }

    #[inline]
    pub fn parent(&self, cycle: Cycle) -> Option<Cycle> {
        Some(self.data(cycle).parent).filter(|&parent| parent != NONE).map(Cycle)
    }

    #[inline]
    pub fn header(&self, cycle: Cycle) -> Block {
        self.order.at(self.data(cycle).span.start)
    }

    /// The cycle's positions in [`Self::order`].
    #[inline]
    pub fn span(&self, cycle: Cycle) -> Range<u32> {
        self.data(cycle).span.clone()
    }

    /// With those of inner cycles, and the header first.
    pub fn blocks(&self, cycle: Cycle) -> &[Block] {
        let Range { start, end } = self.span(cycle);
        &self.order[start as usize..end as usize]
    }

    #[inline]
    pub fn contains(&self, cycle: Cycle, block: Block) -> bool {
        self.order.position(block).is_some_and(|position| self.data(cycle).span.contains(&position))
    }

    /// Whether the header is the only way in.
    pub fn is_reducible(&self, cycle: Cycle) -> bool {
        self.data(cycle).is_reducible
    }

    #[inline]
    fn data(&self, cycle: Cycle) -> &CycleData {
        &self.cycles[cycle.0 as usize]
    }
}

impl Analysis for Cycles {
    const NEEDS: Preserved = Preserved::ControlFlow;

    fn compute(_: &Context, unit: &Unit, _: &mut Analyses) -> Cycles {
        Cycles::new(&unit.body, Body::ROOT)
    }
}

#[derive(Clone, Copy)]
struct Nesting {
    /// The header of the innermost cycle around the node, leaving out the one that it heads itself.
    header: u32,
    /// The nodes in the cycle that it heads, or 1.
    size: u32,
    is_header: bool,
}

/// Havlak's algorithm. Nodes are numbered by place in the search's preorder.
fn find_nesting(graph: &Graph, search: &Search) -> Vec<Nesting> {
    let count = search.preorder.len();
    let mut nesting = vec![Nesting { header: NONE, size: 1, is_header: false }; count];
    // Leads from a node to the header of the outermost cycle found around it so far.
    let mut outer: Vec<u32> = (0..count as u32).collect();
    // For each header, the sources of edges that enter its cycle elsewhere.
    let mut side_sources: Vec<Vec<u32>> = vec![Vec::new(); count];
    let mut pending = Vec::new();
    let sources = |node: u32| {
        let sources = graph.predecessors.get(search.preorder[node as usize]).iter();
        sources.map(|&source| search.number[source as usize]).filter(|&source| source != NONE)
    };
    for header in (0..count as u32).rev() {
        let descendants = header..search.end[header as usize];
        pending.extend(sources(header).filter(|source| descendants.contains(source)));
        nesting[header as usize].is_header = !pending.is_empty();
        while let Some(mut node) = pending.pop() {
            if !descendants.contains(&node) {
                side_sources[header as usize].push(node);
                continue;
            }
            while outer[node as usize] != node {
                outer[node as usize] = outer[outer[node as usize] as usize];
                node = outer[node as usize];
            }
            if node != header {
                outer[node as usize] = header;
                nesting[node as usize].header = header;
                nesting[header as usize].size += nesting[node as usize].size;
                pending.extend(sources(node).chain(std::mem::take(&mut side_sources[node as usize])));
            }
        }
    }
    nesting
}
