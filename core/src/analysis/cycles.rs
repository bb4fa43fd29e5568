//! Nested cycles, irreducible ones included, and an order of the blocks that respects them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::graph::{RegionGraph, Search};
use super::{BlockOrder, NONE};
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
    /// The first position with an edge to one of its blocks other than the header.
    first_source: u32,
}

impl Cycles {
    pub fn new(body: &Body, region: Region) -> Cycles {
        let graph = RegionGraph::new(body, region);
        let search = Search::new(&graph, graph.entry());
        let mut nesting = find_nesting(&graph, &search);

        // In reverse post-order a header comes before its blocks, and a whole cycle can take its header's place.
        let count = search.preorder.len();
        let (mut order, mut ends) = (body.blocks(region)[..count].to_vec(), vec![NONE; count]);
        let mut next_outside = 0;
        for &place in search.postorder.iter().rev() {
            let Nesting { header, size, is_header, .. } = nesting[place as usize];
            let next = nesting.get_mut(header as usize).map_or(&mut next_outside, |it| &mut it.next_inside);
            let position = std::mem::replace(next, *next + size);
            nesting[place as usize].next_inside = position + 1;
            order[position as usize] = graph.numbering.block(search.preorder[place as usize].node);
            ends[position as usize] = if is_header { position + size } else { NONE };
        }
        Cycles::from_spans(body, BlockOrder::new(order), ends)
    }

    /// The cycles that an order of blocks implies: each spans from the target of a backward edge to the last source.
    /// Where spans overlap, the outer one is extended. The order must hold each successor of its blocks.
    pub fn of_order(body: &Body, order: BlockOrder) -> Cycles {
        let mut ends = vec![NONE; order.len()];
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
        Cycles::from_spans(body, order, ends)
    }

    /// `ends` has the end of a cycle at its header's position, and `NONE` elsewhere.
    fn from_spans(body: &Body, order: BlockOrder, ends: Vec<u32>) -> Cycles {
        let (mut cycles, mut innermost, mut current) = (Vec::<CycleData>::new(), ends, NONE);
        for (position, entry) in (0..).zip(&mut innermost) {
            while let Some(ended) = cycles.get(current as usize).filter(|cycle| cycle.span.end <= position) {
                current = ended.parent;
            }
            if let Some(cycle) = cycles.get_mut(current as usize) {
                let sources =
                    body.predecessors(order.at(position)).filter_map(|source| order.position(source));
                cycle.first_source = sources.fold(cycle.first_source, u32::min);
            }
            if *entry != NONE {
                let depth = cycles.get(current as usize).map_or(1, |parent| parent.depth + 1);
                cycles.push(CycleData {
                    span: position..*entry,
                    parent: current,
                    depth,
                    first_source: position,
                });
                current = cycles.len() as u32 - 1;
            }
            *entry = current;
        }
        for index in (0..cycles.len()).rev() {
            let CycleData { parent, first_source, .. } = cycles[index];
            if let Some(outer) = cycles.get_mut(parent as usize) {
                outer.first_source = outer.first_source.min(first_source);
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
        self.data(cycle).first_source >= self.data(cycle).span.start
    }

    pub fn are_reducible(&self) -> bool {
        self.iter().all(|cycle| self.is_reducible(cycle))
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
    /// Leads to the header of the outermost cycle found around the node so far.
    outer: u32,
    /// Once the node has its position: that of the next block in the cycle that it heads.
    next_inside: u32,
}

/// Havlak's algorithm. Nodes are numbered by place in the search's preorder.
fn find_nesting(graph: &RegionGraph<'_>, search: &Search) -> Vec<Nesting> {
    let alone = |outer| Nesting { header: NONE, size: 1, is_header: false, outer, next_inside: 0 };
    let mut nesting: Vec<Nesting> = (0..search.preorder.len() as u32).map(alone).collect();
    // For each header, the sources of edges that enter its cycle elsewhere.
    let mut side_sources = FxHashMap::<u32, Vec<u32>>::default();
    let mut pending = Vec::new();
    for header in (0..nesting.len() as u32).rev() {
        let descendants = header..search.preorder[header as usize].end;
        pending.extend(search.sources(graph, header).filter(|source| descendants.contains(source)));
        nesting[header as usize].is_header = !pending.is_empty();
        while let Some(mut node) = pending.pop() {
            if !descendants.contains(&node) {
                side_sources.entry(header).or_default().push(node);
                continue;
            }
            while let outer = nesting[node as usize].outer
                && outer != node
            {
                nesting[node as usize].outer = nesting[outer as usize].outer;
                node = nesting[outer as usize].outer;
            }
            if node != header {
                (nesting[node as usize].outer, nesting[node as usize].header) = (header, header);
                nesting[header as usize].size += nesting[node as usize].size;
                pending.extend(search.sources(graph, node));
                if nesting[node as usize].is_header {
                    pending.extend(side_sources.remove(&node).unwrap_or_default());
                }
            }
        }
    }
    nesting
}
